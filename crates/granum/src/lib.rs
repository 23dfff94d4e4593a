//! Write a kernel once in safe Rust, and run it on CPU threads and GPUs.

pub use granum_core::*;
pub use granum_linalg as linalg;
