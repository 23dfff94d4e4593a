//! What no GPU can run is an error at launch on every device, the CPU included.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use crate::case::{Case, case};
use crate::cases::support::assert_refused;

pub const CASES: &[Case] = &[
    case!(recursion_is_refused),
    case!(a_mutable_reference_chosen_at_run_time_is_refused),
    case!(a_reference_that_is_repointed_under_a_reader_is_refused),
];

#[portable]
trait Countdown {
    fn steps(self) -> u32;
}

#[portable]
impl Countdown for u32 {
    fn steps(self) -> u32 {
        if self == 0 { 0 } else { 1 + (self - 1).steps() }
    }
}

fn recursion_is_refused(dev: &Device) -> Result<()> {
    // Even a launch of nothing, so that a test on a small input finds it.
    for end in [0, 3] {
        let launch = dev.parallel_reduce("countdown", 0..end, Sum, kernel!(|i: u32| i.steps()));
        assert_refused(launch, ErrorKind::Kernel, &["`countdown`", "`steps` is recursive"]);
    }
    Ok(())
}

fn a_mutable_reference_chosen_at_run_time_is_refused(dev: &Device) -> Result<()> {
    let mut even = View::<u32, 1>::zeros(dev, "even", [4])?;
    let mut odd = View::<u32, 1>::zeros(dev, "odd", [4])?;
    let by_branch = dev.parallel_for(
        "branch",
        0..4,
        kernel!(|i| {
            let target = if i % 2 == 0 { &mut even[i] } else { &mut odd[i] };
            *target = 1;
        }),
    );
    assert_refused(by_branch, ErrorKind::Kernel, &["`branch`", "chosen at run time"]);
    let by_assignment = dev.parallel_for(
        "assignment",
        0..4,
        kernel!(|i| {
            let mut target = &mut even[i];
            if i % 2 == 1 {
                target = &mut odd[i];
            }
            *target = 1;
        }),
    );
    assert_refused(by_assignment, ErrorKind::Kernel, &["`assignment`", "chosen at run time"]);
    assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![0; 4], vec![0; 4]));
    Ok(())
}

#[allow(unused_assignments)]
fn a_reference_that_is_repointed_under_a_reader_is_refused(dev: &Device) -> Result<()> {
    let (a, b) = ([1, 1], [2, 2]);
    let by_closure = kernel!(|_| {
        let mut chosen = &a;
        let read = |k: usize| chosen[k];
        chosen = &b;
        read(0)
    });
    let by_binding = kernel!(|_| {
        let mut pair = &(a, 0);
        let other = (b, 0);
        let (old, _) = &mut pair;
        pair = &other;
        old[0]
    });
    let by_index = kernel!(|_| {
        let mut chosen = &a;
        chosen[{
            chosen = &b;
            0
        }]
    });
    for outcome in [
        dev.parallel_reduce("closure", 0..1, Sum, by_closure),
        dev.parallel_reduce("binding", 0..1, Sum, by_binding),
        dev.parallel_reduce("index", 0..1, Sum, by_index),
    ] {
        assert_refused(outcome, ErrorKind::Kernel, &["is pointed elsewhere"]);
    }
    Ok(())
}
