//! The HIP back end, for AMD GPUs. ROCm's runtime and hiprtc are loaded at run time.

mod context;
mod discovery;
mod driver;
pub mod hiprtc;
mod library;
mod runtime;

use crate::checks::select;
use crate::streams::StreamQueue;
use crate::{Queue, QueueInfo, Result};

const NEEDS_A_GPU: &str = "HIP needs an AMD GPU that HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES \
                           do not hide, and access to /dev/kfd: install the amdgpu driver, and \
                           join the group `render`";

/// Opens a new stream on `hip:index`. Queues of one device share buffers and compiled programs.
///
/// # Errors
/// [`ErrorKind::Unavailable`](crate::ErrorKind::Unavailable) if the runtime, this device, or a
/// hiprtc that knows it is missing.
pub fn open(index: usize) -> Result<Box<dyn Queue>> {
    let device = select(discovery::all()?, index, "hip", NEEDS_A_GPU)?;
    Ok(Box::new(StreamQueue::new(device.context()?)?))
}

/// Every device by its index. This does not need hiprtc.
///
/// # Errors
/// [`ErrorKind::Unavailable`](crate::ErrorKind::Unavailable) if there is none.
pub fn devices() -> Result<Vec<QueueInfo>> {
    Ok(discovery::all()?.iter().map(|device| device.info.clone()).collect())
}
