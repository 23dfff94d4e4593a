//! Shared, pinned and dual views.

use std::{mem, thread};

use granum::prelude::*;
use granum::{DualView, ErrorKind, PinnedView, Result, SharedView};

use super::{LEN, add, constant};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(one_function_takes_device_shared_pinned_and_dual_views).in_sanitizer_subset(),
    case!(the_host_and_two_queues_take_turns_on_shared_memory),
    case!(the_host_and_two_queues_take_turns_on_pinned_memory),
    case!(the_host_and_two_queues_take_turns_on_a_dual_view),
    case!(shared_and_pinned_views_are_captured_and_resized),
    case!(the_host_and_kernels_read_at_the_same_time),
    case!(a_resized_dual_view_agrees_on_both_sides),
    case!(a_dual_view_has_one_memory_on_a_cpu_and_two_elsewhere),
    case!(the_hosts_access_reports_a_fault),
];

fn one_function_takes_device_shared_pinned_and_dual_views(dev: &Device) -> Result<()> {
    let compiled: fn(&Device, &mut ViewRef<u32, 1>, &ViewRef<u32, 1>) -> Result<()> = add;
    let mut plain = constant(dev, 1)?;
    let mut shared = SharedView::from_vec(dev, "shared", [LEN], vec![2; LEN])?;
    let mut pinned = PinnedView::from_vec(dev, "pinned", [LEN], vec![3; LEN])?;
    let mut dual = DualView::from_vec(dev, "dual", [LEN], vec![4; LEN])?;
    compiled(dev, &mut shared, &plain)?;
    compiled(dev, &mut pinned, &shared)?;
    compiled(dev, dual.device_mut()?, &pinned)?;
    compiled(dev, &mut plain, dual.device()?)?;
    assert_eq!((shared.host()?[0], pinned.host()?[1], dual.host()?[2]), (3, 6, 10));
    deep_copy(&mut pinned, &plain)?;
    assert_eq!(pinned.host()?.as_slice(), Some(&[11; LEN][..]));
    Ok(())
}

/// Every kind of access in a seeded order. No guard is ever dropped.
macro_rules! take_turns {
    ($dev:ident, $view:ident: $kind:ident, $read:expr, $write:expr) => {{
        let (queues, mut $view) =
            ([$dev.clone(), $dev.new_queue()?], $kind::zeros($dev, "view", [LEN])?);
        let (ones, mut total) = (constant($dev, 1)?, constant($dev, 0)?);
        let (mut value, mut sum) = (0, 0);
        for (step, word) in random_words(3).take(150).enumerate() {
            let queue = &queues[word as usize >> 8 & 1];
            match word % 5 {
                0 => value += add(queue, $write, &ones).map(|()| 1)?,
                1 => sum += add(queue, &mut total, $read).map(|()| value)?,
                2 => {
                    let host = mem::ManuallyDrop::new($view.host()?);
                    assert_eq!(host.as_slice(), Some(&[value; LEN][..]), "step {step}");
                }
                3 => {
                    let mut host = mem::ManuallyDrop::new($view.host_mut()?);
                    (0..LEN).for_each(|i| host[i] += 2);
                    value += 2;
                }
                _ => assert_eq!(ViewRef::to_vec($read)?, [value; LEN], "step {step}"),
            }
        }
        assert_eq!(total.to_vec()?, [sum; LEN]);
        Ok(())
    }};
}

fn the_host_and_two_queues_take_turns_on_shared_memory(dev: &Device) -> Result<()> {
    take_turns!(dev, view: SharedView, &view, &mut view)
}

fn the_host_and_two_queues_take_turns_on_pinned_memory(dev: &Device) -> Result<()> {
    take_turns!(dev, view: PinnedView, &view, &mut view)
}

fn the_host_and_two_queues_take_turns_on_a_dual_view(dev: &Device) -> Result<()> {
    take_turns!(dev, view: DualView, view.device()?, view.device_mut()?)
}

