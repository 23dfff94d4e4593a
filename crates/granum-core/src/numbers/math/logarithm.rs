//! `ln` and its kin.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

use super::exponential::WIDE_LN_2;
use super::{Wide, exact_sum, horner, ordered_sum, series, wide, wide_product};
use crate::{Real, portable};

pub(super) const THIRD: Wide<f64> = (1.0 / 3.0, 1.850371707708594e-17);

/// The integer `e` and the `f` for which a positive `x` is `2^e * (1 + f)`, from √½ to √2.
#[portable]
fn split<T: Real>(x: T) -> (T, T) {
    let (least, is_subnormal) = (T::of(FRAC_1_SQRT_2).to_bits(), x < T::MIN_POSITIVE);
    let boosted = x * T::EPSILON.recip();
    let bits =
        if is_subnormal { boosted } else { x }.to_bits().wrapping_add(T::ONE.to_bits() - least);
    let biased = T::from_bits(T::ROUNDER.to_bits() | (bits >> T::FRACTION_BITS)) - T::ROUNDER;
    let bias = if is_subnormal { T::BIAS + T::of(T::FRACTION_BITS as f64) } else { T::BIAS };
    let fraction = bits & (T::MIN_POSITIVE.to_bits() - <T::Bits>::ONE);
    (biased - bias, T::from_bits(fraction + least) - T::ONE)
}

/// The logarithm of a positive, finite number, with the dozen further bits that `powf` needs.
#[portable]
pub(super) fn wide_ln<T: Real>(x: T) -> Wide<T> {
    const FROM_FIFTH: [f64; 11] = series(5, 2, 1.0, false);
    let ((exponent, f), two) = (split(x), T::of(2.0));

    // ln(1 + f) = 2 (s + s³/3 + s⁵/5 + ..), with s = f / (2 + f).
    let divisor = two + f;
    let inverse = divisor.recip();
    let quotient = f * inverse;
    let remainder = quotient.mul_add((divisor - two) - f, quotient.mul_add(-divisor, f));
    let s = (quotient, remainder * inverse);
    let square = wide_product(s, s);
    let cube = wide_product(square, s);
    let second = wide_product(cube, wide(THIRD));
    let rest = (cube.0 * square.0).mul_add(horner::<T, 5, _>(square.0, FROM_FIFTH), second.1);

    let whole = wide_product((exponent, T::ZERO), wide(WIDE_LN_2));
    let (sum, first_error) = ordered_sum(whole.0, two * s.0);
    let (sum, second_error) = ordered_sum(sum, two * second.0);
    ordered_sum(sum, (whole.1 + first_error) + two.mul_add(s.1 + rest, second_error))
}

/// `ordinary`, unless `x` is not positive and finite.
#[portable]
pub(super) fn ln_or_limit<T: Real>(x: T, ordinary: T) -> T {
    let above = if x == T::HIGHEST { x } else { ordinary };
    let below = if x == T::ZERO { T::LOWEST } else { T::NAN };
    if x > T::ZERO { above } else { below }
}

/// `ln(x) + small`, by the same series as [`wide_ln`], with its leading terms taken from `f`.
#[portable]
fn ln_plus<T: Real>(x: T, small: T) -> T {
    const FROM_CUBE: [f64; 10] = series(3, 2, 1.0, false);
    let ((exponent, f), two, ln_2) = (split(x), T::of(2.0), wide::<T>(WIDE_LN_2));
    let (s, half_square) = (f / (two + f), T::of(0.5) * f * f);
    let rest = (two * s * s).mul_add(horner::<T, 4, _>(s * s, FROM_CUBE), half_square);
    let below_f = half_square - s.mul_add(rest, exponent.mul_add(ln_2.1, small));
    ln_or_limit(x, exponent.mul_add(ln_2.0, f - below_f))
}

#[portable]
pub fn ln<T: Real>(x: T) -> T {
    ln_plus(x, T::ZERO)
}

#[portable]
pub fn ln_1p<T: Real>(x: T) -> T {
    let (sum, error) = exact_sum(T::ONE, x);
    ln_plus(sum, error / sum).copysign(x)
}

#[portable]
fn ln_times<T: Real>(x: T, factor: Wide<f64>) -> T {
    let (head, tail) = wide_product(wide_ln(x), wide(factor));
    ln_or_limit(x, head + tail)
}

#[portable]
pub fn log2<T: Real>(x: T) -> T {
    ln_times(x, (LOG2_E, 2.0355273740931033e-17))
}

#[portable]
pub fn log10<T: Real>(x: T) -> T {
    ln_times(x, (LOG10_E, 1.098319650216765e-17))
}
