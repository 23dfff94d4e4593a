//! Runs kernels on CPU threads, in a loop that is chosen for the machine and the views.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use granum_backend::Pool;

use super::policy::Domain;
use super::{Launch, panic_in};
use crate::language::arguments::Assumed;
use crate::language::capture::Capture;
use crate::{Kernel, LoopIndex};

/// Shares of a long loop start at multiples of this, so that few cache lines have two writers.
const SHARE_ALIGNMENT: u64 = 16;

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a kernel, and not in a helper that host code called.
pub(crate) fn is_running() -> bool {
    IS_RUNNING.get()
}

/// The instantiations of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Vector instructions, last strides of one, and no bounds checks.
    Proved,
    /// The same, with checks.
    Checked,
    /// Any machine and any strides.
    General,
}

impl Mode {
    pub fn of(launch: &Launch) -> Self {
        if !(has_vector_instructions() && launch.arguments.last_strides_are_one()) {
            Self::General
        } else if launch.proof_holds && launch.program.proof.is_complete() {
            Self::Proved
        } else {
            Self::Checked
        }
    }

    /// # Safety
    /// The mode must be that of the launch, whose views are in host memory, and no other work may
    /// have the same items.
    #[inline(always)]
    pub unsafe fn run<C: Capture, W: Work<C>>(self, captures: &C, work: W) -> W::Output {
        // SAFETY: `of` found that the machine and the views suit the mode.
        unsafe {
            match self {
                Self::Proved => vector_loop::<C, W, false>(captures, work),
                Self::Checked => vector_loop::<C, W, true>(captures, work),
                Self::General => general_loop(captures, work),
            }
        }
    }
}

/// One thread's share of a launch.
pub(super) trait Work<C> {
    type Output;

    /// # Safety
    /// As for [`Mode::run`].
    unsafe fn run(self, captures: C, mode: Mode) -> Self::Output;
}

#[cfg(target_arch = "x86_64")]
use avx2_loop as vector_loop;

#[cfg(target_arch = "x86_64")]
pub(crate) fn has_vector_instructions() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn avx2_loop<C: Capture, W: Work<C>, const CHECKS: bool>(
    captures: &C,
    work: W,
) -> W::Output {
    // SAFETY: the caller's promise is the same.
    unsafe { unit_stride_loop::<C, W, CHECKS>(captures, work) }
}

// Other machines have their vector instructions in the baseline.
#[cfg(not(target_arch = "x86_64"))]
use unit_stride_loop as vector_loop;

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn has_vector_instructions() -> bool {
    true
}

#[inline(always)]
unsafe fn unit_stride_loop<C: Capture, W: Work<C>, const CHECKS: bool>(
    captures: &C,
    work: W,
) -> W::Output {
    // A local copy lives in registers, where no store of the kernel can seem to change it.
    let mut captures = *captures;
    captures.assume(Assumed { needs_checks: CHECKS });
    // SAFETY: the caller's promise is the same.
    unsafe { work.run(captures, if CHECKS { Mode::Checked } else { Mode::Proved }) }
}

#[inline(never)]
unsafe fn general_loop<C: Capture, W: Work<C>>(captures: &C, work: W) -> W::Output {
    // SAFETY: the caller's promise is the same.
    unsafe { work.run(*captures, Mode::General) }
}

/// Part `share` of `0..total`, cut into `shares` nearly equal parts.
#[inline]
pub(super) fn part(total: u64, share: usize, shares: usize) -> Range<u64> {
    let edge = |share: usize| total * share as u64 / shares as u64;
    edge(share)..edge(share + 1)
}

/// Runs the shares, and turns the fault of the lowest one into a panic that names the kernel.
#[track_caller]
pub(super) fn run_shares(pool: &Pool, label: &str, shares: usize, task: &(dyn Fn(usize) + Sync)) {
    let marked = |share| {
        IS_RUNNING.set(true);
        task(share);
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| pool.run(shares, &marked)));
    IS_RUNNING.set(false);
    let Err(payload) = outcome else { return };
    let text = payload.downcast_ref::<String>().map(String::as_str);
    match text.or(payload.downcast_ref::<&str>().copied()) {
        Some(text) => panic_in(label, text),
        None => resume_unwind(payload),
    }
}

struct Each<I: LoopIndex, K> {
    domain: Domain<I>,
    positions: Range<u64>,
    /// Whether the domain's axes are in the opposite order to the kernel's.
    is_reversed: bool,
    kernel: std::marker::PhantomData<K>,
}

impl<I: LoopIndex, K: Kernel<I, Output = ()>> Work<K::Captures> for Each<I, K> {
    type Output = ();

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, mode: Mode) {
        self.domain.walk(
            self.positions,
            #[inline(always)]
            |_, mut words| {
                if mode == Mode::General && self.is_reversed {
                    words.as_mut().reverse();
                }
                // SAFETY: each index is visited once, and the caller's promise covers the rest.
                unsafe { K::run(captures, I::from_words(words)) }
            },
        );
    }
}

#[track_caller]
pub(super) fn for_each<I: LoopIndex, K: Kernel<I, Output = ()>>(
    pool: &Pool,
    launch: &Launch,
    domain: Domain<I>,
    captures: K::Captures,
) {
    let mode = Mode::of(launch);
    let is_reversed = mode == Mode::General && launch.arguments.first_axis_fastest(I::RANK);
    let domain = if is_reversed { domain.reversed() } else { domain };
    let shares = pool.threads().min(domain.items as usize);
    let is_long = domain.items >= SHARE_ALIGNMENT * SHARE_ALIGNMENT * shares as u64;
    let unit = if is_long { SHARE_ALIGNMENT } else { 1 };
    let units = domain.items.div_ceil(unit);
    run_shares(pool, launch.label, shares, &move |share| {
        let Range { start, end } = part(units, share, shares);
        let positions = start * unit..domain.items.min(end * unit);
        let work =
            Each::<I, K> { domain, positions, is_reversed, kernel: std::marker::PhantomData };
        // SAFETY: the views belong to this CPU device, and the shares do not overlap.
        unsafe { mode.run(&captures, work) }
    });
}
