//! Views whose rank is a run-time value.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::owned::check_len;
use super::shape::Shape;
use super::{Header, MAX_RANK, SubView, SubViewMut};
use crate::device::graph::lendable;
use crate::language::conversions::{Writable, captured_as};
use crate::{DeviceMemory, Element, In, Layout, Memory, Result, Space, View, ViewRef, invalid};

/// An array whose rank, from 0 to 8, is known only at run time. It is row-major on every device.
///
/// It derefs to the [`ViewRef`] of rank 1 that holds its elements in that order, which is also what
/// a kernel sees of it. [`DynView::as_rank`] and [`DynView::padded`] give it axes.
pub struct DynView<T, M = DeviceMemory> {
    flat: View<T, 1, M>,
    /// Those past the rank are one.
    extents: [usize; MAX_RANK],
    rank: usize,
}

impl<T: Element, M: Memory> DynView<T, M> {
    /// As [`View::zeros`], with as many axes as `shape` has extents.
    ///
    /// # Errors
    /// There are more than eight, or there is not enough memory.
    pub fn zeros(space: &impl Space<Memory = M>, label: &str, shape: &[usize]) -> Result<Self> {
        Self::new(label, shape, |len| View::zeros(space, label, [len]))
    }

    /// As [`View::from_vec`].
    pub fn from_vec(
        space: &impl Space<Memory = M>,
        label: &str,
        shape: &[usize],
        elements: Vec<T>,
    ) -> Result<Self> {
        Self::new(label, shape, |len| {
            check_len(label, shape, elements.len())?;
            View::from_vec(space, label, [len], elements)
        })
    }

    fn new(
        label: &str,
        shape: &[usize],
        flat: impl FnOnce(usize) -> Result<View<T, 1, M>>,
    ) -> Result<Self> {
        let (mut extents, rank) = ([1; MAX_RANK], shape.len());
        if rank > MAX_RANK {
            return Err(invalid(format!(
                "view `{label}`: extents {shape:?} are more than eight axes"
            )));
        }
        extents[..rank].copy_from_slice(shape);
        let len = Shape::stated::<T>(label, extents, Layout::RowMajor)?.len();
        Ok(Self { flat: flat(len)?, extents, rank })
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.extents[..self.rank]
    }

    /// The view with its axes.
    ///
    /// # Errors
    /// Its rank is not `R`.
    pub fn as_rank<const R: usize>(&self) -> Result<SubView<'_, T, R, M>> {
        Ok(SubView(self.header(self.extents_at_rank()?), PhantomData))
    }

    /// Like [`DynView::as_rank`], for writing.
    pub fn as_rank_mut<const R: usize>(&mut self) -> Result<SubViewMut<'_, T, R, M>> {
        Ok(SubViewMut(self.header(self.extents_at_rank()?), PhantomData))
    }

    /// The view with its axes, followed by axes of length one up to eight. One kernel over this
    /// serves every rank.
    pub fn padded(&self) -> SubView<'_, T, MAX_RANK, M> {
        SubView(self.header(self.extents), PhantomData)
    }

    /// Like [`DynView::padded`], for writing.
    pub fn padded_mut(&mut self) -> SubViewMut<'_, T, MAX_RANK, M> {
        SubViewMut(self.header(self.extents), PhantomData)
    }

    fn extents_at_rank<const R: usize>(&self) -> Result<[usize; R]> {
        let refusal = |_| invalid(format!("{self:?} has rank {}, not {R}", self.rank));
        self.shape().try_into().map_err(refusal)
    }

    fn header<const R: usize>(&self, extents: [usize; R]) -> Header<T, R, M> {
        let (storage, pointer) = (self.flat.0.storage.clone(), self.flat.pointer());
        let strides = Layout::RowMajor.strides(extents);
        Header { storage, pointer, extents, strides, memory: PhantomData }
    }
}

impl<T, M> Deref for DynView<T, M> {
    type Target = ViewRef<T, 1, M>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.flat
    }
}

impl<T, M> DerefMut for DynView<T, M> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.flat
    }
}

impl<T: Element, M: Memory> fmt::Debug for DynView<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.storage().device.name();
        write!(f, "view `{}` with extents {:?} on `{device}`", self.label(), self.shape())
    }
}

captured_as! {
    [T: Element] DynView<T> => In<'a, T, 1>,
    // SAFETY: the caller's promise is the same.
    |self| unsafe { crate::__private::Handles::handle(&self.flat) }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Element> Writable<'a> for DynView<T> {
    type Source = <View<T, 1> as Writable<'a>>::Source;

    #[inline]
    fn source(&'a mut self) -> Self::Source {
        self.flat.source()
    }
}

lendable!([T: Element] DynView<T>);
