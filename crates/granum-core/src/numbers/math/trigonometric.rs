//! `sin` and `cos`, for arguments of any size.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{ROUNDER, Wide, exact_sum, horner, series, wide_product};
use crate::portable;

/// π/2 as a sum of three.
pub(super) const QUARTER_TURN: [f64; 3] =
    [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// Up to here, three parts of π/2 reduce an argument to full precision.
const MODERATE: f64 = (1u64 << 40) as f64;

/// The binary digits of 2/π, after one word of zeros.
const TWO_OVER_PI: [u32; 38] = [
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
];

/// The nearest number of quarter turns, in the low two bits, and what is left of `x`.
#[portable]
fn reduce(x: f64) -> (u64, Wide) {
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let turns = rounded - ROUNDER;
    let rest = wide_product((turns, 0.0), (QUARTER_TURN[1], QUARTER_TURN[2]));
    let (head, tail) = exact_sum(turns.mul_add(-QUARTER_TURN[0], x), -rest.0);
    (rounded.to_bits(), (head, tail - rest.1))
}

/// The same for a huge `x`, after Payne and Hanek: of all the digits of 2/π, a window of 192
/// decides the product with `x` modulo four.
#[portable]
fn reduce_huge(x: f64) -> (u64, Wide) {
    const LIMB: u64 = u32::MAX as u64;
    const HALF_TURN_BIT: u64 = 1 << 29;

    let mantissa = (x.to_bits() & ((1 << 52) - 1)) | (1 << 52);
    let window = (x.to_bits() >> 52) as usize + 30 - 1075;
    let (mut limbs, mut carry) = ([0; 6], 0);
    for k in (0..6).rev() {
        let at = window / 32 + k;
        let pair = (u64::from(TWO_OVER_PI[at]) << 32) | u64::from(TWO_OVER_PI[at + 1]);
        let digits = (pair >> (32 - window % 32)) & LIMB;
        let low = digits * (mantissa & LIMB) + (carry & LIMB);
        limbs[k] = low & LIMB;
        carry = (low >> 32) + (carry >> 32) + digits * (mantissa >> 32);
    }

    let top = limbs[0] + HALF_TURN_BIT;
    let mut weight = 0.5 / HALF_TURN_BIT as f64;
    let mut fraction = ((top % (2 * HALF_TURN_BIT)) as f64 * weight - 0.5, 0.0);
    for k in 1..6 {
        weight /= (LIMB + 1) as f64;
        let (sum, error) = exact_sum(fraction.0, limbs[k] as f64 * weight);
        fraction = (sum, fraction.1 + error);
    }
    (top >> 30, wide_product(fraction, (QUARTER_TURN[0], QUARTER_TURN[1])))
}

#[portable]
pub fn sin_cos(x: f64) -> (f64, f64) {
    const SINE: [f64; 8] = series(3, 2, -1.0, true);
    const COSINE: [f64; 7] = series(4, 2, -1.0, true);

    let is_huge = (x.abs() > MODERATE) & x.is_finite();
    let (turns, (r, tail)) = if is_huge { reduce_huge(x.abs()) } else { reduce(x.abs()) };
    let square = r * r;
    let (half, half_error) = wide_product((0.5 * r, 0.0), (r, 0.0));
    let near_one = 1.0 - half;
    let sine = r + (-r * square).mul_add(horner(square, SINE), tail * near_one);
    let lost = ((1.0 - near_one) - half) - r.mul_add(tail, half_error);
    let cosine = near_one + (square * square).mul_add(horner(square, COSINE), lost);

    let (sine, cosine) = if turns & 1 == 0 { (sine, cosine) } else { (cosine, -sine) };
    let (sine, cosine) = if turns & 2 == 0 { (sine, cosine) } else { (-sine, -cosine) };
    (sine * 1f64.copysign(x), cosine)
}
