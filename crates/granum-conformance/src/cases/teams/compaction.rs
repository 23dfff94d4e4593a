//! Writes at a scan's slot and at a counter's.

use granum::Result;
use granum::prelude::*;

use super::SIZES;
use crate::case::{Case, case};
use crate::cases::support::random_words;
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_compaction_keeps_the_order).in_sanitizer_subset(),
    case!(lanes_compact_a_list_for_each_thread).in_sanitizer_subset(),
    case!(an_appender_keeps_what_fits_and_counts_all).in_sanitizer_subset(),
];

fn a_compaction_keeps_the_order(dev: &Device) -> Result<()> {
    let n = 4500;
    let given: Vec<_> = random_words(3).take(n).collect();
    let x = View::from_vec(dev, "x", [n], given.clone())?;
    let chosen: Vec<_> = (0..n).filter(|&i| given[i].is_multiple_of(3)).collect();
    let compact = |room: usize| {
        let mut pairs = View::<u64, 2>::zeros(dev, "pairs", [2, room + 1])?;
        let mut slot_of = View::<usize, 1>::zeros(dev, "slot_of", [n])?;
        let count = dev.parallel_compact(
            "thirds",
            0..n,
            kernel!(|i, slots| {
                if x[i].is_multiple_of(3) {
                    let slot = slots.take();
                    (pairs[[0, slot + 1]], pairs[[1, slot + 1]]) = (i as u64, x[i]);
                    slot_of[i] = slot;
                }
            }),
        )?;
        Result::Ok((count, pairs.slice((.., 1..)).to_vec()?, slot_of.to_vec()?))
    };
    let (count, pairs, slot_of) = compact(chosen.len())?;
    assert_eq!(count, chosen.len());
    for (slot, &i) in chosen.iter().enumerate() {
        assert_eq!((pairs[slot], pairs[count + slot], slot_of[i]), (i as u64, given[i], slot));
    }
    assert_eq!(
        panic_text(|| compact(99)),
        "kernel `thirds`: index [0, 100] is out of range for view `pairs` with extents [2, 100]"
    );
    Ok(())
}

fn lanes_compact_a_list_for_each_thread(dev: &Device) -> Result<()> {
    let divisors = |number: usize| (1..=number).filter(move |d| number.is_multiple_of(*d));
    let expected: Vec<_> = (0..40)
        .flat_map(|number| {
            let list = divisors(number).chain(std::iter::repeat(0)).take(9);
            [divisors(number).count()].into_iter().chain(list)
        })
        .collect();
    for (threads, lanes) in SIZES {
        let mut lists = View::<usize, 3>::zeros(dev, "lists", [2, 20, 10])?;
        dev.parallel_for(
            "divisors",
            (0..2).team_size(threads, lanes),
            kernel!(|t, team| {
                team.for_each(0..20, |j| {
                    let number = 20 * t + j;
                    lists[[t, j, 0]] = team.compact(1..=number, |d, slots| {
                        if number.is_multiple_of(d) {
                            lists[[t, j, 1 + slots.take()]] = d;
                        }
                    });
                });
            }),
        )?;
        assert_eq!(lists.to_vec()?, expected);
    }
    Ok(())
}

fn an_appender_keeps_what_fits_and_counts_all(dev: &Device) -> Result<()> {
    for room in [0, 60, 100] {
        let mut found = View::<(u16, f64), 1>::zeros(dev, "found", [room])?;
        let sink = found.appender()?;
        let kept = dev.parallel_reduce(
            "append",
            0..10,
            Sum,
            kernel!(|t, team| {
                let own = sink.push((t as u16, t as f64)).is_some() as usize;
                own + team.reduce(1..10, Sum, |j| {
                    let number = 10 * j + t;
                    sink.push((number as u16, number as f64)).is_some() as usize
                })
            }),
        )?;
        assert_eq!((kept, sink.finish()?), (room, 100));
        let mut found = found.to_vec()?;
        found.sort_by_key(|item| item.0);
        assert!(found.is_sorted_by(|a, b| a.0 < b.0), "{found:?}");
        assert!(found.iter().all(|&(number, value)| number < 100 && f64::from(number) == value));
    }
    Ok(())
}
