//! Ranks, layouts, element types and subviews.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, indices};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(every_rank_reads_back_in_row_major_order),
    case!(a_view_of_rank_zero_holds_one_element),
    case!(elements_keep_rusts_layout).in_sanitizer_subset(),
    case!(subviews_of_subviews_reach_the_same_elements).in_sanitizer_subset(),
    case!(fill_touches_only_its_subview),
    case!(empty_views_take_part_in_everything),
    case!(a_slice_outside_its_view_panics),
    case!(an_impossible_allocation_is_an_error),
];

/// Numbers the elements of a column-major view in a kernel, which a row-major one must agree with.
fn check_rank<const R: usize>(dev: &Device, extents: [usize; R]) -> Result<()> {
    let positions = Vec::from_iter(0..extents.iter().product::<usize>() as u32);
    let given = View::from_vec(dev, "given", extents, positions.clone())?;
    assert_eq!((given.extents(), given.len()), (extents, positions.len()));
    for layout in LAYOUTS {
        let mut found = View::<u32, R>::zeros_with_layout(dev, "found", extents, layout)?;
        dev.parallel_for(
            "number",
            extents.map(|extent| 0..extent),
            kernel!(|at: [usize; R]| {
                let mut position = 0;
                for axis in 0..R {
                    position = position * given.extent(axis) + at[axis];
                }
                assert!(given[at] == position as u32);
                found[at] = position as u32;
            }),
        )?;
        assert_eq!(found.to_vec()?, positions, "{extents:?} in {layout:?}");
    }
    Ok(())
}

fn every_rank_reads_back_in_row_major_order(dev: &Device) -> Result<()> {
    check_rank(dev, [7])?;
    check_rank(dev, [3, 5])?;
    check_rank(dev, [4, 3, 2])?;
    check_rank(dev, [2, 3, 4, 5])?;
    check_rank(dev, [3, 2, 1, 4, 2])?;
    check_rank(dev, [2, 3, 2, 2, 1, 3])?;
    check_rank(dev, [2, 1, 3, 2, 2, 2, 3])?;
    check_rank(dev, [3, 2, 2, 1, 2, 3, 2, 2])
}

fn a_view_of_rank_zero_holds_one_element(dev: &Device) -> Result<()> {
    let mut scale = View::from_vec(dev, "scale", [], vec![2.5])?;
    assert_eq!(scale.to_vec()?, [2.5]);
    scale.fill(4.0)?;
    let table = View::from_vec(dev, "table", [3], vec![1.0, 2.0, 3.0])?;
    let last = table.slice((2,));
    assert_eq!(dev.parallel_reduce("scalars", 0..5, Sum, kernel!(|_| scale[[]] * last[[]]))?, 60.0);
    Ok(())
}

/// Rust reorders these fields, and pads them.
#[derive(Clone, Copy, Debug, PartialEq, Portable, Element)]
struct Cell {
    flag: bool,
    mass: f64,
    tags: [(u8, i16); 3],
    charge: f32,
}

fn elements_keep_rusts_layout(dev: &Device) -> Result<()> {
    let cell = |k: u8| Cell {
        flag: k.is_multiple_of(2),
        mass: k.into(),
        tags: [(k, -1), (2, k.into()), (3, -3)],
        charge: -0.5,
    };
    let mut expected = Vec::from_iter((0..5).map(cell));
    let mut cells = View::from_vec(dev, "cells", [5], expected.clone())?;
    let mut flags = View::from_vec(dev, "flags", [5], vec![true, true, false, false, true])?;
    let mut colors = View::<[u8; 3], 1>::zeros(dev, "colors", [5])?;
    let mut units = View::<(), 1>::zeros(dev, "units", [5])?;
    dev.parallel_for(
        "elements",
        0..5,
        kernel!(|i| {
            let old = cells[i];
            cells[i].flag = flags[i];
            cells[i].tags[i % 3].1 -= 300;
            cells[i].charge *= old.mass as f32;
            flags[i] = !old.flag;
            colors[i][i % 3] = old.tags[0].0 + 1;
            units[i] = ();
        }),
    )?;
    for (i, cell) in expected.iter_mut().enumerate() {
        cell.flag = !matches!(i, 2 | 3);
        cell.tags[i % 3].1 -= 300;
        cell.charge *= i as f32;
    }
    assert_eq!(cells.to_vec()?, expected);
    assert_eq!(flags.to_vec()?, [false, true, false, true, false]);
    assert_eq!(colors.to_vec()?, [[1, 0, 0], [0, 2, 0], [0, 0, 3], [4, 0, 0], [0, 5, 0]]);
    assert_eq!(units.to_vec()?.len(), 5);
    Ok(())
}

