//! Devices, views and parallel patterns of Granum.

pub use granum_backend::{Error, ErrorKind, Result};
