//! Segments, from offsets that are proved never to fall.

use std::array::from_fn;

use super::ranks::{Axes, Plus};
use super::tables::{Position, entry, private_copy};
use crate::language::Sealed;
use crate::language::raw::Raw;
use crate::{
    Element, In, Integer, Map, Mapped, MappedMut, Max, Min, Portable, Result, View, ViewRef, Views,
    invalid, kernel, portable,
};

/// Offsets that are proved never to fall, such as those of the rows of a sparse matrix.
///
/// Segment `i` is `offsets[i]..offsets[i + 1]`. [`ViewRef::segments`] cuts a view by them, and a
/// kernel that captures them sees a [`SegmentsIn`].
#[derive(Debug, Views)]
pub struct Segments<I: Integer = u32> {
    offsets: View<I, 1>,
    #[views(skip)]
    longest: usize,
    #[views(skip)]
    end: usize,
}

impl<I: Integer> Segments<I> {
    /// Copies and checks `offsets` on their device, and waits for the verdict. There is one more
    /// offset than there are segments.
    ///
    /// # Errors
    /// There is no offset, one is negative or below the one before it, or the device fails.
    #[track_caller]
    pub fn new(offsets: &ViewRef<I, 1>) -> Result<Self> {
        let (offsets, label) = (private_copy(offsets)?, offsets.label());
        if offsets.is_empty() {
            return Err(invalid(format!(
                "offsets `{label}`: there are none, but n segments take n + 1 offsets"
            )));
        }
        let check = kernel!(|i| {
            let (before, here) = (offsets[i.max(1) - 1], offsets[i]);
            let fault = if here < before || here < I::ZERO { i } else { usize::MAX };
            (fault, here.position().wrapping_sub(before.position()), here.position())
        });
        let (device, all) = (offsets.device(), 0..offsets.len());
        let (fault, longest, end) =
            device.parallel_reduce("check offsets", all, (Min, Max, Max), check)?;
        if fault == usize::MAX {
            return Ok(Self { offsets, longest, end });
        }
        let reason = match fault {
            0 => "negative".into(),
            _ => format!("below the {} before it", entry(&offsets, fault - 1)?),
        };
        let offset = entry(&offsets, fault)?;
        Err(invalid(format!("offsets `{label}`: the {offset} at position {fault} is {reason}")))
    }

    /// The number of segments.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no segments.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of the longest segment.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The offsets, for reading.
    pub fn offsets(&self) -> &ViewRef<I, 1> {
        &self.offsets
    }

    /// The handle on the offsets, and `extents` with its first axis cut into segments.
    #[track_caller]
    pub(super) fn cut<const R: usize, const K: usize>(
        &self,
        extents: [usize; R],
        what: &dyn std::fmt::Debug,
    ) -> (SegmentsIn<'_, I>, [usize; K]) {
        let (label, end) = (self.offsets.label(), self.end);
        assert!(end <= extents[0], "offsets `{label}` end at {end}, beyond {what:?}");
        let extents = from_fn(|axis| match axis {
            0 => self.len(),
            1 => self.longest,
            _ => extents[axis - 1],
        });
        // SAFETY: it goes into a map, which only a launch uses.
        (unsafe { crate::__private::Handles::handle(self) }, extents)
    }
}

#[portable]
impl<I: Integer> SegmentsIn<'_, I> {
    /// The position at which segment `i` starts.
    pub fn start(&self, i: impl Integer) -> usize {
        self.offsets[i].position()
    }

    /// The length of segment `i`.
    pub fn len_of(&self, i: impl Integer) -> usize {
        let start = self.start(i);
        self.start(i.position() + 1) - start
    }
}

/// The map of [`ViewRef::segments`]: one index chooses a segment, and the next a place in it.
#[derive(Clone, Copy, Portable)]
pub struct Segmented<'a, I: Integer = u32> {
    segments: SegmentsIn<'a, I>,
    stride: usize,
}

/// What a helper takes for [`ViewRef::segments`].
pub type SegmentedIn<'a, T, const R: usize = 2, I = u32> = In<'a, T, R, Segmented<'a, I>>;

impl<I: Integer> Sealed for Segmented<'_, I> {}

// The offsets never fall, and end within the view.
#[portable]
impl<I: Integer, const R: usize> Map<R> for Segmented<'_, I> {
    const LEAD: usize = 1;

    fn shape(&self, index: [i64; R], axis: usize, extent: usize, stride: usize) -> (usize, usize) {
        (if axis == 1 { self.segments.len_of(index[0]) } else { extent }, stride)
    }

    fn offset(&self, index: [i64; R]) -> usize {
        self.segments.start(index[0]) * self.stride
    }
}

impl<T: Element, const R: usize> ViewRef<T, R> {
    /// Cuts the first axis into segments.
    ///
    /// A kernel's `rows[[i, k]]` is `x[offsets[i] + k]`, and `rows[[i, ..]]` is the whole segment.
    /// Any other axes follow.
    ///
    /// # Panics
    /// The offsets end beyond the first axis.
    #[track_caller]
    pub fn segments<'a, I: Integer, const K: usize>(
        &'a self,
        segments: &'a Segments<I>,
    ) -> Mapped<'a, T, K, Segmented<'a, I>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        let ((segments, extents), strides) = (segments.cut(self.extents(), &self), self.strides());
        let map = Segmented { segments, stride: strides[0] };
        let strides = from_fn(|axis| strides[axis.saturating_sub(1)]);
        Mapped { raw: Raw::of(self).under(map, extents, strides) }
    }

    /// Like [`ViewRef::segments`], for writing.
    #[track_caller]
    pub fn segments_mut<'a, I: Integer, const K: usize>(
        &'a mut self,
        segments: &'a Segments<I>,
    ) -> MappedMut<'a, T, K, Segmented<'a, I>>
    where
        Axes<R>: Plus<1, Sum = Axes<K>>,
    {
        // SAFETY: the view is borrowed exclusively, and segments do not overlap.
        unsafe { self.segments(segments).into_mut() }
    }
}
