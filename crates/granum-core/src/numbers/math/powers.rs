//! Powers and roots.

use super::exponential::wide_exp;
use super::logarithm::{THIRD, ln_or_limit, wide_ln};
use super::{Target, power_of_two, rounded_product, wide, wide_product};
use crate::{Real, portable};

#[portable]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let (head, tail) = wide_ln(x.abs());
    let magnitude = wide_exp(wide_product((ln_or_limit(x.abs(), head), tail), (y, T::ZERO)));
    let (is_integer, half) = (y.trunc() == y, T::of(0.5) * y);
    let signed =
        if is_integer & (half.trunc() != half) { magnitude.copysign(x) } else { magnitude };
    let is_complex = (x < T::ZERO) & x.is_finite() & !is_integer;
    let is_one = (y == T::ZERO) | (x == T::ONE) | ((x == -T::ONE) & y.is_infinite());
    let real = if is_complex { T::NAN } else { signed };
    if is_one { T::ONE } else { real }
}

/// Takes the lowest eight bits of an exponent into a power. So few rounds get unrolled.
#[portable]
fn square_and_multiply<T: Real>((mut base, mut power): (T, T), bits: u32) -> (T, T) {
    for k in 0..8u32 {
        if !Target::is_host() & (bits >> k == 0) {
            break;
        }
        let product = power * base;
        power = if bits >> k & 1 == 1 { product } else { power };
        base *= base;
    }
    (base, power)
}

/// With a constant `n`, only the products that it needs are left.
#[portable]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let bits = n.unsigned_abs();
    let mut state = square_and_multiply((x, T::ONE), bits);
    // If all iterations have one `n`, the compiler moves this test out of their loop.
    if bits >> 8 != 0 {
        state = square_and_multiply(square_and_multiply(state, bits >> 8), bits >> 16);
        state = square_and_multiply(state, bits >> 24);
    }
    if n < 0 { state.1.recip() } else { state.1 }
}

#[portable]
pub fn cbrt<T: Real>(x: T) -> T {
    let root = wide_exp(wide_product(wide_ln(x.abs()), wide(THIRD))).copysign(x);
    if (x != T::ZERO) & x.is_finite() { root } else { x }
}

#[portable]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    // Scaling the middle third of the exponents is needless, and the outer ones are moved there.
    let limit = power_of_two(rounded_product(T::BIAS, T::of(THIRD.0)));
    let (up, down) = (limit * limit, (limit * limit).recip());
    let (short, long) = if x.abs() < y.abs() { (x, y.abs()) } else { (y, x.abs()) };
    let scales = if long > limit { (down, up) } else { (T::ONE, T::ONE) };
    let (there, back) = if long < limit.recip() { (up, down) } else { scales };
    let (short, long) = (short * there, long * there);
    let length = long.mul_add(long, short * short).sqrt() * back;
    if x.is_infinite() | y.is_infinite() { T::HIGHEST } else { length }
}
