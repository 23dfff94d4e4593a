//! Generics, traits, operators on user types, and constants.

use granum::prelude::*;
use granum::{Number, Result};

use super::shapes::{self, Point, Shape, shape_of};
use crate::case::{Case, case};
use crate::cases::support::compare_with_rust;

pub const CASES: &[Case] = &[
    case!(traits_dispatch_on_the_type),
    case!(operators_call_the_users_impls),
    case!(constants_and_const_generics_have_their_values),
    case!(each_instantiation_of_a_kernel_has_its_own_code),
];

#[portable]
trait Measure {
    const WEIGHT: i64;
    type Unit: Number;

    fn size(&self) -> i64;
    fn unit() -> Self::Unit;

    fn weighted(&self) -> i64 {
        self.size() * Self::WEIGHT
    }
}

#[portable]
impl Measure for Shape {
    const WEIGHT: i64 = 2;
    type Unit = f32;

    fn size(&self) -> i64 {
        self.area()
    }

    fn unit() -> f32 {
        0.25
    }
}

#[portable]
impl<M: Measure + Portable, const N: usize> Measure for [M; N] {
    const WEIGHT: i64 = N as i64;
    type Unit = u8;

    fn size(&self) -> i64 {
        let mut size = 0;
        for item in self {
            size += item.weighted();
        }
        size
    }

    fn unit() -> u8 {
        7
    }

    fn weighted(&self) -> i64 {
        self.size() - Self::WEIGHT
    }
}

#[portable]
fn two_units<M: Measure>() -> M::Unit {
    M::unit() + M::unit()
}

fn traits_dispatch_on_the_type(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn dispatch(n: i64) -> ([i64; 4], f32, u8) {
            let shape = shape_of(n);
            let row = [shape, shape_of(n + 1)];
            let sizes = [
                shape.weighted(),
                row.weighted(),
                Measure::size(&[row; 3]),
                <Shape as Measure>::size(&shape),
            ];
            (sizes, two_units::<Shape>(), two_units::<[Shape; 2]>())
        }
    )
}

fn operators_call_the_users_impls(dev: &Device) -> Result<()> {
    let mut results = View::<(Point, bool, bool), 1>::zeros(dev, "results", [2])?;
    dev.parallel_for(
        "operators",
        0..2,
        kernel!(|i: i64| {
            let mut point = -(3 * Point::new(i, 2) + Point::new(10, 20));
            point += shapes::Point::new(1, 1);
            results[i] = (point, point == Point::new(-9, 0), point != Point::new(-9, 0));
        }),
    )?;
    let results =
        results.to_vec()?.into_iter().map(|(Point { x, y }, is, is_not)| (x, y, is, is_not));
    assert_eq!(Vec::from_iter(results), [(-9, -25, true, false), (-12, -25, false, true)]);
    Ok(())
}

#[derive(Clone, Copy, Portable)]
struct Polynomial<T, const N: usize>([T; N]);

#[portable]
impl<T: Real, const N: usize> Polynomial<T, N> {
    fn at(&self, x: T) -> T {
        let mut value = T::ZERO;
        for k in (0..N).rev() {
            value = value * x + self.0[k];
        }
        value * T::of(0.1)
    }
}

#[portable]
fn rounded<const UP: bool, const STEP: i64>(n: i64) -> i64 {
    (if UP { n + STEP - 1 } else { n }) / STEP * STEP
}

const fn factorial(n: i64) -> i64 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

const CORNERS: [Point; 2] = [Point { x: 1, y: 2 }, Point { x: -3, y: factorial(4) }];
const FALLBACK: Option<Shape> = Some(Shape::Square(6));

fn constants_and_const_generics_have_their_values(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn constants(n: i64) -> ([i64; 6], f32, f64) {
            const LOCAL: i64 = factorial(5);
            let integers = [
                LOCAL + n,
                const { factorial(3) },
                CORNERS[n as usize % 2].y,
                FALLBACK.unwrap().area(),
                rounded::<true, 4>(n),
                rounded::<false, 3>(n),
            ];
            (
                integers,
                Polynomial([1.0, 0.3]).at(n as f32),
                Polynomial([1.0, 0.3, -0.7]).at(n as f64),
            )
        }
    )
}

fn each_instantiation_of_a_kernel_has_its_own_code(dev: &Device) -> Result<()> {
    fn divided<T: Number, const TIMES: usize>(dev: &Device, start: T, divisor: T) -> Result<T> {
        dev.parallel_reduce(
            "divide",
            0..1,
            Sum,
            kernel!(|_| {
                let mut value = start;
                for _ in 0..TIMES {
                    value /= divisor;
                }
                value
            }),
        )
    }
    for _ in 0..2 {
        assert_eq!(divided::<i32, 1>(dev, -9, 2)?, -4);
        assert_eq!(divided::<f32, 1>(dev, -9.0, 2.0)?, -4.5);
        assert_eq!(divided::<f32, 2>(dev, -9.0, 2.0)?, -2.25);
    }
    Ok(())
}
