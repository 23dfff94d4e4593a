//! Work that is recorded once and replayed.

use std::{mem, thread};

use granum::prelude::*;
use granum::{Blocks, DualView, ErrorKind, Executor, Graph, Result, Segments, SharedView};

use super::{LEN, add, constant};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, reopen};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(kernels_copies_and_fills_run_at_each_replay_and_not_before).in_sanitizer_subset(),
    case!(a_graph_keeps_the_values_that_its_kernels_captured),
    case!(a_reduction_into_a_view_feeds_the_next_node),
    case!(teams_are_replayed_with_their_scratch_and_tables),
    case!(a_graph_owns_and_zeroes_its_temporaries).in_sanitizer_subset(),
    case!(a_replay_is_ordered_with_other_queues_and_the_host),
    case!(a_replay_must_be_lent_all_that_it_uses),
    case!(what_needs_the_host_cannot_be_recorded),
    case!(a_fault_in_a_replay_names_its_kernel),
    case!(other_threads_go_on_during_a_recording),
    case!(a_change_that_a_recording_refuses_leaves_the_elements_alone),
    case!(no_iteration_of_an_executor_is_recorded),
];

fn kernels_copies_and_fills_run_at_each_replay_and_not_before(dev: &Device) -> Result<()> {
    let (mut old, mut new, ones) = (constant(dev, 1)?, constant(dev, 1)?, constant(dev, 1)?);
    let mut graph = dev.record("two steps", || {
        for _ in 0..2 {
            add(dev, &mut new, &old)?;
            mem::swap(&mut old, &mut new);
        }
        let (mut front, back) = new.split_at_mut(0, LEN / 2);
        front.fill(0)?;
        deep_copy(&mut front, &back)?;
        add(dev, &mut new, &ones)
    })?;
    assert_eq!((old.to_vec()?, new.to_vec()?), (vec![1; LEN], vec![1; LEN]));
    for expected in [(3, 3), (9, 7), (25, 17)] {
        dev.replay(&mut graph, (&ones, [&mut new, &mut old]))?;
        assert_eq!((old.to_vec()?, new.to_vec()?), (vec![expected.0; LEN], vec![expected.1; LEN]));
    }
    Ok(())
}

#[derive(Clone, Copy, Portable)]
struct Line<'a> {
    slope: &'a u32,
    offsets: Option<&'a [&'a u32; 2]>,
}

#[portable]
impl Line<'_> {
    fn at(&self, x: u32) -> u32 {
        *self.slope * x
            + if let Some(offsets) = self.offsets { *offsets[0] + *offsets[1] } else { 0 }
    }
}

fn a_graph_keeps_the_values_that_its_kernels_captured(dev: &Device) -> Result<()> {
    let (mut y, mut numbers) = (constant(dev, 1)?, [2, 10, 20]);
    let mut graph = dev.record("lines", || {
        for has_offsets in [true, false] {
            let offsets = Box::new([&numbers[1], &numbers[2]]);
            let line = &Line { slope: &numbers[0], offsets: has_offsets.then_some(&*offsets) };
            dev.parallel_for("line", 0..LEN, kernel!(|i| y[i] = line.at(y[i])))?;
        }
        Ok(())
    })?;
    std::hint::black_box(&mut numbers).fill(1000);
    thread::scope(|scope| scope.spawn(|| dev.replay(&mut graph, &mut y)).join())
        .expect("it passes")?;
    assert_eq!(y.to_vec()?, [64; LEN]);
    Ok(())
}

