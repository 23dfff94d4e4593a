//! Segments from offsets that are proved never to fall.

use granum::prelude::*;
use granum::{ErrorKind, Integer, Result, SegmentedIn, Segments};

use super::{fault_of, outside, view_of};
use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(each_iteration_writes_its_segment).in_sanitizer_subset(),
    case!(a_segment_ends_at_the_next_offset),
    case!(offsets_that_fall_are_refused),
];

pub fn segments_of<I: Integer>(dev: &Device, offsets: &[I]) -> Result<Segments<I>> {
    Segments::new(&View::from_vec(dev, "starts", [offsets.len()], offsets.to_vec())?)
}

/// The offsets of `count` segments from `first` on, of which about a fifth are empty.
pub fn random_offsets(seed: u64, first: u32, count: usize) -> Vec<u32> {
    let mut offsets = vec![first];
    for word in random_words(seed).take(count) {
        offsets.push(offsets[offsets.len() - 1] + word as u32 % 5);
    }
    offsets
}

fn each_iteration_writes_its_segment(dev: &Device) -> Result<()> {
    for (layout, count) in LAYOUTS.into_iter().flat_map(|layout| [0, 1, 70].map(|n| (layout, n))) {
        let offsets = random_offsets(count as u64, 2, count);
        let len = offsets[count] as usize + 3;
        let mut model = Vec::from_iter(random_words(3).take(2 * len));
        let (mut u, starts) =
            (view_of(dev, [len, 2], layout, &model)?, segments_of(dev, &offsets)?);
        let longest = offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max();
        assert_eq!((starts.len(), starts.longest()), (count, longest.unwrap_or(0)));
        let mut rows = u.segments_mut(&starts);
        let mark = kernel!(|i| {
            for k in 0..starts.len_of(i) {
                rows[[i, k, 1]] ^= (starts.start(i) + 1000 * k) as u64;
            }
            let row = &mut rows[[i, .., 0]];
            for k in 0..row.len() {
                row[k] = i as u64;
            }
        });
        dev.parallel_for("mark", 0..count, mark)?;
        for (i, pair) in offsets.windows(2).enumerate() {
            for (k, at) in (pair[0] as usize..pair[1] as usize).enumerate() {
                model[2 * at] = i as u64;
                model[2 * at + 1] ^= u64::from(pair[0]) + 1000 * k as u64;
            }
        }
        assert_eq!(u.to_vec()?, model, "{offsets:?}");
    }
    Ok(())
}

#[portable]
fn pick(rows: SegmentedIn<u64, 2, i64>, i: i32, k: i32) -> u64 {
    rows[[i, k]]
}

fn a_segment_ends_at_the_next_offset(dev: &Device) -> Result<()> {
    let mut offsets = View::from_vec(dev, "starts", [4], vec![1i64, 3, 3, 6])?;
    let starts = Segments::new(&offsets)?;
    // The proof is of a copy, which this does not reach.
    offsets.fill(1000)?;
    let u = View::from_vec(dev, "u", [7], (10..17).collect())?;
    let rows = u.segments(&starts);
    let at = |i: i32, k: i32| {
        let one = [i..i + 1, k..k + 1];
        dev.parallel_reduce("at", one, Sum, kernel!(|[i, k]: [i32; 2]| pick(rows, i, k)))
    };
    assert_eq!([at(0, 0)?, at(0, 1)?, at(2, 0)?, at(2, 2)?], [11, 12, 13, 15]);
    for (i, k, len) in [(0, 2, 2), (1, 0, 0), (2, 3, 3), (2, -1, 3), (3, 0, 3), (-1, 0, 3)] {
        let (index, extents) = (format!("[{i}, {k}]"), format!("[3, {len}]"));
        assert_eq!(fault_of(dev, || at(i, k)), outside("at", &index, &extents));
    }
    let text = panic_text(|| Ok(u.slice(..5).segments(&starts).extents()));
    assert!(
        text.starts_with("offsets `starts` end at 6, beyond view `u` with extents [5]"),
        "{text}"
    );
    Ok(())
}

fn offsets_that_fall_are_refused(dev: &Device) -> Result<()> {
    let mut long = Vec::from_iter(0..700i64);
    (long[400], long[650]) = (398, -1);
    for (offsets, text) in [
        (&[][..], "there are none"),
        (&[-1, 0, 4], "the -1 at position 0 is negative"),
        (&[0, 4, -2], "the -2 at position 2 is below the 4 before it"),
        (&[0, i64::MAX, i64::MIN], "at position 2 is below"),
        (&long, "the 398 at position 400 is below the 399 before it"),
    ] {
        assert_refused(segments_of(dev, offsets), ErrorKind::InvalidInput, &["`starts`", text]);
    }
    Ok(())
}
