//! Folds blocks of a reduction on one CPU thread, in the order of [`granum_ir::order`].

use std::mem::MaybeUninit;
use std::ops::Range;

use granum_ir::order;

use super::tree::Forest;
use crate::LoopIndex;
use crate::launch::policy::Domain;
use crate::reducers::Combine;

const LANES: usize = order::LANES as usize;

/// The items that are computed ahead of being folded. A plain loop over them vectorises even when
/// the kernel writes or checks, which a loop over the lanes does not.
const BATCH: usize = 8 * LANES;

/// A block of up to this many items skips the lanes that would hold only the identity.
const SHORT: u64 = order::LANES / 2;

/// Folds these `blocks` of a reduction over the items at `span`. It calls `value` once for each of
/// their items, in order. The constant `is_plain` says that `value` neither writes nor checks.
#[inline(always)]
pub(crate) fn fold<I: LoopIndex, V, R: Combine<V>>(
    domain: &Domain<I>,
    span: Range<u64>,
    blocks: Range<u64>,
    is_plain: bool,
    value: impl Fn(I) -> V + Copy,
) -> Forest<R::Partial> {
    let (mut forest, length) = (Forest::new(), order::block_length(span.end - span.start));
    for number in blocks {
        let start = span.start + number * length;
        let positions = start..span.end.min(start + length);
        forest.add(number, block::<I, V, R>(domain, positions, is_plain, value), R::join);
    }
    forest
}

#[inline(always)]
fn block<I: LoopIndex, V, R: Combine<V>>(
    domain: &Domain<I>,
    Range { mut start, end }: Range<u64>,
    is_plain: bool,
    value: impl Fn(I) -> V,
) -> R::Partial {
    let (mut lanes, is_short) = ([R::identity(); LANES], end - start <= SHORT);
    if is_plain && I::RANK == 1 {
        for _ in 0..(end - start) / order::LANES {
            // The compiler unrolls two short loops sooner than one long one, and only then keeps
            // the lanes in registers.
            for group in 0..4 {
                for lane in 0..LANES / 4 {
                    let lane = group * (LANES / 4) + lane;
                    let position = start + lane as u64;
                    let lifted = R::lift(value(domain.index_at(position)), position);
                    lanes[lane] = R::join(lanes[lane], lifted);
                }
            }
            start += order::LANES;
        }
    }
    while start < end {
        let mut batch = [MaybeUninit::<R::Partial>::uninit(); BATCH];
        let (len, slots) = (BATCH.min((end - start) as usize), batch.as_mut_ptr());
        domain.walk(
            start..start + len as u64,
            #[inline(always)]
            |position, words| {
                let lifted = R::lift(value(I::from_words(words)), position);
                // SAFETY: the walk stays within the batch.
                unsafe { slots.add((position - start) as usize).write(MaybeUninit::new(lifted)) }
            },
        );
        if is_short {
            // SAFETY: the walk wrote them.
            return short_total::<V, R>(unsafe {
                std::slice::from_raw_parts_mut(slots.cast(), len)
            });
        }
        // Whole rounds keep the lanes in registers, and the identity changes nothing.
        let padded = len.next_multiple_of(LANES);
        batch[len..padded].fill(MaybeUninit::new(R::identity()));
        for round in batch[..padded].as_chunks::<LANES>().0 {
            for (total, value) in lanes.iter_mut().zip(round) {
                // SAFETY: the walk or the padding wrote it.
                *total = R::join(*total, unsafe { value.assume_init() });
            }
        }
        start += len as u64;
    }
    // Seeing the narrow end of the tree, the compiler would narrow the vectors above.
    let mut lanes = std::hint::black_box(lanes);
    halve::<V, R, 16>(&mut lanes);
    halve::<V, R, 8>(&mut lanes);
    halve::<V, R, 4>(&mut lanes);
    halve::<V, R, 2>(&mut lanes);
    halve::<V, R, 1>(&mut lanes);
    lanes[0]
}

#[inline(always)]
fn halve<V, R: Combine<V>, const HALF: usize>(lanes: &mut [R::Partial; LANES]) {
    for lane in 0..HALF {
        lanes[lane] = R::join(lanes[lane], lanes[lane + HALF]);
    }
}

#[inline(always)]
fn short_total<V, R: Combine<V>>(mut lanes: &mut [R::Partial]) -> R::Partial {
    lanes.iter_mut().for_each(|lane| *lane = R::join(R::identity(), *lane));
    while lanes.len() > 1 {
        let (low, high) = lanes.split_at_mut(lanes.len().next_power_of_two() / 2);
        low.iter_mut().zip(high).for_each(|(left, right)| *left = R::join(*left, *right));
        lanes = low;
    }
    lanes[0]
}
