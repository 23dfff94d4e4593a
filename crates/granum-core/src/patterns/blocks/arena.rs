//! Finds room for blocks, which never move within their arena.

use std::ops::Range;

/// The free runs of an arena that could grow without end, in order.
pub(super) struct Gaps(Vec<Range<usize>>);

impl Gaps {
    pub fn around(taken: impl Iterator<Item = Range<usize>>) -> Self {
        let mut taken = Vec::from_iter(taken.filter(|run| !run.is_empty()));
        taken.sort_unstable_by_key(|run| run.start);
        let starts = [0].into_iter().chain(taken.iter().map(|run| run.end));
        let ends = taken.iter().map(|run| run.start).chain([isize::MAX as usize]);
        Self(
            starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect(),
        )
    }

    /// The start of the first `len` free elements in a row, which are then taken.
    pub fn take(&mut self, len: usize) -> Option<usize> {
        let gap = self.0.iter_mut().find(|gap| gap.len() >= len)?;
        gap.start += len;
        Some(gap.start - len)
    }
}

#[cfg(test)]
mod tests {
    use super::Gaps;

    #[test]
    fn the_first_gap_that_fits_is_taken() {
        let mut gaps = Gaps::around([9..12, 2..5, 6..6].into_iter());
        assert_eq!([3, 3, 2, 1, 1].map(|len| gaps.take(len)), [5, 12, 0, 8, 15].map(Some));
        assert_eq!(gaps.take(isize::MAX as usize), None);
    }
}
