//! `exp`, `sin` and their kin: near to `std`, and with the host's bits on every device.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(doubles_are_near_std_with_the_bits_of_the_host),
    case!(singles_are_near_std_with_the_bits_of_the_host),
    case!(the_hardest_cosine_is_right),
    case!(many_doubles_are_near_std).too_large_to_simulate(),
];

/// Each function, with the most units in the last place that the manual allows between it and `std`.
const FUNCTIONS: [(&str, u64); 8] = [
    ("exp", 1),
    ("ln", 1),
    ("powf", 1),
    ("tanh", 3),
    ("sin", 1),
    ("cos", 1),
    ("atan", 1),
    ("atan2", 2),
];

#[portable]
fn all<T: Real>([x, y]: [T; 2]) -> [T; 8] {
    [x.exp(), x.ln(), x.powf(y), x.tanh(), x.sin(), x.cos(), x.atan(), x.atan2(y)]
}

fn all_of_std([x, y]: [f64; 2]) -> [f64; 8] {
    [x.exp(), x.ln(), x.powf(y), x.tanh(), x.sin(), x.cos(), x.atan(), x.atan2(y)]
}

fn arguments(random_pairs: usize) -> Vec<[f64; 2]> {
    let edges = [
        0.0,
        5e-324,
        1e-310,
        1e-20,
        0.5,
        1.0,
        2.0,
        3.0,
        std::f64::consts::PI,
        709.78,
        709.79,
        745.1,
        1e22,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let signed: Vec<_> = edges.iter().flat_map(|&x| [x, -x]).collect();
    let mut pairs: Vec<_> =
        signed.iter().flat_map(|&x| signed.iter().map(move |&y| [x, y])).collect();
    let mut state = 1u64;
    let mut uniform = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    pairs.extend((0..random_pairs).map(|k| {
        let (u, v, w) = (uniform(), uniform(), uniform());
        match k % 5 {
            0 => [2.0 * u, 2.0 * v],
            1 => [750.0 * u, (100.0 * v).round()],
            2 => [1.0 + 0.45 * u, 2000.0 * v],
            3 => [u * (60.0 * w).exp2(), v],
            _ => [u * (1023.0 * w).exp2(), v * (1023.0 * w).exp2()],
        }
    }));
    pairs
}

/// `steps` counts the floats from one to another.
fn check<T: Real>(
    dev: &Device,
    random_pairs: usize,
    steps: fn(T, T) -> u64,
    most: u64,
) -> Result<()> {
    let pairs: Vec<_> = arguments(random_pairs).into_iter().map(|pair| pair.map(T::of)).collect();
    let inputs = View::from_vec(dev, "inputs", [pairs.len()], pairs.clone())?;
    let mut outputs = View::<[T; 8], 1>::zeros(dev, "outputs", [pairs.len()])?;
    dev.parallel_for("math", 0..pairs.len(), kernel!(|i| outputs[i] = all(inputs[i])))?;

    let distance = |a: T, b: T| match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        (false, false) => steps(a, b),
        _ => u64::MAX,
    };
    for (pair, found) in pairs.into_iter().zip(outputs.to_vec()?) {
        let (host, std) = (all(pair), all_of_std(pair.map(T::to_f64)).map(T::of));
        for (k, (name, bound)) in FUNCTIONS.into_iter().enumerate() {
            let (found, host, std) = (found[k], host[k], std[k]);
            assert_eq!(
                distance(found, host),
                0,
                "{name} of {pair:?} is {found:e}, and on the host {host:e}"
            );
            assert!(
                distance(found, std) <= bound.min(most),
                "{name} of {pair:?} is {found:e}, and in std {std:e}"
            );
        }
    }
    Ok(())
}

fn doubles_are_near_std_with_the_bits_of_the_host(dev: &Device) -> Result<()> {
    check::<f64>(dev, 500, |a, b| a.to_bits().abs_diff(b.to_bits()), u64::MAX)
}

fn singles_are_near_std_with_the_bits_of_the_host(dev: &Device) -> Result<()> {
    check::<f32>(dev, 500, |a, b| a.to_bits().abs_diff(b.to_bits()).into(), 1)
}

fn many_doubles_are_near_std(dev: &Device) -> Result<()> {
    check::<f64>(dev, 500_000, |a, b| a.to_bits().abs_diff(b.to_bits()), u64::MAX)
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
