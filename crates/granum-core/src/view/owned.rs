//! Makes views, and moves them between memories.

use std::marker::PhantomData;
use std::sync::Arc;

use granum_backend::HostBuffer;

use super::storage::Bytes;
use super::{Header, MAX_RANK, Storage};
use crate::device::Engine;
use crate::{
    Device, Element, Error, ErrorKind, Host, Layout, Memory, Result, Space, View, deep_copy,
    invalid,
};

/// The number of elements, if a view with these extents can be addressed.
fn checked_len<T, const R: usize>(label: &str, extents: [usize; R]) -> Result<usize> {
    const { assert!(R <= MAX_RANK, "a view has at most eight axes") };
    let span = extents
        .iter()
        .try_fold(size_of::<T>().max(1), |size, &extent| size.checked_mul(extent.max(1)));
    if span.is_none_or(|bytes| bytes > isize::MAX as usize) {
        let message = format!("view `{label}`: extents {extents:?} are more than any memory holds");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    Ok(extents.iter().product())
}

impl<T: Element, const R: usize, M: Memory> View<T, R, M> {
    /// A view of zeros in `space`, which is a [`Device`] or [`Host`], in the layout that suits it.
    ///
    /// # Errors
    /// There is not enough memory.
    pub fn zeros(space: &impl Space<Memory = M>, label: &str, extents: [usize; R]) -> Result<Self> {
        Self::zeroed(space.owner(), label, extents, None)
    }

    /// A view of zeros in the given layout.
    ///
    /// # Errors
    /// There is not enough memory.
    pub fn zeros_with_layout(
        space: &impl Space<Memory = M>,
        label: &str,
        extents: [usize; R],
        layout: Layout,
    ) -> Result<Self> {
        Self::zeroed(space.owner(), label, extents, Some(layout))
    }

    fn zeroed(
        device: &Device,
        label: &str,
        extents: [usize; R],
        layout: Option<Layout>,
    ) -> Result<Self> {
        let size = checked_len::<T, R>(label, extents)? * size_of::<T>();
        let (storage, start) = Storage::zeroed(device, label, size, align_of::<T>())?;
        let storage = Storage { layout_is_stated: layout.is_some(), ..storage };
        let layout = layout.unwrap_or(device.default_layout());
        Ok(Self::over(storage, start.cast(), extents, layout.strides(extents)))
    }

    /// A view of `elements`, which are in row-major order. A CPU takes them over without a copy.
    ///
    /// # Errors
    /// Their number does not fit the extents, or there is not enough memory.
    pub fn from_vec(
        space: &impl Space<Memory = M>,
        label: &str,
        extents: [usize; R],
        elements: Vec<T>,
    ) -> Result<Self> {
        let (wanted, given) = (checked_len::<T, R>(label, extents)?, elements.len());
        if wanted != given {
            return Err(invalid(format!(
                "view `{label}`: extents {extents:?} take {wanted} elements, but {given} were given"
            )));
        }
        let (bytes, start) = Bytes::of_host(HostBuffer::from_vec(elements));
        let storage = Storage {
            label: label.into(),
            bytes,
            device: Host.owner().clone(),
            layout_is_stated: false,
        };
        View::<T, R, Host>::over(storage, start.cast(), extents, Layout::RowMajor.strides(extents))
            .move_to(space)
    }

    /// Moves the view to another device, or to or from [`Host`]. Among the CPU devices and the host
    /// nothing is copied.
    ///
    /// # Errors
    /// There is not enough memory, or a driver fails.
    #[track_caller]
    pub fn move_to<S: Space>(self, space: &S) -> Result<View<T, R, S::Memory>> {
        let Header { storage, pointer, extents, strides, .. } = &self.0;
        let device: &Device = space.owner();
        if let (Bytes::Host(buffer), Engine::Host(_)) = (&storage.bytes, device.engine()) {
            let (label, bytes) = (storage.label.clone(), Bytes::Host(buffer.clone()));
            return Ok(View::over(
                Storage { label, bytes, device: device.clone(), layout_is_stated: false },
                *pointer,
                *extents,
                *strides,
            ));
        }
        let mut moved = View::zeros(space, self.label(), *extents)?;
        deep_copy(&mut moved, &self)?;
        Ok(moved)
    }

    /// Changes the extents. Elements whose index is in both shapes stay, and new ones are zero. The
    /// label stays too, and the layout becomes the default.
    ///
    /// # Errors
    /// There is not enough memory for both shapes at once. The view is then unchanged.
    #[track_caller]
    pub fn resize(&mut self, extents: [usize; R]) -> Result<()> {
        let mut resized = View::zeros(&self.storage().device, self.label(), extents)?;
        let common = std::array::from_fn(|axis| extents[axis].min(self.extent(axis)));
        deep_copy(&mut resized.corner_mut(common), &self.corner_mut(common))?;
        self.0 = resized.0.retyped();
        Ok(())
    }

    /// The caller upholds the invariants of [`Header`].
    pub(super) fn over(
        storage: Storage,
        pointer: *mut T,
        extents: [usize; R],
        strides: [usize; R],
    ) -> Self {
        Self(Header { storage: Arc::new(storage), pointer, extents, strides, memory: PhantomData })
    }
}
