//! `f16` and `bf16`, against the `half` crate.

use granum::prelude::*;
use granum::{Result, bf16, f16};

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, compare_with_rust, random_words};

pub const CASES: &[Case] =
    &[case!(of_f16), case!(of_bf16), case!(of_every_value).too_large_to_simulate()];

/// `$kept` has the bits of an `f64` on whose rounding `half` agrees across processors.
macro_rules! half_checks {
    ($($name:ident $ty:ident $kept:expr),*) => {$(
        /// Checks the edges, and every `step`th value.
        #[allow(clippy::op_ref)]
        fn $name(dev: &Device, step: usize) -> Result<()> {
            let edges = [
                $ty::ZERO, $ty::NEG_ZERO, $ty::ONE, -$ty::PI, $ty::MIN_POSITIVE_SUBNORMAL,
                -$ty::MAX_SUBNORMAL, $ty::MIN_POSITIVE, $ty::MAX, $ty::INFINITY, $ty::NEG_INFINITY,
                $ty::NAN,
            ];
            let values = (0..=u16::MAX).step_by(step).map($ty::from_bits);
            let others = random_words(1).map(|word| $ty::from_bits(word as u16));
            let inputs = all_pairs(&edges).chain(values.zip(others)).zip(random_words(2));
            let inputs = inputs.map(|((a, b), word)| {
                // To be rounded: the tie above `a`, a number next to that, or any.
                let gap = a.to_f64() - $ty::from_bits(a.to_bits() ^ 1).to_f64();
                let tie = (a.to_f64() + (0.5 * gap).copysign(a.to_f64())).to_bits();
                let offset = 1 << (word / 4 % 48);
                let bits = [tie, tie.wrapping_add(offset), tie.wrapping_sub(offset), word][word as usize % 4];
                (a, b, f64::from_bits(bits & $kept), f64::from_bits(bits) as f32)
            });
            compare_with_rust!(dev, inputs, fn operate((a, b, double, single): ($ty, $ty, f64, f32))
                -> ([$ty; 20], [f32; 2], [f64; 2], [bool; 11], u16)
            {
                let mut updated = [a; 5];
                updated[0] += b;
                updated[1] -= b;
                updated[2] *= b;
                updated[3] /= b;
                updated[4] %= b;
                // Before version 2.7, `half` let a NaN on the left win.
                let first = if a.is_nan() { b } else { a };
                let values = [
                    a + b, a - b, a * b, a / b, a % b, -a, &a * &b + a, updated[0], updated[1],
                    updated[2], updated[3], updated[4], $ty::from_f32(single), $ty::from_f64(double),
                    $ty::from_bits(a.to_bits() >> 1), first.min(b), first.max(b), a.copysign(b), a.signum(),
                    a.clamp($ty::NEG_ONE, $ty::E),
                ];
                let tests = [
                    a == b, a != b, a < b, a <= b, a > b, a >= b, a.is_nan(), a.is_finite(),
                    a.is_infinite(), a.is_sign_negative(), a.is_sign_positive(),
                ];
                (values, [a.to_f32(), f32::from(b)], [a.to_f64(), b.into()], tests, a.to_bits())
            })
        }
    )*};
}

half_checks!(check_f16 f16 u64::MAX << 32, check_bf16 bf16 u64::MAX);

fn of_f16(dev: &Device) -> Result<()> {
    #[portable]
    fn where_half_varies(x: f64) -> [f16; 3] {
        [f16::NAN.min(f16::ONE), f16::NAN.max(f16::ONE), f16::from_f64(x)]
    }
    // This is just above a tie of `f16`, and on it as an `f32`.
    assert_eq!(where_half_varies(1.0 + 1.0 / 2048.0 + 1e-12), [f16::ONE; 3]);
    check_f16(dev, 251)
}

fn of_bf16(dev: &Device) -> Result<()> {
    check_bf16(dev, 251)
}

fn of_every_value(dev: &Device) -> Result<()> {
    check_f16(dev, 1)?;
    check_bf16(dev, 1)
}
