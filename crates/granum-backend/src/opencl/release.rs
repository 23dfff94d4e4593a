//! Driver objects whose release cannot panic.
//!
//! The `Drop` of `opencl3` panics if the driver refuses, as it may after a GPU reset. The next wait
//! reports such a loss.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use opencl3::command_queue::{CommandQueue, release_command_queue};
use opencl3::event::{Event, release_event};
use opencl3::kernel::{Kernel, release_kernel};
use opencl3::memory::{Buffer, ClMem, release_mem_object};
use opencl3::program::{Program, release_program};

use super::context::DeviceContext;

pub(super) trait Release {
    /// Gives the handle back, whatever the driver answers.
    ///
    /// # Safety
    /// The object must be neither used nor dropped afterwards.
    unsafe fn release(&self);
}

macro_rules! released_by {
    ($($object:ty => $release:ident),*) => {$(
        impl Release for $object {
            unsafe fn release(&self) {
                // SAFETY: the object holds one reference, which the caller gives up.
                let _ = unsafe { $release(self.get()) };
            }
        }
    )*};
}

released_by!(
    Buffer<u8> => release_mem_object,
    CommandQueue => release_command_queue,
    Event => release_event,
    Kernel => release_kernel,
    Program => release_program
);

/// Owns an object, and releases it without its own `Drop`.
pub(super) struct Quiet<T: Release>(ManuallyDrop<T>);

impl<T: Release> Quiet<T> {
    pub(super) fn new(object: T) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<T: Release> Drop for Quiet<T> {
    fn drop(&mut self) {
        // SAFETY: this is the last use, and the object is never dropped.
        unsafe { self.0.release() };
    }
}

impl<T: Release> Deref for Quiet<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Release> DerefMut for Quiet<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A driver object and its context, in whose turn it is released.
pub(super) struct Owned<T> {
    pub(super) context: &'static DeviceContext,
    pub(super) object: ManuallyDrop<T>,
}

impl<T> Owned<T> {
    pub(super) fn new(context: &'static DeviceContext, object: T) -> Self {
        Self { context, object: ManuallyDrop::new(object) }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        let _turn = self.context.turn();
        // SAFETY: the object is not used again.
        unsafe { ManuallyDrop::drop(&mut self.object) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_release_is_no_panic() {
        // A null handle is refused, and so is any call where OpenCL is missing.
        drop(Quiet::new(Event::new(std::ptr::null_mut())));
        drop(Quiet::new(Buffer::<u8>::new(std::ptr::null_mut())));
    }
}
