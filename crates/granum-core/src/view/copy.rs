//! Copies between views of any layout, in any memory.

use std::mem::MaybeUninit;

use super::storage::Bytes;
use super::{Storage, SubView, SubViewMut};
use crate::device::{Accelerator, Engine};
use crate::{
    Device, Element, Error, ErrorKind, Host, Layout, Memory, Result, Space, View, ViewRef, invalid,
    kernel,
};

/// Copies each element of `source` to the same index of `target`.
///
/// The two may differ in layout, strides, memory and device. The copy is ordered with the other
/// work on their devices, and a host target is complete on return.
///
/// # Errors
/// The extents differ, a staging buffer does not fit in memory, or a driver fails.
///
/// # Panics
/// It has to wait for a kernel, and that kernel failed.
#[track_caller]
pub fn deep_copy<T: Element, const R: usize>(
    target: &mut ViewRef<T, R, impl Memory>,
    source: &ViewRef<T, R, impl Memory>,
) -> Result<()> {
    if target.extents() != source.extents() {
        return Err(invalid(format!(
            "deep_copy: the target is {target:?}, but the source is {source:?}"
        )));
    }
    if source.is_empty() {
        return Ok(());
    }
    copy(&mut target.on_owner_mut(), &source.on_owner())
}

#[track_caller]
fn copy<T: Element, const R: usize>(
    target: &mut ViewRef<T, R>,
    source: &ViewRef<T, R>,
) -> Result<()> {
    if target.device() == source.device() {
        return copy_within(target, source);
    }
    match (target.storage().is_on_host(), source.storage().is_on_host()) {
        (true, true) => {
            let sides = [target.device(), source.device()];
            let device = sides[usize::from(sides[1].threads() > sides[0].threads())].clone();
            // SAFETY: both views stay borrowed, the target exclusively, until the copy is done.
            let (mut target, source) =
                unsafe { (target.lend_to(&device), source.lend_to(&device)) };
            copy_within(&mut target, &source)
        }
        (false, false) => {
            let mut staged = source.dense_like(Host.owner(), source.device().default_layout())?;
            copy(&mut staged, source)?;
            copy(target, &staged)
        }
        // The host side chooses the order on the way, since a device rearranges faster.
        (target_on_host, _) => {
            let on_host: &ViewRef<T, R> = if target_on_host { target } else { source };
            let is_column_major = on_host.is_dense_in(Layout::ColumnMajor);
            let layout = if is_column_major { Layout::ColumnMajor } else { Layout::RowMajor };
            let packed =
                (!source.is_dense_in(layout)).then(|| source.packed(layout)).transpose()?;
            let source = packed.as_deref().unwrap_or(source);
            if target.is_dense_in(layout) {
                return transfer(target, source);
            }
            let mut staged = target.dense_like(target.device(), layout)?;
            transfer(&mut staged, source)?;
            copy_within(target, &staged)
        }
    }
}

#[track_caller]
fn copy_within<T: Element, const R: usize>(
    target: &mut ViewRef<T, R>,
    source: &ViewRef<T, R>,
) -> Result<()> {
    let (device, whole) = (source.device(), source.extents().map(|extent| 0..extent));
    let are_alike = |layout| target.is_dense_in(layout) && source.is_dense_in(layout);
    if let Some(accelerator) = source.accelerator()
        && (are_alike(Layout::RowMajor) || are_alike(Layout::ColumnMajor))
    {
        let (to, from) = (target.start_in_buffer(), source.start_in_buffer());
        return accelerator.queue.copy(to, from, source.len() * size_of::<T>());
    }
    device.parallel_for("deep_copy", whole, kernel!(|at: [usize; R]| target[at] = source[at]))
}

