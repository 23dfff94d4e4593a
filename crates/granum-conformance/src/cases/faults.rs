//! A bug in a kernel panics with the same text on every back end.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::LAYOUTS;
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(the_lowest_failing_item_is_named).in_sanitizer_subset(),
    case!(the_lowest_failing_item_is_named_though_others_fail_sooner).too_large_to_simulate(),
    case!(the_lowest_failing_item_of_a_box_is_the_first_in_row_major_order),
    case!(the_lowest_failing_item_of_a_reduction_is_named),
    case!(each_kind_of_access_names_its_view_and_index).in_sanitizer_subset(),
    case!(arithmetic_faults_have_rusts_words),
    case!(assertions_and_panics_keep_their_messages),
    case!(the_first_of_several_queued_launches_is_named),
    case!(a_fault_ends_a_loop_that_would_not_end),
];

/// The panic of a launch, which may come only at the next wait.
#[track_caller]
fn fault_of<T>(dev: &Device, launch: impl FnOnce() -> Result<T>) -> String {
    panic_text(|| launch().and_then(|_| dev.fence()))
}

fn gather(label: &str, y: &mut ViewRef<u32, 1>, x: &ViewRef<u32, 1>, from: &[i64]) -> Result<()> {
    let from = View::from_vec(x.device(), "from", [from.len()], from.to_vec())?;
    x.device().parallel_for(label, 0..from.len(), kernel!(|i| y[i] = x[from[i]]))
}

fn outside(kernel: &str, index: &str, view: &str, extents: &str) -> String {
    format!(
        "kernel `{kernel}`: index {index} is out of range for view `{view}` with extents {extents}"
    )
}

fn the_lowest_failing_item_is_named(dev: &Device) -> Result<()> {
    let x = View::from_vec(dev, "x", [3], vec![7, 8, 9])?;
    let mut y = View::zeros(dev, "y", [900])?;
    for index in [3, -1, i64::MIN, 0x1234_5678_9abc_def0] {
        // The later items fail at indices both above and below it.
        let mut from = Vec::from_iter((0..900).map(|i| if i < 301 { 0 } else { i }));
        from[300] = index;
        let text = fault_of(dev, || gather("gather", &mut y, &x, &from));
        assert_eq!(text, outside("gather", &format!("[{index}]"), "x", "[3]"));
    }
    gather("gather", &mut y, &x, &[2, 0])?;
    assert_eq!(y.slice(..2).to_vec()?, [9, 7]);
    Ok(())
}

/// Any thread that starts in the upper half fails at once.
fn the_lowest_failing_item_is_named_though_others_fail_sooner(dev: &Device) -> Result<()> {
    let x = View::zeros(dev, "x", [3])?;
    let mut y = View::zeros(dev, "y", [1 << 20])?;
    let from = Vec::from_iter((0..1 << 20).map(|i| if i < 500_000 { 0 } else { i }));
    let text = fault_of(dev, || gather("gather", &mut y, &x, &from));
    assert_eq!(text, outside("gather", "[500000]", "x", "[3]"));
    Ok(())
}

fn the_lowest_failing_item_of_a_box_is_the_first_in_row_major_order(dev: &Device) -> Result<()> {
    for layout in LAYOUTS {
        let mut u = View::<u32, 2>::zeros_with_layout(dev, "u", [20, 30], layout)?;
        let text = fault_of(dev, || {
            dev.parallel_for("beyond", [2..25, 1..40], kernel!(|[i, j]| u[[i, j]] = 1))
        });
        assert_eq!(text, outside("beyond", "[2, 30]", "u", "[20, 30]"));
    }
    Ok(())
}

fn the_lowest_failing_item_of_a_reduction_is_named(dev: &Device) -> Result<()> {
    let x = View::from_vec(dev, "x", [95], vec![1u32; 95])?;
    let sum = |end| dev.parallel_reduce("sum", 0..end, Sum, kernel!(|i| x[i]));
    assert_eq!(panic_text(|| sum(4200)), outside("sum", "[95]", "x", "[95]"));
    assert_eq!(sum(95)?, 95);
    Ok(())
}

#[portable]
fn third(line: In<u32, 1>) -> u32 {
    line[2]
}

