//! Turns a position back into an index, on any device.

use granum_ir::syntax::Intrinsic;

use crate::language::intrinsics;
use crate::launch::policy::Domain;
use crate::view::MAX_RANK;
use crate::{Element, Integer, LoopIndex, Portable, portable};

/// The position of no item.
pub(super) const NOWHERE: u64 = u64::MAX;

/// A word for each axis of a box, and then zeros.
pub(super) type Axes = [u64; MAX_RANK];

/// A policy's first index and its number of items, on each axis.
#[derive(Clone, Copy, Portable)]
pub struct Sides {
    pub(super) first: Axes,
    pub(super) counts: Axes,
}

impl Sides {
    pub(crate) fn of<I: LoopIndex>(domain: &Domain<I>) -> Self {
        let padded = |words: &[u64]| std::array::from_fn(|axis| *words.get(axis).unwrap_or(&0));
        Self { first: padded(domain.first.as_ref()), counts: padded(domain.counts.as_ref()) }
    }
}

trait FromWord: Integer {
    intrinsics! {
        fn portable_truncated(word: u64) -> Self = Self::from_word(word), Intrinsic::Convert(Self::SCALAR);
    }
}

impl<T: Integer> FromWord for T {}

/// An index that a device can store.
#[portable]
pub trait Locate: LoopIndex + Element {
    fn locate(position: u64, sides: Sides) -> Self;
}

#[portable]
impl<T: Integer> Locate for T {
    fn locate(position: u64, sides: Sides) -> T {
        <[T; 1] as Locate>::locate(position, sides)[0]
    }
}

#[portable]
impl<T: Integer, const N: usize> Locate for [T; N] {
    fn locate(mut position: u64, sides: Sides) -> [T; N] {
        let mut index = [T::HIGHEST; N];
        if position != NOWHERE {
            for k in 0..N {
                let axis = N - 1 - k;
                // A reducer must not be able to fail, as a division of integers could. This one is
                // exact, because a position has at most 48 bits.
                let further = (position as f64 / sides.counts[axis] as f64) as u64;
                let step = position - further * sides.counts[axis];
                index[axis] = T::truncated(sides.first[axis].wrapping_add(step));
                position = further;
            }
        }
        index
    }
}
