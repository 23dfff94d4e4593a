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

/// Calls `value` once for each item in `blocks`, in order. The constant `is_plain` says that it
/// neither writes nor checks.
#[inline(always)]
pub(crate) fn fold<I: LoopIndex, V, R: Combine<V>>(
    domain: &Domain<I>,
    blocks: Range<u64>,
    is_plain: bool,
    value: impl Fn(I) -> V + Copy,
) -> Forest<R::Partial> {
    let (mut forest, length) = (Forest::new(), order::block_length(domain.items));
    for number in blocks {
        let positions = number * length..domain.items.min((number + 1) * length);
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
    let mut lanes = [R::identity(); LANES];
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
