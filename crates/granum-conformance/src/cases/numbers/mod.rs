//! Operators, casts, methods and atomics, against plain Rust.

mod atomic_arithmetic;
mod atomics;
mod casts;
mod complex;
mod floats;
mod halves;
mod integers;
mod math;
mod options;
mod random;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[
    integers::CASES,
    floats::CASES,
    casts::CASES,
    math::CASES,
    complex::CASES,
    halves::CASES,
    options::CASES,
    atomics::CASES,
    random::CASES,
    atomic_arithmetic::CASES,
];
