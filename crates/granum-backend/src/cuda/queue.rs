//! A CUDA stream behind the [`Queue`] seam.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::result;
use cudarc::driver::sys::{CUdeviceptr, CUfunction};
use smallvec::SmallVec;

use super::context::{DeviceContext, Handle};
use super::memory::Memory;
use super::stream::Stream;
use crate::checks::{assert_within, downcast};
use crate::{Buffer, Function, Grid, Queue, QueueInfo, Result};

/// A launch with no more parameters than this allocates nothing.
const INLINE_PARAMETERS: usize = 32;

struct EntryPoint {
    context: &'static DeviceContext,
    handle: Handle<CUfunction>,
}

pub(super) struct CudaQueue {
    context: &'static DeviceContext,
    stream: Arc<Stream>,
}

impl CudaQueue {
    pub(super) fn new(context: &'static DeviceContext) -> Result<Self> {
        Ok(Self { context, stream: Arc::new(Stream::new(context)?) })
    }

    /// The start of a range, which `buffer` must hold.
    fn address(&self, buffer: &Buffer, offset: usize, bytes: usize) -> Result<CUdeviceptr> {
        let memory: &Memory = downcast(&**buffer);
        assert_within(offset, bytes, memory.bytes);
        Ok(memory.address_on(&self.stream)? + offset as CUdeviceptr)
    }
}

impl Queue for CudaQueue {
    fn info(&self) -> &QueueInfo {
        &self.context.device.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        Ok(Box::new(Memory::new(&self.stream, bytes)?))
    }

    fn fill(&self, buffer: &Buffer, offset: usize, bytes: usize, byte: u8) -> Result<()> {
        let address = self.address(buffer, offset, bytes)?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the range is checked, and its memory is freed only after queued work.
        self.context.call("fill a buffer", || unsafe {
            result::memset_d8_async(address, byte, bytes, self.stream.raw())
        })
    }

    fn write(&self, buffer: &Buffer, offset: usize, source: &[MaybeUninit<u8>]) -> Result<()> {
        let address = self.address(buffer, offset, source.len())?;
        if source.is_empty() {
            return Ok(());
        }
        // SAFETY: the range is checked, and `source` is borrowed until the wait has ended.
        self.context.call("copy to the device", || unsafe {
            result::memcpy_htod_async(address, source, self.stream.raw())
        })?;
        // If the application has page-locked `source`, the call returns before reading it.
        self.wait()
    }

    fn read(&self, buffer: &Buffer, offset: usize, target: &mut [MaybeUninit<u8>]) -> Result<()> {
        let address = self.address(buffer, offset, target.len())?;
        if !target.is_empty() {
            // SAFETY: the range is checked, and `target` is borrowed until the wait has ended.
            self.context.call("copy from the device", || unsafe {
                result::memcpy_dtoh_async(target, address, self.stream.raw())
            })?;
        }
        self.wait()
    }

    fn copy(&self, target: (&Buffer, usize), source: (&Buffer, usize), bytes: usize) -> Result<()> {
        let to = self.address(target.0, target.1, bytes)?;
        let from = self.address(source.0, source.1, bytes)?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are checked, and their memory is freed only after queued work.
        self.context.call("copy on the device", || unsafe {
            result::memcpy_dtod_async(to, from, bytes, self.stream.raw())
        })
    }

    fn compile(&self, source: &str, entry: &str) -> Result<Function> {
        let handle = self.context.function(source, entry)?;
        Ok(Box::new(EntryPoint { context: self.context, handle }))
    }

    unsafe fn launch(
        &self,
        function: &Function,
        grid: Grid,
        buffers: &[&Buffer],
        words: &[u64],
    ) -> Result<()> {
        let entry: &EntryPoint = downcast(&**function);
        assert!(ptr::eq(entry.context, self.context), "the function belongs to another device");

        // The driver takes a pointer to each value, and copies the values before it returns.
        let mut parameters = SmallVec::<[*mut c_void; INLINE_PARAMETERS]>::new();
        for &buffer in buffers {
            let address = downcast::<Memory>(&**buffer).address_on(&self.stream)?;
            parameters.push(ptr::from_ref(address).cast_mut().cast());
        }
        parameters.push(words.as_ptr().cast_mut().cast());

        let (groups, threads, stream) =
            (grid.groups.into(), grid.threads.into(), self.stream.raw());
        // SAFETY: the caller vouches for the arguments and for what the kernel does with them.
        self.context.call("launch a kernel", || unsafe {
            result::launch_kernel(entry.handle.0, groups, threads, 0, stream, &mut parameters)
        })
    }

    fn wait(&self) -> Result<()> {
        self.stream.wait()
    }
}