fn subviews_of_subviews_reach_the_same_elements(dev: &Device) -> Result<()> {
    let value = |[i, j, k]: [usize; 3]| (100 * i + 10 * j + k) as u32;
    let source = View::from_vec(dev, "source", [4, 5, 6], indices([4, 5, 6]).map(value).collect())?;
    let block = source.slice((1.., 1..=3, ..5));
    let plane = block.slice((1.., 2, 2..));
    assert_eq!(plane.to_vec()?, [232, 233, 234, 332, 333, 334]);
    for layout in LAYOUTS {
        let mut target = View::<u32, 3>::zeros_with_layout(dev, "target", [4, 5, 3], layout)?;
        let mut slab = target.slice_mut((.., 1.., 1));
        let mut window = slab.slice_mut((1..3, 1..));
        dev.parallel_for("window", [0..2, 0..3], kernel!(|[i, j]| window[[i, j]] = plane[[i, j]]))?;
        let expected = indices([4, 5, 3]).map(|index| match index {
            [i @ 1..3, j @ 2..5, 1] => value([i + 1, 3, j]),
            _ => 0,
        });
        assert_eq!(target.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

fn fill_touches_only_its_subview(dev: &Device) -> Result<()> {
    let mut u = View::<u32, 2>::zeros(dev, "u", [3, 4])?;
    assert_eq!(u.to_vec()?, [0; 12]);
    u.fill(1)?;
    u.slice_mut((1.., 1..3)).fill(7)?;
    assert_eq!(u.to_vec()?, [1, 1, 1, 1, 1, 7, 7, 1, 1, 7, 7, 1]);
    Ok(())
}

fn empty_views_take_part_in_everything(dev: &Device) -> Result<()> {
    let mut none = View::<u32, 2>::zeros(dev, "none", [3, 0])?;
    let given = View::<u32, 2>::from_vec(dev, "given", [3, 0], Vec::new())?;
    none.fill(1)?;
    deep_copy(&mut none, &given)?;
    assert!(none.is_empty() && none.to_vec()?.is_empty());
    let full = View::from_vec(dev, "full", [2], vec![5u32, 6])?;
    let past_the_end = full.slice(2..);
    let visits = dev.parallel_reduce(
        "rows",
        0..3,
        Sum,
        kernel!(|i| {
            for j in 0..none.extent(1) {
                none[[i, j]] = given[[i, j]] + past_the_end[j];
            }
            u32::from(given.is_empty() && past_the_end.is_empty())
        }),
    )?;
    assert_eq!(visits, 3);
    assert_eq!(none.move_to(&Host)?.extents(), [3, 0]);
    Ok(())
}

fn a_slice_outside_its_view_panics(dev: &Device) -> Result<()> {
    let u = View::<u32, 2>::zeros(dev, "u", [3, 4])?;
    let text = panic_text(|| Ok(u.slice((3, 1..2)).len()));
    let name = dev.name();
    assert_eq!(
        text,
        format!("slice [3, 1..2] is out of range for view `u` with extents [3, 4] on `{name}`")
    );
    Ok(())
}

fn an_impossible_allocation_is_an_error(dev: &Device) -> Result<()> {
    for extents in [[1 << 28, 1 << 28], [usize::MAX, 2]] {
        let refused = View::<u64, 2>::zeros(dev, "huge", extents);
        assert_refused(refused, ErrorKind::OutOfMemory, &["`huge`"]);
    }
    let short = View::from_vec(dev, "short", [2, 3], vec![0u8; 5]);
    assert_refused(short, ErrorKind::InvalidInput, &["`short`", "[2, 3]", "5"]);
    assert_eq!(View::<u64, 1>::zeros(dev, "small", [2])?.to_vec()?, [0, 0]);
    Ok(())
}
