//! The shapes in which a `parallel_for` is launched.

use granum_backend::Grid;
use granum_ir::status::GROUP_SIZE;

use super::policy::Tuning;

/// HIP takes fewer than 2^32 threads along a direction.
pub(super) const MAX_GROUPS: [u64; 3] = [(1 << 24) - 1, 65535, 65535];
const MAX_THREADS: [u64; 3] = [256, 256, 64];

/// The launches that cover a box with `counts` items on its axes, each with its first thread along
/// x, y and z. It is one launch unless the box exceeds a device's grid.
pub(super) fn cover_box(
    counts: &[u64],
    tuning: Tuning,
    first_axis_fastest: bool,
) -> impl Iterator<Item = (Grid, [u64; 3])> {
    let (mut sides, mut tile) = ([1; 3], [1; 3]);
    for position in 0..counts.len() {
        let axis = if first_axis_fastest { position } else { counts.len() - 1 - position };
        sides[position.min(2)] *= counts[axis];
        tile[position.min(2)] *= tuning.tile_side(axis).min(counts[axis]);
    }
    // A row gets as many threads as it can use, so that neighbours read neighbouring elements.
    let (mut threads, mut left) = ([1; 3], GROUP_SIZE as u64);
    for along in 0..counts.len().min(3) {
        let most = left.min(MAX_THREADS[along]);
        threads[along] = if tuning.is_tiled() {
            tile[along].min(most)
        } else {
            width(sides[along], most, counts.len() > along + 1)
        };
        left /= threads[along];
    }
    let starts = move |along: usize| {
        (0..sides[along]).step_by((MAX_GROUPS[along] * threads[along]) as usize)
    };
    let firsts =
        starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    firsts.map(move |first| {
        let groups =
            [0, 1, 2].map(|d| (sides[d] - first[d]).div_ceil(threads[d]).min(MAX_GROUPS[d]) as u32);
        (Grid { groups, threads: threads.map(|count| count as u32) }, first)
    })
}

/// The threads of a group along a side. If other sides can take up the rest, it narrows the group,
/// down to a warp, until at most an eighth of the threads are idle.
fn width(side: u64, most: u64, has_further_sides: bool) -> u64 {
    if !has_further_sides {
        return most;
    }
    let mut width = side.next_power_of_two().min(most);
    while width > 32 && side.next_multiple_of(width) - side > side / 8 {
        width /= 2;
    }
    width
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_tile_the_box_within_the_limits() {
        for counts in
            [&[][..], &[1], &[1 << 40], &[20_000_000, 256], &[70_000, 3, 300], &[2, 3, 5, 7, 11]]
        {
            for first_axis_fastest in [false, true] {
                let mut covered = 0;
                for (Grid { groups, threads }, _) in
                    cover_box(counts, Tuning::default(), first_axis_fastest)
                {
                    assert!(threads.iter().product::<u32>() <= 256 && threads[2] <= 64);
                    assert!((0..3).all(|d| (1..=MAX_GROUPS[d]).contains(&groups[d].into())));
                    covered += (0..3)
                        .map(|d| u64::from(groups[d]) * u64::from(threads[d]))
                        .product::<u64>();
                }
                assert!(covered >= counts.iter().product(), "{counts:?}");
            }
        }
    }

    #[test]
    fn a_tile_is_the_shape_of_a_group_as_far_as_it_fits() {
        let shape = |tile: [usize; 4], first_axis_fastest| {
            let tuning = Tuning::default().with_tile(&tile);
            cover_box(&[100; 4], tuning, first_axis_fastest).next().unwrap().0.threads
        };
        assert_eq!(shape([2, 3, 4, 5], false), [5, 4, 6]);
        assert_eq!(shape([2, 3, 4, 5], true), [2, 3, 20]);
        assert_eq!(shape([9, 9, 9, 999], false), [100, 2, 1]);
        assert_eq!(shape([99, 99, 1, 1], false), [1, 1, 64]);
    }

    #[test]
    fn a_tall_box_takes_several_launches() {
        let firsts: Vec<_> =
            cover_box(&[140_000, 256], Tuning::default(), false).map(|(_, first)| first).collect();
        assert_eq!(firsts, [[0, 0, 0], [0, 65535, 0], [0, 131_070, 0]]);
    }
}
