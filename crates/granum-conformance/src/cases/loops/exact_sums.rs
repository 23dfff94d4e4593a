//! The exact sum rounds once, whatever the order and the size of its terms.

use granum::prelude::*;
use granum::{ExactSum, Result};

use crate::case::{Case, case};
use crate::cases::support::{assert_same_bits, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(edges_round_correctly),
    case!(a_sum_is_that_of_wide_integers).in_sanitizer_subset(),
    case!(terms_of_every_size_cancel),
    case!(many_terms_lose_nothing).too_large_to_simulate(),
    case!(singles_round_once),
    case!(the_lowest_failing_term_is_named),
];

fn sum<T: Real>(dev: &Device, terms: &[T]) -> Result<ExactSum> {
    sum_of_first(dev, terms, terms.len())
}

fn sum_of_first<T: Real>(dev: &Device, terms: &[T], count: usize) -> Result<ExactSum> {
    let x = View::from_vec(dev, "x", [terms.len()], terms.to_vec())?;
    dev.exact_sum("exact", 0..count, kernel!(|i| x[i]))
}

fn edges_round_correctly(dev: &Device) -> Result<()> {
    let (max, infinity, least, half) = (f64::MAX, f64::INFINITY, 5e-324, f64::EPSILON / 2.0);
    let half_of_max = (max - max.next_down()) / 2.0;
    let expectations: [(&[f64], f64); 18] = [
        (&[], 0.0),
        (&[-0.0, 3.0, -3.0], 0.0),
        (&[1e100, 1.0, -1e100], 1.0),
        (&[1.0, half], 1.0),
        (&[1.0, half, least], 1.0f64.next_up()),
        (&[-1.0f64.next_up(), -half], -1.0f64.next_up().next_up()),
        (&[-1.0f64.next_up(), -half, least], -1.0f64.next_up()),
        (&[least, least, least], 1.5e-323),
        (&[f64::MIN_POSITIVE, -least], f64::MIN_POSITIVE.next_down()),
        (&[max, max, max, -max, -max], max),
        (&[max, half_of_max, -least], max),
        (&[max, half_of_max], infinity),
        (&[-max; 40], -infinity),
        (&[-max, -max, infinity], infinity),
        (&[-infinity, 1.0, -infinity], -infinity),
        (&[infinity, -infinity], f64::NAN),
        (&[1.0, f64::NAN], f64::NAN),
        (&[infinity, -f64::NAN], f64::NAN),
    ];
    for (terms, expected) in expectations {
        assert_same_bits(sum(dev, terms)?.value(), expected, terms);
    }
    Ok(())
}

/// Whole numbers of up to 100 bits. Rust rounds a cast of their sum correctly.
fn whole_numbers(seed: u64, count: usize) -> Vec<f64> {
    let term = |word: u64| (word as i64 >> 11) as f64 * (1u64 << (word % 48)) as f64;
    random_words(seed).map(term).take(count).collect()
}

fn check_whole_numbers(dev: &Device, count: usize) -> Result<()> {
    let terms = whole_numbers(count as u64, count);
    let expected = terms.iter().map(|&term| term as i128).sum::<i128>();
    let (front, back) = terms.split_at(count / 3);
    let mut merged = sum(dev, back)?;
    merged.merge(&sum(dev, front)?);
    for total in [sum(dev, &terms)?, merged] {
        assert_eq!((total.value(), total.value()), (expected as f64, expected as f32), "{count}");
    }
    Ok(())
}

fn a_sum_is_that_of_wide_integers(dev: &Device) -> Result<()> {
    [2, 3, 40, 257, 4100].into_iter().try_for_each(|count| check_whole_numbers(dev, count))
}

/// Enough that groups share their sets of limbs.
fn many_terms_lose_nothing(dev: &Device) -> Result<()> {
    check_whole_numbers(dev, 300_001)
}

fn terms_of_every_size_cancel(dev: &Device) -> Result<()> {
    let any = random_words(5).map(f64::from_bits).filter(|term| term.is_finite());
    let mut terms = Vec::from_iter(any.take(1500));
    terms.push(-3e-310);
    terms.extend(Vec::from_iter(terms[..1500].iter().rev().map(|term| -term)));
    assert_eq!(sum(dev, &terms)?.value::<f64>(), -3e-310);
    Ok(())
}

fn singles_round_once(dev: &Device) -> Result<()> {
    let (max, least, half) = (f32::MAX, 1e-45, f32::EPSILON / 2.0);
    // Rounding to `f64` first would make a tie of the first, and lose it.
    let expectations: [(&[f32], f32); 5] = [
        (&[1.0, half, least], 1.0f32.next_up()),
        (&[1.0, half], 1.0),
        (&[max, max, -least, -max, -max], -least),
        (&[max, max], f32::INFINITY),
        (&[f32::NAN], f32::NAN),
    ];
    for (terms, expected) in expectations {
        assert_same_bits(sum(dev, terms)?.value(), expected, terms);
    }
    Ok(())
}

fn the_lowest_failing_term_is_named(dev: &Device) -> Result<()> {
    let text = panic_text(|| sum_of_first(dev, &[1.0; 300], 900));
    assert!(text.starts_with("kernel `exact`: index [300] is out of range"), "{text}");
    Ok(())
}
