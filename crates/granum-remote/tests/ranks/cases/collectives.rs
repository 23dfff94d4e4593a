use granum::prelude::*;
use granum::{CustomReducer, ExactSum, Result};
use granum_remote::World;

use super::{Case, assert_fails};

pub const CASES: &[Case] = &[
    values_and_views_come_from_any_root,
    reductions_take_any_reducer,
    a_reduction_follows_the_tree_over_the_ranks,
    an_exact_sum_ignores_the_split,
    a_barrier_waits_for_the_last_rank,
    different_calls_are_an_error_on_every_rank,
];

fn values_and_views_come_from_any_root(world: &World, dev: &Device) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let of = |rank: usize| (rank as u8, rank as f64 + 0.5, rank % 2 == 1);
    assert_eq!(world.gather(of(rank))?, (0..size).map(of).collect::<Vec<_>>());
    for root in 0..size {
        assert_eq!(world.broadcast(root, of(rank))?, of(root));

        let mut view = View::from_vec(dev, "table", [2, 2], vec![rank, 10, 20, rank])?;
        world.broadcast_view(root, &mut view)?;
        assert_eq!(view.to_vec()?, [root, 10, 20, root]);

        let own = View::from_vec(dev, "own", [rank, 2], vec![rank; 2 * rank])?;
        let parts = world.gather_views(root, &own)?;
        assert_eq!(parts.as_ref().map(Vec::len), (rank == root).then_some(size));
        for (from, part) in parts.into_iter().flatten().enumerate() {
            assert_eq!((part.extents(), part.to_vec()?), ([from, 2], vec![from; 2 * from]));
        }
    }
    assert_fails(world.broadcast(size, 0), &[&format!("no rank {size} in a world of {size}")]);
    Ok(())
}

fn reductions_take_any_reducer(world: &World, _: &Device) -> Result<()> {
    let (rank, size) = (world.rank() as i64, world.size() as i64);
    let triangle = size * (size - 1) / 2;
    assert_eq!(world.reduce((Sum, Max), ([1, rank], rank))?, ([size, triangle], size - 1));
    let value = if rank == 0 { f64::NAN } else { 1.0 };
    assert_eq!(world.reduce(MinLoc, value)?, (size > 1).then_some((1.0, 1)));
    Ok(())
}

/// Spells out the order of its joins as decimal digits, with 9 after each join.
struct Postfix;

#[portable]
impl CustomReducer for Postfix {
    /// The digits, and ten to the power of their count.
    type Value = (u64, u64);
    type Output = u64;

    fn identity() -> (u64, u64) {
        (0, 1)
    }

    fn join(left: (u64, u64), right: (u64, u64)) -> (u64, u64) {
        if left.1 == 1 {
            right
        } else {
            ((left.0 * right.1 + right.0) * 10 + 9, left.1 * right.1 * 10)
        }
    }

    fn finish(total: (u64, u64)) -> u64 {
        total.0
    }
}

fn a_reduction_follows_the_tree_over_the_ranks(world: &World, _: &Device) -> Result<()> {
    let orders = [1, 129, 12939, 1293499, 129349959, 12934995699, 1293499569799];
    assert_eq!(world.reduce(Postfix, (world.rank() as u64 + 1, 10))?, orders[world.size() - 1]);
    Ok(())
}

fn an_exact_sum_ignores_the_split(world: &World, _: &Device) -> Result<()> {
    let terms = [1e300, 0.25, -1e300, 1e100, 0.5, 3.0, -1e100];
    let own = ExactSum::from_iter(terms.into_iter().skip(world.rank()).step_by(world.size()));
    assert_eq!(world.exact_sum(own)?.value::<f64>(), 3.75);
    Ok(())
}

/// All ranks of the suite share one clock.
fn a_barrier_waits_for_the_last_rank(world: &World, _: &Device) -> Result<()> {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    if world.rank() == world.size() - 1 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let arrival = now();
    world.barrier()?;
    let departure = now();
    let (last_arrival, first_departure) = world.reduce((Max, Min), (arrival, departure))?;
    assert!(last_arrival <= first_departure);
    Ok(())
}

fn different_calls_are_an_error_on_every_rank(world: &World, dev: &Device) -> Result<()> {
    if world.size() == 1 {
        return Ok(());
    }
    for odd_one in 0..world.size() {
        let outcome = if world.rank() == odd_one {
            world.barrier()
        } else {
            world.reduce(Sum, 1.0).map(drop)
        };
        let barrier = format!("of rank {odd_one} is `barrier` at {}:", file!());
        assert_fails(outcome, &[&barrier, "is `reduce` of `f64` by `"]);
    }
    let is_second = world.rank() == 1;
    assert_fails(
        world.broadcast(usize::from(is_second), 0u8),
        &["rank 0 is `broadcast` of `u8` from rank 0", "rank 1 is `broadcast` of `u8` from rank 1"],
    );
    let mut view = View::<f32, 1>::zeros(dev, "weights", [if is_second { 4 } else { 3 }])?;
    assert_fails(world.broadcast_view(0, &mut view), &["extents [3]", "extents [4]", "`weights`"]);
    assert_eq!(world.reduce(Sum, 1usize)?, world.size());
    Ok(())
}
