//! The kernel macros of Granum.
