//! Ranges and boxes: each index comes once, whatever the bounds.

use std::ops::Range;

use granum::prelude::*;
use granum::{ErrorKind, Result};

use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices};

pub const CASES: &[Case] = &[
    case!(a_box_of_each_rank_visits_each_index_once),
    case!(a_signed_box_spans_zero).in_sanitizer_subset(),
    case!(an_inclusive_bound_may_be_the_types_last_value),
    case!(a_reversed_bound_runs_nothing),
    case!(a_tall_box_is_covered_by_several_launches).too_large_to_simulate(),
    case!(a_signed_box_of_rank_six_reduces_and_locates),
    case!(more_than_2_to_the_32_items_run).too_large_to_simulate(),
    case!(a_box_of_too_many_items_is_an_error),
    case!(a_box_of_no_axes_has_one_item),
];

/// Counts the visits in a view that reaches past the box on every side.
fn check_visits<const R: usize>(dev: &Device, sides: [Range<usize>; R]) -> Result<()> {
    let extents = sides.clone().map(|side| side.start.max(side.end) + 1);
    let mut visits = View::<u32, 1>::zeros(dev, "visits", [extents.iter().product()])?;
    let counters = visits.atomic();
    dev.parallel_for(
        "visit",
        sides.clone(),
        kernel!(|at: [usize; R]| {
            let mut position = 0;
            for axis in 0..R {
                position = position * extents[axis] + at[axis];
            }
            counters[position].fetch_add(1);
        }),
    )?;
    for (at, count) in indices(extents).zip(visits.to_vec()?) {
        let is_inside = sides.iter().zip(&at).all(|(side, k)| side.contains(k));
        assert_eq!(count, u32::from(is_inside), "at {at:?} of {sides:?}");
    }
    Ok(())
}

#[allow(clippy::single_range_in_vec_init)]
fn a_box_of_each_rank_visits_each_index_once(dev: &Device) -> Result<()> {
    for end in [4, 258, 259, 260] {
        check_visits(dev, [3..end])?;
    }
    for sides in [[1..2, 2..3], [1..4, 2..35], [2..300, 1..2], [0..2, 5..300]] {
        check_visits(dev, sides)?;
    }
    check_visits(dev, [1..4, 0..5, 2..9])?;
    check_visits(dev, [1..70, 1..2, 1..2])?;
    check_visits(dev, [1..3, 2..5, 0..4, 1..6])?;
    check_visits(dev, [1..4, 0..2, 1..2, 0..3, 2..4])?;
    check_visits(dev, [0..2, 1..4, 1..3, 0..1, 1..3, 1..4])
}

