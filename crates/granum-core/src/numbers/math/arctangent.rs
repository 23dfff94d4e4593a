//! `atan2`.

use std::f64::consts::FRAC_PI_4;

use super::trigonometric::QUARTER_TURN;
use super::{ROUNDER, Wide, horner, series};
use crate::portable;

/// The arctangent of `quarters / 4`.
#[portable]
fn anchor_angle(quarters: f64) -> Wide {
    let lower =
        if quarters == 1.0 { (0.24497866312686414, 1.0698755618734451e-17) } else { (0.0, 0.0) };
    let middle = if quarters == 2.0 { (0.4636476090008061, 2.2698777452961687e-17) } else { lower };
    let upper = if quarters == 3.0 { (0.6435011087932844, 1.5834785051444286e-17) } else { middle };
    if quarters == 4.0 { (FRAC_PI_4, 0.5 * QUARTER_TURN[1]) } else { upper }
}

/// `quarter_turns` of π/2, less `angle`, which is no greater.
#[portable]
fn reflect(angle: Wide, quarter_turns: f64) -> Wide {
    let whole = quarter_turns * QUARTER_TURN[0];
    let head = whole - angle.0;
    (head, ((whole - head) - angle.0) + quarter_turns.mul_add(QUARTER_TURN[1], -angle.1))
}

#[portable]
pub fn atan2(y: f64, x: f64) -> f64 {
    const FROM_CUBE: [f64; 8] = series(3, 2, -1.0, false);

    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros or two infinities have a direction, though no quotient.
    let diagonal = if long == 0.0 { 0.0 } else { 1.0 };
    let quotient = short / long;
    let slope = if short == long { diagonal } else { quotient };

    // atan(slope) = atan(anchor) + atan(t), with t within an eighth of zero.
    let quarters = slope.mul_add(4.0, ROUNDER) - ROUNDER;
    let t = quarters.mul_add(-0.25, slope) / slope.mul_add(0.25 * quarters, 1.0);
    let (head, tail) = anchor_angle(quarters);
    let sum = head + t;
    let flat = (sum, (-t * t * t).mul_add(horner(t * t, FROM_CUBE), tail + (t - (sum - head))));

    let right = if is_steep { reflect(flat, 1.0) } else { flat };
    let (head, tail) = if x.is_sign_negative() { reflect(right, 2.0) } else { right };
    (head + tail).copysign(y)
}