fn each_kind_of_access_names_its_view_and_index(dev: &Device) -> Result<()> {
    let first = View::<u32, 2>::zeros(dev, "first", [2, 5])?;
    let whole = View::<u32, 1>::zeros(dev, "whole", [9])?;
    let deep = View::<u32, 8>::zeros(dev, "deep", [1, 2, 1, 2, 1, 2, 1, 3])?;
    let mut own = View::<[u32; 2], 2>::zeros(dev, "own", [3, 1])?;
    let mut counts = View::<u32, 1>::zeros(dev, "counts", [4])?;
    let (part, bins) = (whole.slice(1..3), counts.atomic());
    let mut run = |choice: usize| {
        let (four, minus_two) = (4usize, -2i8);
        dev.parallel_for(
            "access",
            0..1,
            kernel!(|i| {
                own[[0, i]][0] = match choice {
                    0 => first[[1, minus_two]],
                    1 => first[[four, ..]][0],
                    2 => third(first[[.., four]]),
                    3 => third(part),
                    4 => (if four > 3 { part } else { whole })[four],
                    5 => own[[four, i]][0],
                    6 => bins[four].fetch_add(1),
                    7 => deep[[0, 1, 0, 1, 0, 1, 0, four]],
                    8 => [1, 2, 3][four],
                    _ => own[[0, i]][four],
                };
            }),
        )
    };
    let in_array =
        |len| format!("kernel `access`: index 4 is out of range for an array of length {len}");
    let expected = [
        outside("access", "[1, -2]", "first", "[2, 5]"),
        outside("access", "[4, ..]", "first", "[2, 5]"),
        outside("access", "[2]", "first", "[2]"),
        outside("access", "[2]", "whole", "[2]"),
        outside("access", "[4]", "whole", "[2]"),
        outside("access", "[4, 0]", "own", "[3, 1]"),
        outside("access", "[4]", "counts", "[4]"),
        outside("access", "[0, 1, 0, 1, 0, 1, 0, 4]", "deep", "[1, 2, 1, 2, 1, 2, 1, 3]"),
        in_array(3),
        in_array(2),
    ];
    for (choice, expected) in expected.into_iter().enumerate() {
        assert_eq!(fault_of(dev, || run(choice)), expected);
    }
    Ok(())
}

fn arithmetic_faults_have_rusts_words(dev: &Device) -> Result<()> {
    let run = |choice: u32, a: i32, b: i32| {
        dev.parallel_reduce(
            "arithmetic",
            0..1,
            Sum,
            kernel!(|_| match choice {
                0 => a / b,
                1 => a % b,
                2 => (a as u64 / b as u64) as i32,
                3 => (a as i8 / b as i8) as i32,
                4 => a.rem_euclid(b),
                _ => {
                    let mut sum = 0;
                    for k in (0..a).step_by(b as usize) {
                        sum += k;
                    }
                    sum
                }
            }),
        )
    };
    let remainder_by_zero = "attempt to calculate the remainder with a divisor of zero";
    for (choice, a, b, text) in [
        (0, 1, 0, "attempt to divide by zero"),
        (0, i32::MIN, -1, "attempt to divide with overflow"),
        (1, 1, 0, remainder_by_zero),
        (1, i32::MIN, -1, "attempt to calculate the remainder with overflow"),
        (2, 0, 0, "attempt to divide by zero"),
        (3, -128, -1, "attempt to divide with overflow"),
        (4, 1, 0, remainder_by_zero),
        (5, 0, 0, "assertion failed: step != 0"),
    ] {
        assert_eq!(panic_text(|| run(choice, a, b)), format!("kernel `arithmetic`: {text}"));
    }
    assert_eq!(run(0, i32::MIN + 1, -1)?, i32::MAX);
    Ok(())
}

fn assertions_and_panics_keep_their_messages(dev: &Device) -> Result<()> {
    let run = |items| {
        dev.parallel_for(
            "checks",
            items,
            kernel!(|i| {
                assert!(i != 1);
                assert!(i != 2, "two is {{not}} allowed");
                assert_ne!(i, 3);
                assert_eq!(u32::from(i == 4), 0, "four");
                let six = i.checked_sub(if i == 5 { 6 } else { 0 }).unwrap();
                match six {
                    6 => panic!("six: 100% \"wrong\""),
                    7 => panic!(),
                    8 => unreachable!(),
                    _ => {}
                }
            }),
        )
    };
    let texts = [
        "assertion failed: i != 1",
        "two is {not} allowed",
        "assertion failed: i != 3",
        "four",
        "called `Option::unwrap()` on a `None` value",
        "six: 100% \"wrong\"",
        "explicit panic",
        "internal error: entered unreachable code",
    ];
    for (first, text) in (1..).zip(texts) {
        assert_eq!(fault_of(dev, || run(first..20)), format!("kernel `checks`: {text}"));
    }
    run(9..20)
}

fn the_first_of_several_queued_launches_is_named(dev: &Device) -> Result<()> {
    let x = View::from_vec(dev, "x", [3], vec![7, 8, 9])?;
    let mut y = View::zeros(dev, "y", [3])?;
    let text = panic_text(|| {
        gather("sound", &mut y, &x, &[0, 1, 2])?;
        gather("first", &mut y, &x, &[0, 1, 50])?;
        gather("second", &mut y, &x, &[4, 1, 2])?;
        // Reading an output is a wait too.
        y.to_vec()
    });
    assert_eq!(text, outside("first", "[50]", "x", "[3]"));
    gather("again", &mut y, &x, &[2, 2, 1])?;
    assert_eq!(y.to_vec()?, [9, 9, 8]);
    Ok(())
}

fn a_fault_ends_a_loop_that_would_not_end(dev: &Device) -> Result<()> {
    let x = View::<u32, 1>::zeros(dev, "x", [6])?;
    let text = panic_text(|| {
        dev.parallel_reduce(
            "search",
            0..3,
            Max,
            kernel!(|i| {
                let mut at = i;
                while x[at] == 0 {
                    at += 1;
                }
                at
            }),
        )
    });
    assert_eq!(text, outside("search", "[6]", "x", "[6]"));
    Ok(())
}
