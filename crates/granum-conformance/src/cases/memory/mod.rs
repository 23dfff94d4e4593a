//! Views, memories and queues.

mod copies;
mod foreign;
mod graphs;
mod lifetimes;
mod queues;
mod resizing;
mod shapes;
mod spaces;
mod views;

use granum::Result;
use granum::prelude::*;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[
    views::CASES,
    shapes::CASES,
    copies::CASES,
    resizing::CASES,
    foreign::CASES,
    spaces::CASES,
    lifetimes::CASES,
    queues::CASES,
    graphs::CASES,
];

const LEN: usize = 300;

/// Adds `x` to `y`, where all of `x` is one value below its length.
///
/// The index is loaded, so the launch keeps its checks and stays on the queue's list of those that
/// could fail.
fn add(queue: &Device, y: &mut ViewRef<u32, 1>, x: &ViewRef<u32, 1>) -> Result<()> {
    queue.parallel_for("add", 0..y.len(), kernel!(|i| y[i] += x[x[i]]))
}

fn constant(dev: &Device, value: u32) -> Result<View<u32, 1>> {
    View::from_vec(dev, "constant", [LEN], vec![value; LEN])
}
