//! Libraries for Granum's kernels, written in the safe public kernel language. Use them through the
//! `granum` crate.
#![forbid(unsafe_code)]

// The kernel macros name their support code as `::granum`.
extern crate granum_core as granum;

pub mod random;
