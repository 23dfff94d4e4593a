//! Several queues on one device. `cuda-on-cpu` runs each queue's work as late as it may, so there a
//! missing wait always gives a wrong result.

use std::thread;

use granum::prelude::*;
use granum::{ErrorKind, Result};

use super::{LEN, add, constant};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, random_words, reopen};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_queue_shares_views_with_its_device_and_no_other),
    case!(random_work_on_three_queues_equals_a_sequential_model).in_sanitizer_subset(),
    case!(a_view_may_be_dropped_while_another_queue_uses_it).in_sanitizer_subset(),
    case!(threads_write_parts_of_one_view_on_their_own_queues),
    case!(a_fault_follows_its_outputs_to_other_queues),
];

fn a_queue_shares_views_with_its_device_and_no_other(dev: &Device) -> Result<()> {
    let (queue, other) = (dev.new_queue()?, reopen(dev)?);
    assert!(queue != *dev && queue.shares_views_with(dev) && !other.shares_views_with(dev));
    assert_eq!((queue.name(), queue.threads()), (dev.name(), dev.threads()));

    let (x, mut y) = (constant(dev, 2)?, constant(&queue, 1)?);
    add(&queue.new_queue()?, &mut y, &x)?;
    let parts = ["`constant`", "another opening"];
    assert_refused(add(&other.new_queue()?, &mut y, &x), ErrorKind::InvalidInput, &parts);
    assert_refused(other.deep_copy(&mut y, &x), ErrorKind::InvalidInput, &parts);
    assert_refused(other.fill(&mut y, 0), ErrorKind::InvalidInput, &parts);
    assert_eq!(y.to_vec()?, [3; LEN]);
    Ok(())
}

fn random_work_on_three_queues_equals_a_sequential_model(dev: &Device) -> Result<()> {
    let queues = [dev.clone(), dev.new_queue()?, dev.new_queue()?];
    let mut model = [1, 2, 3, 4];
    let mut views = Vec::new();
    for value in model {
        views.push(constant(&queues[value as usize % 3], value)?);
    }
    for (step, word) in random_words(7).take(300).enumerate() {
        let [queue, to, ahead, action, value, ..] = word.to_le_bytes().map(usize::from);
        let (queue, value) = (&queues[queue % 3], value as u32 % 8);
        let (to, from) = (to % 4, (to + 1 + ahead % 3) % 4);
        let [target, source] = views.get_disjoint_mut([to, from]).expect("they differ");
        model[to] = match action % 16 {
            0..8 if (model[from] as usize) < LEN => {
                add(queue, target, source).map(|()| model[to] + model[from])?
            }
            8..11 => queue.deep_copy(target, source).map(|()| model[from])?,
            11 => deep_copy(target, &View::from_vec(&Host, "host", [LEN], vec![value; LEN])?)
                .map(|()| value)?,
            12 => {
                assert_eq!(target.to_vec()?, [model[to]; LEN], "step {step}");
                model[to]
            }
            13 => queue.fence().map(|()| model[to])?,
            _ => queue.fill(target, value).map(|()| value)?,
        };
    }
    for (view, value) in views.iter().zip(model) {
        assert_eq!(view.to_vec()?, [value; LEN]);
    }
    Ok(())
}

fn a_view_may_be_dropped_while_another_queue_uses_it(dev: &Device) -> Result<()> {
    let (queue, mut y) = (dev.new_queue()?, constant(dev, 0)?);
    for value in 1..=10 {
        add(&queue, &mut y, &constant(dev, value)?)?;
        // This lets the input's own queue free it, if nothing holds that back.
        dev.fence()?;
    }
    drop(queue);
    assert_eq!(y.to_vec()?, [55; LEN]);
    Ok(())
}

fn threads_write_parts_of_one_view_on_their_own_queues(dev: &Device) -> Result<()> {
    let (ones, mut y) = (constant(dev, 1)?, constant(dev, 0)?);
    let work = |part: &mut ViewRef<u32, 1>, rounds: u32| {
        let queue = dev.new_queue()?;
        for round in 1..=rounds {
            add(&queue, part, &ones)?;
            if round % 4 == 0 {
                assert_eq!(part.to_vec()?, vec![round; part.len()]);
            }
        }
        Ok(())
    };
    let (mut front, mut back) = y.split_at_mut(0, 10);
    thread::scope(|scope| -> Result<()> {
        let other = scope.spawn(|| work(&mut front, 21));
        work(&mut back, 30).and(other.join().expect("its results are right"))
    })?;
    assert_eq!(y.to_vec()?, Vec::from_iter((0..LEN).map(|i| if i < 10 { 21 } else { 30 })));
    Ok(())
}

fn a_fault_follows_its_outputs_to_other_queues(dev: &Device) -> Result<()> {
    let bad = constant(dev, 1000)?;
    let mut views = [constant(dev, 0)?, constant(dev, 0)?, constant(dev, 0)?];
    for hops in 0..views.len() {
        let text = panic_text(|| {
            add(&dev.new_queue()?, &mut views[0], &bad)?;
            for hop in 0..hops {
                let [source, target] = views.get_disjoint_mut([hop, hop + 1]).expect("they differ");
                dev.new_queue()?.deep_copy(target, source)?;
            }
            views[hops].to_vec()
        });
        let expected = "kernel `add`: index [1000] is out of range for view `constant`";
        assert!(text.starts_with(expected), "after {hops} hops: {text}");
        // It is reported once.
        views.iter().try_for_each(|view| view.to_vec().map(drop))?;
    }
    Ok(())
}
