//! `parallel_reduce_into`.

use std::marker::PhantomData;
use std::ops::Range;

use granum_backend::Pool;
use granum_ir::reduce::{Destination, Reduction};
use granum_ir::{Pattern, order};

use super::tree::{self, Forest};
use super::{destination, lanes, shape};
use crate::device::Engine;
use crate::language::arguments::Arguments;
use crate::language::capture::Capture;
use crate::launch::Launch;
use crate::launch::host::schedule::run_chunks;
use crate::launch::host::{Mode, Work};
use crate::launch::plan::Plan;
use crate::launch::policy::Domain;
use crate::launch::program::describe_for;
use crate::reducers::{Sides, combiner, last_step};
use crate::{
    Device, Element, Kernel, LoopIndex, Policy, Portable, ReducerInto, Result, ViewRef, invalid,
};

/// With this many results for each thread, giving out whole results balances well enough.
const RESULTS_PER_THREAD: u64 = 8;
/// With this many items of one result for each thread, a launch for each result costs little.
const ITEMS_PER_THREAD: u64 = 4096;

impl Device {
    /// Like [`Device::parallel_reduce`], but it leaves its results in `target`, and does not wait.
    ///
    /// A target of rank 0 gets the total of all iterations. One of rank `N` has the extents of the
    /// first `N` sides of the box, and each of its elements gets the total over the other sides. So
    /// `kernel!(|[i, j]| a[[i, j]])` into a view of rank 1 reduces each row. Every result has the
    /// bits that a `parallel_reduce` over its own items would give.
    ///
    /// # Errors
    /// The target's extents do not fit the policy, or as for [`Device::parallel_for`].
    ///
    /// # Panics
    /// As for [`Device::parallel_for`].
    #[track_caller]
    pub fn parallel_reduce_into<I: LoopIndex, K: Kernel<I>, R, const N: usize>(
        &self,
        label: &str,
        policy: impl Policy<I>,
        reducer: R,
        target: &mut ViewRef<R::Stored, N>,
        kernel: K,
    ) -> Result<()>
    where
        R: ReducerInto<K::Output, I>,
    {
        let _ = reducer;
        let (domain, mut arguments) = (Domain::new(label, policy)?, Arguments::default());
        let sides = domain.counts.as_ref();
        if !sides.starts_with(&target.extents().map(|extent| extent as u64)) {
            return Err(invalid(format!(
                "kernel `{label}`: the extents of its target must be the first sides of its \
                 policy, which are {sides:?}, but the target is {target:?}"
            )));
        }
        kernel.captures().flatten(I::RANK, &mut arguments);
        destination::flatten(target, &mut arguments);
        let launch = self.prepare(label, describe::<I, K, R, N>, &domain, &arguments)?;
        let results = target.len() as u64;
        let Some(length) = domain.items.checked_div(results) else { return Ok(()) };
        match self.engine() {
            Engine::Host(pool) => {
                let target = Target::new(target, &domain);
                let rows = Rows::<I, K, R, N> { domain, length, target, types: PhantomData };
                rows.run(pool, &launch, *kernel.captures());
                Ok(())
            }
            Engine::Accelerator(accelerator) => {
                let bytes = (results * shape::partials(length)) as usize * size_of::<R::Partial>();
                let plan = Plan::combining(&launch, shape::steps(results, length), bytes)?;
                accelerator.submit(&launch, plan)
            }
        }
    }
}

fn describe<I: LoopIndex, K: Kernel<I>, R: ReducerInto<K::Output, I>, const N: usize>()
-> granum_ir::Kernel {
    let kernel = describe_for::<I, K>();
    let captures = destination::after::<R::Stored, N>(kernel.captures);
    let destination =
        Destination { rank: N, element: R::Stored::ty(), store: last_step::<R, K::Output, I>() };
    let pattern = Pattern::Reduce(Reduction::Into(combiner::<R, K::Output>(), destination.into()));
    granum_ir::Kernel { captures, pattern, ..kernel }
}

/// A target in host memory, whose elements threads write by their row-major number.
struct Target<'a, T, const N: usize> {
    view: &'a ViewRef<T, N>,
    sides: Sides,
}

