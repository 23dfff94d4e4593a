//! Atomic access through a map.

use crate::{AtomicNumber, AtomicView, Blocked, Blocks, Map, MappedMut, Offset, OffsetView};

impl<T: AtomicNumber, const R: usize, M: Map<R>> MappedMut<'_, T, R, M> {
    /// As [`ViewRef::atomic`](crate::ViewRef::atomic), with the same indices as this form.
    pub fn atomic(&mut self) -> AtomicView<'_, T, R, M> {
        AtomicView { raw: self.shared.raw }
    }
}

impl<T: AtomicNumber, const R: usize> Blocks<T, R> {
    /// Borrows the blocks so that any iteration can update any element of any of them, atomically.
    pub fn atomic(&mut self) -> AtomicView<'_, T, R, Blocked<'_, R>> {
        AtomicView { raw: self.raw() }
    }
}

impl<T: AtomicNumber, const R: usize> OffsetView<T, R> {
    /// As [`ViewRef::atomic`](crate::ViewRef::atomic), with these lower bounds.
    pub fn atomic(&mut self) -> AtomicView<'_, T, R, Offset<R>> {
        AtomicView { raw: self.raw() }
    }
}
