//! The ways to write a view.

mod atomics;
mod blocks;
mod lists;
mod lower_bounds;
mod membership;
mod own_pieces;
mod parts;
mod segments;
mod selections;
mod struct_views;
mod tiles;

use granum::{Device, Element, Layout, Result, View, deep_copy};

use crate::case::Case;
use crate::panics::panic_text;

pub const GROUPS: &[&[Case]] = &[
    own_pieces::CASES,
    struct_views::CASES,
    tiles::CASES,
    segments::CASES,
    lists::CASES,
    parts::CASES,
    lower_bounds::CASES,
    blocks::CASES,
    selections::CASES,
    membership::CASES,
    atomics::CASES,
];

/// A view `u` of these elements, which are in row-major order whatever its layout.
fn view_of<T: Element, const R: usize>(
    dev: &Device,
    extents: [usize; R],
    layout: Layout,
    elements: &[T],
) -> Result<View<T, R>> {
    let mut view = View::zeros_with_layout(dev, "u", extents, layout)?;
    let source = View::from_vec(dev, "elements", extents, elements.to_vec())?;
    deep_copy(&mut view, &source)?;
    Ok(view)
}

/// The panic of a launch, which may come only at the next wait.
#[track_caller]
fn fault_of<T>(dev: &Device, launch: impl FnOnce() -> Result<T>) -> String {
    panic_text(|| launch().and_then(|_| dev.fence()))
}

/// The text of a fault in the view `u`.
fn outside(kernel: &str, index: &str, extents: &str) -> String {
    format!("kernel `{kernel}`: index {index} is out of range for view `u` with extents {extents}")
}
