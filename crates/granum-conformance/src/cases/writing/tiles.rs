//! Chunks and tiles, ragged at the edge.

use std::ops::Range;

use granum::prelude::*;
use granum::{ChunksIn, MappedMut, Result, Tiled};

use super::{fault_of, outside, view_of};
use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, indices, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(tiles_cover_a_subview_once).in_sanitizer_subset(),
    case!(a_ragged_tile_ends_where_the_view_does),
    case!(chunks_are_fields_and_arguments),
];

fn tiles_cover_a_subview_once(dev: &Device) -> Result<()> {
    let shapes = [[6, 8, 3, 4], [7, 9, 3, 4], [2, 3, 5, usize::MAX], [0, 4, 2, 2], [5, 4, 1, 1]];
    for layout in LAYOUTS {
        for [rows, columns, h, w] in shapes {
            let padded = [rows + 2, columns + 2];
            let mut model = Vec::from_iter(random_words(1).take(padded[0] * padded[1]));
            let mut u = view_of(dev, padded, layout, &model)?;
            let mut inner = u.slice_mut((1..=rows, 1..=columns));
            let mut tiles = inner.tiles_mut([h, w]);
            let [down, across, ..] = tiles.extents();
            assert_eq!([down, across], [rows.div_ceil(h), columns.div_ceil(w)]);
            let mark = kernel!(|[ti, tj]| {
                let [height, width] = tiles[[ti, tj, .., ..]].extents();
                for r in 0..height {
                    for c in 0..width {
                        tiles[[ti, tj, r, c]] ^= (1 + ti + 10 * tj + 100 * r + 1000 * c) as u64;
                    }
                }
            });
            dev.parallel_for("mark", [0..down, 0..across], mark)?;
            for [i, j] in indices([rows, columns]) {
                let mark = 1 + i / h + 10 * (j / w) + 100 * (i % h) + 1000 * (j % w);
                model[(i + 1) * padded[1] + j + 1] ^= mark as u64;
            }
            assert_eq!(u.to_vec()?, model, "{rows} by {columns} in tiles of {h} by {w}");
        }
    }
    Ok(())
}

/// No index here is loaded, so the launches that stay in range run without checks.
fn a_ragged_tile_ends_where_the_view_does(dev: &Device) -> Result<()> {
    let u = View::from_vec(dev, "u", [5, 7], (0..35).collect())?;
    let tiles = u.tiles([2, 3]);
    let sum = |items: [Range<i32>; 4]| -> Result<u64> {
        dev.parallel_reduce("sum", items, Sum, kernel!(|at: [i32; 4]| tiles[at]))
    };
    let whole_tiles = indices([4, 6]).map(|[i, j]| (7 * i + j) as u64);
    assert_eq!(sum([0..2, 0..2, 0..2, 0..3])?, whole_tiles.sum());
    assert_eq!(sum([2..3, 2..3, 0..1, 0..1])?, 34);
    for (items, index, extents) in [
        ([0..3, 0..2, 0..2, 0..3], "[2, 0, 1, 0]", "[3, 3, 1, 3]"),
        ([0..2, 0..3, 0..2, 0..2], "[0, 2, 0, 1]", "[3, 3, 2, 1]"),
        ([0..1, 0..1, 0..3, 0..1], "[0, 0, 2, 0]", "[3, 3, 2, 3]"),
        ([0..4, 0..1, 0..1, 0..1], "[3, 0, 0, 0]", "[3, 3, 2, 3]"),
        ([0..1, -1..1, 0..1, 0..1], "[0, -1, 0, 0]", "[3, 3, 2, 3]"),
        ([1..2, 1..2, 0..1, -1..1], "[1, 1, 0, -1]", "[3, 3, 2, 3]"),
    ] {
        assert_eq!(fault_of(dev, || sum(items)), outside("sum", index, extents));
    }
    assert!(panic_text(|| Ok(u.tiles([2, 0]))).ends_with("cut into pieces of sides [2, 0]"));
    Ok(())
}

#[derive(Views)]
struct Prefixes<'a> {
    terms: granum::Mapped<'a, u32, 3, Tiled<1>>,
    sums: MappedMut<'a, u32, 2, Tiled<1>>,
}

#[portable]
fn pair(terms: ChunksIn<u32, 3>, c: usize, k: usize) -> u32 {
    terms[[c, k, 0]] * terms[[c, k, 1]]
}

#[portable]
impl PrefixesIn<'_> {
    fn add_up(&self, c: usize, sums: &mut Out<u32, 1>) {
        let mut total = 0;
        for k in 0..sums.len() {
            total += pair(self.terms, c, k);
            sums[k] = total;
        }
    }
}

fn chunks_are_fields_and_arguments(dev: &Device) -> Result<()> {
    let terms = Vec::from_iter(random_words(2).take(22).map(|word| word as u32 % 100));
    let (u, mut sums) =
        (View::from_vec(dev, "u", [11, 2], terms.clone())?, View::zeros(dev, "sums", [11])?);
    let mut all = Prefixes { terms: u.chunks(4), sums: sums.chunks_mut(4) };
    dev.parallel_for("prefixes", 0..3, kernel!(|c| all.add_up(c, &mut all.sums[[c, ..]])))?;
    let prefix = |i: usize| (i / 4 * 4..=i).map(|k| terms[2 * k] * terms[2 * k + 1]).sum();
    assert_eq!(sums.to_vec()?, Vec::<u32>::from_iter((0..11).map(prefix)));
    Ok(())
}
