//! Loops, labels and jumps.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, compare_with_rust};

pub const CASES: &[Case] = &[
    case!(ranges_run_in_both_directions_and_in_steps),
    case!(labels_leave_and_continue_outer_loops),
    case!(return_ends_one_iteration),
];

/// Folds `item` into a number that depends on the order of the items.
#[portable]
fn visit(digest: &mut i64, item: i64) {
    *digest = digest.wrapping_mul(31).wrapping_add(item + 1000);
}

#[allow(clippy::mut_range_bound)]
fn ranges_run_in_both_directions_and_in_steps(dev: &Device) -> Result<()> {
    let bounds = [i8::MIN, -7, -1, 0, 1, 6, i8::MAX];
    compare_with_rust!(
        dev,
        all_pairs(&bounds),
        fn ranges((low, high): (i8, i8)) -> [i64; 11] {
            let mut digests = [0; 11];
            let step = (high as usize % 5) * 70 + 2;
            for k in low..high {
                visit(&mut digests[0], k as i64);
            }
            for k in low..=high {
                visit(&mut digests[1], k as i64);
            }
            for k in (low..high).rev() {
                visit(&mut digests[2], k as i64);
            }
            for k in (low as u8..=high as u8).rev() {
                visit(&mut digests[3], k as i64);
            }
            for k in (low..=high).step_by(step) {
                visit(&mut digests[4], k as i64);
            }
            for k in (low..high).rev().step_by(3) {
                visit(&mut digests[5], k as i64);
            }
            for k in (low as i32..high as i32).step_by(4).rev() {
                visit(&mut digests[6], k as i64);
            }
            for k in (u64::MAX - 9..=u64::MAX).step_by(2).step_by(step) {
                visit(&mut digests[7], k as i64);
            }
            for k in 0..=u64::MAX {
                if k == 3 {
                    break;
                }
                visit(&mut digests[8], k as i64);
            }
            // Neither the bound nor the counter is read again from the variables.
            let mut end = 4;
            for mut k in 0..end {
                (k, end) = (k * 2, end + 1);
                visit(&mut digests[9], k + end);
            }
            for &(a, b) in &[(low, 1), (high, 2)] {
                visit(&mut digests[10], a as i64 * b);
            }
            digests
        }
    )
}

#[portable]
fn least_factor(n: i64) -> i64 {
    for factor in 2..n {
        if n % factor == 0 {
            return factor;
        }
    }
    n
}

fn labels_leave_and_continue_outer_loops(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        1..30,
        fn jumps(n: i64) -> [i64; 6] {
            let mut digest = 0;
            'rows: for row in 0..6 {
                let mut column = 0;
                'columns: while column < 6 {
                    column += 1;
                    for depth in (0..3).rev() {
                        match (row * column + depth + n) % 11 {
                            0 => continue 'rows,
                            1 => continue 'columns,
                            2 => continue,
                            3 => break,
                            4 => break 'columns,
                            5 if row > 3 => break 'rows,
                            other => visit(&mut digest, other),
                        }
                    }
                    visit(&mut digest, -column);
                }
                visit(&mut digest, 50 + row);
            }
            let (mut value, mut steps) = (n, 0);
            let (last, parity) = 'collatz: loop {
                value = loop {
                    if value == 1 {
                        break 'collatz (steps, [steps % 2, 1]);
                    } else if value % 2 == 1 {
                        break 3 * value + 1;
                    }
                    (value, steps) = (value / 2, steps + 1);
                };
            };
            let class = 'class: {
                if n < 5 {
                    break 'class 0;
                }
                1 + if n % 2 == 0 { break 'class 9 } else { n }
            };
            let mut tests = 0;
            while {
                tests += 1;
                tests < n % 4
            } {}
            [digest, last, parity[0], class, tests, least_factor(n)]
        }
    )
}

fn return_ends_one_iteration(dev: &Device) -> Result<()> {
    let mut marks = View::<u32, 1>::zeros(dev, "marks", [6])?;
    let sum = dev.parallel_reduce(
        "early",
        0..6,
        Sum,
        kernel!(|i| {
            for round in 0..4 {
                if round == i {
                    return 100;
                }
                marks[i] += 1;
            }
            1u32
        }),
    )?;
    assert_eq!(sum, 402);
    dev.parallel_for(
        "skip",
        0..6,
        kernel!(|i| {
            if i % 2 == 0 {
                return;
            }
            marks[i] *= 10;
        }),
    )?;
    assert_eq!(marks.to_vec()?, [0, 10, 2, 30, 4, 40]);
    Ok(())
}
