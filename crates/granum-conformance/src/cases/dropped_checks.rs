//! A launch that is proved to stay in range runs without bounds checks. So each kernel here runs
//! at the edge of its view and then just past it, where it must fail as plain Rust does.

use std::ops::Range;

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(an_offset).in_sanitizer_subset(),
    case!(a_signed_product),
    case!(a_wrapping_difference),
    case!(a_wrapping_product),
    case!(a_narrowing_cast),
    case!(a_remainder),
    case!(a_signed_remainder),
    case!(a_quotient),
    case!(a_mask),
    case!(a_clamp),
    case!(a_loaded_index_under_a_bound),
    case!(an_inner_loop),
    case!(a_written_view_and_its_offset),
    case!(a_label_in_a_condition_is_the_inner_loops),
    case!(an_aliased_variant_keeps_the_check),
];

const LEN: usize = 10;

/// The items of a launch, and a captured parameter.
type Launch = (Range<i64>, i64);

/// The view is the middle of a longer one, so that a missing check reads a wrong value.
/// It holds the numbers from 100 up.
fn check_launches(
    dev: &Device,
    launches: &[Launch],
    index: impl Fn(i64, i64) -> i64,
    sum: impl Fn(&ViewRef<i64, 1>, Range<i64>, i64) -> Result<i64>,
) -> Result<()> {
    let padded = View::from_vec(dev, "x", [200 + LEN], (0..200 + LEN as i64).collect())?;
    let x = padded.slice(100..100 + LEN);
    let mut faults = 0;
    for (items, p) in launches {
        let indices = || items.clone().map(|i| index(i, *p));
        let run = || sum(&x, items.clone(), *p);
        match indices().find(|at| !(0..LEN as i64).contains(at)) {
            None => assert_eq!(run()?, indices().map(|at| 100 + at).sum(), "{items:?}, {p}"),
            Some(at) => {
                let text =
                    format!("index [{at}] is out of range for view `x` with extents [{LEN}]");
                assert_eq!(panic_text(run), format!("kernel `edge`: {text}"));
                faults += 1;
            }
        }
    }
    assert!(0 < faults && faults < launches.len(), "the launches lie on both sides of the edge");
    Ok(())
}

macro_rules! index_forms {
    ($($name:ident: |$i:ident, $p:ident| $index:expr, $launches:expr;)*) => {$(
        #[allow(clippy::unnecessary_cast)]
        fn $name(dev: &Device) -> Result<()> {
            check_launches(dev, &$launches, |$i, $p| $index as i64, |x, items, $p| {
                dev.parallel_reduce("edge", items, Sum, kernel!(|$i: i64| x[$index]))
            })
        }
    )*};
}

index_forms! {
    an_offset: |i, p| i - p, [(0..10, 0), (0..11, 0), (0..10, 1), (0..10, -1), (-5..5, -5)];
    a_signed_product: |i, p| 6 + i * p, [(-1..3, -3), (-1..4, -3), (-2..3, -3), (-2..3, 3)];
    a_wrapping_difference: |i, p| (i as u32).wrapping_sub(p as u32).min(9 + i as u32),
        [(0..1, 0), (0..1, 1), (0..2, 2), (3..9, 3), (2..9, 3)];
    a_wrapping_product: |i, p| (i as u64).wrapping_mul(p as u64),
        [(0..4, 3), (0..5, 3), (2..3, i64::MIN), (0..3, i64::MIN), (-9..1, -1), (-10..1, -1)];
    a_narrowing_cast: |i, p| ((i + p) as i8).max(-1) as i64,
        [(0..10, 0), (0..10, 256), (0..11, 256), (0..10, 255), (0..257, 0)];
    a_remainder: |i, p| i as usize % p as usize, [(0..99, 10), (0..99, 11), (0..10, 11), (0..11, -1)];
    a_signed_remainder: |i, p| i % p, [(0..99, 10), (-1..99, 10), (0..99, -10), (0..99, -11)];
    a_quotient: |i, p| i / p, [(0..30, 3), (0..31, 3), (-2..30, 3), (-3..30, 3), (0..4, -3)];
    a_mask: |i, p| i & p, [(0..99, 9), (0..99, 10), (-9..0, 9), (-9..0, -1), (0..11, -1)];
    a_clamp: |i, p| i.max(p - 9).min(p), [(-20..20, 9), (-20..20, 10), (-20..20, 8)];
}

