//! The parallel patterns.

mod grid;
pub(crate) mod host;
mod host_each;
pub(crate) mod plan;
pub mod policy;
pub mod program;
pub mod reduce;
pub mod scan;
pub mod streaming;

use smallvec::SmallVec;

pub(crate) use host::{has_vector_instructions, is_running};
use plan::Plan;
use policy::{Domain, Tuning};
use program::{Describer, Program, describe_for};

use crate::device::Engine;
use crate::language::arguments::Arguments;
use crate::language::capture::Capture;
use crate::{Device, Kernel, LoopIndex, Policy, Result, invalid};

/// A launch that has passed its checks, apart from the types of its kernel.
pub(crate) struct Launch<'a, 'v> {
    pub label: &'a str,
    pub program: &'static Program,
    pub arguments: &'a Arguments<'v>,
    pub first: &'a [u64],
    pub counts: &'a [u64],
    pub items: u64,
    pub proof_holds: bool,
    /// Whether the threads of a warp can wait for each other apart from their group.
    #[allow(dead_code)]
    pub has_lanes: bool,
    #[allow(dead_code)]
    pub tuning: Tuning,
}

impl Device {
    /// Runs `kernel` once for each index of `policy`, in parallel and in no particular order.
    ///
    /// It may return before the work is done. Whatever needs the result waits by itself.
    ///
    /// # Errors
    /// A captured view belongs to another device, no device can run the kernel, or the driver fails.
    ///
    /// # Panics
    /// An iteration fails, as by an index out of range. On a GPU the panic comes at the next wait.
    #[inline]
    #[track_caller]
    pub fn parallel_for<I: LoopIndex, K: Kernel<I, Output = ()>>(
        &self,
        label: &str,
        policy: impl Policy<I>,
        kernel: K,
    ) -> Result<()> {
        let (domain, mut arguments) = (Domain::new(label, policy)?, Arguments::default());
        kernel.captures().flatten(I::RANK, &mut arguments);
        let launch = self.prepare(label, describe_for::<I, K>, &domain, &arguments)?;
        match self.engine() {
            _ if domain.items == 0 => {}
            Engine::Host(pool) => {
                host_each::for_each::<I, K>(pool, &launch, domain, *kernel.captures())
            }
            Engine::Accelerator(accelerator) => {
                accelerator.submit(&launch, Plan::for_each(&launch)?)?
            }
        }
        Ok(())
    }

    fn prepare<'a, 'v, I: LoopIndex>(
        &self,
        label: &'a str,
        describe: Describer,
        domain: &'a Domain<I>,
        arguments: &'a Arguments<'v>,
    ) -> Result<Launch<'a, 'v>> {
        let program = Program::find(label, describe)?;
        self.check_views(label, arguments)?;
        let bounds: SmallVec<[_; 8]> = domain.bounds().collect();
        let proof_holds =
            domain.items > 0 && program.analysis.proof.holds(&arguments.words, &bounds);
        let (first, counts, items) = (domain.first.as_ref(), domain.counts.as_ref(), domain.items);
        Ok(Launch {
            label,
            program,
            arguments,
            first,
            counts,
            items,
            proof_holds,
            has_lanes: self.has_lanes(),
            tuning: domain.tuning,
        })
    }

    #[inline]
    fn has_lanes(&self) -> bool {
        let Engine::Accelerator(accelerator) = self.engine() else { return false };
        accelerator.queue.info().dialect != granum_ir::Dialect::OpenCl
    }

    fn check_views(&self, label: &str, arguments: &Arguments) -> Result<()> {
        let mut storages = arguments.views.iter().map(|view| view.storage);
        let Some(foreign) = storages.find(|storage| storage.device != *self) else { return Ok(()) };
        let (view, owner, name) = (&foreign.label, foreign.device.name(), self.name());
        let which = if owner == name { "another opening of " } else { "" };
        Err(invalid(format!(
            "kernel `{label}` runs on `{name}`, but view `{view}` belongs to {which}`{owner}`; launch \
             it on `{view}.device()`, or copy the view with `deep_copy`"
        )))
    }
}

/// The panic for a fault, with the same text on every device.
#[cold]
#[track_caller]
pub(crate) fn panic_in(label: &str, text: &str) -> ! {
    panic!("kernel `{label}`: {text}")
}
