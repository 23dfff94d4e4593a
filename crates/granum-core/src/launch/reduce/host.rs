//! Reductions on CPU threads, in the order of [`granum_ir::order`].

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;

use granum_backend::Pool;
use granum_ir::order;
use smallvec::SmallVec;

use crate::language::capture::Capture;
use crate::launch::Launch;
use crate::launch::host::{Mode, Work, part, run_shares};
use crate::launch::policy::Domain;
use crate::reducers::Combine;
use crate::{Kernel, LoopIndex};

const LANES: usize = order::LANES as usize;

/// The items that are computed ahead of being folded. A plain loop over them vectorises even when
/// the kernel writes or checks, which a loop over the lanes does not.
const BATCH: usize = 8 * LANES;

/// The total of the `1 << level` blocks from `first` on.
#[derive(Clone, Copy)]
struct Node<P> {
    first: u32,
    level: u32,
    total: P,
}

/// The finished nodes of the tree over the blocks, from left to right.
struct Forest<P>(SmallVec<[Node<P>; 12]>);

impl<P: Copy> Forest<P> {
    #[inline(always)]
    fn push(&mut self, mut node: Node<P>, join: impl Fn(P, P) -> P) {
        while let Some(&left) = self.0.last()
            && left.level == node.level
            && left.first >> left.level & 1 == 0
        {
            self.0.pop();
            node = Node {
                first: left.first,
                level: left.level + 1,
                total: join(left.total, node.total),
            };
        }
        self.0.push(node);
    }
}

struct Fold<I: LoopIndex, K, R> {
    domain: Domain<I>,
    blocks: Range<u64>,
    block_length: u64,
    types: PhantomData<(K, R)>,
}

impl<I: LoopIndex, K: Kernel<I>, R: Combine<K::Output>> Fold<I, K, R> {
    /// # Safety
    /// As for [`Mode::run`].
    #[inline(always)]
    unsafe fn block(&self, captures: K::Captures, mode: Mode, positions: Range<u64>) -> R::Partial {
        let Range { mut start, end } = positions;
        let mut lanes = [R::identity(); LANES];
        if mode == Mode::Proved && I::RANK == 1 && !<K::Captures as Capture>::HAS_PIECES {
            for _ in 0..(end - start) / order::LANES {
                // The compiler unrolls two short loops sooner than one long one, and only then
                // keeps the lanes in registers.
                for group in 0..4 {
                    for lane in 0..LANES / 4 {
                        let lane = group * (LANES / 4) + lane;
                        let position = start + lane as u64;
                        // SAFETY: each index is visited once, and the caller's promise covers the rest.
                        let value = unsafe { K::run(captures, self.domain.index_at(position)) };
                        lanes[lane] = R::join(lanes[lane], R::lift(value, position));
                    }
                }
                start += order::LANES;
            }
        }
        while start < end {
            let mut batch = [MaybeUninit::<R::Partial>::uninit(); BATCH];
            let (len, slots) = (BATCH.min((end - start) as usize), batch.as_mut_ptr());
            self.domain.walk(
                start..start + len as u64,
                #[inline(always)]
                // SAFETY: as above, and the walk stays within the batch.
                |position, words| unsafe {
                    let value = R::lift(K::run(captures, I::from_words(words)), position);
                    slots.add((position - start) as usize).write(MaybeUninit::new(value));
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
        Self::halve::<16>(&mut lanes);
        Self::halve::<8>(&mut lanes);
        Self::halve::<4>(&mut lanes);
        Self::halve::<2>(&mut lanes);
        Self::halve::<1>(&mut lanes);
        lanes[0]
    }

    #[inline(always)]
    fn halve<const HALF: usize>(lanes: &mut [R::Partial; LANES]) {
        for lane in 0..HALF {
            lanes[lane] = R::join(lanes[lane], lanes[lane + HALF]);
        }
    }
}

impl<I: LoopIndex, K: Kernel<I>, R: Combine<K::Output>> Work<K::Captures> for Fold<I, K, R> {
    type Output = SmallVec<[Node<R::Partial>; 4]>;

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, mode: Mode) -> Self::Output {
        let mut forest = Forest(SmallVec::new());
        for block in self.blocks.clone() {
            let start = block * self.block_length;
            let positions = start..self.domain.items.min(start + self.block_length);
            // SAFETY: the blocks do not overlap, and the caller's promise covers the rest.
            let total = unsafe { self.block(captures, mode, positions) };
            forest.push(Node { first: block as u32, level: 0, total }, R::join);
        }
        forest.0[..].into()
    }
}

/// Keeps each thread's result off the cache lines of the others.
#[repr(align(128))]
struct Padded<T>(OnceLock<T>);

#[track_caller]
pub(super) fn reduce<I: LoopIndex, K: Kernel<I>, R: Combine<K::Output>>(
    pool: &Pool,
    launch: &Launch,
    domain: Domain<I>,
    captures: K::Captures,
) -> R::Partial {
    let (mode, block_length) = (Mode::of(launch), order::block_length(domain.items));
    let blocks = domain.items.div_ceil(block_length);
    let shares = pool.threads().min(blocks as usize);
    let mut results = SmallVec::<[_; 8]>::new();
    results.resize_with(shares, || Padded(OnceLock::new()));
    let slots = &results[..];
    run_shares(pool, launch.label, shares, &move |share| {
        let work = Fold::<I, K, R> {
            domain,
            blocks: part(blocks, share, shares),
            block_length,
            types: PhantomData,
        };
        // SAFETY: the views belong to this CPU device, and the shares do not overlap.
        let _ = slots[share].0.set(unsafe { mode.run(&captures, work) });
    });
    let mut forest = Forest(SmallVec::new());
    for &node in slots.iter().flat_map(|slot| slot.0.get()).flatten() {
        forest.push(node, R::join);
    }
    let totals = forest.0.iter().rev().map(|node| node.total);
    totals.reduce(|right, left| R::join(left, right)).expect("there is at least one block")
}
