//! The cases, in the order in which a new back end would pass them.
//!
//! A case is a `fn(&Device) -> Result<()>`. Each module lists its own in `CASES`, and is listed
//! here. One that is left out of a list is dead code, which the lints refuse.

mod first_launch;
mod math;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[first_launch::CASES, math::CASES];
