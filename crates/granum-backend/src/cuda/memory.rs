//! CUDA device memory, allocated and freed in stream order where the card allows it.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{CUdeviceptr, CUmemPool_attribute, CUresult};
use cudarc::driver::{DriverError, result};

use super::discovery::FoundDevice;
use super::stream::Stream;
use crate::Result;

pub(super) struct Memory {
    address: CUdeviceptr,
    pub(super) bytes: usize,
    /// The stream that allocated it, and will free it.
    home: Arc<Stream>,
    /// Whether another stream has used it, so that the order of `home` says too little.
    has_travelled: AtomicBool,
}

impl Memory {
    pub(super) fn new(home: &Arc<Stream>, bytes: usize) -> Result<Self> {
        // The driver has no empty allocations.
        let allocate = || allocate(home, bytes.max(1));
        let address = home
            .context
            .call("allocate", allocate)
            .map_err(|error| error.context(format_args!("{bytes} bytes of device memory")))?;
        Ok(Self { address, bytes, home: Arc::clone(home), has_travelled: AtomicBool::new(false) })
    }

    /// The address, for work that is about to be queued on `stream`.
    #[inline]
    pub(super) fn address_on(&self, stream: &Stream) -> Result<&CUdeviceptr> {
        if !ptr::eq(&*self.home, stream) {
            let is_ours = ptr::eq(self.home.context, stream.context);
            assert!(is_ours, "the buffer belongs to another device");
            if !self.has_travelled.load(Ordering::Acquire) {
                // The allocation itself may still be queued.
                self.home.wait()?;
                self.has_travelled.store(true, Ordering::Release);
            }
        }
        Ok(&self.address)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let is_pooled = self.home.context.device.has_memory_pools;
        let must_wait = *self.has_travelled.get_mut() || !is_pooled;
        // An error here means that the context is lost, which the next wait reports.
        let _ = self.home.context.call("free memory", || {
            if must_wait {
                result::ctx::synchronize()?;
            }
            if is_pooled {
                // SAFETY: every use has ended, or is ahead of this on the same stream.
                unsafe { result::free_async(self.address, self.home.raw()) }
            } else {
                // SAFETY: every use has ended.
                unsafe { result::free_sync(self.address) }
            }
        });
    }
}

/// By default a pool gives its free memory back at every wait, and the next allocation is slow.
/// It may stay as large as a quarter of the card, so that other processes can have the rest.
pub(super) fn keep_freed_memory(device: &FoundDevice) -> Result<(), DriverError> {
    if !device.has_memory_pools {
        return Ok(());
    }
    let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    let mut threshold = device.memory_bytes as u64 / 4;
    // SAFETY: the device has a pool, and this attribute is a `u64`.
    unsafe {
        let pool = result::device::get_default_mem_pool(device.handle)?;
        result::mem_pool::set_attribute(pool, attribute, (&raw mut threshold).cast())
    }
}

/// The stream's context must be current.
fn allocate(stream: &Stream, bytes: usize) -> Result<CUdeviceptr, DriverError> {
    const OUT_OF_MEMORY: DriverError = DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY);

    let device = stream.context.device;
    // The driver may call such a size invalid, or fill the pool before it gives up.
    if bytes > device.memory_bytes {
        return Err(OUT_OF_MEMORY);
    }
    if !device.has_memory_pools {
        // SAFETY: the memory is only handed out as having unspecified contents.
        return unsafe { result::malloc_sync(bytes) };
    }
    // SAFETY: as above, and the stream is alive.
    let attempt = || unsafe { result::malloc_async(stream.raw(), bytes) };
    match attempt() {
        Err(OUT_OF_MEMORY) => {
            // Frees that are still queued, or pieces that the pool keeps, may make the room.
            result::ctx::synchronize()?;
            // SAFETY: the device has a pool, and trimming leaves live allocations alone.
            unsafe {
                result::mem_pool::trim_to(result::device::get_default_mem_pool(device.handle)?, 0)
            }?;
            attempt()
        }
        outcome => outcome,
    }
}
