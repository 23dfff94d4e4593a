//! Reductions whose results stay on the device: one total, or one for each row of a box.

use granum::prelude::*;
use granum::{CustomReducer, ErrorKind, FirstLoc, MaxLastLoc, Result, Tuned};

use super::reduction_order::model_sum;
use crate::case::{Case, case};
use crate::cases::support::{
    LAYOUTS, assert_refused, assert_same_bits, indices, random_reals, reopen,
};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_finished_total_feeds_the_next_kernel).in_sanitizer_subset(),
    case!(each_row_has_the_bits_of_its_own_reduction).in_sanitizer_subset(),
    case!(long_rows_have_those_bits_too).too_large_to_simulate(),
    case!(locations_are_stored_as_indices),
    case!(teams_reduce_into_a_view_and_exactly),
    case!(a_target_that_does_not_fit_is_an_error),
    case!(the_lowest_failing_item_of_all_rows_is_named),
];

struct Mean;

#[portable]
impl CustomReducer for Mean {
    type Value = (f64, u32);
    type Output = f32;

    fn identity() -> (f64, u32) {
        (0.0, 0)
    }

    fn join(left: (f64, u32), right: (f64, u32)) -> (f64, u32) {
        (left.0 + right.0, left.1 + right.1)
    }

    fn finish((sum, count): (f64, u32)) -> f32 {
        if count == 0 { -1.0 } else { (sum / count as f64) as f32 }
    }
}

fn a_finished_total_feeds_the_next_kernel(dev: &Device) -> Result<()> {
    let mut means = View::from_vec(dev, "means", [4], vec![7.0f32; 4])?;
    for (slot, items) in [(1, 1000), (3, 0)] {
        let mut target = means.slice_mut((slot,));
        dev.parallel_reduce_into("mean", 0..items, Mean, &mut target, kernel!(|i| (i as f64, 1)))?;
    }
    dev.parallel_for("double", 0..4, kernel!(|i| means[i] *= 2.0))?;
    assert_eq!(means.to_vec()?, [14.0, 999.0, 14.0, -2.0]);
    Ok(())
}

/// Row `i` is `x[stride * i..]`, so that rows differ though they share their elements.
fn sum_rows(
    policy: Tuned<[usize; 2]>,
    x: &ViewRef<f64, 1>,
    stride: usize,
    sums: &mut ViewRef<f64, 1>,
) -> Result<()> {
    x.device().parallel_reduce_into("rows", policy, Sum, sums, kernel!(|[i, j]| x[stride * i + j]))
}

fn check_rows(dev: &Device, shapes: &[(usize, usize)]) -> Result<()> {
    let longest = shapes.iter().map(|(rows, length)| 3 * rows + length).max().expect("a shape");
    let mut values = Vec::from_iter(random_reals(4).take(longest + 4));
    values[4] = -0.0;
    let x = View::from_vec(dev, "x", [values.len()], values.clone())?;
    for &(rows, length) in shapes {
        let sum = |i| if length == 0 { 0.0 } else { model_sum(&values[3 * i + 1..][..length]) };
        let (sides, expected) = ([1..rows + 1, 1..length + 1], Vec::from_iter((1..=rows).map(sum)));
        for policy in [sides.clone().team_size(1, 1), sides.tiled([2, 40]).dynamic_chunks(1)] {
            let mut sums = View::from_vec(dev, "sums", [rows], vec![9.0; rows])?;
            sum_rows(policy, &x, 3, &mut sums)?;
            assert_same_bits(&sums.to_vec()?, &expected, (rows, length));
        }
    }
    Ok(())
}

fn each_row_has_the_bits_of_its_own_reduction(dev: &Device) -> Result<()> {
    let short = [(0, 5), (3, 0), (300, 1), (70, 3), (9, 7), (9, 13), (17, 16), (9, 17), (5, 33)];
    check_rows(dev, &short)?;
    check_rows(dev, &[(140, 2), (70, 4), (9, 32), (3, 100), (2, 257), (2, 2100)])
}

/// A CPU shares out either the rows or the blocks of each.
fn long_rows_have_those_bits_too(dev: &Device) -> Result<()> {
    check_rows(dev, &[(100_000, 5), (600, 4097), (3, 70_001), (2, 1_200_000)])
}

fn locations_are_stored_as_indices(dev: &Device) -> Result<()> {
    const NONE: [i16; 4] = [i16::MAX; 4];
    for layout in LAYOUTS {
        let mut found = View::zeros_with_layout(dev, "found", [3, 4], layout)?;
        dev.parallel_reduce_into(
            "locate",
            [-1..2, 5..8, -20..20, 1..4],
            (MinLoc, MaxLastLoc, FirstLoc),
            &mut found.slice_mut((.., 1..)),
            kernel!(|[i, j, k, l]: [i16; 4]| {
                let distance = (k - i * j).abs();
                (distance, -distance, i >= 0 && k * l > j)
            }),
        )?;
        for ([row, column], found) in indices([3, 4]).zip(found.to_vec()?) {
            let (i, j) = (row as i16 - 1, column as i16 + 4);
            let first = if i >= 0 { [i, j, j / 3 + 1, 3] } else { NONE };
            let expected = ((0, [i, j, i * j, 1]), (0, [i, j, i * j, 3]), first);
            assert_eq!(found, if column == 0 { Default::default() } else { expected });
        }
    }
    Ok(())
}

fn teams_reduce_into_a_view_and_exactly(dev: &Device) -> Result<()> {
    let mut sums = View::<usize, 1>::zeros(dev, "sums", [3])?;
    for teams in [2, 0] {
        let triangle = kernel!(|[i, j], team| team.reduce(0..=10 * i + j, Sum, |k| k));
        dev.parallel_reduce_into("teams", [0..3, 0..teams], Sum, &mut sums, triangle)?;
        assert_eq!(sums.to_vec()?, if teams == 0 { [0; 3] } else { [1, 121, 441] });
    }
    let terms = kernel!(|t, team| [1e99, 1.0, -1e99][t] * team.reduce(1..=32, Sum, |k| k as f64));
    assert_eq!(dev.exact_sum("teams", 0..3, terms)?.value::<f64>(), 528.0);
    Ok(())
}

fn a_target_that_does_not_fit_is_an_error(dev: &Device) -> Result<()> {
    let (x, mut sums) = (View::zeros(dev, "x", [9])?, View::zeros(dev, "sums", [4])?);
    let launch = sum_rows([0..3, 0..4].static_chunks(1), &x, 0, &mut sums);
    assert_refused(launch, ErrorKind::InvalidInput, &["`rows`", "[3, 4]", "`sums`", "[4]"]);
    let mut foreign = View::zeros(&reopen(dev)?, "foreign", [3])?;
    let launch = sum_rows([0..3, 0..4].static_chunks(1), &x, 0, &mut foreign);
    assert_refused(launch, ErrorKind::InvalidInput, &["`rows`", "`foreign`"]);
    Ok(())
}

fn the_lowest_failing_item_of_all_rows_is_named(dev: &Device) -> Result<()> {
    let (x, mut sums) = (View::zeros(dev, "x", [1000])?, View::zeros(dev, "sums", [90])?);
    for policy in [[0..90, 0..5].team_size(1, 1), [0..90, 0..5].static_chunks(1)] {
        let text = panic_text(|| sum_rows(policy, &x, 70, &mut sums).and_then(|()| dev.fence()));
        assert!(text.starts_with("kernel `rows`: index [1050] is out of range"), "{text}");
    }
    Ok(())
}