fn a_reduction_into_a_view_feeds_the_next_node(dev: &Device) -> Result<()> {
    let (ones, mut y) = (constant(dev, 1)?, constant(dev, 0)?);
    let mut sums = View::<u32, 1>::zeros(dev, "sums", [3])?;
    let mut graph = dev.record("total", || {
        add(dev, &mut y, &ones)?;
        let (mut last, mut earlier) = sums.split_at_mut(0, 1);
        dev.parallel_reduce_into(
            "total",
            0..LEN,
            Sum,
            &mut last.slice_mut((0,)),
            kernel!(|i| y[i]),
        )?;
        let (mut older, mut newer) = earlier.split_at_mut(0, 1);
        deep_copy(&mut older, &newer).and(deep_copy(&mut newer, &last))
    })?;
    // The workspace is that of the queue which replays.
    for queue in [dev.new_queue()?, dev.clone(), dev.new_queue()?] {
        queue.replay(&mut graph, (&ones, &mut y, &mut sums))?;
    }
    assert_eq!(sums.to_vec()?, [3, 2, 3].map(|round| round * LEN as u32));
    Ok(())
}

fn teams_are_replayed_with_their_scratch_and_tables(dev: &Device) -> Result<()> {
    let mut x = View::from_vec(dev, "x", [5], vec![1u32, 2, 3, 4, 5])?;
    let mut total = View::<u32, 0>::zeros(dev, "total", [])?;
    let segments = Segments::new(&*View::from_vec(dev, "offsets", [3], vec![0u32, 3, 5])?)?;
    let mut graph = dev.record("reversals", || {
        let mut rows = x.segments_mut(&segments);
        let reverse = kernel!(|t, team| {
            let (len, mut old) = (segments.len_of(t), team.large_scratch::<u32, 1>([3]));
            team.for_each(0..len, |k| old[k] += rows[[t, k]]);
            team.for_each(0..len, |k| rows[[t, k]] = 2 * old[len - 1 - k]);
            old[0]
        });
        dev.parallel_reduce_into("reverse", 0..2, Sum, &mut total, reverse)
    })?;
    // The graph keeps the table, and each queue has its own room for the scratch.
    drop(segments);
    for queue in [dev.new_queue()?, dev.clone(), dev.clone()] {
        queue.replay(&mut graph, (&mut x, &mut total))?;
    }
    assert_eq!((x.to_vec()?, total.to_vec()?), (vec![24, 16, 8, 40, 32], vec![20]));
    Ok(())
}

fn a_graph_owns_and_zeroes_its_temporaries(dev: &Device) -> Result<()> {
    let (twos, mut y) = (constant(dev, 2)?, constant(dev, 0)?);
    let mut graph = dev.record("staged", || {
        let mut stage = View::zeros(dev, "stage", [LEN])?;
        add(dev, &mut stage, &twos)?;
        add(dev, &mut y, &stage)
    })?;
    (0..3).try_for_each(|_| dev.replay(&mut graph, (&twos, &mut y)))?;
    drop((graph, twos));
    assert_eq!(y.to_vec()?, [6; LEN]);

    // One that leaves the recording has a second owner, wherever that takes it.
    let mut escaped = None;
    let mut graph = dev.record("leaky", || {
        escaped.insert(View::<u32, 1>::zeros(dev, "escaped", [LEN])?).fill(4)
    })?;
    assert_refused(dev.replay(&mut graph, ()), ErrorKind::InvalidInput, &["`&mut escaped`"]);
    dev.replay(&mut graph, &mut escaped)?;
    let on_host = escaped.expect("it was made").move_to(&Host)?;
    assert_eq!(dev.replay(&mut graph, ()).is_err(), dev.is_cpu());
    assert_eq!(on_host.as_slice(), Some(&[4; LEN][..]));
    Ok(())
}

fn a_replay_is_ordered_with_other_queues_and_the_host(dev: &Device) -> Result<()> {
    let (queues, ones) = ([dev.new_queue()?, dev.new_queue()?], constant(dev, 1)?);
    let mut x = SharedView::zeros(dev, "x", [LEN])?;
    let mut y = DualView::zeros(dev, "y", [LEN])?;
    y.host_mut()?.fill(100)?;
    let mut graph = dev.record("sum", || add(&queues[0], y.device_mut()?, &x))?;
    for round in 1..=4 {
        x.host_mut()?.fill(round)?;
        add(dev, &mut x, &ones)?;
        for queue in &queues {
            queue.replay(&mut graph, (&x, y.device_mut()?))?;
        }
    }
    assert_eq!(y.host()?.as_slice(), Some(&[100 + 2 * (2 + 3 + 4 + 5); LEN][..]));
    Ok(())
}