/// Copies between host memory and an accelerator. Both views are dense in one layout.
#[track_caller]
fn transfer<T: Element, const R: usize>(
    target: &mut ViewRef<T, R>,
    source: &ViewRef<T, R>,
) -> Result<()> {
    let bytes = |view: &ViewRef<T, R>| {
        std::ptr::slice_from_raw_parts_mut(
            view.pointer().cast::<MaybeUninit<u8>>(),
            view.len() * size_of::<T>(),
        )
    };
    match (target.accelerator(), source.accelerator()) {
        (Some(accelerator), None) => {
            let (buffer, offset) = target.start_in_buffer();
            // SAFETY: the source is dense in host memory, and borrowed.
            accelerator.queue.write(buffer, offset, unsafe { &*bytes(source) })
        }
        (None, Some(accelerator)) => {
            let (buffer, offset) = source.start_in_buffer();
            // SAFETY: the target is dense in host memory and borrowed exclusively, and gets elements.
            accelerator.read(buffer, offset, unsafe { &mut *bytes(target) })
        }
        _ => unreachable!("exactly one side is on the host"),
    }
}

impl<T: Element, const R: usize> ViewRef<T, R> {
    fn accelerator(&self) -> Option<&Accelerator> {
        match self.device().engine() {
            Engine::Accelerator(accelerator) => Some(accelerator),
            Engine::Host(_) => None,
        }
    }

    fn start_in_buffer(&self) -> (&granum_backend::Buffer, usize) {
        (self.storage().buffer(), self.pointer().addr())
    }

    fn dense_like(&self, device: &Device, layout: Layout) -> Result<View<T, R>> {
        View::zeros_with_layout(device, self.label(), self.extents(), layout)
    }

    fn packed(&self, layout: Layout) -> Result<View<T, R>> {
        let mut packed = self.dense_like(self.device(), layout)?;
        copy_within(&mut packed, self)?;
        Ok(packed)
    }

    /// The same host memory as a view of another CPU device.
    ///
    /// # Safety
    /// The result must be used as if it were a borrow of `self`.
    unsafe fn lend_to(&self, device: &Device) -> View<T, R> {
        let label = self.storage().label.clone();
        let storage = Storage {
            label,
            bytes: Bytes::Borrowed,
            device: device.clone(),
            layout_is_stated: false,
        };
        View::over(storage, self.pointer(), self.extents(), self.strides())
    }
}

impl<T: Element, const R: usize, M: Memory> ViewRef<T, R, M> {
    /// Sets every element to `value`.
    ///
    /// # Errors
    /// The driver fails.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let mut view = self.on_owner_mut();
        let (device, whole) = (view.device().clone(), view.extents().map(|extent| 0..extent));
        device.parallel_for("fill", whole, kernel!(|at: [usize; R]| view[at] = value))
    }

    /// The elements in row-major order, whatever the layout. It waits for the kernels before it.
    ///
    /// # Errors
    /// There is not enough memory, or the driver fails.
    ///
    /// # Panics
    /// A kernel that it waits for failed.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (mut elements, extents) = (Vec::new(), self.extents());
        elements.try_reserve_exact(self.len()).map_err(|error| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("{self:?} does not fit on the host: {error}"),
            )
        })?;
        // SAFETY: zero is a value of every element type.
        elements.resize(self.len(), unsafe { std::mem::zeroed() });
        let label = self.storage().label.clone();
        let storage = Storage {
            label,
            bytes: Bytes::Borrowed,
            device: Host.owner().clone(),
            layout_is_stated: false,
        };
        let strides = Layout::RowMajor.strides(extents);
        deep_copy(
            &mut View::<T, R, Host>::over(storage, elements.as_mut_ptr(), extents, strides),
            self,
        )?;
        Ok(elements)
    }

    /// The view as its owning device sees it. Host memory has a private one.
    fn on_owner(&self) -> SubView<'_, T, R> {
        SubView(self.0.retyped(), std::marker::PhantomData)
    }

    fn on_owner_mut(&mut self) -> SubViewMut<'_, T, R> {
        SubViewMut(self.0.retyped(), std::marker::PhantomData)
    }
}
