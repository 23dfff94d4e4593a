//! What a team kernel needs at a launch, and the shape of its teams on a GPU.

use crate::Proof;
use crate::bounds::{Interval, NodeId};
use crate::status::GROUP_SIZE;
use crate::syntax::Level;

/// The most fast scratch in a kernel, which is what every GPU has.
pub const MAX_FAST_BYTES: usize = 32 << 10;
/// The most large scratch in a kernel.
pub const MAX_LARGE_BYTES: usize = 1 << 30;
/// What a group can share on a device with lanes.
const SHARED_BYTES_WITH_LANES: usize = 48 << 10;
const MAX_LANES: usize = 32;
const ALIGNMENT: usize = 16;

pub(crate) struct LoopSize {
    /// The inner loops around it.
    pub depth: usize,
    pub has_inner_loops: bool,
    /// The start and the end on each axis, if the launch bounds them.
    pub sides: Option<Vec<(NodeId, NodeId)>>,
}

pub(crate) struct ScratchSize {
    pub level: Level,
    pub depth: usize,
    pub element_size: usize,
    pub extents: Vec<NodeId>,
}

/// What a team kernel asks for, in terms of its launch.
#[derive(Default)]
pub struct TeamNeeds {
    pub(crate) loops: Vec<LoopSize>,
    pub(crate) scratch: Vec<ScratchSize>,
    /// The largest partial result of an inner loop.
    pub(crate) partial_bytes: usize,
    /// What a team returns to a reduction takes this much of the workspace.
    pub result_bytes: usize,
}

/// How a team is laid out on a GPU. No result depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TeamShape {
    /// The threads of the group that runs a team, a power of two.
    pub group: usize,
    /// How many of them share an iteration of an outermost loop that has loops inside it.
    pub lanes: usize,
    /// The size of one copy of each scratch.
    pub(crate) scratch_bytes: Vec<usize>,
    /// Where in the workspace the teams of a reduction leave their results.
    pub results_start: usize,
}

impl TeamShape {
    /// The threads that run code inside `depth` inner loops together, if it has loops of its own.
    pub(crate) fn crew(&self, depth: usize) -> usize {
        [self.group, self.lanes, 1][depth.min(2)]
    }
}

/// A launch's argument words, and the first and the last value of each parallel index.
pub type Given<'a> = (&'a [u64], &'a [Interval]);

impl TeamNeeds {
    /// The shape of a team of one thread, or why no device has room for its scratch.
    pub fn least_shape(&self, proof: &Proof, (words, indices): Given) -> Result<TeamShape, String> {
        let scratch_bytes = proof.evaluate(words, indices, |values| {
            let bytes = |scratch: &ScratchSize| {
                let extents = scratch.extents.iter().map(|&extent| values[extent].1 as usize);
                extents.fold(scratch.element_size, usize::saturating_mul)
            };
            self.scratch.iter().map(bytes).collect()
        });
        let shape = TeamShape { group: 1, lanes: 1, scratch_bytes, results_start: 0 };
        for (level, limit, advice) in [
            (Level::Fast, MAX_FAST_BYTES, "use `team.large_scratch`"),
            (Level::Large, MAX_LARGE_BYTES, "use a view with an axis for the team"),
        ] {
            let bytes = self.scratch_bytes(&shape, level);
            if bytes > limit {
                return Err(format!(
                    "its scratch may take {bytes} bytes, and the limit is {limit}; {advice}"
                ));
            }
        }
        Ok(shape)
    }

    /// The shape that suits the sizes of the loops, unless threads and lanes are `wanted`. Either
    /// way it shrinks until its memory fits.
    pub fn shape(
        &self,
        proof: &Proof,
        given: Given,
        wanted: Option<(usize, usize)>,
        has_lanes: bool,
    ) -> Result<TeamShape, String> {
        let mut shape = self.least_shape(proof, given)?;
        let fit = |count: usize, most: usize| count.clamp(1, most).next_power_of_two();
        let most_items = |test: &dyn Fn(&LoopSize) -> bool| {
            proof.evaluate(given.0, given.1, |values| {
                let loops = self.loops.iter().filter(|size| test(size));
                loops.map(|size| size.most_items(values)).max().unwrap_or(0)
            })
        };
        let lanes = wanted.map_or_else(|| most_items(&|size| size.depth == 1), |(_, lanes)| lanes);
        shape.lanes = if has_lanes { fit(lanes, MAX_LANES) } else { 1 };
        let outermost =
            |nests| most_items(&|size| size.depth == 0 && size.has_inner_loops == nests);
        let group = match wanted {
            Some((threads, _)) => fit(threads, GROUP_SIZE) * shape.lanes,
            None => outermost(false).max(outermost(true).saturating_mul(shape.lanes)),
        };
        shape.group = fit(group.max(shape.lanes), GROUP_SIZE);
        let room = if has_lanes { SHARED_BYTES_WITH_LANES } else { MAX_FAST_BYTES };
        while self.shared_bytes(&shape) > room || self.large_bytes(&shape) > MAX_LARGE_BYTES {
            shape.group /= 2;
            shape.lanes = shape.lanes.min(shape.group);
        }
        Ok(shape)
    }

    /// The device memory that one team takes for its large scratch.
    pub fn large_bytes(&self, shape: &TeamShape) -> usize {
        self.scratch_bytes(shape, Level::Large)
    }

    /// The distance between the copies of a scratch, and their number in a team.
    pub(crate) fn copies(&self, shape: &TeamShape, site: usize) -> (usize, usize) {
        let bytes = shape.scratch_bytes[site].min(usize::MAX / 2).next_multiple_of(ALIGNMENT);
        (bytes, shape.group / shape.crew(self.scratch[site].depth))
    }

    fn scratch_bytes(&self, shape: &TeamShape, level: Level) -> usize {
        let sites = (0..self.scratch.len()).filter(|&site| self.scratch[site].level == level);
        let sizes = sites.map(|site| self.copies(shape, site));
        sizes.fold(0, |sum, (bytes, copies)| bytes.saturating_mul(copies).saturating_add(sum))
    }

    /// What a thread can hand to the others at once: a partial result, or an atomic's old value.
    pub(crate) fn exchange_bytes(&self) -> usize {
        self.partial_bytes.max(1).next_multiple_of(8)
    }

    /// The most that a group shares. Each level with several threads has an exchange, and two words
    /// per thread for faults.
    fn shared_bytes(&self, shape: &TeamShape) -> usize {
        let levels = usize::from(shape.group > 1) + usize::from(shape.lanes > 1);
        self.scratch_bytes(shape, Level::Fast) + levels * shape.group * (self.exchange_bytes() + 16)
    }
}

impl LoopSize {
    fn most_items(&self, values: &[Interval]) -> usize {
        let Some(sides) = &self.sides else { return usize::MAX };
        let count = |&(start, end): &(NodeId, NodeId)| {
            (values[end].1 - values[start].0).clamp(0, usize::MAX as i128) as usize
        };
        sides.iter().map(count).fold(1, usize::saturating_mul)
    }
}
