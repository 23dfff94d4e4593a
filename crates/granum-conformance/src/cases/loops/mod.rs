//! Policies and reductions.

mod boxes;
mod exact_sums;
mod executor;
mod into_views;
mod large_outputs;
mod more_reducers;
mod reducers;
mod reduction_order;
mod tuning;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[
    boxes::CASES,
    reducers::CASES,
    more_reducers::CASES,
    reduction_order::CASES,
    large_outputs::CASES,
    tuning::CASES,
    into_views::CASES,
    exact_sums::CASES,
    executor::CASES,
];
