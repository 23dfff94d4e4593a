//! Direct access to the elements of host views.

use std::ops::{Index, IndexMut};

use granum_ir::fault;

use super::shape::Chooser;
use crate::{Element, Host, Layout, ViewIndex, ViewRef};

impl<T: Element, const R: usize> ViewRef<T, R, Host> {
    /// The elements in row-major order, if that is how they lie in memory, without gaps.
    ///
    /// The answer is the same on every device. So it is `None` where the layout follows a device's
    /// default for several axes, as in a mirror or in the host's side of a shared or a dual view.
    /// State [`Layout::RowMajor`] for the view on the device, or use `move_to` or `to_vec`.
    pub fn as_slice(&self) -> Option<&[T]> {
        // SAFETY: the elements are dense, initialised and borrowed with the view.
        self.is_a_slice().then(|| unsafe { &*self.span() })
    }

    /// Like [`ViewRef::as_slice`], for writing.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: the elements are dense, initialised and borrowed exclusively with the view.
        self.is_a_slice().then(|| unsafe { &mut *self.span() })
    }

    fn is_a_slice(&self) -> bool {
        !self.follows_a_device() && self.is_dense_in(Layout::RowMajor)
    }

    /// Whether its strides would be others if the program ran on another device.
    pub(crate) fn follows_a_device(&self) -> bool {
        self.storage().layout_chosen_by == Chooser::Device
    }

    fn span(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.pointer(), self.len())
    }

    #[inline]
    #[track_caller]
    fn element(&self, index: [i64; R]) -> *mut T {
        let (extents, strides) = (self.extents(), self.strides());
        if (0..R).any(|axis| index[axis] as usize >= extents[axis]) {
            panic!("{}", fault::outside_view(self.label(), &index.map(Some), &extents));
        }
        self.pointer().wrapping_add((0..R).map(|axis| index[axis] as usize * strides[axis]).sum())
    }
}

impl<T: Element, const R: usize, I: ViewIndex<R>> Index<I> for ViewRef<T, R, Host> {
    type Output = T;

    #[inline]
    fn index(&self, index: I) -> &T {
        // SAFETY: the element is in range, and borrowed with the view.
        unsafe { &*self.element(index.coordinates()) }
    }
}

impl<T: Element, const R: usize, I: ViewIndex<R>> IndexMut<I> for ViewRef<T, R, Host> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: the element is in range, and borrowed exclusively with the view.
        unsafe { &mut *self.element(index.coordinates()) }
    }
}
