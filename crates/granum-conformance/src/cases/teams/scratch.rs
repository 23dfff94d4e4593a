//! Scratch at both levels, per team and per thread.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use super::SIZES;
use crate::case::{Case, case};
use crate::cases::support::assert_refused;

pub const CASES: &[Case] = &[
    case!(what_one_loop_writes_the_next_reads_anywhere).in_sanitizer_subset(),
    case!(each_iteration_gets_zeros_of_its_own).in_sanitizer_subset(),
    case!(scratch_can_be_atomic_for_a_while).in_sanitizer_subset(),
    case!(the_limit_is_the_same_on_every_device),
];

#[portable]
fn weighted(column: In<i64, 1>) -> i64 {
    let mut sum = 0;
    for k in 0..column.len() {
        sum += column[k] * (k as i64 + 1);
    }
    sum
}

fn what_one_loop_writes_the_next_reads_anywhere(dev: &Device) -> Result<()> {
    let (teams, n) = (3, 9);
    let expected = (0..teams as i64).flat_map(|t| {
        let mut square: Vec<_> = (0..81).map(|k| k + 100 * t).collect();
        for _ in 0..3 {
            square = (0..81).map(|k| square[k % 9 * 9 + k / 9] + square[80 - k]).collect();
        }
        (0..9).map(move |c| (0..9).map(|r| square[9 * r + c] * (r as i64 + 1)).sum::<i64>())
    });
    let expected: Vec<_> = expected.collect();
    for (threads, lanes) in SIZES {
        let mut sums = View::<i64, 2>::zeros(dev, "sums", [teams, n])?;
        dev.parallel_for(
            "mix",
            (0..teams).team_size(threads, lanes),
            kernel!(|t, team| {
                let mut near = team.scratch::<i64, 2>([n, n]);
                let mut far = team.large_scratch::<(u8, i64), 2>([n, n]);
                team.for_each([0..n, 0..n], |[r, c]| near[[r, c]] = (n * r + c + 100 * t) as i64);
                for _ in 0..3 {
                    team.for_each([0..n, 0..n], |[r, c]| {
                        far[[n - 1 - r, n - 1 - c]].1 = near[[r, c]] + near[[n - 1 - c, n - 1 - r]];
                    });
                    team.for_each([0..n, 0..n], |[r, c]| near[[r, c]] = far[[r, c]].1);
                }
                team.for_each(0..n, |c| sums[[t, c]] = weighted(near[[.., c]]));
            }),
        )?;
        assert_eq!(sums.to_vec()?, expected);
    }
    Ok(())
}

#[portable]
fn count_up(values: &mut Out<usize, 1>, at: usize, step: usize) {
    values[at] += step * at;
}

fn each_iteration_gets_zeros_of_its_own(dev: &Device) -> Result<()> {
    let lengths = View::from_vec(dev, "lengths", [70], (0..70).map(|j| j % 13).collect())?;
    let expected: Vec<_> = (0..70).map(|j| j * (0..(j % 13).min(10)).sum::<usize>() + 1).collect();
    for (threads, lanes) in SIZES {
        let mut sums = View::<usize, 2>::zeros(dev, "sums", [2, 70])?;
        dev.parallel_for(
            "own",
            (0..2).team_size(threads, lanes),
            kernel!(|t, team| {
                team.for_each(0..70, |j| {
                    let mut own = team.scratch([lengths[j].min(10)]);
                    let mut spare = team.large_scratch::<usize, 1>([1]);
                    spare[0] += 1;
                    team.for_each(0..own.len(), |k| count_up(&mut own, k, j));
                    let len = own.len();
                    sums[[t, j]] = team.reduce(0..len, Sum, |k| own[len - 1 - k]) + spare[0];
                });
            }),
        )?;
        assert_eq!(sums.to_vec()?, expected.repeat(2));
    }
    Ok(())
}

fn scratch_can_be_atomic_for_a_while(dev: &Device) -> Result<()> {
    for (threads, lanes) in SIZES {
        let mut sums = View::<f64, 1>::zeros(dev, "sums", [3])?;
        let mut counts = View::<u64, 2>::zeros(dev, "counts", [2, 3])?;
        let total = sums.atomic();
        dev.parallel_for(
            "histogram",
            (0..2).team_size(threads, lanes),
            kernel!(|t, team| {
                let (mut weights, mut hits) =
                    (team.scratch::<f64, 1>([3]), team.scratch::<u64, 1>([3]));
                weights[t] = 0.5;
                let (weight, hit) = (weights.atomic(), hits.atomic());
                team.for_each(0..100usize, |j| {
                    weight[j % 3].fetch_add(j as f64);
                    hit[j % (t + 2)].fetch_add(1);
                });
                hit[0].fetch_add(1000);
                team.for_each(0..3, |bin| {
                    total[bin].fetch_add(weights[bin]);
                    counts[[t, bin]] = hits[bin];
                });
            }),
        )?;
        assert_eq!(sums.to_vec()?, [3366.5, 3234.5, 3300.0]);
        assert_eq!(counts.to_vec()?, [1050, 50, 0, 1034, 33, 33]);
    }
    Ok(())
}

fn the_limit_is_the_same_on_every_device(dev: &Device) -> Result<()> {
    let sum = |n: usize| {
        dev.parallel_reduce(
            "full",
            0..1,
            Sum,
            kernel!(|_, team| {
                let mut all = team.scratch([n]);
                team.for_each(0..n, |j| all[j] = j);
                team.reduce(0..n, Sum, |j| all[n - 1 - j])
            }),
        )
    };
    assert_eq!(sum(4096)?, 4095 * 2048);
    assert_refused(
        sum(4097),
        ErrorKind::Kernel,
        &["`full`", "32784 bytes", "32768", "large_scratch"],
    );
    assert_refused(sum(usize::MAX), ErrorKind::Kernel, &["the limit is 32768"]);
    Ok(())
}
