//! Sparse matrices, solvers and Matrix Market files for Granum.

#![forbid(unsafe_code)]

mod errors;
mod host_matrix;
pub mod matrix_market;
mod scaling;
mod triplets;
mod whole_file;

pub use host_matrix::{HostMatrix, MAX_EXTENT};
pub use num_complex::Complex64;
pub use whole_file::write_whole_file;
