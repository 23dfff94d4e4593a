//! `erf` and `erfc`, in `f64`. The polynomials interpolate at Chebyshev nodes.

use super::exponential::wide_exp;
use super::{horner, wide_product};
use crate::portable;

/// `erf(x) / x - 1` in terms of `x²`, up to one.
const NEAR_ZERO: [f64; 13] = [
    5.957176147748911e-11,
    -1.1372848856791674e-09,
    1.4659775274047436e-08,
    -1.6350312701054695e-07,
    1.6461000484121368e-06,
    -1.4925595266831182e-05,
    0.0001205533111164271,
    -0.000854832698083379,
    0.0052239776248180145,
    -0.026866170645076792,
    0.11283791670954879,
    -0.3761263890318375,
    0.1283791670955126,
];

/// `(1 + 2x) exp(x²) erfc(x) - 1` in terms of `(x - 4) / (x + 4)`, after Shepherd and Laframboise.
const SCALED_TAIL: [f64; 23] = [
    -1.8206098680308682e-09,
    -1.3670989863347383e-08,
    -7.71541861441783e-09,
    1.1534943745754157e-07,
    6.270727157198311e-08,
    -8.351619688696847e-07,
    3.0135049944875397e-07,
    5.7178872846321855e-06,
    -1.1224789135154701e-05,
    -2.4403169244974074e-05,
    0.000150622243948303,
    -0.00019925550755614952,
    -0.00075777334141333,
    0.005031969755895426,
    -0.016197734059115006,
    0.03716751556249286,
    -0.06633036581152939,
    0.09373283499679412,
    -0.10103906603635213,
    0.06809705425473732,
    0.01537965210262074,
    -0.1396211168405629,
    0.2329951186255525,
];

/// `erfc(|x|)`, which is zero from 28 on.
#[portable]
fn tail(x: f64) -> f64 {
    let x = if x.abs() > 28.0 { 28.0 } else { x.abs() };
    let excess = horner::<_, 0, _>((x - 4.0) / (x + 4.0), SCALED_TAIL);
    let gaussian = wide_exp(wide_product((x, 0.0), (-x, 0.0)));
    gaussian.mul_add(excess, gaussian) / x.mul_add(2.0, 1.0)
}

#[portable]
fn near_zero(x: f64) -> f64 {
    x.mul_add(horner::<_, 0, _>(x * x, NEAR_ZERO), x)
}

#[portable]
pub fn erf(x: f64) -> f64 {
    if x.abs() < 1.0 { near_zero(x) } else { (1.0 - tail(x)).copysign(x) }
}

#[portable]
pub fn erfc(x: f64) -> f64 {
    if x.abs() < 0.5 {
        return 1.0 - near_zero(x);
    }
    let beyond = tail(x);
    if x < 0.0 { 2.0 - beyond } else { beyond }
}