impl<'a, T: Element, const N: usize> Target<'a, T, N> {
    fn new<I: LoopIndex>(view: &'a ViewRef<T, N>, domain: &Domain<I>) -> Self {
        Self { view, sides: Sides::of(domain) }
    }

    /// # Safety
    /// The view must be borrowed exclusively, and no other thread may have this element.
    #[inline(always)]
    unsafe fn write(&self, mut number: usize, value: T) {
        let (extents, strides, mut offset) = (self.view.extents(), self.view.strides(), 0);
        for axis in (0..N).rev() {
            let step = if axis == 0 { number } else { number % extents[axis] };
            (offset, number) = (offset + step * strides[axis], number / extents[axis].max(1));
        }
        // SAFETY: the element is in range, and the caller's promise covers the rest.
        unsafe { self.view.pointer().add(offset).write(value) }
    }
}

/// A launch on CPU threads. A *row* is the `length` neighbouring items of one result.
struct Rows<'a, I: LoopIndex, K: Kernel<I>, R: ReducerInto<K::Output, I>, const N: usize> {
    domain: Domain<I>,
    length: u64,
    target: Target<'a, R::Stored, N>,
    types: PhantomData<fn() -> (K, R)>,
}

impl<I: LoopIndex, K: Kernel<I>, R: ReducerInto<K::Output, I>, const N: usize>
    Rows<'_, I, K, R, N>
{
    #[track_caller]
    fn run(&self, pool: &Pool, launch: &Launch, captures: K::Captures) {
        let (rows, threads) = (self.target.view.len() as u64, pool.threads() as u64);
        let mode = Mode::of(launch);
        // SAFETY: the views belong to this CPU device, and no block of a row is given out twice.
        let fold = |rows, blocks| unsafe { mode.run(&captures, Share { all: self, rows, blocks }) };
        if self.length == 0 {
            // SAFETY: only this thread writes.
            (0..rows).for_each(|row| unsafe { self.store(row, R::identity()) });
        } else if rows < RESULTS_PER_THREAD * threads && self.length >= ITEMS_PER_THREAD * threads {
            let mut one_row = Domain { items: self.length, ..self.domain };
            one_row.counts.as_mut()[..N].fill(1);
            for row in 0..rows {
                let part = |blocks| fold(row..row + 1, Some(blocks));
                let total = tree::total(pool, launch.label, &one_row, R::join, part);
                // SAFETY: only this thread writes.
                unsafe { self.store(row, total) };
            }
        } else {
            let schedule = self.domain.schedule_in_units_of(self.length);
            run_chunks(pool, launch.label, schedule, rows, &|rows, fault| {
                if !fault.is_before(rows.start) {
                    fault.attempt(|| _ = fold(rows.clone(), None), || rows.start);
                }
            });
        }
    }

    /// # Safety
    /// No other thread may store this row.
    #[inline(always)]
    unsafe fn store(&self, row: u64, total: R::Partial) {
        // SAFETY: the launch borrows the target exclusively, and the caller has this element.
        unsafe { self.target.write(row as usize, R::store(total, self.target.sides)) }
    }
}

/// Whole rows, whose results it stores, or else some blocks of one row, whose totals it returns.
struct Share<'a, All> {
    all: &'a All,
    rows: Range<u64>,
    blocks: Option<Range<u64>>,
}

impl<I: LoopIndex, K: Kernel<I>, R: ReducerInto<K::Output, I>, const N: usize> Work<K::Captures>
    for Share<'_, Rows<'_, I, K, R, N>>
{
    type Output = Forest<R::Partial>;

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, mode: Mode) -> Self::Output {
        let Rows { domain, length, .. } = *self.all;
        let blocks = self.blocks.clone().unwrap_or(0..length.div_ceil(order::block_length(length)));
        for row in self.rows {
            let forest = lanes::fold::<I, K::Output, R>(
                &domain,
                row * length..(row + 1) * length,
                blocks.clone(),
                mode == Mode::Proved && !<K::Captures as Capture>::HAS_PIECES,
                #[inline(always)]
                // SAFETY: each index is visited once, and the caller's promise covers the rest.
                move |index| unsafe { K::run(captures, index) },
            );
            if self.blocks.is_some() {
                return forest;
            }
            // SAFETY: no other work has this row.
            unsafe { self.all.store(row, forest.total(R::join)) };
        }
        Forest::new()
    }
}
