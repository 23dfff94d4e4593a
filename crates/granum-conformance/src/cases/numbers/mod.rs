//! Operators, casts, methods and atomics, against plain Rust.

mod atomics;
mod casts;
mod floats;
mod integers;
mod math;

use crate::case::Case;

pub const GROUPS: &[&[Case]] =
    &[integers::CASES, floats::CASES, casts::CASES, math::CASES, atomics::CASES];
