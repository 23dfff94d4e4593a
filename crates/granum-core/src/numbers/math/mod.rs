//! The elementary functions, written once so that they give the same bits on every device.
//!
//! They are series after a reduction of the argument, in the precision of the argument. On a CPU
//! they have no real branches, so a loop that calls them vectorises.

mod arctangent;
mod error_function;
mod exponential;
mod format;
mod hyperbolic;
mod logarithm;
mod powers;
mod quarter_turns;
mod trigonometric;

pub use arctangent::atan2;
pub use error_function::{erf, erfc};
pub use exponential::{exp, exp_m1, exp2};
pub use format::Format;
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithm::{ln, ln_1p, log2, log10};
pub use powers::{cbrt, hypot, powf, powi};
pub use trigonometric::sin_cos;

use crate::language::probe::Describe;
use crate::{Real, portable};

/// A number as a sum of two, the second below the last bit of the first.
type Wide<T> = (T, T);

/// A CPU vectorises a loop only if every lane does all the work, where a GPU gains by skipping some.
/// No result may depend on the answer.
struct Target;

impl Target {
    #[inline(always)]
    fn portable_is_host() -> (bool, impl Describe) {
        #[portable]
        fn on_a_device() -> bool {
            false
        }
        (true, on_a_device::portable().1)
    }
}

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

/// The polynomial at `x`. An `f32` takes only its lowest `SINGLE` terms.
#[portable]
fn horner<T: Real, const SINGLE: usize, const N: usize>(x: T, coefficients: [f64; N]) -> T {
    let first = const { if size_of::<T>() == 4 { N - SINGLE } else { 0 } };
    let mut sum = T::of(coefficients[first]);
    for k in first + 1..N {
        sum = sum.mul_add(x, T::of(coefficients[k]));
    }
    sum
}

/// A constant that is given as two doubles.
#[portable]
fn wide<T: Real>((head, tail): Wide<f64>) -> Wide<T> {
    (T::of(head), T::of((head - T::of(head).to_f64()) + tail))
}

/// `a + b`, exactly.
#[portable]
fn exact_sum<T: Real>(a: T, b: T) -> Wide<T> {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The same at half the cost, if `a` is a multiple of the last place of `b`, as when it is greater.
#[portable]
fn ordered_sum<T: Real>(a: T, b: T) -> Wide<T> {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// `a * b`, to about twice the precision of a `T`.
#[portable]
fn wide_product<T: Real>(a: Wide<T>, b: Wide<T>) -> Wide<T> {
    let product = a.0 * b.0;
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, a.0.mul_add(b.0, -product))))
}

/// The integer nearest to `a * b`, which must be far below [`Format::ROUNDER`].
#[portable]
fn rounded_product<T: Real>(a: T, b: T) -> T {
    a.mul_add(b, T::ROUNDER) - T::ROUNDER
}

/// Two to the power of an integer in the range of normal exponents.
#[portable]
fn power_of_two<T: Real>(k: T) -> T {
    T::from_bits((k + (T::ROUNDER + T::BIAS)).to_bits() << T::FRACTION_BITS)
}
