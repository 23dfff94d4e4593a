//! The cases, in the order in which a new back end would pass them.
//!
//! A case is a `fn(&Device) -> Result<()>`. Each module lists its own in `CASES`, and is listed
//! here. One that is left out of a list is dead code, which the lints refuse.

mod atomics;
mod boxes;
mod copies;
mod dropped_checks;
mod faults;
mod first_launch;
mod language;
mod large_outputs;
mod lifetimes;
mod linear_algebra;
mod math;
mod more_reducers;
mod numbers;
mod own_pieces;
mod reducers;
mod reduction_order;
mod refusals;
mod resizing;
mod struct_views;
mod support;
mod views;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[
    first_launch::CASES,
    numbers::integers::CASES,
    numbers::floats::CASES,
    numbers::casts::CASES,
    math::CASES,
    language::bindings::CASES,
    language::aggregates::CASES,
    language::patterns::CASES,
    language::loops::CASES,
    language::references::CASES,
    language::generics::CASES,
    language::captures::CASES,
    own_pieces::CASES,
    struct_views::CASES,
    views::CASES,
    copies::CASES,
    resizing::CASES,
    lifetimes::CASES,
    boxes::CASES,
    reducers::CASES,
    more_reducers::CASES,
    reduction_order::CASES,
    atomics::CASES,
    faults::CASES,
    dropped_checks::CASES,
    large_outputs::CASES,
    refusals::CASES,
    linear_algebra::CASES,
];
