//! What a launch comes to on an accelerator: which entry points run, and in what shapes.

use granum_backend::Grid;
use granum_ir::{MAIN_ENTRY, Variant};
use smallvec::SmallVec;

use super::{Launch, grid};
use crate::Result;

pub(crate) struct Plan {
    pub variant: Variant,
    pub steps: SmallVec<[Step; 3]>,
    /// The memory that the steps need between them. Its contents start out unspecified.
    pub workspace_bytes: usize,
}

pub(crate) struct Step {
    pub entry: &'static str,
    pub grid: Grid,
    /// The words that the pattern names.
    pub words: [u64; 3],
}

impl Plan {
    /// A launch that combines what its iterations return, by these steps.
    pub fn combining(
        launch: &Launch,
        steps: impl IntoIterator<Item = Step>,
        workspace_bytes: usize,
    ) -> Result<Self> {
        let (variant, steps) = (variant(launch, false), steps.into_iter().collect());
        Ok(Self { variant, steps, workspace_bytes })
    }

    pub fn for_each(launch: &Launch) -> Result<Self> {
        let first_axis_fastest = launch.arguments.first_axis_fastest(launch.counts.len());
        let step = |(grid, words)| Step { entry: MAIN_ENTRY, grid, words };
        let steps =
            grid::cover_box(launch.counts, launch.tuning, first_axis_fastest).map(step).collect();
        Ok(Self { variant: variant(launch, first_axis_fastest), steps, workspace_bytes: 0 })
    }
}

fn variant(launch: &Launch, first_axis_fastest: bool) -> Variant {
    let unit_axes = launch.arguments.views.iter().map(|view| view.unit_axis).collect();
    Variant { proof_holds: launch.proof_holds, unit_axes, first_axis_fastest }
}
