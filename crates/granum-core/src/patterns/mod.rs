//! Other ways to index a view, each of which leads no two indices to one element.

mod lists;
mod mapped;
pub(crate) mod ranks;
mod segments;
mod tables;
mod tiles;

pub(crate) mod api {
    pub use super::lists::{IndexList, Picked, PickedIn, PickedSegments, PickedSegmentsIn};
    pub use super::mapped::{Mapped, MappedMut};
    pub use super::segments::{Segmented, SegmentedIn, Segments, SegmentsIn};
    pub use super::tiles::{ChunksIn, Tiled, TilesIn};
}
