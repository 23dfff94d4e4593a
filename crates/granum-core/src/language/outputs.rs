//! Points a kernel's written views at the stages of [`crate::launch::streaming`].

use std::mem::MaybeUninit;

use super::capture::{Shared, Written, is_shifted, pinned_axis};
use crate::launch::streaming::{self, LINE, STAGE, Stage};
use crate::{Element, LoopIndex, Map, Portable};

/// Captures under indices of type `I`. A *run* is a part of a row of the loop.
pub trait Outputs<I>: Copy {
    /// What an iteration writes, if each piece is one scalar and those of a run are neighbours, at
    /// no offset.
    const BYTES: Option<u64>;
    type Stages;

    fn stages() -> Self::Stages;

    /// The longest run from `start` that fits a stage and ends with a cache line of the first output.
    fn run_from(self, _start: I) -> usize {
        usize::MAX
    }

    /// Starts to fetch the line in which a row ends, and the next, where the following row may
    /// start. Those are written only in part, so they go through the cache.
    fn prefetch_row_end(self, _last: I) {}

    /// The captures for the run from `start`, whose handles write to `stages`.
    ///
    /// # Safety
    /// `BYTES` must be known, the result may serve only that run, and `stages` must outlive it.
    unsafe fn staged(self, _stages: &mut Self::Stages, _start: I) -> Self {
        self
    }

    /// # Safety
    /// As for [`streaming::flush`], and the run must be in range and this thread's own.
    unsafe fn flush(self, _stages: &Self::Stages, _start: I, _len: usize) {}
}

impl<I> Outputs<I> for () {
    const BYTES: Option<u64> = Some(0);
    type Stages = ();

    fn stages() {}
}

impl<I, T: Portable> Outputs<I> for Shared<T> {
    const BYTES: Option<u64> = Some(0);
    type Stages = ();

    fn stages() {}
}

impl<T: Element, const R: usize, M: Map<R>, const PINS: u64> Written<'_, T, R, M, PINS> {
    #[inline(always)]
    fn own_element<I: LoopIndex>(self, index: I) -> *mut T {
        self.raw.element(self.pins(index).1)
    }
}

impl<I: LoopIndex, T: Element, const R: usize, M: Map<R>, const PINS: u64> Outputs<I>
    for Written<'_, T, R, M, PINS>
{
    const BYTES: Option<u64> = {
        let runs_along_rows = R > 0 && R == I::RANK && pinned_axis(PINS, R - 1) == R - 1;
        if T::IS_SCALAR && M::IS_PLAIN && runs_along_rows && !is_shifted(PINS) {
            Some(size_of::<T>() as u64)
        } else {
            None
        }
    };
    type Stages = Stage<T>;

    #[inline(always)]
    fn stages() -> Stage<T> {
        Stage([MaybeUninit::zeroed(); STAGE])
    }

    #[inline(always)]
    fn run_from(self, start: I) -> usize {
        STAGE - self.own_element(start).addr() % LINE / size_of::<T>()
    }

    #[inline(always)]
    fn prefetch_row_end(self, last: I) {
        let end = self.own_element(last).cast::<u8>();
        streaming::prefetch(end);
        streaming::prefetch(end.wrapping_add(LINE));
    }

    #[inline(always)]
    unsafe fn staged(mut self, stage: &mut Stage<T>, start: I) -> Self {
        if let (Some(shift), Some(&first)) = (self.shifts.last_mut(), start.words().as_ref().last())
        {
            *shift = (first as i64).wrapping_neg();
        }
        Self { raw: self.raw.along(stage.0.as_mut_ptr().cast()), ..self }
    }

    #[inline(always)]
    unsafe fn flush(self, stage: &Stage<T>, start: I, len: usize) {
        // SAFETY: the caller's promise is the same.
        unsafe { streaming::flush(stage, self.own_element(start), len) }
    }
}

impl<I: Copy, A: Outputs<I>, B: Outputs<I>> Outputs<I> for (A, B) {
    const BYTES: Option<u64> = match (A::BYTES, B::BYTES) {
        (Some(a), Some(b)) => Some(a + b),
        _ => None,
    };
    type Stages = (A::Stages, B::Stages);

    #[inline(always)]
    fn stages() -> Self::Stages {
        (A::stages(), B::stages())
    }

    #[inline(always)]
    fn run_from(self, start: I) -> usize {
        if matches!(A::BYTES, Some(0)) { self.1.run_from(start) } else { self.0.run_from(start) }
    }

    #[inline(always)]
    fn prefetch_row_end(self, last: I) {
        self.0.prefetch_row_end(last);
        self.1.prefetch_row_end(last);
    }

    #[inline(always)]
    unsafe fn staged(self, stages: &mut Self::Stages, start: I) -> Self {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.staged(&mut stages.0, start), self.1.staged(&mut stages.1, start)) }
    }

    #[inline(always)]
    unsafe fn flush(self, stages: &Self::Stages, start: I, len: usize) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.flush(&stages.0, start, len);
            self.1.flush(&stages.1, start, len);
        }
    }
}
