//! Lists of indices that are proved free of repeats, and segments of them.

use std::array::from_fn;
use std::ops::Deref;

use super::ranks::{Axes, Plus};
use super::tables::{Position, entry, private_copy};
use crate::language::Sealed;
use crate::language::conversions::captured_as;
use crate::language::raw::Raw;
use crate::{
    Element, In, Integer, Map, Mapped, MappedMut, Min, Plain, Portable, Result, Segments,
    SegmentsIn, View, ViewRef, invalid, kernel, portable,
};

/// Indices that are proved free of repeats, such as a permutation or the nodes of a boundary.
///
/// [`ViewRef::picked_mut`] writes a view through them. The list itself derefs to a view for
/// reading, and a kernel indexes it as one.
#[derive(Debug)]
pub struct IndexList<I: Integer = u32> {
    entries: View<I, 1>,
    bound: usize,
}

impl<I: Integer> IndexList<I> {
    /// Copies and checks `entries` on their device, and waits for the verdict. The check takes
    /// eight bytes for each index below `bound`.
    ///
    /// # Errors
    /// An entry is not in `0..bound` or repeats an earlier one, or the device fails.
    #[track_caller]
    pub fn new(entries: &ViewRef<I, 1>, bound: usize) -> Result<Self> {
        let (entries, label, device) = (private_copy(entries)?, entries.label(), entries.device());
        let len = entries.len();
        // Each index gets the distance from its first position to the end, so that zero is none.
        let mut claims = View::<usize, 1>::zeros(device, &format!("claims of {label}"), [bound])?;
        let shared = claims.atomic();
        let claim = kernel!(|i| {
            if entries[i].position() < bound {
                shared[entries[i]].fetch_max(len - i);
            }
        });
        device.parallel_for("claim indices", 0..len, claim)?;
        let check = kernel!(|i| {
            let is_first = entries[i].position() < bound && claims[entries[i]] == len - i;
            if is_first { usize::MAX } else { i }
        });
        let fault = device.parallel_reduce("check indices", 0..len, Min, check)?;
        if fault == usize::MAX {
            return Ok(Self { entries, bound });
        }
        let index = entry(&entries, fault)?;
        let reason = match index.position() {
            at if at < bound => format!("is also at position {}", len - entry(&claims, at)?),
            _ => format!("is not in 0..{bound}"),
        };
        Err(invalid(format!("index list `{label}`: the {index} at position {fault} {reason}")))
    }
}

impl<I: Integer> Deref for IndexList<I> {
    type Target = ViewRef<I, 1>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

captured_as! {
    [I: Integer] IndexList<I> => In<'a, I, 1>,
    |self| In { raw: Raw::of(&self.entries) }
}

/// The map of [`ViewRef::picked`]: the first index is a position in a list.
#[derive(Clone, Copy, Portable)]
pub struct Picked<'a, I: Integer = u32> {
    entries: In<'a, I, 1>,
    stride: usize,
}

/// What a helper takes for [`ViewRef::picked`].
pub type PickedIn<'a, T, const R: usize = 1, I = u32> = In<'a, T, R, Picked<'a, I>>;

impl<I: Integer> Sealed for Picked<'_, I> {}

// The entries differ, and lie within the view.
#[portable]
impl<I: Integer, const R: usize> Map<R> for Picked<'_, I> {
    const LEAD: usize = 1;

    fn offset(&self, index: [i64; R]) -> usize {
        self.entries[index[0]].position() * self.stride
    }
}

impl<T: Element, const R: usize> ViewRef<T, R> {
    /// Takes the first axis through a list: a kernel's `picked[[i, c]]` is `x[[list[i], c]]`.
    ///
    /// # Panics
    /// The list's bound is beyond the first axis.
    #[track_caller]
    pub fn picked<'a, I: Integer>(
        &'a self,
        list: &'a IndexList<I>,
    ) -> Mapped<'a, T, R, Picked<'a, I>> {
        const { assert!(R > 0, "a view of rank 0 has no axis to pick from") };
        let (mut extents, strides, bound) = (self.extents(), self.strides(), list.bound);
        let label = list.label();
        assert!(bound <= extents[0], "index list `{label}` has the bound {bound}, beyond {self:?}");
        extents[0] = list.len();
        let map = Picked { entries: In { raw: Raw::of(list) }, stride: strides[0] };
        Mapped { raw: Raw::of(self).under(map, extents, strides) }
    }

    /// Like [`ViewRef::picked`], for writing.
    #[track_caller]
    pub fn picked_mut<'a, I: Integer>(
        &'a mut self,
        list: &'a IndexList<I>,
    ) -> MappedMut<'a, T, R, Picked<'a, I>> {
        // SAFETY: the view is borrowed exclusively, and the list has no repeats.
        unsafe { self.picked(list).into_mut() }
    }
}

/// The map of [`Mapped::segments`]: two indices choose a segment of a list, and an entry of it.
#[derive(Clone, Copy, Portable)]
pub struct PickedSegments<'a, I: Integer = u32, J: Integer = I> {
    picked: Picked<'a, I>,
    segments: SegmentsIn<'a, J>,
}

/// What a helper takes for [`Mapped::segments`].
pub type PickedSegmentsIn<'a, T, const R: usize = 2, I = u32, J = I> =
    In<'a, T, R, PickedSegments<'a, I, J>>;

impl<I: Integer, J: Integer> Sealed for PickedSegments<'_, I, J> {}

// The segments lead to different positions in the list, and those to different entries.
#[portable]
impl<I: Integer, J: Integer, const R: usize> Map<R> for PickedSegments<'_, I, J> {
    const LEAD: usize = 2;

    fn shape(&self, index: [i64; R], axis: usize, extent: usize, stride: usize) -> (usize, usize) {
        (if axis == 1 { self.segments.len_of(index[0]) } else { extent }, stride)
    }

    fn offset(&self, index: [i64; R]) -> usize {
        let position = self.segments.start(index[0]) + index[1] as usize;
        self.picked.entries[position].position() * self.picked.stride
    }
}

impl<'a, T: Element, const R: usize, I: Integer> Mapped<'a, T, R, Picked<'a, I>> {
    /// Cuts the list into segments: a kernel's `lists[[bin, k, c]]` is
    /// `x[[list[offsets[bin] + k], c]]`.
    ///
    /// # Panics
    /// The offsets end beyond the list.
    #[track_caller]
    pub fn segments<J: Integer, const K: usize>(
        self,
        segments: &'a Segments<J>,
    ) -> Mapped<'a, T, K, PickedSegments<'a, I, J>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        let Raw { pointer, extents, strides, storage, needs_checks, map: picked } = self.raw;
        let (label, len) = (&picked.entries.raw.storage.label, extents[0]);
        let (segments, cut) =
            segments.cut(extents, &format_args!("index list `{label}` of length {len}"));
        let plain = Raw { pointer, extents, strides, storage, needs_checks, map: Plain };
        let strides = from_fn(|axis| strides[axis.saturating_sub(1)]);
        Mapped { raw: plain.under(PickedSegments { picked, segments }, cut, strides) }
    }
}

impl<'a, T: Element, const R: usize, I: Integer> MappedMut<'a, T, R, Picked<'a, I>> {
    /// Like [`Mapped::segments`], for writing.
    #[track_caller]
    pub fn segments<J: Integer, const K: usize>(
        self,
        segments: &'a Segments<J>,
    ) -> MappedMut<'a, T, K, PickedSegments<'a, I, J>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        // SAFETY: it takes over the exclusive borrow, and segments do not overlap.
        unsafe { self.shared.segments(segments).into_mut() }
    }
}
