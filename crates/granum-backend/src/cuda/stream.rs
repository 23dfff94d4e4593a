//! An owned CUDA stream.

use cudarc::driver::result::stream::{self, StreamKind};
use cudarc::driver::sys::CUstream;

use super::context::{DeviceContext, Handle};
use crate::Result;

/// Shared by a queue and its buffers, which are freed in its order.
pub(super) struct Stream {
    pub(super) context: &'static DeviceContext,
    handle: Handle<CUstream>,
}

impl Stream {
    /// A stream that does not synchronise with the default one, which other libraries use.
    pub(super) fn new(context: &'static DeviceContext) -> Result<Self> {
        let handle = context.call("create a stream", || stream::create(StreamKind::NonBlocking))?;
        Ok(Self { context, handle: Handle(handle) })
    }

    /// Valid for as long as `self` lives.
    pub(super) fn raw(&self) -> CUstream {
        self.handle.0
    }

    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.call("finish the queued work", || unsafe { stream::synchronize(self.raw()) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // An error here means that the context is lost, and the stream with it.
        // SAFETY: the stream is not used again, and the driver completes what is queued on it.
        let _ = self.context.call("destroy a stream", || unsafe { stream::destroy(self.raw()) });
    }
}
