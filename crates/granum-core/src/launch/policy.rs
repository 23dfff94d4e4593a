//! What a parallel loop runs over.

use std::ops::{Range, RangeInclusive};

use granum_ir::status::MAX_ITEMS;

use crate::language::Sealed;
use crate::view::for_each_axis;
use crate::{Integer, Portable, Result, invalid};

/// The index of a parallel loop: an integer over a range, or an array of them over a box.
pub trait LoopIndex: Portable + 'static {
    #[doc(hidden)]
    const RANK: usize;

    #[doc(hidden)]
    type Axis: Integer;

    /// One `u64` for each axis.
    #[doc(hidden)]
    type Words: Copy + Send + Sync + AsRef<[u64]> + AsMut<[u64]>;

    #[doc(hidden)]
    fn words(self) -> Self::Words;

    #[doc(hidden)]
    fn from_words(words: Self::Words) -> Self;
}

impl<T: Integer> LoopIndex for T {
    const RANK: usize = 1;
    type Axis = T;
    type Words = [u64; 1];

    #[inline(always)]
    fn words(self) -> [u64; 1] {
        [self.to_word()]
    }

    #[inline(always)]
    fn from_words([word]: [u64; 1]) -> T {
        T::from_word(word)
    }
}

impl<T: Integer, const N: usize> LoopIndex for [T; N] {
    const RANK: usize = N;
    type Axis = T;
    type Words = [u64; N];

    #[inline(always)]
    fn words(self) -> [u64; N] {
        let mut words = [0; N];
        for_each_axis!(axis < N => words[axis] = self[axis].to_word());
        words
    }

    #[inline(always)]
    fn from_words(words: [u64; N]) -> Self {
        let mut index = [T::ZERO; N];
        for_each_axis!(axis < N => index[axis] = T::from_word(words[axis]));
        index
    }
}

/// The indices of a parallel loop: a range such as `0..n`, or a box such as `[0..n, 1..m]`.
///
/// A range whose end is not above its start is empty, and so is a box with such a side.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give indices of type `{I}`",
    note = "`kernel!(|i| ..)` runs over a range, and `kernel!(|[i, j]| ..)` over a box such as `[0..n, 0..m]`",
    note = "an index is made of `usize` unless it is annotated, as in `|i: i32|` or `|[i, j]: [i32; 2]|`"
)]
pub trait Policy<I: LoopIndex>: Sealed {
    /// The first index and the number of items on each axis.
    #[doc(hidden)]
    fn sides(self) -> (I::Words, I::Words);

    #[doc(hidden)]
    #[inline]
    fn tuning(&self) -> Tuning {
        Tuning::default()
    }
}

/// Choices that affect a launch's speed, and never its result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The threads of a team on a GPU, and the lanes of each.
    #[allow(dead_code)]
    pub(crate) team: Option<(usize, usize)>,
}

