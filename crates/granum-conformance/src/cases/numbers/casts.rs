//! `as`, `From` and `Into` between all scalars.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{compare_with_rust, random_reals, random_words};

pub const CASES: &[Case] = &[
    case!(integers_wrap_extend_and_round),
    case!(floats_saturate_and_nan_is_zero),
    case!(a_bool_is_zero_or_one),
    case!(a_literal_takes_its_type_from_the_cast),
];

type Narrow = (i8, u8, i16, u16, i32, u32);
type Wide = (i64, u64, isize, usize, f32, f64);

/// The value of each expression, in every type.
macro_rules! casts {
    ($dev:expr, $inputs:expr, |$input:ident: $ty:ty| [$($value:expr),*; $count:literal]) => {
        compare_with_rust!($dev, $inputs, fn convert($input: $ty) -> [(Narrow, Wide); $count] {
            [$({
                let x = $value;
                (
                    (x as i8, x as u8, x as i16, x as u16, x as i32, x as u32),
                    (x as i64, x as u64, x as isize, x as usize, x as f32, x as f64),
                )
            }),*]
        })
    };
}

#[allow(clippy::unnecessary_cast)]
fn integers_wrap_extend_and_round(dev: &Device) -> Result<()> {
    let powers = [0, 7, 8, 15, 16, 24, 31, 32, 53, 63].map(|exponent| 1u64 << exponent);
    let edges =
        powers.into_iter().flat_map(|power| [power - 1, power, power + 1, !power, !power + 1]);
    // Rounding these to `f64` first would give another `f32`.
    let near_ties = [(1 << 63) + (1 << 39) + 1, (1 << 62) + (1 << 38) + 1, u64::MAX];
    let inputs = edges
        .chain(near_ties)
        .chain(near_ties.map(u64::wrapping_neg))
        .chain(random_words(5).take(64));
    casts!(dev, inputs, |w: u64| [
        w as i8, w as u8, w as i16, w as u16, w as i32, w as u32, w as i64, w, w as isize, w as usize; 10
    ])
}

#[allow(clippy::unnecessary_cast)]
fn floats_saturate_and_nan_is_zero(dev: &Device) -> Result<()> {
    let powers = [0, 7, 8, 15, 16, 31, 32, 63, 64, 128].map(|exponent| 2f64.powi(exponent));
    let around =
        |x: f64| [x, x - 0.5, x - 1.0, x + 1.0, x.next_down(), (x as f32).next_down().into()];
    let extremes = [f64::NAN, f64::INFINITY, f64::MAX, 1e-40, 1e-46, 5e-324];
    let magnitudes = powers.into_iter().flat_map(around).chain(extremes);
    let inputs = magnitudes.flat_map(|x| [x, -x]).chain(random_reals(6).take(64));
    casts!(dev, inputs, |real: f64| [real, real as f32; 2])
}

fn a_bool_is_zero_or_one(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        [false, true],
        fn convert(x: bool) -> (Narrow, Wide) {
            (
                (x as i8, x as u8, x as i16, x as u16, x as i32, x as u32),
                (x as i64, x as u64, x as isize, x as usize, f32::from(x), f64::from(x)),
            )
        }
    )
}

#[allow(clippy::unnecessary_cast)]
fn a_literal_takes_its_type_from_the_cast(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        [0, 1, -128],
        fn literals(x: i8) -> ([u64; 8], [i64; 8], [f64; 5]) {
            let is_zero = x == 0;
            let unsigned = [
                5_000_000_000 as usize as u64,
                0xffff_ffff_ffff_ffff as u64,
                -1i32 as u64,
                !0 as u64,
                300.7 as u8 as u64,
                b'a' as u64,
                is_zero as u64,
                u64::from(x as u8),
            ];
            let signed = [
                -5_000_000_000 as i64,
                -9_223_372_036_854_775_808,
                -128i8 as i64,
                200u8 as i8 as i64,
                -1e30 as i64,
                i64::from(x),
                x.into(),
                i64::from(is_zero),
            ];
            let reals = [
                0.1 as f32 as f64,
                16_777_217 as f32 as f64,
                f64::from(0.1f32),
                f64::from(x),
                f32::from(x).into(),
            ];
            (unsigned, signed, reals)
        }
    )
}
