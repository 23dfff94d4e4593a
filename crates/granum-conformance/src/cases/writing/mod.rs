//! The ways to write a view.

mod own_pieces;
mod struct_views;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[own_pieces::CASES, struct_views::CASES];
