//! Chunks and tiles, which are cut short at the edge of the view.

use std::array::from_fn;
use std::ops::Range;

use super::ranks::{Axes, Plus};
use crate::language::Sealed;
use crate::language::raw::Raw;
use crate::{Element, In, Map, Mapped, MappedMut, Portable, ViewRef, portable};

/// The map of [`ViewRef::tiles`]: `N` indices choose a tile, and the others an element of it.
#[derive(Clone, Copy, Portable)]
pub struct Tiled<const N: usize> {
    /// The view's own extents.
    whole: [usize; N],
    sides: [usize; N],
    /// The elements from one tile to the next.
    steps: [usize; N],
}

/// What a helper takes for [`ViewRef::tiles`] of two axes.
pub type TilesIn<'a, T, const R: usize = 4> = In<'a, T, R, Tiled<2>>;
/// What a helper takes for [`ViewRef::chunks`].
pub type ChunksIn<'a, T, const R: usize = 2> = In<'a, T, R, Tiled<1>>;

impl<const N: usize> Sealed for Tiled<N> {}

// Tile `t` and place `k` lead to `t * side + k`, with `k` below the side and the sum below the whole.
#[portable]
impl<const N: usize, const R: usize> Map<R> for Tiled<N> {
    const LEAD: usize = N;

    fn shape(&self, index: [i64; R], axis: usize, extent: usize, stride: usize) -> (usize, usize) {
        if axis < N || axis >= 2 * N {
            (extent, stride)
        } else {
            let cut = axis - N;
            (extent.min(self.whole[cut] - index[cut] as usize * self.sides[cut]), stride)
        }
    }

    fn offset(&self, index: [i64; R]) -> usize {
        let mut offset = 0;
        for axis in 0..N {
            offset += index[axis] as usize * self.steps[axis];
        }
        offset
    }
}

impl<T: Element, const R: usize, const N: usize> Mapped<'_, T, R, Tiled<N>> {
    /// The box with an index for each tile, such as the league of a team kernel.
    pub fn pieces(&self) -> [Range<usize>; N] {
        from_fn(|axis| 0..self.extent(axis))
    }
}

impl<T: Element, const R: usize, const N: usize> MappedMut<'_, T, R, Tiled<N>> {
    /// As [`Mapped::pieces`].
    pub fn pieces(&self) -> [Range<usize>; N] {
        self.shared.pieces()
    }
}

impl<T: Element, const R: usize> ViewRef<T, R> {
    /// Cuts the first `N` axes into tiles with these sides, which are cut short at the edges.
    ///
    /// After `u.tiles([h, w])`, a kernel's `tiles[[ti, tj, r, c]]` is `u[[ti * h + r, tj * w + c]]`,
    /// and `tiles[[ti, tj, .., ..]].extents()` is the size of that tile. Any other axes follow.
    ///
    /// # Panics
    /// A side is zero.
    #[track_caller]
    pub fn tiles<const N: usize, const K: usize>(
        &self,
        sides: [usize; N],
    ) -> Mapped<'_, T, K, Tiled<N>>
    where
        Axes<R>: Plus<N, Sum = Axes<K>>,
    {
        assert!(!sides.contains(&0), "{self:?} cannot be cut into pieces of sides {sides:?}");
        let (whole, strides) = (self.extents(), self.strides());
        let sides: [usize; N] = from_fn(|axis| sides[axis].min(whole[axis]));
        let extents = from_fn(|axis| match axis.checked_sub(N) {
            None => whole[axis].div_ceil(sides[axis].max(1)),
            Some(own) if own < N => sides[own],
            Some(own) => whole[own],
        });
        let steps = from_fn(|axis| sides[axis] * strides[axis]);
        let map = Tiled { whole: from_fn(|axis| whole[axis]), sides, steps };
        let strides = from_fn(|axis| strides[axis.saturating_sub(N)]);
        Mapped { raw: Raw::of(self).under(map, extents, strides) }
    }

    /// Like [`ViewRef::tiles`], for writing.
    #[track_caller]
    pub fn tiles_mut<const N: usize, const K: usize>(
        &mut self,
        sides: [usize; N],
    ) -> MappedMut<'_, T, K, Tiled<N>>
    where
        Axes<R>: Plus<N, Sum = Axes<K>>,
    {
        // SAFETY: the view is borrowed exclusively, and tiles do not overlap.
        unsafe { self.tiles(sides).into_mut() }
    }

    /// Cuts the first axis into chunks of `len`, of which the last may be shorter.
    ///
    /// A kernel's `chunks[[c, k]]` is `x[c * len + k]`. Any other axes follow.
    ///
    /// # Panics
    /// `len` is zero.
    #[track_caller]
    pub fn chunks<const K: usize>(&self, len: usize) -> Mapped<'_, T, K, Tiled<1>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        self.tiles([len])
    }

    /// Like [`ViewRef::chunks`], for writing.
    #[track_caller]
    pub fn chunks_mut<const K: usize>(&mut self, len: usize) -> MappedMut<'_, T, K, Tiled<1>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        self.tiles_mut([len])
    }
}
