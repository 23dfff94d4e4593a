//! What a launch comes to on an accelerator: which entry points run, and in what shapes.

use granum_backend::Grid;
use granum_ir::{MAIN_ENTRY, TEAM_ENTRY, Variant};
use smallvec::SmallVec;

use super::{Launch, grid};
use crate::Result;

/// The most groups of any size that every GPU starts along x.
pub(super) const MAX_GROUPS: u64 = (1 << 24) - 1;

/// The large scratch of the teams that one step runs takes at most this much, unless it is one team.
const LARGE_BYTES_PER_STEP: usize = 256 << 20;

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
        Self { variant, steps, workspace_bytes }.after_teams(launch)
    }

    pub fn for_each(launch: &Launch) -> Result<Self> {
        if launch.program.analysis.team.is_some() {
            return Self::combining(launch, [], 0);
        }
        let first_axis_fastest = launch.arguments.first_axis_fastest(launch.counts.len());
        let step = |(grid, words)| Step { entry: MAIN_ENTRY, grid, words };
        let steps =
            grid::cover_box(launch.counts, launch.tuning, first_axis_fastest).map(step).collect();
        Ok(Self { variant: variant(launch, first_axis_fastest), steps, workspace_bytes: 0 })
    }

    /// Puts the teams of a team kernel first. Their results and then their large scratch follow
    /// what the other steps have of the workspace.
    fn after_teams(mut self, launch: &Launch) -> Result<Self> {
        let Some(needs) = launch.program.analysis.team.as_ref().filter(|_| launch.items > 0) else {
            return Ok(self);
        };
        let mut shape = launch.team_shape(needs, launch.has_lanes)?;
        // The offset is part of the code, so it takes few values.
        shape.results_start = self.workspace_bytes.next_power_of_two().max(16);
        let results = (launch.items as usize).saturating_mul(needs.result_bytes);
        let (start, large) =
            (shape.results_start.saturating_add(results), needs.large_bytes(&shape));
        let at_once =
            LARGE_BYTES_PER_STEP.checked_div(large).map_or(MAX_GROUPS, |teams| teams as u64);
        let at_once = at_once.clamp(1, MAX_GROUPS).min(launch.items);
        let step = |first: u64| {
            let groups = [at_once.min(launch.items - first) as u32, 1, 1];
            let grid = Grid { groups, threads: [shape.group as u32, 1, 1] };
            Step { entry: TEAM_ENTRY, grid, words: [first, start as u64, 0] }
        };
        self.steps.insert_many(0, (0..launch.items).step_by(at_once as usize).map(step));
        self.workspace_bytes = start.saturating_add(at_once as usize * large);
        self.variant.team = Some(shape);
        Ok(self)
    }
}

fn variant(launch: &Launch, first_axis_fastest: bool) -> Variant {
    let unit_axes = launch.arguments.views.iter().map(|view| view.unit_axis).collect();
    Variant { proof_holds: launch.proof_holds, unit_axes, first_axis_fastest, team: None }
}
