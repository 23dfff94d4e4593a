//! Compiled kernels, kept in memory for the process and on disk for later ones.

mod disk;
mod memory;

pub use disk::DiskCache;
pub(crate) use memory::MemoryCache;
