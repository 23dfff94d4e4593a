//! Boxes of indices, with a range for each axis.

use std::ops::Range;

pub(crate) fn fits(part: &[Range<usize>], extents: &[usize]) -> bool {
    part.iter().zip(extents).all(|(range, &extent)| range.start <= range.end && range.end <= extent)
}

pub(crate) fn overlap(a: &[Range<usize>], b: &[Range<usize>]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
}
