//! Sums of floats have the bits of the order that `granum_ir::order` documents.
//!
//! The model below restates that order with its own numbers, so a change to either fails here.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, indices, random_reals};

pub const CASES: &[Case] = &[
    case!(short_sums_follow_the_model).in_sanitizer_subset(),
    case!(long_sums_follow_the_model).too_large_to_simulate(),
    case!(a_sum_over_a_box_follows_row_major_order),
];

const LANES: usize = 32;

pub(super) fn model_sum<T: Real>(values: &[T]) -> T {
    let depth = (values.len() / 2048).clamp(1, 16).max(values.len().div_ceil(LANES * 16384));
    let mut nodes = Vec::from_iter(values.chunks(LANES * depth).map(block_sum));
    while nodes.len() > 1 {
        let join = |pair: &[T]| if let [left, right] = *pair { left + right } else { pair[0] };
        nodes = nodes.chunks(2).map(join).collect();
    }
    nodes[0]
}

fn block_sum<T: Real>(block: &[T]) -> T {
    let mut lanes = [T::ZERO; LANES];
    for (k, &value) in block.iter().enumerate() {
        lanes[k % LANES] += value;
    }
    for distance in [16, 8, 4, 2, 1] {
        for lane in 0..distance {
            lanes[lane] += lanes[lane + distance];
        }
    }
    lanes[0]
}

/// The ranges start at an odd index, from which the lanes are counted.
fn check_lengths(dev: &Device, lengths: &[usize]) -> Result<()> {
    const FIRST: usize = 3;
    let longest = lengths.iter().max().expect("there is a length");
    let doubles = Vec::from_iter(random_reals(8).take(FIRST + longest));
    let singles = Vec::from_iter(doubles.iter().map(|&value| value as f32));
    let x = View::from_vec(dev, "x", [doubles.len()], doubles.clone())?;
    for &length in lengths {
        let range = FIRST..FIRST + length;
        let sums = dev.parallel_reduce(
            "sum",
            range.clone(),
            (Sum, Sum),
            kernel!(|i| (x[i], x[i] as f32)),
        )?;
        let expected = (model_sum(&doubles[range.clone()]), model_sum(&singles[range]));
        assert_eq!(sums, expected, "of {length} items");
    }
    Ok(())
}

/// Lanes, blocks and groups of blocks fill up at these lengths, and blocks grow at 4096.
fn short_sums_follow_the_model(dev: &Device) -> Result<()> {
    check_lengths(dev, &[1, 2, 17, 31, 32, 33, 65, 97, 255, 256, 257, 777, 4095, 4096, 4097])
}

/// Blocks stop growing at 2^15 items, and start again at 2^23.
fn long_sums_follow_the_model(dev: &Device) -> Result<()> {
    let edges = [3 << 11, 1 << 14, 1 << 15, 9 << 12, 1 << 17, 1 << 20];
    let around_edges = edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]);
    check_lengths(dev, &Vec::from_iter(around_edges.chain([100_003, 1 << 23, (1 << 23) + 1])))
}

fn a_sum_over_a_box_follows_row_major_order(dev: &Device) -> Result<()> {
    for extents @ [a, b, c] in [[2, 2, 2], [4, 6, 34], [41, 3, 2], [14, 20, 19]] {
        let values = random_reals(9).take(a * b * c).collect();
        let on_host = View::from_vec(&Host, "values", extents, values)?;
        let inside = indices(extents).filter(|&[i, _, k]| i >= 1 && k >= 1);
        let expected = model_sum(&Vec::from_iter(inside.map(|at| on_host[at])));
        for layout in LAYOUTS {
            let mut u = View::zeros_with_layout(dev, "u", extents, layout)?;
            deep_copy(&mut u, &on_host)?;
            let sum = dev.parallel_reduce(
                "box",
                [1..a, 0..b, 1..c],
                Sum,
                kernel!(|[i, j, k]| u[[i, j, k]]),
            )?;
            assert_eq!(sum, expected, "{extents:?} in {layout:?}");
        }
    }
    Ok(())
}
