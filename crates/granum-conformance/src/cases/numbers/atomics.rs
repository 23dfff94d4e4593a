//! Every atomic operation on every type: alone, for its result, and under contention.

use granum::prelude::*;
use granum::{AtomicNumber, Integer, Result};

use crate::case::{Case, case};
use crate::cases::support::assert_same_bits;

pub const CASES: &[Case] = &[
    case!(of_i32).in_sanitizer_subset(),
    case!(of_u32),
    case!(of_i64),
    case!(of_u64),
    case!(of_isize),
    case!(of_usize),
    case!(of_f32),
    case!(of_f64).in_sanitizer_subset(),
    case!(two_handles_on_one_view_see_each_others_updates),
];

const ITEMS: usize = 600;

/// What each of a series of operations returns on a cell that only one iteration touches.
#[portable]
fn series<T: AtomicNumber>(cells: AtomicIn<T, 1>, at: usize, [a, b, c]: [T; 3]) -> [T; 11] {
    let cell = &cells[at];
    cell.store(a);
    let exchange = |current: T, new: T| match cell.compare_exchange(current, new) {
        Ok(old) => old,
        Err(_) => T::ONE,
    };
    [
        cell.load(),
        cell.swap(b),
        cell.fetch_min(c),
        cell.fetch_max(a),
        cell.fetch_add(b),
        cell.fetch_sub(b),
        exchange(b, c),
        exchange(a, b),
        cell.fetch_max(c),
        cell.fetch_min(a),
        cell.load(),
    ]
}

/// The numbers are `c < b < a`.
fn expected_series<T: AtomicNumber>([a, b, c]: [T; 3], sum: T) -> [T; 11] {
    [a, a, b, c, a, sum, T::ONE, a, b, b, b]
}

#[portable]
fn contend<T: AtomicNumber>(cells: AtomicIn<T, 1>, value: T) -> T {
    cells[1].fetch_sub(value);
    cells[2].fetch_min(value);
    cells[3].fetch_max(value);
    let _ = cells[4].fetch_update(|old| Some(old.wrapping_add(value)));
    cells[0].fetch_add(T::ONE)
}

fn check_integers<T: AtomicNumber + Integer>(dev: &Device, of: fn(i64) -> T) -> Result<()> {
    // These differ in sign and in their upper halves, so signedness and width both show.
    let values = Vec::from_iter((0..ITEMS as i64).map(|k| of((k - 300) * 0x1_0001_0003)));
    let operands = [T::HIGHEST, of(5), T::LOWEST];
    let x = View::from_vec(dev, "x", [ITEMS], values.clone())?;
    let start =
        [T::ZERO, T::ZERO, T::HIGHEST, T::LOWEST, T::ZERO, of(-1), T::ZERO, T::ZERO, T::ZERO];
    let mut cells = View::from_vec(dev, "cells", [9], start.into())?;
    let mut tickets = View::<T, 1>::zeros(dev, "tickets", [ITEMS])?;
    let mut returned = View::<([T; 11], [T; 3]), 1>::zeros(dev, "returned", [1])?;
    let (shared, bit) = (cells.atomic(), of(1 << 20));
    dev.parallel_for(
        "integers",
        0..ITEMS,
        kernel!(|i| {
            tickets[i] = contend(shared, x[i]);
            shared[5].fetch_and(x[i] | bit);
            shared[6].fetch_or(x[i] & !bit);
            shared[7].fetch_xor(x[i]);
            if i == 0 {
                let own = &shared[8];
                returned[i] = (
                    series(shared, 8, operands),
                    [own.fetch_or(bit), own.fetch_xor(T::ONE), own.fetch_and(bit)],
                );
            }
        }),
    )?;

    let fold = |start, join: &dyn Fn(T, T) -> T| values.iter().copied().fold(start, join);
    let sum = fold(T::ZERO, &|sum, value| of(sum.to_word().wrapping_add(value.to_word()) as i64));
    let expected = [
        of(ITEMS as i64),
        of(sum.to_word().wrapping_neg() as i64),
        fold(T::HIGHEST, &Ord::min),
        fold(T::LOWEST, &Ord::max),
        sum,
        fold(of(-1), &|all, value| all & (value | bit)),
        fold(T::ZERO, &|any, value| any | (value & !bit)),
        fold(T::ZERO, &|odd, value| odd ^ value),
        bit,
    ];
    assert_eq!(cells.to_vec()?, expected);
    let bitwise = [of(5), of(5) | bit, of(4) | bit];
    assert_eq!(returned.to_vec()?, [(expected_series(operands, T::LOWEST + of(4)), bitwise)]);
    let mut tickets = tickets.to_vec()?;
    tickets.sort();
    assert_eq!(tickets, Vec::from_iter((0..ITEMS as i64).map(of)));
    Ok(())
}

macro_rules! integer_cases {
    ($($name:ident $ty:ident),*) => {$(
        fn $name(dev: &Device) -> Result<()> {
            check_integers(dev, |value| value as $ty)
        }
    )*};
}

integer_cases!(of_i32 i32, of_u32 u32, of_i64 i64, of_u64 u64, of_isize isize, of_usize usize);

fn check_floats<T: AtomicNumber + Real>(dev: &Device) -> Result<()> {
    let start = [0.0, 0.0, f64::NAN, f64::NAN, 0.0, 0.0].map(T::of);
    let mut cells = View::from_vec(dev, "cells", [6], start.into())?;
    let mut returned = View::<[T; 11], 1>::zeros(dev, "returned", [1])?;
    let (shared, operands) = (cells.atomic(), [2.5, -1.0, -7.0].map(T::of));
    let tickets = dev.parallel_reduce(
        "floats",
        0..ITEMS,
        Sum,
        kernel!(|i| {
            if i == 0 {
                returned[i] = series(shared, 5, operands);
            }
            shared[2].fetch_min(T::NAN);
            shared[3].fetch_max(T::NAN);
            // Sums of these halves are exact, so their order does not matter.
            contend(shared, T::of(0.5 * i as f64 - 100.0))
        }),
    )?;
    let expected = [600.0, -29850.0, -100.0, 199.5, 29850.0, -1.0].map(T::of);
    assert_same_bits(cells.to_vec()?, expected.into(), "the contended cells");
    assert_eq!(returned.to_vec()?, [expected_series(operands, T::of(1.5))]);
    assert_eq!(tickets, T::of(599.0 * 300.0));
    Ok(())
}

fn of_f32(dev: &Device) -> Result<()> {
    check_floats::<f32>(dev)
}

fn of_f64(dev: &Device) -> Result<()> {
    check_floats::<f64>(dev)
}

fn two_handles_on_one_view_see_each_others_updates(dev: &Device) -> Result<()> {
    let mut cells = View::<u32, 2>::zeros(dev, "cells", [3, 4])?;
    let mut inner = cells.slice_mut((1.., 1..3));
    let first = inner.atomic();
    let second = first;
    let seen = dev.parallel_reduce(
        "aliases",
        [0..2, 0..2],
        Sum,
        kernel!(|[i, j]| {
            first[[j, i]].store(1 + i as u32);
            second[[j, i]].fetch_add(10);
            first[[j, i]].load()
        }),
    )?;
    assert_eq!(seen, 46);
    assert_eq!(cells.to_vec()?, [0, 0, 0, 0, 0, 11, 12, 0, 0, 11, 12, 0]);
    Ok(())
}
