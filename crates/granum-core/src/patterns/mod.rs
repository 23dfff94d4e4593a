//! Other ways to index a view, each of which leads no two indices to one element.

mod mapped;
pub(crate) mod ranks;
mod tiles;

pub(crate) mod api {
    pub use super::mapped::{Mapped, MappedMut};
    pub use super::tiles::{ChunksIn, Tiled, TilesIn};
}
