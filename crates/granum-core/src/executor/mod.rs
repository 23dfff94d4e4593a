//! The host executor: parallel loops over arbitrary Rust.

pub(crate) mod api {}