fn a_signed_box_spans_zero(dev: &Device) -> Result<()> {
    let mut products = View::<i32, 2>::zeros(dev, "products", [8, 8])?;
    let sums = dev.parallel_reduce(
        "signed",
        [-4..4, -4..4],
        (Sum, Sum),
        kernel!(|[i, j]: [i32; 2]| {
            products[[i + 4, j + 4]] = 10 * i + j;
            (1, i)
        }),
    )?;
    assert_eq!(sums, (64, -32));
    let expected = (-4..4).flat_map(|i| (-4..4).map(move |j| 10 * i + j));
    assert_eq!(products.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

fn an_inclusive_bound_may_be_the_types_last_value(dev: &Device) -> Result<()> {
    let (sides, reducers) = ([i8::MIN..=i8::MAX, 125..=i8::MAX], (Sum, MinLoc, MaxLoc));
    let found = dev.parallel_reduce(
        "bytes",
        sides,
        reducers,
        kernel!(|[i, j]: [i8; 2]| { (1, i as i32 + j as i32, i as i32 + j as i32) }),
    )?;
    assert_eq!(found, (768, Some((-3, [-128, 125])), Some((254, [127, 127]))));

    let mut last = View::<u64, 1>::zeros(dev, "last", [3])?;
    let first = u64::MAX - 2;
    dev.parallel_for("words", first..=u64::MAX, kernel!(|i: u64| last[i - first] = i))?;
    assert_eq!(last.to_vec()?, [u64::MAX - 2, u64::MAX - 1, u64::MAX]);
    Ok(())
}

#[allow(clippy::reversed_empty_ranges)]
fn a_reversed_bound_runs_nothing(dev: &Device) -> Result<()> {
    check_visits(dev, [0..3, 4..2])?;
    check_visits(dev, [2..2, 0..3])?;
    let sides = [i64::MIN..i64::MAX, 4..-4, 0..i64::MAX];
    assert_eq!(dev.parallel_reduce("reversed", sides, Sum, kernel!(|_: [i64; 3]| 1))?, 0);
    assert_eq!(dev.parallel_reduce("inclusive", 1..=0, Sum, kernel!(|_| 1))?, 0);
    Ok(())
}

/// A grid has at most 65535 groups along y and z, whichever axes the layout puts there.
fn a_tall_box_is_covered_by_several_launches(dev: &Device) -> Result<()> {
    for extents @ [a, b, c] in
        [[256, 66_000, 1], [1, 66_000, 256], [256, 1, 66_000], [66_000, 1, 256]]
    {
        let mut visits = View::<u8, 3>::zeros(dev, "visits", extents)?;
        dev.parallel_for("tall", [0..a, 0..b, 0..c], kernel!(|[i, j, k]| visits[[i, j, k]] += 1))?;
        let range = dev.parallel_reduce(
            "range",
            [0..a, 0..b, 0..c],
            (Min, Max),
            kernel!(|[i, j, k]| { (visits[[i, j, k]], visits[[i, j, k]]) }),
        )?;
        assert_eq!(range, (1, 1), "{extents:?}");
    }
    Ok(())
}

fn a_signed_box_of_rank_six_reduces_and_locates(dev: &Device) -> Result<()> {
    let sides = [-1..1, -3..0, 2..4, -2..3, 0..1, -1..2];
    let distance = kernel!(|[a, b, c, d, e, f]: [i16; 6]| {
        let distance = a.abs() + (b + 2).abs() + (c - 3).abs() + (d + 1).abs() + e + (f - 1).abs();
        (1, b as i32, distance)
    });
    let found = dev.parallel_reduce("six", sides, (Sum, Sum, MinLoc), distance)?;
    assert_eq!(found, (180, -360, Some((0, [0, -2, 3, -1, 0, 1]))));
    Ok(())
}

fn more_than_2_to_the_32_items_run(dev: &Device) -> Result<()> {
    const ITEMS: u64 = (1 << 32) + 1000;
    let mut seen = View::<u64, 1>::zeros(dev, "seen", [1])?;
    let sum = seen.atomic();
    let rare = kernel!(|i: u64| if i as u32 == 999 {
        sum[0].fetch_add(i);
    });
    dev.parallel_for("rare", 0..ITEMS, rare)?;
    assert_eq!(seen.to_vec()?, [(1 << 32) + 2 * 999]);
    let total = dev.parallel_reduce("all", 0..ITEMS, Sum, kernel!(|i: u64| i))?;
    assert_eq!(total, ITEMS / 2 * (ITEMS - 1));
    Ok(())
}

fn a_box_of_too_many_items_is_an_error(dev: &Device) -> Result<()> {
    let launch = dev.parallel_for("vast", [0..1 << 32, 0..1 << 32], kernel!(|[_, _]| {}));
    assert_refused(launch, ErrorKind::InvalidInput, &["`vast`", "2^48"]);
    Ok(())
}

fn a_box_of_no_axes_has_one_item(dev: &Device) -> Result<()> {
    let mut count = View::<u32, 0>::zeros(dev, "count", [])?;
    let (point, shared): ([Range<usize>; 0], _) = ([], count.atomic());
    dev.parallel_for("once", point, kernel!(|at: [usize; 0]| _ = shared[at].fetch_add(1)))?;
    assert_eq!(count.to_vec()?, [1]);
    Ok(())
}