fn a_replay_must_be_lent_all_that_it_uses(dev: &Device) -> Result<()> {
    let (x, mut y) = (View::zeros(dev, "x", [LEN])?, View::zeros(dev, "y", [LEN])?);
    let mut graph = dev.record("sum", || add(dev, &mut y.slice_mut(..2), &x))?;
    let refused =
        |outcome, part| assert_refused(outcome, ErrorKind::InvalidInput, &["`sum`", part]);
    refused(dev.replay(&mut graph, &mut y), "reads view `x`");
    refused(dev.replay(&mut graph, (&x, &y)), "writes view `y`");
    refused(dev.replay(&mut graph, (&x, &mut &y)), "writes view `y`");
    refused(dev.replay(&mut graph, (&x, &mut y.slice(..))), "writes view `y`");
    refused(dev.replay(&mut graph, (&x, y.slice_mut(1..))), "writes view `y`");
    refused(dev.replay(&mut graph, &x.slice(1..)), "lend all of it");
    refused(reopen(dev)?.replay(&mut graph, (&x, &mut y)), "another opening");
    dev.replay(&mut graph, (x.slice(..), y.slice_mut(..)))?;
    y.resize([LEN])?;
    refused(dev.replay(&mut graph, (&x, &mut y)), "record the graph again");

    let mut elements = [0u32; LEN];
    let mut graph = View::wrap_mut(dev, "slice", [LEN], [1], &mut elements, |view| {
        let mut graph = dev.record("sum", || view.fill(3))?;
        dev.replay(&mut graph, view).map(|()| graph)
    })?;
    refused(dev.replay(&mut graph, ()), "writes view `slice`");
    assert_eq!(elements, [3; LEN]);
    Ok(())
}

fn what_needs_the_host_cannot_be_recorded(dev: &Device) -> Result<()> {
    let (mut x, shared) = (constant(dev, 1)?, SharedView::<u32, 1>::zeros(dev, "shared", [LEN])?);
    let (dual, mut host) = (DualView::<u32, 1>::zeros(dev, "dual", [1])?, x.mirror(&Host)?);
    let (mut elsewhere, mut empty) = (constant(&reopen(dev)?, 0)?, dev.record("empty", || Ok(()))?);
    let refused = |part, body: &mut dyn FnMut() -> Result<()>| {
        let graph: Result<Graph> = dev.record("g", body);
        assert_refused(graph, ErrorKind::InvalidInput, &["graph `g` cannot hold", part]);
    };
    refused("`total`", &mut || {
        dev.parallel_reduce("total", 0..LEN, Sum, kernel!(|i| x[i])).map(drop)
    });
    refused("a fence", &mut || dev.fence());
    refused("a copy", &mut || x.to_vec().map(drop));
    refused("a copy", &mut || deep_copy(&mut x, &host));
    refused("a move", &mut || constant(dev, 2).map(drop));
    refused("resizing", &mut || x.resize([1]));
    refused("wrapping", &mut || View::wrap(dev, "v", [1], [1], &[1u8], |_| Ok(())));
    refused("raw access", &mut || x.as_raw().map(drop));
    refused("`shared`", &mut || shared.host().map(drop));
    refused("`dual`", &mut || dual.host().map(drop));
    refused("another opening", &mut || elsewhere.fill(1));
    refused("another recording", &mut || dev.record("inner", || Ok(())).map(drop));
    refused("a replay", &mut || dev.replay(&mut empty, ()));
    assert_eq!(panic_text(|| dev.record("g", || x.fill(7).map(|()| panic!("its own")))), "its own");

    // Host views are host code, and none of the above has left anything behind.
    let mut graph = dev.record("host", || host.fill(5))?;
    assert_eq!((mem::take(&mut host[0]), x.to_vec()?), (5, vec![1; LEN]));
    dev.replay(&mut graph, ())?;
    assert_eq!(host[0], 0);
    Ok(())
}

