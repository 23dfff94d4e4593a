//! Atomic updates through maps.

use granum::prelude::*;
use granum::{Blocks, OffsetView, Result};

use super::{fault_of, outside};
use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(any_iteration_updates_any_block).in_sanitizer_subset(),
    case!(atomic_views_keep_their_lower_bounds_and_chunks),
];

fn any_iteration_updates_any_block(dev: &Device) -> Result<()> {
    let mut u = Blocks::<u32, 2>::zeros(dev, "u", [Some([2]), None, Some([3])])?;
    let deposit = |u: &mut Blocks<u32, 2>, cells: Vec<[usize; 2]>| {
        let (cells, counts) = (View::from_vec(dev, "cells", [cells.len()], cells)?, u.atomic());
        dev.parallel_for(
            "deposit",
            0..cells.len(),
            kernel!(|p| {
                counts[cells[p]].fetch_add(1);
            }),
        )
    };
    deposit(&mut u, [[0, 1], [2, 0], [2, 2], [0, 1]].repeat(250))?;
    let contents = [0, 2].map(|b| u.block(b).expect("it is there").to_vec().expect("it is read"));
    assert_eq!(contents, [vec![0, 500], vec![250, 0, 250]]);
    assert_eq!(
        fault_of(dev, || deposit(&mut u, vec![[0, 2]])),
        outside("deposit", "[0, 2]", "[3, 2]")
    );
    Ok(())
}

fn atomic_views_keep_their_lower_bounds_and_chunks(dev: &Device) -> Result<()> {
    let mut u = OffsetView::<u32, 1>::zeros(dev, "u", std::array::from_fn(|_| -1..2))?;
    let mut x = View::<u32, 1>::zeros(dev, "x", [5])?;
    let mut chunks = x.chunks_mut(3);
    let (around_zero, by_chunk) = (u.atomic(), chunks.atomic());
    dev.parallel_for(
        "count",
        0..301,
        kernel!(|i: i64| {
            around_zero[i % 3 - 1].fetch_add(1);
            by_chunk[[i % 2, 1]].fetch_add(1);
        }),
    )?;
    assert_eq!((u.view().to_vec()?, x.to_vec()?), (vec![101, 100, 100], vec![0, 151, 0, 0, 150]));
    Ok(())
}
