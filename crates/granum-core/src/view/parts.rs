//! Disjoint parts of a view.

use std::array::from_fn;
use std::marker::PhantomData;
use std::ops::Range;

use super::{Header, SubView, SubViewMut};
use crate::patterns::ranks::{Axes, LessOne};
use crate::patterns::{fits, overlap};
use crate::{Element, Memory, ViewRef};

impl<T: Element, const R: usize, M: Memory> ViewRef<T, R, M> {
    /// The parts in these ranges of `axis`. A kernel may write some and read the others.
    ///
    /// # Panics
    /// There is no such axis, a range lies outside it or runs backwards, or two overlap.
    #[track_caller]
    pub fn parts_mut<const N: usize>(
        &mut self,
        axis: usize,
        ranges: [Range<usize>; N],
    ) -> [SubViewMut<'_, T, R, M>; N] {
        assert!(axis < R, "{self:?} has no axis {axis}");
        let extents = self.extents();
        self.boxes_mut(
            ranges.map(|range| from_fn(|k| if k == axis { range.clone() } else { 0..extents[k] })),
        )
    }

    /// The parts in these boxes, such as an interior and the ghosts around it.
    ///
    /// # Panics
    /// A range lies outside its axis or runs backwards, or two boxes overlap.
    #[track_caller]
    pub fn boxes_mut<const N: usize>(
        &mut self,
        boxes: [[Range<usize>; R]; N],
    ) -> [SubViewMut<'_, T, R, M>; N] {
        for (k, part) in boxes.iter().enumerate() {
            assert!(fits(part, &self.extents()), "part {part:?} is out of range for {self:?}");
            if let Some(other) = boxes[..k].iter().find(|other| overlap(part, *other)) {
                panic!("parts {other:?} and {part:?} of {self:?} overlap");
            }
        }
        let strides = self.strides();
        boxes.map(|part| {
            let skipped = (0..R).map(|axis| part[axis].start * strides[axis]).sum();
            SubViewMut(self.part(skipped, part.map(|range| range.len()), strides), PhantomData)
        })
    }

    /// A part for each index of `axis`, without that axis: `let [rho, mx, e] = u.components(0)`.
    ///
    /// # Panics
    /// There is no such axis, or its extent is not the number of parts.
    #[track_caller]
    pub fn components<const N: usize, const K: usize>(
        &self,
        axis: usize,
    ) -> [SubView<'_, T, K, M>; N]
    where
        Axes<R>: LessOne<Rest = Axes<K>>,
    {
        self.component_headers(axis).map(|header| SubView(header, PhantomData))
    }

    /// Like [`ViewRef::components`], for writing. A kernel may write some and read the others.
    #[track_caller]
    pub fn components_mut<const N: usize, const K: usize>(
        &mut self,
        axis: usize,
    ) -> [SubViewMut<'_, T, K, M>; N]
    where
        Axes<R>: LessOne<Rest = Axes<K>>,
    {
        self.component_headers(axis).map(|header| SubViewMut(header, PhantomData))
    }

    #[track_caller]
    fn component_headers<const N: usize, const K: usize>(
        &self,
        axis: usize,
    ) -> [Header<T, K, M>; N] {
        assert!(axis < R, "{self:?} has no axis {axis}");
        assert!(self.extent(axis) == N, "axis {axis} of {self:?} does not have {N} components");
        let others = |all: [usize; R]| from_fn(|k| all[k + usize::from(k >= axis)]);
        let (extents, strides) = (self.extents(), self.strides());
        from_fn(|k| self.part(k * strides[axis], others(extents), others(strides)))
    }

    fn part<const K: usize>(
        &self,
        skipped: usize,
        extents: [usize; K],
        strides: [usize; K],
    ) -> Header<T, K, M> {
        // An empty part may start past the end of the storage.
        let pointer = self.pointer().wrapping_add(if extents.contains(&0) { 0 } else { skipped });
        Header { storage: self.0.storage.clone(), pointer, extents, strides, memory: PhantomData }
    }
}
