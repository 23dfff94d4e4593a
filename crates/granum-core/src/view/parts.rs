//! Disjoint parts of a view.
