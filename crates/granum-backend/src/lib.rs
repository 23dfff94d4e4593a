//! The back ends of Granum: threads, OpenCL and CUDA.

mod error;
mod queue;

pub use error::{Error, ErrorKind, Result};
pub use queue::{Buffer, Function, Grid, Queue, QueueInfo};
