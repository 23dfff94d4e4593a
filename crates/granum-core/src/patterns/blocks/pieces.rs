//! The table by which a kernel finds a block, or a box of one, in the arena.

use std::array::from_fn;
use std::ops::Range;

use crate::language::Sealed;
use crate::language::raw::Raw;
use crate::{Blocks, Device, Element, In, Layout, Map, Portable, Result, View, portable};

/// A box of elements in an arena. Axis 0 chooses it, so its entries on that axis go unused.
#[derive(Clone, Copy, Debug, Portable, Element)]
pub(super) struct Piece<const R: usize> {
    pub start: usize,
    pub extents: [usize; R],
    strides: [usize; R],
}

impl<const R: usize> Piece<R> {
    pub const ABSENT: Self = Self { start: 0, extents: [0; R], strides: [0; R] };

    /// A whole block at the start of the arena, unless no memory could hold it.
    pub fn dense(own_extents: &[usize]) -> Option<Self> {
        let extents: [usize; R] = from_fn(|axis| if axis == 0 { 1 } else { own_extents[axis - 1] });
        let span = extents.iter().try_fold(1usize, |span, &n| span.checked_mul(n.max(1)))?;
        let strides = || Layout::RowMajor.strides(extents);
        (span <= isize::MAX as usize).then(|| Self { start: 0, extents, strides: strides() })
    }

    /// Where a whole block lies in the arena.
    pub fn run(&self) -> Range<usize> {
        self.start..self.start + self.extents.iter().product::<usize>()
    }

    pub fn own_extents<const K: usize>(&self) -> [usize; K] {
        from_fn(|axis| self.extents[axis + 1])
    }

    /// The box `part`, which fits this piece.
    pub fn narrowed(mut self, part: &[Range<usize>]) -> Self {
        for (axis, range) in (1..).zip(part) {
            self.start += range.start * self.strides[axis];
            self.extents[axis] = range.len();
        }
        self
    }
}

/// Pieces on a device.
#[derive(Debug)]
pub(super) struct Table<const R: usize> {
    pub pieces: View<Piece<R>, 1>,
    /// The number of pieces, and their greatest extents.
    pub extents: [usize; R],
}

impl<const R: usize> Table<R> {
    pub fn new(device: &Device, label: &str, pieces: Vec<Piece<R>>) -> Result<Self> {
        let greatest = |axis: usize| pieces.iter().map(|piece| piece.extents[axis]).max();
        let extents = from_fn(|k| if k == 0 { pieces.len() } else { greatest(k).unwrap_or(0) });
        let label = format!("blocks of {label}");
        Ok(Self { pieces: View::from_vec(device, &label, [pieces.len()], pieces)?, extents })
    }

    /// Every piece must lie within the arena of `owner`.
    #[inline]
    pub fn over<'a, T: Element>(
        &'a self,
        owner: &'a Blocks<T, R>,
    ) -> Raw<'a, T, R, Blocked<'a, R>> {
        let (pieces, placement) = (Raw::of(&self.pieces), Raw::of(&owner.placement));
        let map = Blocked { pieces: In { raw: pieces }, placement: In { raw: placement } };
        Raw::of(&owner.arena).under(map, self.extents, from_fn(|axis| usize::from(axis + 1 == R)))
    }
}

/// The map of [`Blocks`] and their selections: the first index chooses a block.
#[derive(Clone, Copy, Portable)]
pub struct Blocked<'a, const R: usize> {
    pieces: In<'a, Piece<R>, 1>,
    placement: In<'a, u8, 0>,
}

/// What a helper takes for [`Blocks`], or for a selection of them.
pub type BlocksIn<'a, T, const R: usize> = In<'a, T, R, Blocked<'a, R>>;

impl<const R: usize> Sealed for Blocked<'_, R> {}

// The pieces lie within the arena. They overlap only in the sources of an exchange, which are
// never written.
#[portable]
impl<const R: usize> Map<R> for Blocked<'_, R> {
    const LEAD: usize = 1;

    fn shape(&self, index: [i64; R], axis: usize, extent: usize, stride: usize) -> (usize, usize) {
        if axis == 0 {
            (extent, stride)
        } else if axis + 1 == R {
            (self.pieces[index[0]].extents[axis], 1)
        } else {
            (self.pieces[index[0]].extents[axis], self.pieces[index[0]].strides[axis])
        }
    }

    fn offset(&self, index: [i64; R]) -> usize {
        self.pieces[index[0]].start
    }
}
