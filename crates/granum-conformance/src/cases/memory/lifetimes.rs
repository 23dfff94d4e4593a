//! Drops and launches in any order and from any thread, with work in flight.

use std::any::Any;
use std::thread;

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::reopen;

pub const CASES: &[Case] = &[
    case!(a_device_and_its_views_drop_in_any_order).in_sanitizer_subset(),
    case!(a_view_outlives_the_handle_on_its_device),
    case!(an_input_may_be_dropped_while_its_kernel_is_queued).in_sanitizer_subset(),
    case!(several_threads_share_one_device),
    case!(thousands_of_launches_run_in_order).too_large_to_simulate(),
];

const LEN: usize = 300;

/// The index is loaded, so the launch keeps its checks and stays on the device's list of those
/// that could fail.
fn add(y: &mut ViewRef<u32, 1>, x: &ViewRef<u32, 1>) -> Result<()> {
    x.device().parallel_for("add", 0..y.len(), kernel!(|i| y[i] += x[x[i]]))
}

fn constant(dev: &Device, value: u32) -> Result<View<u32, 1>> {
    View::from_vec(dev, "constant", [LEN], vec![value; LEN])
}

fn a_device_and_its_views_drop_in_any_order(dev: &Device) -> Result<()> {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let own = reopen(dev)?;
        let (x, mut y) = (constant(&own, 2)?, constant(&own, 0)?);
        add(&mut y, &x)?;
        assert_eq!(y.to_vec()?, [2; LEN]);
        add(&mut y, &x)?;
        let mut owners: [Option<Box<dyn Any + Send>>; 3] =
            [Some(Box::new(own)), Some(Box::new(x)), Some(Box::new(y))];
        for owner in order.map(|position| owners[position].take()) {
            thread::spawn(move || drop(owner)).join().expect("a drop never panics");
        }
    }
    Ok(())
}

fn a_view_outlives_the_handle_on_its_device(dev: &Device) -> Result<()> {
    let own = reopen(dev)?;
    let (x, mut y) = (constant(&own, 2)?, constant(&own, 1)?);
    add(&mut y, &x)?;
    drop(own);
    let elsewhere = thread::spawn(move || {
        add(&mut y, &x)?;
        drop(x);
        y.to_vec()
    });
    assert_eq!(elsewhere.join().expect("it does not panic")?, [5; LEN]);
    Ok(())
}

fn an_input_may_be_dropped_while_its_kernel_is_queued(dev: &Device) -> Result<()> {
    let mut y = constant(dev, 0)?;
    // Each input is likely to get the memory of the one before it.
    for value in 1..=10 {
        add(&mut y, &constant(dev, value)?)?;
    }
    assert_eq!(y.to_vec()?, [55; LEN]);
    Ok(())
}

fn several_threads_share_one_device(dev: &Device) -> Result<()> {
    let ones = constant(dev, 1)?;
    let work = |start: u32| -> Result<()> {
        let mut y = constant(dev, start)?;
        for round in 1..=4 {
            add(&mut y, &ones)?;
            let sum = dev.parallel_reduce("total", 0..LEN, Sum, kernel!(|i| y[i]))?;
            assert_eq!(sum, (start + round) * LEN as u32);
        }
        assert_eq!(y.to_vec()?, [start + 4; LEN]);
        Ok(())
    };
    thread::scope(|scope| {
        let workers = [0, 100, 200, 300].map(|start| scope.spawn(move || work(start)));
        workers.into_iter().try_for_each(|worker| worker.join().expect("its results are right"))
    })
}

fn thousands_of_launches_run_in_order(dev: &Device) -> Result<()> {
    let (ones, mut y) = (constant(dev, 1)?, constant(dev, 0)?);
    (0..5000).try_for_each(|_| add(&mut y, &ones))?;
    assert_eq!(y.to_vec()?, [5000; LEN]);
    Ok(())
}
