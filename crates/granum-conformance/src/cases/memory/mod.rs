//! Views, memories and queues.

mod copies;
mod lifetimes;
mod resizing;
mod views;

use crate::case::Case;

pub const GROUPS: &[&[Case]] = &[views::CASES, copies::CASES, resizing::CASES, lifetimes::CASES];
