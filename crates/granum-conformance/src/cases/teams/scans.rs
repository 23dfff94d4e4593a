//! Scans of a launch and of a team.

use granum::prelude::*;
use granum::{BitwiseAnd, Result};

use super::SIZES;
use crate::case::{Case, case};
use crate::cases::support::random_reals;
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_scan_works_in_place).in_sanitizer_subset(),
    case!(a_scan_starts_from_the_identity),
    case!(short_scans_have_the_stated_order).in_sanitizer_subset(),
    case!(long_scans_have_the_stated_order).too_large_to_simulate(),
    case!(a_scan_reports_its_lowest_fault),
    case!(a_graph_replays_a_scan_and_a_team),
    case!(a_team_scans_from_left_to_right).in_sanitizer_subset(),
];

fn a_scan_works_in_place(dev: &Device) -> Result<()> {
    let mut x = View::from_vec(dev, "x", [5], vec![3, 1, 4, 1, 5])?;
    for (n, total) in [(0, 0), (5, 14)] {
        let sum = dev.parallel_scan(
            "sums",
            0..n,
            Sum,
            kernel!(|i, scan| x[i] = 100 + scan.exclusive(x[i])),
        )?;
        assert_eq!(sum, total);
    }
    assert_eq!(x.to_vec()?, [100, 103, 104, 108, 109]);
    Ok(())
}

fn a_scan_starts_from_the_identity(dev: &Device) -> Result<()> {
    let mut y = View::<(i32, f64, u8), 2>::zeros(dev, "y", [2, 2])?;
    let totals = dev.parallel_scan(
        "identities",
        [-1..1, 0..2],
        (Prod, Max, BitwiseAnd),
        kernel!(|[i, j]: [i32; 2], scan| {
            if i + j != 1 {
                y[[i + 1, j]] = scan.exclusive((2 * i + j + 4, (i + j - 3) as f64, 14 - j as u8));
            }
        }),
    )?;
    assert_eq!(
        y.to_vec()?,
        [(1, f64::NEG_INFINITY, 255), (2, -4.0, 14), (6, -3.0, 12), (0, 0.0, 0)]
    );
    assert_eq!(totals, (24, -3.0, 12));
    Ok(())
}

/// The totals before each value, in the order that the manual states.
fn in_runs(values: &[f64]) -> Vec<f64> {
    let fold = |run: &[f64]| run.iter().fold(0.0, |sum, value| sum + value);
    let above = match values.len() {
        ..=16 => vec![0.0],
        _ => in_runs(&values.chunks(16).map(fold).collect::<Vec<_>>()),
    };
    (0..values.len()).map(|k| above[k / 16] + fold(&values[k / 16 * 16..k])).collect()
}

fn check_order(dev: &Device, n: usize) -> Result<()> {
    let given: Vec<_> = random_reals(n as u64).take(n).collect();
    let mut x = View::from_vec(dev, "x", [n], given.clone())?;
    let total =
        dev.parallel_scan("order", 0..n, Sum, kernel!(|i, scan| x[i] = scan.inclusive(x[i])))?;
    let expected: Vec<_> =
        in_runs(&given).iter().zip(given).map(|(before, own)| before + own).collect();
    assert!(x.to_vec()? == expected && total == expected[n - 1], "{n} items");
    Ok(())
}

fn short_scans_have_the_stated_order(dev: &Device) -> Result<()> {
    [1, 16, 17, 256, 257, 4097].into_iter().try_for_each(|n| check_order(dev, n))
}

fn long_scans_have_the_stated_order(dev: &Device) -> Result<()> {
    [65536, 65537, 1_200_001].into_iter().try_for_each(|n| check_order(dev, n))
}

fn a_scan_reports_its_lowest_fault(dev: &Device) -> Result<()> {
    let x = View::<usize, 1>::zeros(dev, "x", [8300])?;
    for (len, label) in [(8200, "y"), (8400, "x")] {
        let mut y = View::<usize, 1>::zeros(dev, "y", [len])?;
        let text = panic_text(|| {
            dev.parallel_scan("past", 0..8400, Sum, kernel!(|i, scan| y[i] = scan.exclusive(x[i])))
        });
        let at = len.min(8300);
        assert_eq!(
            text,
            format!(
                "kernel `past`: index [{at}] is out of range for view `{label}` with extents [{at}]"
            )
        );
    }
    Ok(())
}

fn a_graph_replays_a_scan_and_a_team(dev: &Device) -> Result<()> {
    for n in [0, 300] {
        let mut x = View::from_vec(dev, "x", [n], vec![1u64; n])?;
        let mut totals = View::from_vec(dev, "totals", [3], vec![7; 3])?;
        let mut graph = dev.record("sums", || {
            let sums = kernel!(|i, scan| x[i] = scan.inclusive(x[i]));
            dev.parallel_scan_into("sums", 0..n, Sum, &mut totals.slice_mut((1,)), sums)?;
            dev.parallel_for(
                "again",
                2..3,
                kernel!(|t, team| totals[t] = team.reduce(0..n, Sum, |j| x[j])),
            )
        })?;
        let n = n as u64;
        for expected in [[7, n, n * (n + 1) / 2], [7, n * (n + 1) / 2, n * (n + 1) * (n + 2) / 6]] {
            dev.replay(&mut graph, (&mut x, &mut totals))?;
            assert_eq!(totals.to_vec()?, expected);
        }
    }
    Ok(())
}

fn a_team_scans_from_left_to_right(dev: &Device) -> Result<()> {
    let given: Vec<_> = random_reals(5).take(3 * 141).collect();
    let mut expected = given.clone();
    for (t, row) in expected.chunks_mut(141).enumerate() {
        let mut total = 0.0;
        for (j, value) in row[..70 * t].iter_mut().enumerate().filter(|(j, _)| j % 5 != 0) {
            total += *value * (0..j % 4).sum::<usize>() as f64;
            *value = total;
        }
        row[140] = total;
    }
    for (threads, lanes) in SIZES {
        let mut x = View::from_vec(dev, "x", [3, 141], given.clone())?;
        dev.parallel_for(
            "rows",
            (0..3).team_size(threads, lanes),
            kernel!(|t, team| {
                x[[t, 140]] = team.scan(0..70 * t, Sum, |j, scan| {
                    if j % 5 != 0 {
                        let weight = team.scan(0..j % 4, Sum, |k, scan| _ = scan.exclusive(k));
                        x[[t, j]] = scan.inclusive(x[[t, j]] * weight as f64);
                    }
                });
            }),
        )?;
        assert_eq!(x.to_vec()?, expected);
    }
    Ok(())
}
