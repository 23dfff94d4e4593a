//! Other ways to index a view, each of which leads no two indices to one element.

pub(crate) mod api {}
