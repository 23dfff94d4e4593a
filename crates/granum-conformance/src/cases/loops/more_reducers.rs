//! The bitwise, logical, paired and searching reducers, arrays, and reducers that users define.

use granum::prelude::*;
use granum::{
    All, Any, BitwiseAnd, BitwiseOr, BitwiseXor, Complex, CustomReducer, FirstLoc, LastLoc,
    MaxLastLoc, MinLastLoc, MinMax, MinMaxLoc, Result, f16,
};

use crate::case::{Case, case};
use crate::cases::support::assert_same_bits;

pub const CASES: &[Case] = &[
    case!(bits_and_truths_combine),
    case!(ties_go_to_the_end_that_is_asked_for),
    case!(arrays_reduce_place_by_place),
    case!(complex_and_half_numbers_add_and_multiply),
    case!(a_custom_reducer_joins_structs_and_finishes),
];

fn bits_and_truths_combine(dev: &Device) -> Result<()> {
    let x = View::from_vec(dev, "x", [3], vec![14i16, 7, 6])?;
    let over = |range| {
        let reducers = (BitwiseAnd, BitwiseOr, BitwiseXor, All, Any);
        dev.parallel_reduce(
            "bits",
            range,
            reducers,
            kernel!(|i| (x[i], x[i], x[i], x[i] > 6, x[i] > 7)),
        )
    };
    assert_eq!(over(0..3)?, (6, 15, 15, false, true));
    assert_eq!(over(1..2)?, (7, 7, 7, true, false));
    assert_eq!(over(0..0)?, (-1, 0, 0, true, false));
    Ok(())
}

fn ties_go_to_the_end_that_is_asked_for(dev: &Device) -> Result<()> {
    let mut values = vec![0.0f32; 700];
    for (at, value) in [(31, -5.0), (32, -5.0), (600, -5.0), (63, 5.0), (64, 5.0), (290, 5.0)] {
        values[at] = value;
    }
    values[690..].fill(f32::NAN);
    let x = View::from_vec(dev, "x", [700], values)?;
    let over = |range| {
        let reducers = (MinMax, MinMaxLoc, MinLastLoc, MaxLastLoc, FirstLoc, LastLoc);
        let all = kernel!(|i| (x[i], x[i], x[i], x[i], x[i] > 0.0, x[i] > 0.0));
        dev.parallel_reduce("ties", range, reducers, all)
    };
    let (low, high) = (|at| Some((-5.0, at)), |at| Some((5.0, at)));
    let expected = ((-5.0, 5.0), (low(31), high(63)), low(600), high(290), Some(63), Some(290));
    assert_eq!(over(1..700)?, expected);
    let only = high(64);
    assert_eq!(over(64..65)?, ((5.0, 5.0), (only, only), only, only, Some(64), Some(64)));
    let nothing = ((f32::INFINITY, f32::NEG_INFINITY), (None, None), None, None, None, None);
    assert_eq!((over(690..700)?, over(0..0)?), (nothing, nothing));
    Ok(())
}

fn arrays_reduce_place_by_place(dev: &Device) -> Result<()> {
    let over = |range| {
        let all = kernel!(|i: i32| {
            let mut counts = [0u16; 12];
            counts[i as usize % 12] = 1;
            (counts, [[i, -i], [i % 7, 3]], [i as f64, 0.5], [i == 5, i < 0])
        });
        dev.parallel_reduce("arrays", range, (Sum, Max, Min, Any), all)
    };
    let counts = std::array::from_fn(|k| if k < 4 { 84 } else { 83 });
    assert_eq!(over(0..1000)?, (counts, [[999, 0], [6, 3]], [0.0, 0.5], [true, false]));
    assert_eq!(over(0..0)?, ([0; 12], [[i32::MIN; 2]; 2], [f64::INFINITY; 2], [false; 2]));
    Ok(())
}

fn complex_and_half_numbers_add_and_multiply(dev: &Device) -> Result<()> {
    let over = |values: &[(f64, f64)]| {
        let values = Vec::from_iter(values.iter().map(|&(re, im)| Complex::new(re, im)));
        let z = View::from_vec(dev, "z", [values.len()], values)?;
        let all = kernel!(|i| (z[i], z[i], f16::from_f32(0.5)));
        let (sum, product, halves) = dev.parallel_reduce("z", 0..z.len(), (Sum, Prod, Sum), all)?;
        Result::Ok(((sum.re, sum.im), (product.re, product.im), halves.to_f32()))
    };
    assert_eq!(over(&[])?, ((0.0, 0.0), (1.0, 0.0), 0.0));
    assert_eq!(over(&[(1.0, 2.0), (3.0, -1.0)])?, ((4.0, 1.0), (5.0, 5.0), 1.0));
    // The eighth power of 1 + i is 16.
    assert_eq!(over(&[(1.0, 1.0); 800])?, ((800.0, 800.0), (16f64.powi(100), 0.0), 400.0));
    // One more multiplication by the identity would change each of these products.
    for (values, product) in [
        ([(0.0, 1.0), (-1.0, 0.0)], (-0.0, -1.0)),
        ([(1e200, 0.0), (1e200, 0.0)], (f64::INFINITY, 0.0)),
    ] {
        assert_same_bits(over(&values)?.1, product, values);
    }
    Ok(())
}

#[derive(Clone, Copy, Portable, Element)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

struct Area;

#[portable]
impl CustomReducer for Area {
    type Value = Bounds;
    type Output = f32;

    fn identity() -> Bounds {
        Bounds { low: [f32::INFINITY; 2], high: [f32::NEG_INFINITY; 2] }
    }

    fn join(mut left: Bounds, right: Bounds) -> Bounds {
        for axis in 0..2 {
            left.low[axis] = left.low[axis].min(right.low[axis]);
            left.high[axis] = left.high[axis].max(right.high[axis]);
        }
        left
    }

    fn finish(Bounds { low, high }: Bounds) -> f32 {
        (high[0] - low[0]) * (high[1] - low[1])
    }
}

fn a_custom_reducer_joins_structs_and_finishes(dev: &Device) -> Result<()> {
    let corners = kernel!(|i| {
        let point = [i as f32 + 5.0, (i % 7) as f32 - 9.0];
        (Bounds { low: point, high: point }, 1)
    });
    assert_eq!(dev.parallel_reduce("area", 0..3001, (Area, Sum), corners)?, (3000.0 * 6.0, 3001));
    Ok(())
}
