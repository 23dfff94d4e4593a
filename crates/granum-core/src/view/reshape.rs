//! The same elements under other extents.
