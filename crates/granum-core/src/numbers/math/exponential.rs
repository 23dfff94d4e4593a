//! `exp`, `ln`, and what is made of them.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{ROUNDER, Wide, exact_sum, horner, series, wide_product};
use crate::portable;

const LN_2_WIDE: Wide = (LN_2, 2.3190468138462996e-17);
const TWO_THIRDS: Wide = (2.0 / 3.0, 3.700743415417188e-17);

/// Beyond this, `exp` is zero or infinite.
const EXP_LIMIT: f64 = 750.0;

/// Two to the power of an integer in the range of normal exponents.
#[portable]
fn power_of_two(k: f64) -> f64 {
    f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// The integer `k` and the small `p` for which `exp(x)` is `2^k * (1 + p)`.
#[portable]
fn split_exp(x: Wide) -> (f64, f64) {
    const FROM_SQUARE: [f64; 12] = series(2, 1, 1.0, true);
    let k = x.0.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let (head, tail) = (k.mul_add(-LN_2_WIDE.0, x.0), k.mul_add(-LN_2_WIDE.1, x.1));
    let r = head + tail;
    (k, head + (r * r).mul_add(horner(r, FROM_SQUARE), tail))
}

#[portable]
fn wide_exp(x: Wide) -> f64 {
    let is_ordinary = x.0.abs() < EXP_LIMIT;
    let limited = if x.0.abs() >= EXP_LIMIT { EXP_LIMIT.copysign(x.0) } else { x.0 };
    let (k, p) = split_exp((limited, if is_ordinary { x.1 } else { 0.0 }));
    // Two steps reach the subnormal numbers and infinity.
    let half = k.mul_add(0.5, ROUNDER) - ROUNDER;
    (1.0 + p) * power_of_two(half) * power_of_two(k - half)
}

#[portable]
pub fn exp(x: f64) -> f64 {
    wide_exp((x, 0.0))
}

#[portable]
pub fn tanh(x: f64) -> f64 {
    // From 20 on, the result is one.
    let (k, p) = split_exp((if x.abs() > 20.0 { 40.0 } else { 2.0 * x.abs() }, 0.0));
    let scale = power_of_two(k);
    let exp_minus_one = scale.mul_add(p, scale - 1.0);
    (exp_minus_one / (exp_minus_one + 2.0)).copysign(x)
}

/// The logarithm of a positive, finite number, to about 64 bits, which `powf` needs.
#[portable]
fn wide_ln(x: f64) -> Wide {
    const FROM_FIFTH: [f64; 11] = series(5, 2, 1.0, false);
    const BOOST: f64 = (1u64 << 54) as f64;
    const LOWEST: u64 = FRAC_1_SQRT_2.to_bits();

    // x = 2^exponent * m, with m between √½ and √2.
    let is_subnormal = x < f64::MIN_POSITIVE;
    let bits =
        if is_subnormal { x * BOOST } else { x }.to_bits().wrapping_add(1f64.to_bits() - LOWEST);
    let biased = f64::from_bits(ROUNDER.to_bits() | (bits >> 52)) - ROUNDER;
    let exponent = biased - if is_subnormal { 1023.0 + 54.0 } else { 1023.0 };
    let f = f64::from_bits((bits & ((1 << 52) - 1)) + LOWEST) - 1.0;

    // ln m = 2s + 2s³/3 + 2s⁵/5 + .., with s = f / (2 + f).
    let divisor = 2.0 + f;
    let inverse = 1.0 / divisor;
    let quotient = f * inverse;
    let remainder = quotient.mul_add((divisor - 2.0) - f, quotient.mul_add(-divisor, f));
    let s = (quotient, remainder * inverse);
    let square = wide_product(s, s);
    let cube = wide_product(square, s);
    let second = wide_product(cube, TWO_THIRDS);
    let rest = (2.0 * cube.0 * square.0).mul_add(horner(square.0, FROM_FIFTH), second.1);

    let whole = wide_product((exponent, 0.0), LN_2_WIDE);
    let (sum, first_error) = exact_sum(whole.0, 2.0 * s.0);
    let (sum, second_error) = exact_sum(sum, second.0);
    exact_sum(sum, (whole.1 + first_error) + (second_error + s.1.mul_add(2.0, rest)))
}

/// `ordinary`, unless `x` is not positive and finite.
#[portable]
fn ln_or_limit(x: f64, ordinary: f64) -> f64 {
    let above = if x == f64::INFINITY { x } else { ordinary };
    let below = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    if x > 0.0 { above } else { below }
}

#[portable]
pub fn ln(x: f64) -> f64 {
    ln_or_limit(x, wide_ln(x).0)
}

#[portable]
pub fn powf(x: f64, y: f64) -> f64 {
    let (head, tail) = wide_ln(x.abs());
    let magnitude = wide_exp(wide_product((ln_or_limit(x.abs(), head), tail), (y, 0.0)));
    let is_integer = y.trunc() == y;
    let is_odd = is_integer & ((0.5 * y).trunc() != 0.5 * y);
    let signed = if is_odd { magnitude.copysign(x) } else { magnitude };
    let is_complex = (x < 0.0) & x.is_finite() & !is_integer;
    let is_one = (y == 0.0) | (x == 1.0) | ((x == -1.0) & y.is_infinite());
    let real = if is_complex { f64::NAN } else { signed };
    if is_one { 1.0 } else { real }
}
