//! The order in which a reduction combines values, which depends on the number of items alone.
//!
//! 1. The items, in row-major order, are cut into blocks of [`block_length`].
//! 2. Item `k` of a block goes to lane `k % LANES`. A lane starts from the identity, and folds its
//!    items from first to last.
//! 3. Lane `l` is joined with lane `l + 16`, then with `l + 8`, `l + 4`, `l + 2` and `l + 1`.
//! 4. Blocks are joined in a binary tree: 0 with 1, 2 with 3, and so on upwards. A node without a
//!    right neighbour moves up as it is.

/// The independent accumulators in a block: one warp, or eight AVX2 vectors of `f64`.
pub const LANES: u64 = 32;

/// The most blocks in a reduction. This many fill a large GPU about twice.
pub const MAX_BLOCKS: u64 = 16384;

/// A small range is cut into at least this many blocks, so that there is work for every core.
const FEWEST_BLOCKS: u64 = 64;

/// With this many items per lane, joining the lanes costs a CPU little.
const CHEAP_DEPTH: u64 = 16;

/// The length of every block but the last. It is a multiple of [`LANES`].
#[inline]
pub fn block_length(items: u64) -> u64 {
    let for_speed = (items / (LANES * FEWEST_BLOCKS)).clamp(1, CHEAP_DEPTH);
    let to_fit = items.div_ceil(LANES * MAX_BLOCKS);
    LANES * for_speed.max(to_fit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_grow_at_the_stated_sizes() {
        let items = [1, 4095, 4096, 32767, 32768, 1 << 23, (1 << 23) + 1];
        assert_eq!(items.map(block_length), [32, 32, 64, 480, 512, 512, 544]);
    }

    #[test]
    fn any_launch_fits_in_the_most_blocks() {
        for items in
            (1..=48).flat_map(|exponent| [(1 << exponent) - 1, 1 << exponent, (1 << exponent) + 1])
        {
            let length = block_length(items);
            assert!(length.is_multiple_of(LANES), "{items}");
            assert!(
                (items.div_ceil(LANES).min(FEWEST_BLOCKS)..=MAX_BLOCKS)
                    .contains(&items.div_ceil(length)),
                "{items}"
            );
        }
    }
}