fn a_fault_in_a_replay_names_its_kernel(dev: &Device) -> Result<()> {
    let (ones, mut x) = (constant(dev, 1)?, View::zeros(dev, "x", [LEN])?);
    let mut y = constant(dev, 0)?;
    let mut graph = dev.record("sums", || add(dev, &mut y, &ones).and(add(dev, &mut y, &x)))?;
    x.fill(700)?;
    let text = panic_text(|| {
        add(dev, &mut y, &ones)?;
        dev.replay(&mut graph, (&ones, &x, &mut y))?;
        y.to_vec()
    });
    assert_eq!(text, "kernel `add`: index [700] is out of range for view `x` with extents [300]");
    x.fill(2).and(y.fill(0))?;
    dev.replay(&mut graph, (&ones, &x, &mut y))?;
    assert_eq!(y.to_vec()?, [3; LEN]);
    Ok(())
}

fn other_threads_go_on_during_a_recording(dev: &Device) -> Result<()> {
    let (ones, mut y) = (constant(dev, 1)?, constant(dev, 0)?);
    let mut graph = dev.record("empty", || {
        let work = || add(dev, &mut y, &ones).and_then(|()| y.to_vec());
        assert_eq!(thread::scope(|scope| scope.spawn(work).join()).expect("it passes")?, [1; LEN]);
        Ok(())
    })?;
    dev.replay(&mut graph, ())?;
    assert_eq!(y.to_vec()?, [1; LEN]);
    Ok(())
}

fn a_change_that_a_recording_refuses_leaves_the_elements_alone(dev: &Device) -> Result<()> {
    let (mut x, mut shared) =
        (constant(dev, 7)?, SharedView::from_vec(dev, "shared", [1], vec![7])?);
    let mut dual = DualView::from_vec(dev, "dual", [1], vec![7])?;
    let mut blocks = Blocks::<u32, 2>::zeros(dev, "blocks", [[LEN]])?;
    deep_copy(&mut blocks.block_mut(0).expect("it is there"), &x)?;
    let mut graph = dev.record("g", || {
        let resized = [x.resize([2]), shared.resize([2]), dual.resize([2])];
        for outcome in resized.into_iter().chain([blocks.insert([(1, [9])]), blocks.remove([0])]) {
            assert_refused(outcome, ErrorKind::InvalidInput, &["graph `g` cannot hold"]);
        }
        Ok(())
    })?;
    dev.replay(&mut graph, ())?;
    assert_eq!([shared.to_vec()?, dual.host()?.to_vec()?], [[7]; 2]);
    assert_eq!([x.to_vec()?, blocks.block(0).expect("it is there").to_vec()?], [[7; LEN]; 2]);
    Ok(())
}

fn no_iteration_of_an_executor_is_recorded(dev: &Device) -> Result<()> {
    // Its one thread is the one that records.
    let (host, ones, mut y) = (Executor::new(1)?, constant(dev, 1)?, [constant(dev, 0)?]);
    let step = |y: &mut View<u32, 1>| {
        let mut own = dev.record("own", || add(dev, y, &ones)).expect("no recording is open");
        dev.replay(&mut own, (y, &ones)).expect("it runs");
    };
    let mut graph = dev.record("outer", || {
        host.parallel_for_mut("for", 0..1, &mut y, |_, y| step(y))?;
        host.parallel_reduce_mut("reduce", 0..1, Sum, &mut y, |_, y| (step(y), 0).1)?;
        host.parallel_scan("scan", 0..1, Sum, &mut y, |_, _| 0, |_, y, _| step(y))?;
        let seen =
            host.exact_sum("sum", 0..1, |i: usize| y[i].to_vec().map_or(0.0, |y| f64::from(y[0])))?;
        assert_eq!(seen.value::<f64>(), 3.0);
        add(dev, &mut y[0], &ones)
    })?;
    dev.replay(&mut graph, (&mut y, &ones))?;
    assert_eq!(y[0].to_vec()?, [4; LEN]);
    Ok(())
}
