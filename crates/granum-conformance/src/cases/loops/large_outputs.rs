//! Outputs so large that a CPU writes them past its cache, where it may.

use granum::prelude::*;
use granum::{Any, Result};

use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(two_outputs_get_their_box_and_nothing_else).too_large_to_simulate(),
    case!(elements_that_are_read_or_skipped_keep_their_values).too_large_to_simulate(),
];

/// More `u64`s than a thread keeps in its cache.
const PER_THREAD: usize = 2_200_000;

fn two_outputs_get_their_box_and_nothing_else(dev: &Device) -> Result<()> {
    let (rows, cols) = (dev.threads() * PER_THREAD / 200, 203);
    let mut wide = View::<u64, 2>::zeros(dev, "wide", [rows, cols])?;
    let mut narrow = View::<u8, 2>::zeros(dev, "narrow", [rows, cols + 5])?;
    let both = kernel!(|[i, j]| {
        wide[[i, j]] = (i * cols + j) as u64;
        narrow[[i, j]] = (i + j) as u8 | 1;
    });
    dev.parallel_for("both", [1..rows, 2..cols - 1], both)?;
    let is_wrong = kernel!(|[i, j]| {
        let is_inside = i >= 1 && j >= 2 && j < cols - 1;
        (j < cols && wide[[i, j]] != if is_inside { (i * cols + j) as u64 } else { 0 })
            || narrow[[i, j]] != if is_inside { (i + j) as u8 | 1 } else { 0 }
    });
    assert!(!dev.parallel_reduce("check", [0..rows, 0..cols + 5], Any, is_wrong)?);
    Ok(())
}

fn elements_that_are_read_or_skipped_keep_their_values(dev: &Device) -> Result<()> {
    let n = dev.threads() * PER_THREAD;
    let mut y = View::<u64, 1>::zeros(dev, "y", [n])?;
    dev.parallel_for("number", 0..n, kernel!(|i| y[i] = i as u64))?;
    dev.parallel_for("double", 0..n, kernel!(|i| y[i] *= 2))?;
    dev.parallel_for(
        "branch",
        0..n,
        kernel!(|i| if i % 5 == 0 {
            y[i] = 1
        }),
    )?;
    dev.parallel_for(
        "loop",
        0..n,
        kernel!(|i| for _ in 3..i % 5 {
            y[i] = 5
        }),
    )?;
    let early = kernel!(|i| {
        if i % 5 != 1 {
            return;
        }
        y[i] = 3;
    });
    dev.parallel_for("return", 0..n, early)?;
    let is_wrong = kernel!(|i| y[i] != [1, 3, 2 * i as u64, 2 * i as u64, 5][i % 5]);
    assert!(!dev.parallel_reduce("check", 0..n, Any, is_wrong)?);
    Ok(())
}
