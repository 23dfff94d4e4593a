//! The launches that a reduction comes to on an accelerator; see [`granum_ir::reduce`].

use granum_backend::Grid;
use granum_ir::reduce::{FINISH_ENTRY, PARTIALS_PER_THREAD};
use granum_ir::status::GROUP_SIZE;
use granum_ir::{MAIN_ENTRY, order};

use crate::launch::grid::MAX_GROUPS;
use crate::launch::plan::Step;

const GROUP: u64 = GROUP_SIZE as u64;

/// The partial results that the main entry point leaves for each result of `length` items.
pub(super) fn partials(length: u64) -> u64 {
    length.div_ceil(order::block_length(length) / order::LANES * GROUP)
}

/// The threads of a group that work on one result, if `wanted` have work.
fn width(wanted: u64) -> u64 {
    wanted.next_power_of_two().min(GROUP)
}

pub(super) fn step(entry: &'static str, threads: u64, words: [u64; 3]) -> Step {
    let groups = [threads.div_ceil(GROUP) as u32, 1, 1];
    Step { entry, grid: Grid { groups, threads: [GROUP as u32, 1, 1] }, words }
}

/// The steps for `results` reductions of `length` items each.
pub(super) fn steps(results: u64, length: u64) -> impl Iterator<Item = Step> {
    let (depth, partials) = (order::block_length(length) / order::LANES, partials(length));
    let cover = move |entry, tasks: u64, width: u64| {
        let (threads, most) = (tasks * width, MAX_GROUPS[0] * GROUP);
        let firsts = (0..threads).step_by(most as usize);
        firsts.map(move |first| step(entry, most.min(threads - first), [first, width, depth]))
    };
    let finishers = width(partials.div_ceil(PARTIALS_PER_THREAD as u64));
    cover(MAIN_ENTRY, results * partials, width(length)).chain(cover(
        FINISH_ENTRY,
        results,
        finishers,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_threads_than_a_grid_has_take_several_launches() {
        let launches = steps(1 << 30, 7).map(|step| (step.words[0], step.grid.groups[0]));
        let (most, threads) = ((1 << 24) - 1, (1 << 32) - 256);
        let expected = [(0, most), (threads, most), (2 * threads, 2), (0, 1 << 22)];
        assert_eq!(Vec::from_iter(launches), expected);
    }
}
