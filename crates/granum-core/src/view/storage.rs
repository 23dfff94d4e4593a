//! Allocations, and the kinds of memory that a view's type can name.

use std::sync::{Arc, OnceLock};

use granum_backend::{Buffer, HostBuffer};

use crate::device::Engine;
use crate::language::Sealed;
use crate::{Device, Result};

/// Where a view's elements are: [`DeviceMemory`] or [`Host`].
pub trait Memory: Sealed + Send + Sync + 'static {}

/// Memory that only kernels and copies reach, even when the device is a CPU.
#[derive(Clone, Copy, Debug)]
pub struct DeviceMemory;

/// Memory that host code indexes, and kernels cannot capture. `&Host` also makes views in it.
#[derive(Clone, Copy, Debug)]
pub struct Host;

impl Sealed for DeviceMemory {}
impl Sealed for Host {}
impl Sealed for Device {}
impl Sealed for &Device {}
impl Memory for DeviceMemory {}
impl Memory for Host {}

/// Something that a view can be made in: a [`Device`], or [`Host`].
pub trait Space: Sealed {
    /// The memory of its views.
    type Memory: Memory;

    #[doc(hidden)]
    fn owner(&self) -> &Device;
}

impl Space for Device {
    type Memory = DeviceMemory;

    fn owner(&self) -> &Device {
        self
    }
}

impl Space for &Device {
    type Memory = DeviceMemory;

    fn owner(&self) -> &Device {
        self
    }
}

impl Space for Host {
    type Memory = Self;

    /// A CPU device that users never see, so that a host view is copied by the same kernels.
    fn owner(&self) -> &Device {
        static OWNER: OnceLock<Device> = OnceLock::new();
        OWNER.get_or_init(|| {
            Device::on_host("host", 1).expect("one thread needs nothing from the system")
        })
    }
}

pub(crate) enum Bytes {
    Host(Arc<HostBuffer>),
    /// Host memory that a copy borrows for a moment.
    Borrowed,
    Device(Buffer),
}

/// An allocation, which a view and its subviews share.
pub(crate) struct Storage {
    pub label: Arc<str>,
    pub bytes: Bytes,
    pub device: Device,
    /// Whether the program chose the layout, which is then the same on every device.
    #[allow(dead_code)]
    pub layout_is_stated: bool,
}

impl Storage {
    /// Zeroed memory, and the address of its start: null, unless it is host memory.
    pub fn zeroed(
        device: &Device,
        label: &str,
        size: usize,
        align: usize,
    ) -> Result<(Self, *mut u8)> {
        let allocate = || match device.engine() {
            Engine::Host(pool) => HostBuffer::zeroed(size, align, Some(pool)).map(Bytes::of_host),
            Engine::Accelerator(accelerator) => {
                let buffer = accelerator.queue.allocate(size)?;
                accelerator.queue.fill(&buffer, 0, size, 0)?;
                Ok((Bytes::Device(buffer), std::ptr::null_mut()))
            }
        };
        let (bytes, start) =
            allocate().map_err(|error| error.context(format!("view `{label}`")))?;
        Ok((
            Self { label: label.into(), bytes, device: device.clone(), layout_is_stated: false },
            start,
        ))
    }

    pub fn is_on_host(&self) -> bool {
        !matches!(self.bytes, Bytes::Device(_))
    }

    pub fn buffer(&self) -> &Buffer {
        let Bytes::Device(buffer) = &self.bytes else {
            unreachable!("an accelerator has only buffers")
        };
        buffer
    }
}

impl Bytes {
    pub fn of_host(buffer: HostBuffer) -> (Self, *mut u8) {
        let start = buffer.as_ptr();
        (Self::Host(Arc::new(buffer)), start)
    }
}
