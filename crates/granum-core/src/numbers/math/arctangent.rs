//! `atan2`.

use super::{Wide, horner, ordered_sum, rounded_product, series, wide};
use crate::{Real, portable};

/// The arctangent of `quarters / 4`.
#[portable]
fn anchor_angle<T: Real>(quarters: T) -> Wide<T> {
    let first = wide((0.24497866312686414, 1.0698755618734451e-17));
    let second = wide((0.4636476090008061, 2.2698777452961687e-17));
    let third = wide((0.6435011087932844, 1.5834785051444286e-17));
    let fourth = (T::of(0.5) * T::QUARTER_TURN[0], T::of(0.5) * T::QUARTER_TURN[1]);
    let angle = if quarters == T::ONE { first } else { (T::ZERO, T::ZERO) };
    let angle = if quarters == T::of(2.0) { second } else { angle };
    let angle = if quarters == T::of(3.0) { third } else { angle };
    if quarters == T::of(4.0) { fourth } else { angle }
}

/// `quarter_turns` of π/2, less `angle`, which is no greater.
#[portable]
fn reflect<T: Real>(angle: Wide<T>, quarter_turns: T) -> Wide<T> {
    let (head, error) = ordered_sum(quarter_turns * T::QUARTER_TURN[0], -angle.0);
    (head, error + quarter_turns.mul_add(T::QUARTER_TURN[1], -angle.1))
}

#[portable]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    const FROM_CUBE: [f64; 8] = series(3, 2, -1.0, false);

    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros or two infinities have a direction, though no quotient.
    let diagonal = if long == T::ZERO { T::ZERO } else { T::ONE };
    let quotient = short / long;
    let slope = if short == long { diagonal } else { quotient };

    // atan(slope) = atan(anchor) + atan(t), with t within an eighth of zero.
    let quarters = rounded_product(slope, T::of(4.0));
    let anchor = T::of(0.25) * quarters;
    let t = (slope - anchor) / slope.mul_add(anchor, T::ONE);
    let (head, tail) = anchor_angle(quarters);
    let (sum, error) = ordered_sum(head, t);
    let flat = (sum, (-t * t * t).mul_add(horner::<T, 4, _>(t * t, FROM_CUBE), tail + error));

    let right = if is_steep { reflect(flat, T::ONE) } else { flat };
    let (head, tail) = if x.is_sign_negative() { reflect(right, T::of(2.0)) } else { right };
    (head + tail).copysign(y)
}
