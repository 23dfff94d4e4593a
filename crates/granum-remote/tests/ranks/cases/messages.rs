use granum::Result;
use granum::prelude::*;
use granum_remote::World;

use super::{Case, assert_fails};

pub const CASES: &[Case] = &[
    views_of_any_length_arrive_in_order,
    a_view_may_change_memory_and_layout,
    a_wrong_view_names_both_sides,
    a_receive_that_nobody_can_answer_is_an_error,
];

fn neighbours(world: &World) -> (usize, usize) {
    ((world.rank() + world.size() - 1) % world.size(), (world.rank() + 1) % world.size())
}

/// The lengths lie around those of a letter and of a packet, and there are more than stages.
fn views_of_any_length_arrive_in_order(world: &World, _: &Device) -> Result<()> {
    let (previous, next) = neighbours(world);
    let lengths = [0, 1, 200, 300, 400, 2_500_000, 7, (1 << 20) - 100, 1 << 20, 5000, 2];
    let content = |rank, len| (0..len).map(|i| ((i + rank + len) % 251) as u8).collect::<Vec<_>>();
    for len in lengths {
        world.send(next, &View::from_vec(&Host, "sent", [len], content(world.rank(), len))?)?;
    }
    // A collective passes messages that are still waiting.
    world.barrier()?;
    for len in lengths {
        let mut view = View::<u8, 1, _>::zeros(&Host, "received", [len])?;
        world.receive(previous, &mut view)?;
        assert!(view.as_slice() == Some(&content(previous, len)), "at length {len}");
    }
    Ok(())
}

fn a_view_may_change_memory_and_layout(world: &World, dev: &Device) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let mut source = View::<usize, 2>::zeros(dev, "source", [3, 4])?;
    let number = kernel!(|[i, j]| source[[i, j]] = 100 * rank + 10 * i + j);
    dev.parallel_for("number", [0..3, 0..4], number)?;
    (0..size).try_for_each(|to| world.send(to, &source.slice((1.., 1..3))))?;

    let mut target =
        View::<usize, 2>::zeros_with_layout(dev, "target", [2, 3], Layout::ColumnMajor)?;
    for from in (0..size).rev() {
        world.receive(from, &mut target.slice_mut((.., 1..)))?;
        let base = 100 * from;
        assert_eq!(target.to_vec()?, [0, base + 11, base + 12, 0, base + 21, base + 22]);
    }
    Ok(())
}

fn a_wrong_view_names_both_sides(world: &World, _: &Device) -> Result<()> {
    let (previous, next) = neighbours(world);
    let sent = View::<u8, 1, _>::zeros(&Host, "face", [3])?;
    let sender = format!("rank {previous} sent `u8` with extents [3] (view `face`)");
    world.send(next, &sent)?;
    let outcome = world.receive(previous, &mut View::<u8, 1, _>::zeros(&Host, "ghost", [4])?);
    assert_fails(outcome, &[&sender, "receives `u8` with extents [4] (view `ghost`)"]);
    world.send(next, &sent)?;
    let outcome = world.receive(previous, &mut View::<bool, 1, _>::zeros(&Host, "flags", [3])?);
    assert_fails(outcome, &[&sender, "receives `bool` with extents [3]"]);
    assert_fails(world.send(world.size(), &sent), &["send: there is no rank"]);
    Ok(())
}

fn a_receive_that_nobody_can_answer_is_an_error(world: &World, _: &Device) -> Result<()> {
    let mut view = View::<u8, 0, _>::zeros(&Host, "never", [])?;
    assert_fails(world.receive(world.rank(), &mut view), &["sent itself nothing"]);
    if world.rank() == 1 {
        let parts = ["rank 1 waits for rank 0 in `receive` (view `never`)", "rank 0 is `barrier`"];
        assert_fails(world.receive(0, &mut view), &parts);
    }
    world.barrier()
}