fn shared_and_pinned_views_are_captured_and_resized(dev: &Device) -> Result<()> {
    let mut shared = SharedView::<u32, 2>::zeros(dev, "shared", [2, 3])?;
    let mut pinned = PinnedView::<u32, 2>::zeros_with_layout(dev, "pinned", [2, 3], [8, 2])?;
    let mut host = pinned.host_mut()?;
    indices([2, 3]).for_each(|[i, j]| host[[i, j]] = (10 * i + j) as u32);
    dev.parallel_for("next", [0..2, 0..3], kernel!(|[i, j]| shared[[i, j]] = pinned[[i, j]] + 1))?;
    assert_eq!(shared.host()?.to_vec()?, [1, 2, 3, 11, 12, 13]);

    let mut line = PinnedView::from_vec(dev, "line", [3], vec![1u32, 2, 3])?;
    line.host_mut()?[2] = 7;
    line.resize([4])?;
    assert_eq!((line.label(), line.host()?.to_vec()?), ("line", vec![1, 2, 7, 0]));
    line.resize([0])?;
    assert!(line.host_mut()?.is_empty());
    let huge = SharedView::<u8, 1>::zeros(dev, "huge", [1 << 60]);
    assert_refused(huge, ErrorKind::OutOfMemory, &["`huge`"]);
    Ok(())
}

fn the_host_and_kernels_read_at_the_same_time(dev: &Device) -> Result<()> {
    let mut shared = SharedView::zeros(dev, "shared", [LEN])?;
    let mut dual = DualView::zeros(dev, "dual", [LEN])?;
    shared.host_mut()?.fill(2)?;
    dual.host_mut()?.fill(3)?;
    let work = || {
        let (held, queue) = ((shared.host()?, dual.host()?), dev.new_queue()?);
        let mut y = constant(&queue, 0)?;
        add(&queue, &mut y, &shared)?;
        add(&queue, &mut y, dual.device()?)?;
        assert_eq!((y.to_vec()?, held.0[LEN - 1], held.1[LEN - 1]), (vec![5; LEN], 2, 3));
        Ok(())
    };
    thread::scope(|scope| {
        let workers = [(); 3].map(|()| scope.spawn(work));
        workers.into_iter().try_for_each(|worker| worker.join().expect("its results are right"))
    })
}

fn a_resized_dual_view_agrees_on_both_sides(dev: &Device) -> Result<()> {
    let three = || View::from_vec(&Host, "three", [3], vec![1u32, 2, 3]);
    for newest in ["host", "device", "both"] {
        let mut dual = DualView::zeros(dev, "dual", [3])?;
        match newest {
            "host" => deep_copy(dual.host_mut()?, &*three()?)?,
            _ => deep_copy(dual.device_mut()?, &*three()?)?,
        }
        if newest == "both" {
            dual.host()?;
        }
        assert!(dual.resize([usize::MAX]).is_err());
        for (len, expected) in [(5, &[1, 2, 3, 0, 0][..]), (2, &[1, 2]), (0, &[]), (1, &[0])] {
            dual.resize([len])?;
            let (host, device) = (dual.host()?, dual.device()?);
            assert_eq!(
                (host.as_slice(), &device.to_vec()?[..]),
                (Some(expected), expected),
                "{newest}"
            );
            assert_eq!([dual.label(), host.label(), device.label()], ["dual"; 3]);
        }
    }
    Ok(())
}

fn a_dual_view_has_one_memory_on_a_cpu_and_two_elsewhere(dev: &Device) -> Result<()> {
    let is_cpu = ["serial", "threads"].contains(&dev.name());
    let mut dual = DualView::<u32, 2>::zeros(dev, "dual", [3, 4])?;
    for extents in [[3, 4], [5, 2]] {
        let (host, device) = (dual.host()?, dual.device()?);
        assert_eq!(host.as_raw()? == device.as_raw()?, is_cpu);
        assert_eq!((dual.extents(), host.strides()), (extents, device.strides()));
        dual = DualView::new(View::zeros(dev, "dual", [5, 2])?)?;
    }
    let mut line = DualView::from_vec(dev, "line", [3], vec![1u32, 2, 3])?;
    line.resize([5])?;
    assert_eq!(line.host()?.as_raw()? == line.device()?.as_raw()?, is_cpu);
    Ok(())
}

fn the_hosts_access_reports_a_fault(dev: &Device) -> Result<()> {
    let bad = constant(dev, 1000)?;
    let mut shared = SharedView::zeros(dev, "shared", [LEN])?;
    let mut dual = DualView::zeros(dev, "dual", [LEN])?;
    for text in [
        panic_text(|| add(dev, &mut shared, &bad).and_then(|()| shared.host().map(drop))),
        panic_text(|| add(dev, dual.device_mut()?, &bad).and_then(|()| dual.host().map(drop))),
    ] {
        assert!(text.starts_with("kernel `add`: index [1000]"), "{text}");
    }
    assert_eq!(dual.host()?.to_vec()?, dual.device()?.to_vec()?);
    assert_eq!(shared.host()?.to_vec()?, shared.to_vec()?);
    Ok(())
}