macro_rules! ranges {
    ($($range:ident |$this:ident| $start:expr, $end:expr, $extra:literal;)*) => {$(
        impl<T> Sealed for $range<T> {}
        impl<T, const N: usize> Sealed for [$range<T>; N] {}

        #[diagnostic::do_not_recommend]
        impl<T: Integer> Policy<T> for $range<T> {
            #[inline]
            fn sides($this) -> ([u64; 1], [u64; 1]) {
                let (start, end) = ($start.to_word(), $end.to_word());
                let is_empty = $start > $end;
                ([start], [if is_empty { 0 } else { end.wrapping_sub(start).saturating_add($extra) }])
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Integer, const N: usize> Policy<[T; N]> for [$range<T>; N] {
            #[inline]
            fn sides(self) -> ([u64; N], [u64; N]) {
                let sides = self.map(Policy::<T>::sides);
                (sides.map(|([first], _)| first), sides.map(|(_, [count])| count))
            }
        }
    )*};
}

ranges! {
    Range |self| self.start, self.end, 0;
    RangeInclusive |self| *self.start(), *self.end(), 1;
}

/// A policy's indices, numbered in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct Domain<I: LoopIndex> {
    pub first: I::Words,
    pub counts: I::Words,
    pub items: u64,
    pub tuning: Tuning,
}

impl<I: LoopIndex> Domain<I> {
    #[inline]
    pub fn new(label: &str, policy: impl Policy<I>) -> Result<Self> {
        let (tuning, (first, counts)) = (policy.tuning(), policy.sides());
        let items =
            counts.as_ref().iter().fold(1, |items: u64, &count| items.saturating_mul(count));
        if items > MAX_ITEMS {
            return Err(too_many(label, counts.as_ref()));
        }
        Ok(Self { first, counts, items, tuning })
    }

    /// The first and the last index on each axis.
    #[inline]
    pub fn bounds(&self) -> impl Iterator<Item = (i128, i128)> {
        let is_signed = <I::Axis as crate::Number>::LOWEST < <I::Axis as crate::Number>::ZERO;
        self.first.as_ref().iter().zip(self.counts.as_ref()).map(move |(&first, &count)| {
            let first = if is_signed { i128::from(first as i64) } else { i128::from(first) };
            (first, first + i128::from(count) - 1)
        })
    }

    /// The same box with its axes in the opposite order.
    pub fn reversed(mut self) -> Self {
        self.first.as_mut().reverse();
        self.counts.as_mut().reverse();
        self
    }

    /// How far the item at `position` is from the first, on each axis.
    #[inline(always)]
    fn steps_to(&self, mut position: u64) -> I::Words {
        let mut steps = self.counts;
        for axis in (0..I::RANK).rev() {
            let count = self.counts.as_ref()[axis];
            (steps.as_mut()[axis], position) =
                if axis == 0 { (position, 0) } else { (position % count, position / count) };
        }
        steps
    }

    #[inline(always)]
    fn words_at(&self, mut steps: I::Words) -> I::Words {
        let (words, first) = (steps.as_mut(), self.first.as_ref());
        for_each_axis!(axis < I::RANK => words[axis] = words[axis].wrapping_add(first[axis]));
        steps
    }

    #[inline(always)]
    pub fn index_at(&self, position: u64) -> I {
        I::from_words(self.words_at(self.steps_to(position)))
    }

    #[inline(always)]
    pub fn position_of(&self, words: I::Words) -> u64 {
        let (mut position, first, counts) = (0, self.first.as_ref(), self.counts.as_ref());
        for_each_axis!(axis < I::RANK => {
            position = position * counts[axis] + words.as_ref()[axis].wrapping_sub(first[axis]);
        });
        position
    }

    /// Calls `visit` with the position and the index of each item in `positions`.
    #[inline(always)]
    pub fn walk(&self, positions: Range<u64>, mut visit: impl FnMut(u64, I::Words)) {
        self.rows(
            positions,
            #[inline(always)]
            |position, first, len| {
                for k in 0..len {
                    visit(position + k, Self::along_row(first, k));
                }
            },
        );
    }

    /// The index `steps` further along the last axis.
    #[inline(always)]
    pub fn along_row(mut words: I::Words, steps: u64) -> I::Words {
        if let Some(last) = words.as_mut().last_mut() {
            *last = last.wrapping_add(steps);
        }
        words
    }

    /// Calls `visit` for each part of a row in `positions`: its position, first index and length.
    #[inline(always)]
    pub fn rows(&self, positions: Range<u64>, mut visit: impl FnMut(u64, I::Words, u64)) {
        let (mut position, mut steps) = (positions.start, self.steps_to(positions.start));
        let inner = I::RANK.saturating_sub(1);
        while position < positions.end {
            let mut run = positions.end - position;
            if inner > 0 {
                run = run.min(self.counts.as_ref()[inner] - steps.as_ref()[inner]);
            }
            visit(position, self.words_at(steps), run);
            if inner == 0 {
                return;
            }
            position += run;
            let (steps, counts) = (steps.as_mut(), self.counts.as_ref());
            steps[inner] = counts[inner];
            for axis in (1..=inner).rev() {
                if steps[axis] == counts[axis] {
                    steps[axis] = 0;
                    steps[axis - 1] += 1;
                }
            }
        }
    }
}

#[cold]
fn too_many(label: &str, counts: &[u64]) -> crate::Error {
    invalid(format!(
        "kernel `{label}`: a launch has at most 2^48 items, and this one has sides {counts:?}"
    ))
}

pub(crate) mod api {
    pub use super::{LoopIndex, Policy};
}
