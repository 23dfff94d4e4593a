//! The least that a back end does: a loop, a sum and a fault.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_loop_writes_every_element).in_sanitizer_subset(),
    case!(a_sum_counts_every_index).in_sanitizer_subset(),
    case!(a_long_sum_counts_every_index).too_large_to_simulate(),
    case!(an_index_out_of_range_panics).in_sanitizer_subset(),
];

fn a_loop_writes_every_element(dev: &Device) -> Result<()> {
    let n = 1000;
    let mut squares = View::<u64, 1>::zeros(dev, "squares", [n])?;
    dev.parallel_for("square", 0..n, kernel!(|i| squares[i] = (i * i) as u64))?;
    assert_eq!(squares.to_vec()?, (0..n as u64).map(|i| i * i).collect::<Vec<_>>());
    Ok(())
}

fn a_sum_counts_every_index(dev: &Device) -> Result<()> {
    check_sum_of_indices(dev, 5000)
}

fn a_long_sum_counts_every_index(dev: &Device) -> Result<()> {
    check_sum_of_indices(dev, 10_000_019)
}

fn check_sum_of_indices(dev: &Device, n: usize) -> Result<()> {
    let sum = dev.parallel_reduce("indices", 0..n, Sum, kernel!(|i| i as u64))?;
    assert_eq!(sum, (0..n as u64).sum::<u64>());
    Ok(())
}

fn an_index_out_of_range_panics(dev: &Device) -> Result<()> {
    let source = View::<f64, 1>::zeros(dev, "source", [77])?;
    let mut target = View::<f64, 1>::zeros(dev, "target", [77])?;
    let text = panic_text(|| {
        dev.parallel_for("shift", 0..77, kernel!(|i| target[i] = source[i + 1]))?;
        dev.fence()
    });
    for part in ["shift", "source", "77"] {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
    Ok(())
}