fn a_loaded_index_under_a_bound(dev: &Device) -> Result<()> {
    let from = View::from_vec(dev, "from", [20], (0..20usize).collect())?;
    let launches = [(0..20, 9), (0..20, 10), (0..10, 10)];
    check_launches(dev, &launches, i64::min, |x, items, p| {
        dev.parallel_reduce("edge", items, Sum, kernel!(|i: i64| x[from[i].min(p as usize)]))
    })
}

fn an_inner_loop(dev: &Device) -> Result<()> {
    let launches = [(0..10, 0), (0..11, 0), (-1..10, 0), (0..7, 3), (0..8, 3), (9..9, 50)];
    check_launches(
        dev,
        &launches,
        |k, p| k + p,
        |x, Range { start, end }, p| {
            dev.parallel_reduce(
                "edge",
                p..p + 1,
                Sum,
                kernel!(|i: i64| {
                    let mut sum = 0;
                    for k in i + start..i + end {
                        sum += x[k];
                    }
                    sum
                }),
            )
        },
    )
}

fn a_written_view_and_its_offset(dev: &Device) -> Result<()> {
    let mut whole = View::<u32, 2>::zeros(dev, "u", [4, 6])?;
    let mut u = whole.slice_mut((1..3, 1..5));
    let mut mark = |rows: usize, items: Range<i32>, shift: i32| {
        dev.parallel_for(
            "mark",
            items,
            kernel!(|i: i32| {
                for row in (0..rows).rev() {
                    u[[row, i + shift]] += 1;
                }
            }),
        )?;
        dev.fence()
    };
    mark(2, -1..3, 1)?;
    for (rows, items, shift, index) in
        [(3, 0..4, 0, "[2, 0]"), (2, 3..4, 1, "[1, 4]"), (2, 0..1, -1, "[1, -1]")]
    {
        let text = format!("index {index} is out of range for view `u` with extents [2, 4]");
        assert_eq!(panic_text(|| mark(rows, items, shift)), format!("kernel `mark`: {text}"));
    }
    let inside = [0, 1, 1, 1, 1, 0];
    assert_eq!(whole.to_vec()?, [[0; 6], inside, inside, [0; 6]].as_flattened());
    Ok(())
}

fn a_label_in_a_condition_is_the_inner_loops(dev: &Device) -> Result<()> {
    let x = View::<u32, 1>::zeros(dev, "x", [4])?;
    let part = x.slice(..2);
    let read = kernel!(|_| {
        let mut value = 0;
        #[allow(unused_labels)]
        'same: for _ in 0..1 {
            'same: while {
                break 'same;
                true
            } {}
            value = part[3];
        }
        value
    });
    assert!(panic_text(|| dev.parallel_reduce("label", 0..1, Sum, read)).contains("index [3]"));
    Ok(())
}

/// The alias misleads the translation, which must then prove nothing for the host.
fn an_aliased_variant_keeps_the_check(_: &Device) -> Result<()> {
    #[derive(Clone, Copy, Portable)]
    #[allow(dead_code)]
    enum Side {
        Left(usize),
        Right(usize),
    }
    use Side::Left as Right;

    let dev = Device::new("serial")?;
    let (x, side) = (View::<u32, 1>::zeros(&dev, "x", [4])?, Side::Left(3));
    let part = x.slice(..2);
    let read = kernel!(|_| if let Right(k) = side { part[k] } else { 0 });
    assert!(panic_text(|| dev.parallel_reduce("alias", 0..1, Sum, read)).contains("index [3]"));
    Ok(())
}
