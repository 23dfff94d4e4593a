//! `parallel_reduce`.

mod host;
pub(crate) mod lanes;
pub(crate) mod tree;

use granum_backend::Grid;
use granum_ir::reduce::{FINISH_ENTRY, Reduction};
use granum_ir::status::GROUP_SIZE;
use granum_ir::{MAIN_ENTRY, Pattern, order};

use super::Launch;
use super::plan::{Plan, Step};
use super::policy::Domain;
use super::program::describe_for;
use crate::device::Engine;
use crate::language::arguments::Arguments;
use crate::language::capture::Capture;
use crate::reducers::{Combine, combiner};
use crate::{Device, Kernel, LoopIndex, Policy, Reducer, Result};

impl Device {
    /// Runs `kernel` once for each index of `policy`, and combines what the iterations return.
    ///
    /// The order of combining depends on the number of items alone, so the result has the same bits
    /// on every device and at any number of threads. It waits for the result.
    ///
    /// # Errors
    /// As for [`Device::parallel_for`].
    ///
    /// # Panics
    /// An iteration fails, of this kernel or of one that was still queued.
    #[inline]
    #[track_caller]
    pub fn parallel_reduce<I: LoopIndex, K: Kernel<I>, R: Reducer<K::Output, I>>(
        &self,
        label: &str,
        policy: impl Policy<I>,
        reducer: R,
        kernel: K,
    ) -> Result<R::Output> {
        let _ = reducer;
        let (domain, mut arguments) = (Domain::new(label, policy)?, Arguments::default());
        kernel.captures().flatten(I::RANK, &mut arguments);
        let launch = self.prepare(label, describe_reduce::<I, K, R>, &domain, &arguments)?;
        let total = match self.engine() {
            _ if domain.items == 0 => R::identity(),
            Engine::Host(pool) => {
                host::reduce::<I, K, R>(pool, &launch, domain, *kernel.captures())
            }
            Engine::Accelerator(accelerator) => {
                let result = accelerator.submit_for_total(&launch, plan(&launch)?)?;
                // SAFETY: the kernel left a partial result there, in Rust's layout.
                unsafe { result.as_ptr().cast::<R::Partial>().read_unaligned() }
            }
        };
        Ok(R::finish(total, &|position| domain.index_at(position)))
    }
}

fn describe_reduce<I: LoopIndex, K: Kernel<I>, R: Combine<K::Output>>() -> granum_ir::Kernel {
    let pattern = Pattern::Reduce(Reduction { combiner: combiner::<R, K::Output>() });
    granum_ir::Kernel { pattern, ..describe_for::<I, K>() }
}

fn plan(launch: &Launch) -> Result<Plan> {
    let depth = order::block_length(launch.items) / order::LANES;
    let groups = launch.items.div_ceil(depth * GROUP_SIZE as u64);
    let step = |(entry, groups_here): (_, u64)| Step {
        entry,
        grid: Grid { groups: [groups_here as u32, 1, 1], threads: [GROUP_SIZE as u32, 1, 1] },
        words: [launch.items, depth, groups],
    };
    Plan::combining(launch, [(MAIN_ENTRY, groups), (FINISH_ENTRY, 1)].map(step), 0)
}
