//! The common functions, written once so that they give the same bits on every device.
//!
//! They are Taylor series after a reduction of the argument, in `f64`. Apart from `sin` and `cos`
//! they have no real branches, so a loop that calls them vectorises.

mod arctangent;
mod exponential;
mod trigonometric;

pub use arctangent::atan2;
pub use exponential::{exp, ln, powf, tanh};
pub use trigonometric::sin_cos;

use crate::portable;

/// A number as a sum of two, the second below the last bit of the first.
type Wide = (f64, f64);

/// Added to a number below 2⁵¹, this rounds it to an integer and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The coefficients `sign^k / d(first + step * k)`, highest power first, where `d(n)` is `n!` or `n`.
const fn series<const N: usize>(first: usize, step: usize, sign: f64, factorial: bool) -> [f64; N] {
    let (mut coefficients, mut k, mut numerator) = ([0.0; N], 0, 1.0);
    while k < N {
        let n = (first + step * k) as u64;
        let (mut denominator, mut factor) = (n, 2);
        while factorial && factor < n {
            denominator *= factor;
            factor += 1;
        }
        coefficients[N - 1 - k] = numerator / denominator as f64;
        numerator *= sign;
        k += 1;
    }
    coefficients
}

#[portable]
fn horner<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[0];
    for k in 1..N {
        sum = sum.mul_add(x, coefficients[k]);
    }
    sum
}

/// `a + b`, exactly.
#[portable]
fn exact_sum(a: f64, b: f64) -> Wide {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `a * b`, to about twice the precision of an `f64`.
#[portable]
fn wide_product(a: Wide, b: Wide) -> Wide {
    let product = a.0 * b.0;
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, a.0.mul_add(b.0, -product))))
}
