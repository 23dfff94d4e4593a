//! `exp` and its kin.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Wide, horner, power_of_two, rounded_product, series, wide, wide_product};
use crate::{Real, portable};

pub(super) const WIDE_LN_2: Wide<f64> = (LN_2, 2.3190468138462996e-17);

/// The integer `k` and the small `p` for which `exp(x)` is `2^k * (1 + p)`.
#[portable]
fn split_exp<T: Real>(x: Wide<T>) -> (T, Wide<T>) {
    const FROM_SQUARE: [f64; 12] = series(2, 1, 1.0, true);
    let (k, ln_2) = (rounded_product(x.0, T::of(LOG2_E)), wide::<T>(WIDE_LN_2));
    let (head, tail) = (k.mul_add(-ln_2.0, x.0), k.mul_add(-ln_2.1, x.1));
    let r = head + tail;
    (k, (head, (r * r).mul_add(horner::<T, 6, _>(r, FROM_SQUARE), tail)))
}

/// `exp(x) * 2^doublings`, for few doublings.
#[portable]
pub(super) fn scaled_exp<T: Real>(x: Wide<T>, doublings: T) -> T {
    // Beyond this the result is zero or infinite.
    let is_extreme = x.0.abs() >= T::BIAS;
    let (k, p) = split_exp(if is_extreme { (T::BIAS.copysign(x.0), T::ZERO) } else { x });
    // Two steps reach the subnormal numbers and infinity.
    let half = rounded_product(k, T::of(0.5));
    (T::ONE + (p.0 + p.1)) * power_of_two(half + doublings) * power_of_two(k - half)
}

#[portable]
pub(super) fn wide_exp<T: Real>(x: Wide<T>) -> T {
    // Adding this zero is no operation, which the compiler can see.
    scaled_exp(x, -T::ZERO)
}

#[portable]
pub fn exp<T: Real>(x: T) -> T {
    wide_exp((x, T::ZERO))
}

#[portable]
pub fn exp2<T: Real>(x: T) -> T {
    wide_exp(wide_product((x, T::ZERO), wide(WIDE_LN_2)))
}

#[portable]
pub fn exp_m1<T: Real>(x: T) -> T {
    // Beyond these the result is minus one or infinite.
    let (least, greatest) = (T::of(-40.0), (T::BIAS + T::of(1.25)) * T::of(LN_2));
    let raised = if x < least { least } else { x };
    let (k, p) = split_exp((if raised > greatest { greatest } else { raised }, T::ZERO));
    // The greatest power itself would overflow.
    let scale = power_of_two(k - T::ONE);
    let half = scale.mul_add(p.1, scale.mul_add(p.0, scale - T::of(0.5)));
    if k == T::ZERO { p.0 + p.1 } else { half + half }.copysign(x)
}
