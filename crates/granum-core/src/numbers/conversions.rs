//! `From` and `Into` between scalars.

use granum_ir::syntax::Intrinsic;

use crate::Number;
use crate::language::operators::Primitive;
use crate::language::probe::Describe;
use crate::language::{Sealed, intrinsics};

pub trait Convert<S>: Sealed + From<S> {
    fn portable_from(value: S) -> (Self, impl Describe);
}

/// Between primitives it means what `as` does.
impl<S: Sealed + Primitive, T: Number + From<S>> Convert<S> for T {
    intrinsics! {
        fn portable_from(value: S) -> Self = Self::from(value), Intrinsic::Convert(Self::SCALAR);
    }
}

pub trait Widen<T: Convert<Self>>: Sealed + Sized {
    #[inline(always)]
    fn portable_into(self) -> (T, impl Describe) {
        T::portable_from(self)
    }
}

impl<S: Sealed, T: Convert<S>> Widen<T> for S {}

/// Lets kernels convert `$from` to `$to` by the portable function `$function`.
macro_rules! conversion {
    ([$($generics:tt)*] $from:ty => $to:ty, $function:ident) => {
        impl<$($generics)*> $crate::numbers::conversions::Convert<$from> for $to {
            #[inline(always)]
            fn portable_from(value: $from) -> (Self, impl $crate::language::probe::Describe) {
                $function::portable(value)
            }
        }
    };
}
pub(super) use conversion;
