//! The same elements under other extents.

use std::marker::PhantomData;

use super::shape::Chooser;
use super::{Header, MAX_RANK, SubView, SubViewMut};
use crate::{Element, Layout, Memory, Result, ViewRef, invalid};

/// The number of elements, unless their strides would overflow.
fn addressable_len<const K: usize>(extents: [usize; K]) -> Option<usize> {
    let span = extents.iter().try_fold(1usize, |span, &extent| span.checked_mul(extent.max(1)))?;
    (span <= isize::MAX as usize).then(|| extents.iter().product())
}

impl<T: Element, const R: usize, M: Memory> ViewRef<T, R, M> {
    /// The same elements in the same row-major order, under other extents. Nothing is copied.
    ///
    /// A view with one axis longer than one can always be reshaped. Any other must have been made
    /// with [`Layout::RowMajor`] stated, since the default differs between devices.
    ///
    /// # Errors
    /// The number of elements differs, the layout is another or was not stated, or the view is a
    /// part with gaps between its rows. The verdict is the same on every device.
    pub fn reshape<const K: usize>(&self, extents: [usize; K]) -> Result<SubView<'_, T, K, M>> {
        Ok(SubView(self.reshaped_header(extents)?, PhantomData))
    }

    /// Like [`ViewRef::reshape`], for writing.
    ///
    /// # Errors
    /// As for [`ViewRef::reshape`].
    pub fn reshape_mut<const K: usize>(
        &mut self,
        extents: [usize; K],
    ) -> Result<SubViewMut<'_, T, K, M>> {
        Ok(SubViewMut(self.reshaped_header(extents)?, PhantomData))
    }

    /// The run of a vector from `start` on, as a row-major view.
    ///
    /// # Panics
    /// The run does not lie within the vector.
    pub(crate) fn run<const K: usize>(
        &self,
        start: usize,
        extents: [usize; K],
    ) -> SubView<'_, T, K, M> {
        SubView(self.run_header(start, extents), PhantomData)
    }

    /// Like [`ViewRef::run`], for writing.
    pub(crate) fn run_mut<const K: usize>(
        &mut self,
        start: usize,
        extents: [usize; K],
    ) -> SubViewMut<'_, T, K, M> {
        SubViewMut(self.run_header(start, extents), PhantomData)
    }

    fn run_header<const K: usize>(&self, start: usize, extents: [usize; K]) -> Header<T, K, M> {
        const { assert!(R == 1) };
        let len = addressable_len(extents).expect("a run can be addressed");
        assert!(start <= self.len() && len <= self.len() - start, "a run lies within its vector");
        self.evenly_spaced(if len == 0 { 0 } else { start }, extents, self.strides()[0])
    }

    fn reshaped_header<const K: usize>(&self, extents: [usize; K]) -> Result<Header<T, K, M>> {
        const { assert!(K <= MAX_RANK, "a view has at most eight axes") };
        let refuse =
            |why| Err(invalid(format!("{self:?} cannot be reshaped to {extents:?}: {why}")));
        if addressable_len(extents) != Some(self.len()) {
            return refuse("the number of elements differs");
        }
        if self.len() <= 1 {
            return Ok(self.evenly_spaced(0, extents, 1));
        }
        let axes = self.extents().into_iter().zip(self.strides());
        let mut long_axes = axes.filter(|&(extent, _)| extent > 1).rev();
        let (mut spanned, step) = long_axes.next().expect("it has several elements");
        for (extent, stride) in long_axes {
            if self.storage().layout_chosen_by != Chooser::Program {
                return refuse(
                    "its layout is the device's default; make it with `View::zeros_with_layout` \
                     and `Layout::RowMajor`",
                );
            }
            if stride != spanned * step {
                return refuse(
                    "its elements are not evenly spaced in row-major order; copy it to a view \
                     with `Layout::RowMajor`",
                );
            }
            spanned *= extent;
        }
        Ok(self.evenly_spaced(0, extents, step))
    }

    /// A row-major view of every `step`th element, of which the first `skipped` are left out.
    fn evenly_spaced<const K: usize>(
        &self,
        skipped: usize,
        extents: [usize; K],
        step: usize,
    ) -> Header<T, K, M> {
        let strides = Layout::RowMajor.strides(extents).map(|stride| stride * step);
        let (storage, pointer) =
            (self.0.storage.clone(), self.pointer().wrapping_add(skipped * step));
        Header { storage, pointer, extents, strides, memory: PhantomData }
    }
}
