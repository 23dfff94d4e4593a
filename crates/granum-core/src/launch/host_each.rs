//! `parallel_for` on CPU threads.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use granum_backend::Pool;

use super::host::{Mode, Work, part, report, run_proved, run_shares};
use super::policy::Domain;
use super::{Launch, streaming};
use crate::language::outputs::Outputs;
use crate::{Kernel, LoopIndex, lock};

/// Shares of a long loop start at multiples of this, so that few cache lines have two writers.
const SHARE_ALIGNMENT: u64 = 16;

struct Each<'a, I: LoopIndex, K> {
    domain: Domain<I>,
    positions: Range<u64>,
    /// Present if the positions count the first axis fastest, which only the general loop can.
    column_major: Option<&'a Progress>,
    kernel: PhantomData<K>,
}

/// A walk in column-major order does not meet the lowest failing item first. So after a fault it
/// goes on with the items that come before that one in row-major order.
struct Progress {
    /// The running item's position in the walk, and in row-major order.
    current: Cell<(u64, u64)>,
    limit: u64,
}

impl<I: LoopIndex, K: Kernel<I, Output = ()>> Work<K::Captures> for Each<'_, I, K> {
    type Output = ();

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, mode: Mode) {
        let column_major = self.column_major.filter(|_| I::RANK > 1 && mode == Mode::General);
        let order = if column_major.is_some() { self.domain.reversed() } else { self.domain };
        order.walk(
            self.positions,
            #[inline(always)]
            |position, mut words| {
                if let Some(progress) = column_major {
                    words.as_mut().reverse();
                    let row_major = self.domain.position_of(words);
                    if row_major >= progress.limit {
                        return;
                    }
                    progress.current.set((position, row_major));
                }
                // SAFETY: each index is visited once, and the caller's promise covers the rest.
                unsafe { K::run(captures, I::from_words(words)) }
            },
        );
    }
}

/// The same items, with the outputs written past the cache.
struct Streamed<I: LoopIndex, K> {
    domain: Domain<I>,
    positions: Range<u64>,
    kernel: PhantomData<K>,
}

impl<I: LoopIndex, K: Kernel<I, Output = ()>> Work<K::Captures> for Streamed<I, K> {
    type Output = ();

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, _: Mode) {
        let (_fence, mut stages) = (streaming::Fence, <K::Captures as Outputs<I>>::stages());
        self.domain.rows(
            self.positions,
            #[inline(always)]
            |_, mut first, mut left| {
                captures.prefetch_row_end(I::from_words(Domain::<I>::along_row(first, left - 1)));
                while left > 0 {
                    let start = I::from_words(first);
                    let len = left.min(captures.run_from(start) as u64);
                    // SAFETY: the proof puts the run in range, each index is visited once, and each
                    // iteration stores its element of each stage.
                    unsafe {
                        let staged = captures.staged(&mut stages, start);
                        for k in 0..len {
                            K::run(staged, I::from_words(Domain::<I>::along_row(first, k)));
                        }
                        captures.flush(&stages, start, len as usize);
                    }
                    (first, left) = (Domain::<I>::along_row(first, len), left - len);
                }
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
    let (mode, shares) = (Mode::of(launch), pool.threads().min(domain.items as usize));
    if const { streaming::IS_AVAILABLE && matches!(<K::Captures as Outputs<I>>::BYTES, Some(1..)) }
        && mode == Mode::Proved
        && launch.program.analysis.overwrites_outputs
        && <K::Captures as Outputs<I>>::BYTES.is_some_and(|bytes| {
            domain.items / shares as u64 * bytes >= streaming::FROM_BYTES_PER_THREAD
        })
    {
        return run_shares(pool, launch.label, shares, &move |share| {
            let work = Streamed::<I, K> {
                domain,
                positions: positions(domain.items, share, shares),
                kernel: PhantomData,
            };
            // SAFETY: the views belong to this CPU device, and the shares do not overlap.
            unsafe { run_proved(&captures, work) }
        });
    }
    let run = move |positions, column_major: Option<&Progress>| {
        let work = Each::<I, K> { domain, positions, column_major, kernel: PhantomData };
        // SAFETY: the views belong to this CPU device, and no position is given out twice.
        unsafe { mode.run(&captures, work) }
    };
    if I::RANK > 1 && mode == Mode::General && launch.arguments.first_axis_fastest(I::RANK) {
        return run_column_major(pool, launch, shares, &run);
    }
    run_shares(pool, launch.label, shares, &move |share| {
        run(positions(domain.items, share, shares), None)
    });
}

#[inline]
fn positions(items: u64, share: usize, shares: usize) -> Range<u64> {
    let is_long = items >= SHARE_ALIGNMENT * SHARE_ALIGNMENT * shares as u64;
    let unit = if is_long { SHARE_ALIGNMENT } else { 1 };
    let Range { start, end } = part(items.div_ceil(unit), share, shares);
    start * unit..items.min(end * unit)
}

#[track_caller]
fn run_column_major(
    pool: &Pool,
    launch: &Launch,
    shares: usize,
    run: &(dyn Fn(Range<u64>, Option<&Progress>) + Sync),
) {
    let (faults, items) = (Mutex::new(Vec::new()), launch.items);
    run_shares(pool, launch.label, shares, &|share| {
        let mut left = positions(items, share, shares);
        let mut progress = Progress { current: Cell::default(), limit: u64::MAX };
        while let Err(payload) =
            catch_unwind(AssertUnwindSafe(|| run(left.clone(), Some(&progress))))
        {
            let (position, row_major) = progress.current.get();
            (left.start, progress.limit) = (position + 1, row_major);
            lock(&faults).push((row_major, payload));
        }
    });
    let faults = std::mem::take(&mut *lock(&faults));
    if let Some((_, payload)) = faults.into_iter().min_by_key(|&(row_major, _)| row_major) {
        report(launch.label, payload);
    }
}
