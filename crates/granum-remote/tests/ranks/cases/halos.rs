use std::array::from_fn;

use granum::Result;
use granum::prelude::*;
use granum_remote::{Distribution, RemoteView, World};

use super::{Case, Random, assert_fails, indices, position};

pub const CASES: &[Case] = &[
    |world, dev| (0..8).try_for_each(|seed| ghosts_are_the_global_elements(world, dev, seed)),
    exchanges_overlap_and_end_in_any_order,
];

/// Parts may be empty or thinner than the halo, and a rank may be its own neighbour.
fn ghosts_are_the_global_elements(world: &World, dev: &Device, seed: u64) -> Result<()> {
    let random = &mut Random(seed);
    let distribution = random.distribution::<3>(world, 3);
    let extents = distribution.extents();
    let widths = extents.map(|extent| random.below(extent.min(3) + 1));
    let periodic = from_fn(|axis| seed >> axis & 1 == 1);
    let mut view =
        RemoteView::zeros(world, dev, "field", &distribution.with_halo(widths, periodic)?)?;
    let part = view.part();
    let lengths = part.clone().map(|range| range.len());

    for round in [1000, 2000] {
        let value_at = |padded: [usize; 3]| {
            let mut index = [0; 3];
            for axis in 0..3 {
                let shifted = part[axis].start + padded[axis] + extents[axis] - widths[axis];
                if lengths.contains(&0) || !periodic[axis] && shifted / extents[axis] != 1 {
                    return 0;
                }
                index[axis] = shifted % extents[axis];
            }
            round + position(index, extents) as i64
        };
        let own = indices(lengths).map(|at| value_at(from_fn(|axis| at[axis] + widths[axis])));
        deep_copy(&mut *view.local()?, &View::from_vec(&Host, "own", lengths, own.collect())?)?;
        let padded = view.halo()?;
        assert_eq!(padded.extents(), from_fn(|axis| lengths[axis] + 2 * widths[axis]));
        assert_eq!(padded.to_vec()?, indices(padded.extents()).map(value_at).collect::<Vec<_>>());
    }
    Ok(())
}

fn exchanges_overlap_and_end_in_any_order(world: &World, dev: &Device) -> Result<()> {
    let (rank, size) = (world.rank() as i64, world.size() as i64);
    let ring = Distribution::balanced([world.size()], world.size())?.with_halo([1], [true])?;
    let mut u = RemoteView::zeros(world, dev, "u", &ring)?;
    let mut v = RemoteView::zeros(world, dev, "v", &ring)?;
    u.local()?.fill(rank)?;
    v.local()?.fill(-rank)?;
    let (first, second) = (u.start_halo()?, v.start_halo()?);
    assert_eq!(first.own().to_vec()?, [rank]);
    let around = [(rank + size - 1) % size, rank, (rank + 1) % size];
    assert_eq!(second.finish()?.to_vec()?, around.map(|rank| -rank));
    assert_eq!(first.finish()?.to_vec()?, around);

    if size == 2 {
        let outcome = if rank == 0 { u.halo() } else { v.halo() };
        assert_fails(outcome, &["halo exchange of `u`", "halo exchange of `v`"]);
    }
    Ok(())
}
