//! Lets a kernel ask whether an index is in range, which a box over ragged pieces needs.

use granum_ir::syntax::Intrinsic;

use super::tables::Position;
use crate::language::intrinsics;
use crate::{Element, In, Integer, Map, Offset, Out, portable};

#[portable]
fn is_within<I: Integer, M: Map<R>, const R: usize>(
    map: M,
    extents: [usize; R],
    index: [I; R],
) -> bool {
    let mut at = [0; R];
    for axis in 0..R {
        at[axis] = index[axis].position() as i64;
        if at[axis].wrapping_sub(map.first(axis)) as usize >= extents[axis] {
            return false;
        }
    }
    // Only now may the map look up the piece.
    for axis in 0..R {
        let (extent, _) = map.shape(at, axis, extents[axis], 0);
        if at[axis].wrapping_sub(map.first(axis)) as usize >= extent {
            return false;
        }
    }
    true
}

macro_rules! membership {
    ($($handle:ident)*) => {$(
        impl<T: Element, const R: usize, M: Map<R>> $handle<'_, T, R, M> {
            fn own_map(&self) -> M {
                self.raw.map
            }

            intrinsics! {
                fn portable_own_map(&self) -> M = self.own_map(), Intrinsic::MapOf;
            }
        }

        #[portable]
        impl<T: Element, const R: usize, M: Map<R>> $handle<'_, T, R, M> {
            /// Whether `index` leads to an element. A kernel may ask this of a view that it writes.
            pub fn contains<I: Integer>(&self, index: [I; R]) -> bool {
                is_within(self.own_map(), self.extents(), index)
            }
        }

        #[portable]
        impl<T: Element, const R: usize> $handle<'_, T, R, Offset<R>> {
            /// The first index on each axis.
            pub fn starts(&self) -> [i64; R] {
                self.own_map().starts
            }
        }
    )*};
}

membership!(In Out);
