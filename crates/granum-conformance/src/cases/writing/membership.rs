//! `contains`, which guards a box over ragged pieces.

use granum::prelude::*;
use granum::{Mapped, PickedSegments, PickedSegmentsIn, Result, Segmented, TilesIn};

use super::lists::list_of;
use super::segments::segments_of;
use crate::case::{Case, case};
use crate::cases::support::indices;

pub const CASES: &[Case] = &[case!(contains_holds_exactly_for_the_elements)];

#[derive(Views)]
struct Cuts<'a> {
    rows: Mapped<'a, u32, 2, Segmented<'a, usize>>,
    members: Mapped<'a, u32, 2, PickedSegments<'a, usize>>,
}

#[portable]
fn member(members: PickedSegmentsIn<u32, 2, usize>, at: [i32; 2]) -> u32 {
    if members.contains(at) { members[at] } else { 0 }
}

#[portable]
fn in_last_row_of_tiles(tiles: TilesIn<u32>, [a, b]: [i32; 2]) -> u32 {
    if tiles.contains([1, a, 0, b]) { tiles[[1, a, 0, b]] } else { 0 }
}

fn contains_holds_exactly_for_the_elements(dev: &Device) -> Result<()> {
    let u = View::from_vec(dev, "u", [15], (1..=15).collect())?;
    let (offsets, entries) = ([1usize, 3, 3, 6], [9usize, 4, 14, 0, 7, 2]);
    let (starts, list) = (segments_of(dev, &offsets)?, list_of(dev, &entries, 15)?);
    let cuts = Cuts { rows: u.segments(&starts), members: u.picked(&list).segments(&starts) };
    let grid = u.reshape([3, 5])?;
    let tiles = grid.tiles([2, 3]);
    let mut found = View::<[u32; 4], 2>::zeros(dev, "found", [6, 6])?;
    let look = kernel!(|[a, b]: [i32; 2]| {
        let (all, at) = (cuts, [a, b]);
        let row = if all.rows.contains(at) { all.rows[at] } else { 0 };
        let plain = if grid.contains(at) { grid[at] } else { 0 };
        found[[a + 1, b + 1]] =
            [row, member(all.members, at), in_last_row_of_tiles(tiles, at), plain];
    });
    dev.parallel_for("look", [-1..5, -1..5], look)?;
    let model = indices([6, 6]).map(|index| {
        let [Some(a), Some(b)] = index.map(|k| k.checked_sub(1)) else { return [0; 4] };
        let position = (a < 3 && offsets[a] + b < offsets[a + 1]).then(|| offsets[a] + b);
        let in_tile = (b < 3 && 3 * a + b < 5).then_some(10 + 3 * a + b);
        [position, position.map(|at| entries[at]), in_tile, (a < 3).then_some(5 * a + b)]
            .map(|at| at.map_or(0, |at| at as u32 + 1))
    });
    assert_eq!(found.to_vec()?, Vec::from_iter(model));
    Ok(())
}
