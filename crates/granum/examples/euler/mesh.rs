//! The blocks that cover the tube, and which cells their ghosts stand for.
//!
//! Cells are indexed `[j, i]`. The waves are oblique: nothing changes along a line of constant
//! `2 i + j`. So the tube is periodic across its width, with a shift of half that width. The ghosts
//! beyond its two ends have no donors, and keep their first state.

use std::array::from_fn;
use std::ops::Range;

use crate::gas::Axis;

/// The layers of ghost cells around a block.
pub const GHOSTS: usize = 2;

const ROW_EDGES: [i64; 3] = [0, 36, 80];
const COLUMN_EDGES: [i64; 5] = [0, 74, 160, 240, 320];

pub const ROWS: i64 = ROW_EDGES[ROW_EDGES.len() - 1];
pub const COLUMNS: i64 = COLUMN_EDGES[COLUMN_EDGES.len() - 1];
/// The side of a cell.
pub const SPACING: f64 = 1.0 / COLUMNS as f64;

/// A box of cells, by their indices in the whole tube.
pub type Region = [Range<i64>; 2];
/// A block's number, and a box in its array with ghosts.
type Part = (usize, [Range<usize>; 2]);

pub fn blocks() -> Vec<Region> {
    let spans = |edges: &'static [i64]| edges.windows(2).map(|pair| pair[0]..pair[1]);
    spans(&ROW_EDGES).flat_map(|j| spans(&COLUMN_EDGES).map(move |i| [j.clone(), i])).collect()
}

/// The ghosts before and after each block along `axis`, each box with the cells that it copies.
pub fn ghost_pairs(blocks: &[Region], axis: Axis) -> Vec<(Part, Part)> {
    let mut pairs = Vec::new();
    for (b, block) in blocks.iter().enumerate() {
        for ghosts in ghost_strips(block, axis) {
            for (n, neighbour) in blocks.iter().enumerate() {
                for image in [-1, 0, 1].map(|turns| periodic_image(neighbour, turns)) {
                    if let Some(shared) = intersection(&ghosts, &image) {
                        pairs.push(((b, within(block, &shared)), (n, within(&image, &shared))));
                    }
                }
            }
        }
    }
    pairs
}

fn ghost_strips([j, i]: &Region, axis: Axis) -> [Region; 2] {
    let depth = GHOSTS as i64;
    let beside = |span: &Range<i64>| [span.start - depth..span.start, span.end..span.end + depth];
    match axis {
        Axis::X => beside(i).map(|i| [j.clone(), i]),
        Axis::Y => beside(j).map(|j| [j, i.clone()]),
    }
}

fn periodic_image(region: &Region, turns: i64) -> Region {
    let shift = [turns * ROWS, -turns * ROWS / 2];
    from_fn(|k| region[k].start + shift[k]..region[k].end + shift[k])
}

fn intersection(a: &Region, b: &Region) -> Option<Region> {
    let shared: Region = from_fn(|k| a[k].start.max(b[k].start)..a[k].end.min(b[k].end));
    (!shared.iter().any(Range::is_empty)).then_some(shared)
}

/// Where `part` lies in the array of `block` and its ghosts.
fn within(block: &Region, part: &Region) -> [Range<usize>; 2] {
    let local = |k: usize, index: i64| (index - block[k].start + GHOSTS as i64) as usize;
    from_fn(|k| local(k, part[k].start)..local(k, part[k].end))
}
