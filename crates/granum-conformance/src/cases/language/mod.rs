//! A kernel means what Rust means. Most cases compare a function with its own text as plain Rust.

// The cases spell out forms that have shorter equivalents.
#![allow(clippy::style, clippy::complexity)]

pub mod aggregates;
pub mod bindings;
pub mod captures;
pub mod generics;
pub mod loops;
pub mod patterns;
pub mod references;
mod shapes;
