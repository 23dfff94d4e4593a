//! `exp`, `sin` and their kin: near to `std`, and with the host's bits on every device.

use std::f64::consts::{FRAC_PI_2, PI};

use granum::prelude::*;
use granum::{Integer, Result};

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(doubles_are_near_std_with_the_bits_of_the_host),
    case!(singles_are_near_std_with_the_bits_of_the_host),
    case!(the_hardest_cosine_is_right),
    case!(many_are_near_std).too_large_to_simulate(),
];

// `std` has no `erf`, and its inverse hyperbolic functions are rougher than the C library's.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
}

/// Each function with its reference, and the most units in the last place that the manual allows
/// between them for `f64` and for `f32`.
macro_rules! functions {
    (|$x:ident, $y:ident| $($name:ident($($second:expr)?) $reference:path, $bounds:expr;)*) => {
        const FUNCTIONS: &[(&str, [u64; 2])] = &[$((stringify!($name), $bounds)),*];

        #[portable]
        fn all<T: Real>([$x, $y]: [T; 2]) -> [T; FUNCTIONS.len()] {
            [$($x.$name($($second)?)),*]
        }

        fn references([$x, $y]: [f64; 2]) -> [f64; FUNCTIONS.len()] {
            [$($reference($x $(, $second)?)),*]
        }
    };
}

functions! { |x, y|
    exp() f64::exp, [1, 1];
    exp2() f64::exp2, [1, 1];
    exp_m1() f64::exp_m1, [1, 1];
    ln() f64::ln, [1, 1];
    ln_1p() f64::ln_1p, [1, 1];
    log(y) f64::log, [4, 3];
    log2() f64::log2, [1, 1];
    log10() f64::log10, [2, 1];
    powf(y) f64::powf, [2, 1];
    cbrt() f64::cbrt, [1, 1];
    hypot(y) f64::hypot, [1, 1];
    sin() f64::sin, [1, 1];
    cos() f64::cos, [1, 1];
    tan() f64::tan, [2, 2];
    asin() f64::asin, [3, 2];
    acos() f64::acos, [2, 3];
    atan() f64::atan, [2, 2];
    atan2(y) f64::atan2, [2, 2];
    sinh() f64::sinh, [2, 2];
    cosh() f64::cosh, [2, 1];
    tanh() f64::tanh, [3, 3];
    asinh() asinh, [2, 2];
    acosh() acosh, [2, 2];
    atanh() atanh, [2, 2];
    erf() erf, [1, 1];
    erfc() erfc, [4, 1];
}

/// Random exponents go up to `most_exponent`.
fn arguments(random_pairs: usize, most_exponent: f64) -> Vec<[f64; 2]> {
    let edges = [
        0.0,
        5e-324,
        1e-310,
        1e-20,
        0.5,
        1.0,
        2.0,
        3.0,
        PI,
        88.72,
        88.73,
        103.9,
        1e-40,
        // No `f32` lies nearer to a multiple of π/2.
        16367173.0 * 2f64.powi(72),
        f32::MAX.into(),
        709.78,
        709.79,
        710.4,
        745.1,
        1e22,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let signed: Vec<_> = edges.iter().flat_map(|&x| [x, -x]).collect();
    let seconds = [0.0, 5e-324, 0.5, 1.0, 2.0, 3.0, f64::MAX, f64::INFINITY, f64::NAN];
    let with_seconds = |&x| seconds.into_iter().flat_map(move |y| [[x, y], [x, -y]]);
    let mut pairs: Vec<_> = signed.iter().flat_map(with_seconds).collect();
    let mut state = 1u64;
    let mut uniform = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    pairs.extend((0..random_pairs).map(|k| {
        let (u, v, w) = (uniform(), uniform(), uniform());
        match k % 8 {
            0 => [2.0 * u, 2.0 * v],
            1 => [750.0 * u, (100.0 * v).round()],
            2 => [1.0 + 0.45 * u, 2000.0 * v],
            3 => [u * (60.0 * w).exp2(), v],
            4 => [30.0 * u, 30.0 * v],
            5 => [(1.0 + u * (-30.0 * w.abs()).exp2()).copysign(w), 1e6 * v],
            6 => [(u * (50.0 * w.abs()).exp2()).round() * FRAC_PI_2, v],
            _ => [u * (most_exponent * w).exp2(), v * (most_exponent * w).exp2()],
        }
    }));
    pairs
}

fn check<T: Real>(dev: &Device, random_pairs: usize) -> Result<()> {
    let pairs = arguments(random_pairs, T::MAX.to_f64().log2());
    let pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(T::of)).collect();
    let inputs = View::from_vec(dev, "inputs", [pairs.len()], pairs.clone())?;
    let mut outputs = View::<[T; FUNCTIONS.len()], 1>::zeros(dev, "outputs", [pairs.len()])?;
    dev.parallel_for("math", 0..pairs.len(), kernel!(|i| outputs[i] = all(inputs[i])))?;

    let distance = |a: T, b: T| match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        (false, false) => a.to_bits().to_word().abs_diff(b.to_bits().to_word()),
        _ => u64::MAX,
    };
    for (pair, found) in pairs.into_iter().zip(outputs.to_vec()?) {
        let (host, references) = (all(pair), references(pair.map(T::to_f64)).map(T::of));
        for (k, (name, bounds)) in FUNCTIONS.iter().enumerate() {
            let (found, host, reference) = (found[k], host[k], references[k]);
            assert_eq!(
                distance(found, host),
                0,
                "{name} of {pair:?} is {found:e}, and on the host {host:e}"
            );
            assert!(
                distance(found, reference) <= bounds[usize::from(size_of::<T>() == 4)],
                "{name} of {pair:?} is {found:e}, and in the C library {reference:e}"
            );
        }
    }
    Ok(())
}

fn doubles_are_near_std_with_the_bits_of_the_host(dev: &Device) -> Result<()> {
    check::<f64>(dev, 400)
}

fn singles_are_near_std_with_the_bits_of_the_host(dev: &Device) -> Result<()> {
    check::<f32>(dev, 400)
}

fn many_are_near_std(dev: &Device) -> Result<()> {
    check::<f32>(dev, 100_000)?;
    check::<f64>(dev, 100_000)
}

/// No double lies nearer to a multiple of π/2. The value is from 2000-bit arithmetic, since glibc's
/// is eight units off.
fn the_hardest_cosine_is_right(dev: &Device) -> Result<()> {
    let x: f64 = 6381956970095103.0 * 2f64.powi(797);
    assert_eq!(
        dev.parallel_reduce("cosine", 0..1, Sum, kernel!(|_| x.cos()))?,
        -4.687165924254628e-19
    );
    Ok(())
}
