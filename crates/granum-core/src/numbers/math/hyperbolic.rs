//! The hyperbolic functions and their inverses.

use std::f64::consts::LN_2;

use super::exponential::scaled_exp;
use super::{exp_m1, horner, ln_1p, series};
use crate::{Real, portable};

/// Half of `exp(|x|)` and half of its inverse.
#[portable]
fn halves<T: Real>(x: T) -> (T, T) {
    let greater = scaled_exp((x.abs(), T::ZERO), -T::ONE);
    (greater, T::of(0.25) / greater)
}

#[portable]
pub fn sinh<T: Real>(x: T) -> T {
    const FROM_CUBE: [f64; 8] = series(3, 2, 1.0, true);
    let near_zero = (x * x * x).mul_add(horner::<T, 5, _>(x * x, FROM_CUBE), x);
    let (greater, lesser) = halves(x);
    if x.abs() < T::ONE { near_zero } else { (greater - lesser).copysign(x) }
}

#[portable]
pub fn cosh<T: Real>(x: T) -> T {
    let (greater, lesser) = halves(x);
    greater + lesser
}

#[portable]
pub fn tanh<T: Real>(x: T) -> T {
    let below_zero = exp_m1(T::of(-2.0) * x.abs());
    (below_zero / (below_zero + T::of(2.0))).copysign(x)
}

/// `ln(1 + excess)`, or `ln(2x)` for an `x` so large that its square might overflow.
#[portable]
fn inverse<T: Real>(x: T, excess: T) -> T {
    let (argument, addend) =
        if x > T::EPSILON.recip() { (x, T::of(LN_2)) } else { (excess, T::ZERO) };
    ln_1p(argument) + addend
}

#[portable]
pub fn asinh<T: Real>(x: T) -> T {
    inverse(x.abs(), x.abs() + x * x / (T::ONE + x.mul_add(x, T::ONE).sqrt())).copysign(x)
}

#[portable]
pub fn acosh<T: Real>(x: T) -> T {
    let angle = inverse(x, (x - T::ONE) + x.mul_add(x, -T::ONE).sqrt());
    if x < T::ONE { T::NAN } else { angle }
}

#[portable]
pub fn atanh<T: Real>(x: T) -> T {
    let magnitude = x.abs();
    (T::of(0.5) * ln_1p(T::of(2.0) * (magnitude / (T::ONE - magnitude)))).copysign(x)
}
