//! Printing. A case cannot read its own output, so a value notes how it was formatted.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(every_line_arrives_with_its_values_and_its_style).in_sanitizer_subset(),
    case!(lines_before_a_fault_arrive),
];

/// Shows as nothing. Cases run side by side, so each has a number of its own.
#[derive(Clone, Copy, Portable, Element)]
struct Spy {
    case: u32,
    values: (u8, f64, [i16; 2], bool),
}

static SEEN: Mutex<Vec<(u32, String)>> = Mutex::new(Vec::new());

impl fmt::Display for Spy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{:?} {:?} {:?}", self.values, f.width(), f.precision());
        SEEN.lock().unwrap().push((self.case, text));
        Ok(())
    }
}

fn new_case() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Relaxed)
}

fn seen(case: u32) -> Vec<String> {
    let mut all = SEEN.lock().unwrap();
    let mut own: Vec<_> = all.extract_if(.., |line| line.0 == case).map(|line| line.1).collect();
    own.sort();
    own
}

#[portable]
fn spy(case: u32, k: usize) -> Spy {
    Spy { case, values: (k as u8, 0.1 * k as f64, [-1, k as i16], k == 1) }
}

#[portable]
fn show(spy: Spy, width: usize) {
    eprint!("{spy:width$.3}{}", "");
}

fn every_line_arrives_with_its_values_and_its_style(dev: &Device) -> Result<()> {
    let (case, digits) = (new_case(), 7);
    for _ in 0..2 {
        dev.parallel_for(
            "lines",
            0..2,
            kernel!(|t, team| {
                print!("{:.digits$}{last}", spy(case, t), last = spy(case, t + 2));
                team.for_each(0..2, |j| show(spy(case, 4 + 2 * t + j), j + 1));
            }),
        )?;
        dev.fence()?;
        let line = |k: usize| {
            let style = match k {
                0 | 1 => "None Some(7)".into(),
                2 | 3 => "None None".into(),
                _ => format!("Some({}) Some(3)", k % 2 + 1),
            };
            format!("{:?} {style}", spy(case, k).values)
        };
        assert_eq!(seen(case), (0..8).map(line).collect::<Vec<_>>());
    }
    Ok(())
}

fn lines_before_a_fault_arrive(dev: &Device) -> Result<()> {
    let case = new_case();
    let text = panic_text(|| {
        dev.parallel_reduce(
            "last words",
            0..1,
            Sum,
            kernel!(|i| {
                print!("{}", spy(case, 1));
                1 / i
            }),
        )
    });
    assert_eq!(text, "kernel `last words`: attempt to divide by zero");
    assert_eq!(seen(case), ["(1, 0.1, [-1, 1], true) None None"]);
    Ok(())
}
