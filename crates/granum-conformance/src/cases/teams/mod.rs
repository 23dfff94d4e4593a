//! Teams and scans.

mod compaction;
mod faults;
mod loops;
mod refusals;
mod scans;
mod scratch;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[
    loops::CASES,
    scratch::CASES,
    faults::CASES,
    scans::CASES,
    compaction::CASES,
    refusals::CASES,
];

/// Threads and lanes: fewer workers than a reduction has lanes, and more.
const SIZES: [(usize, usize); 3] = [(1, 1), (4, 4), (64, 2)];
