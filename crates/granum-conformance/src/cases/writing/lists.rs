//! Writes through a list without repeats, and through its segments.

use granum::prelude::*;
use granum::{ErrorKind, IndexList, Integer, PickedIn, Result};

use super::segments::{random_offsets, segments_of};
use super::{fault_of, outside, view_of};
use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(each_iteration_writes_its_entry).in_sanitizer_subset(),
    case!(each_iteration_writes_a_segment_of_a_list).in_sanitizer_subset(),
    case!(a_list_ends_at_its_length),
    case!(repeats_and_strays_are_refused),
];

pub fn list_of<I: Integer>(dev: &Device, entries: &[I], bound: usize) -> Result<IndexList<I>> {
    IndexList::new(&View::from_vec(dev, "list", [entries.len()], entries.to_vec())?, bound)
}

/// `len` different indices below `bound`.
fn shuffled(len: usize, bound: usize) -> Vec<u32> {
    let mut keyed = Vec::from_iter(random_words(len as u64).zip(0..bound as u32));
    keyed.sort();
    keyed[..len].iter().map(|&(_, index)| index).collect()
}

fn each_iteration_writes_its_entry(dev: &Device) -> Result<()> {
    for layout in LAYOUTS {
        for (len, bound) in [(0, 0), (0, 4), (37, 50), (50, 50)] {
            let entries = shuffled(len, bound);
            let mut model = Vec::from_iter(random_words(4).take(3 * bound));
            let mut u = view_of(dev, [bound, 3], layout, &model)?;
            let list = list_of(dev, &entries, bound)?;
            let mut picked = u.picked_mut(&list);
            let mark =
                kernel!(|[i, c]| picked[[i, c]] ^= (100 * i + c) as u64 + u64::from(list[i]));
            let mut graph =
                dev.record("marks", || dev.parallel_for("mark", [0..len, 0..3], mark))?;
            // The list cannot change, so it needs no loan.
            dev.replay(&mut graph, &mut u)?;
            for (i, &at) in entries.iter().enumerate() {
                (0..3).for_each(|c| model[3 * at as usize + c] ^= (100 * i + c) as u64 + at as u64);
            }
            assert_eq!(u.to_vec()?, model, "{entries:?}");
        }
    }
    Ok(())
}

fn each_iteration_writes_a_segment_of_a_list(dev: &Device) -> Result<()> {
    let offsets = random_offsets(5, 1, 20);
    let (len, bound) = (offsets[20] as usize + 2, 100);
    let entries = shuffled(len, bound);
    let (order, bins) = (list_of(dev, &entries, bound)?, segments_of(dev, &offsets)?);
    let members = order.segments(&bins);
    for layout in LAYOUTS {
        let mut model = vec![7; 2 * bound];
        let mut u = view_of(dev, [bound, 2], layout, &model)?;
        let mut fill = |extra: usize| {
            let mut lists = u.picked_mut(&order).segments(&bins);
            let fill = kernel!(|bin| {
                for k in 0..bins.len_of(bin) + extra {
                    let slots = &mut lists[[bin, k, ..]];
                    (slots[0], slots[1]) = (bin as u32, members[[bin, k]]);
                }
            });
            dev.parallel_for("fill", 0..20, fill)
        };
        let first = offsets[1] - offsets[0];
        let text = fault_of(dev, || fill(1));
        assert_eq!(
            text,
            outside("fill", &format!("[0, {first}, ..]"), &format!("[20, {first}, 2]"))
        );
        fill(0)?;
        for (bin, pair) in (0..).zip(offsets.windows(2)) {
            for &at in &entries[pair[0] as usize..pair[1] as usize] {
                model[2 * at as usize..][..2].copy_from_slice(&[bin, at]);
            }
        }
        assert_eq!(u.to_vec()?, model);
    }
    let u = View::<u32, 1>::zeros(dev, "u", [bound])?;
    let short = list_of(dev, &entries[..3], bound)?;
    let text = panic_text(|| Ok(u.picked(&short).segments(&bins).extents()));
    assert!(text.ends_with("beyond index list `list` of length 3"), "{text}");
    Ok(())
}

#[portable]
fn twice(picked: PickedIn<u64, 1, i8>, i: i32) -> u64 {
    2 * picked[i]
}

/// The launches that stay within the list run without checks.
fn a_list_ends_at_its_length(dev: &Device) -> Result<()> {
    let mut entries = View::from_vec(dev, "list", [3], vec![4i8, 0, 2])?;
    let list = IndexList::new(&entries, 5)?;
    // The proof is of a copy, which this does not reach.
    entries.fill(100)?;
    let u = View::from_vec(dev, "u", [5], vec![1, 10, 100, 1000, 10000])?;
    let picked = u.picked(&list);
    let sum = |items| dev.parallel_reduce("sum", items, Sum, kernel!(|i: i32| twice(picked, i)));
    assert_eq!(sum(0..3)?, 20202);
    assert_eq!(fault_of(dev, || sum(0..4)), outside("sum", "[3]", "[3]"));
    assert_eq!(fault_of(dev, || sum(-1..3)), outside("sum", "[-1]", "[3]"));
    let text = panic_text(|| Ok(u.slice(..4).picked(&list).extents()));
    assert!(text.starts_with("index list `list` has the bound 5, beyond view `u`"), "{text}");
    Ok(())
}

fn repeats_and_strays_are_refused(dev: &Device) -> Result<()> {
    let refused = |result, text| assert_refused(result, ErrorKind::InvalidInput, &["`list`", text]);
    let mut long = shuffled(700, 900);
    (long[690], long[500], long[600]) = (long[3], long[80], long[80]);
    refused(list_of(dev, &long, 900).map(drop), "at position 500 is also at position 80");
    refused(list_of(dev, &[0u32], 0).map(drop), "the 0 at position 0 is not in 0..0");
    for (entries, text) in [
        ([1i8, 5, 1], "the 5 at position 1 is not in 0..5"),
        ([1, 1, 5], "the 1 at position 1 is also at position 0"),
        ([4, 0, -1], "the -1 at position 2 is not in 0..5"),
    ] {
        refused(list_of(dev, &entries, 5).map(drop), text);
    }
    Ok(())
}
