//! Teams and scans.

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[];
