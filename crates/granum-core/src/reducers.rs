//! The ways in which a reduction can combine the values of its iterations.

use crate::language::Sealed;
use crate::{Element, Number, portable};

/// The part of a reducer that runs on the device.
#[portable]
pub trait Combine<V>: Sealed {
    type Partial: Element;

    fn identity() -> Self::Partial;
    /// `position` counts the items in row-major order.
    fn lift(value: V, position: u64) -> Self::Partial;
    fn join(left: Self::Partial, right: Self::Partial) -> Self::Partial;
}

/// A way to combine values of type `V`, from iterations with indices of type `I`.
///
/// A tuple of reducers reduces a tuple of values, each by its own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce values of type `{V}`",
    note = "a kernel returns a number for one reducer, and a tuple of numbers for a tuple of reducers",
    note = "a `;` after the kernel's last expression makes it return `()`"
)]
pub trait Reducer<V, I>: Combine<V> {
    /// The result.
    type Output;

    #[doc(hidden)]
    fn finish(total: Self::Partial, index_at: &impl Fn(u64) -> I) -> Self::Output;
}

macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident $identity:ident $join:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Sealed for $name {}

        #[portable]
        impl<T: Number> Combine<T> for $name {
            type Partial = T;

            fn identity() -> T {
                T::$identity
            }

            fn lift(value: T, _: u64) -> T {
                value
            }

            fn join(left: T, right: T) -> T {
                left.$join(right)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Number, I> Reducer<T, I> for $name {
            type Output = T;

            fn finish(total: T, _: &impl Fn(u64) -> I) -> T {
                total
            }
        }
    )*};
}

plain! {
    /// The sum, which is zero of nothing. Integers wrap.
    Sum ZERO wrapping_add;
    /// The product, which is one of nothing. Integers wrap.
    Prod ONE wrapping_mul;
    /// The least value, ignoring NaN. Of nothing it is infinity, or the greatest integer.
    Min HIGHEST min;
    /// The greatest value, ignoring NaN. Of nothing it is minus infinity, or the least integer.
    Max LOWEST max;
}

/// The position of no item. It loses every tie.
const NOWHERE: u64 = u64::MAX;

macro_rules! located {
    ($($(#[$doc:meta])* $name:ident $identity:ident $beats:tt;)*) => {$(
        $(#[$doc])*
        ///
        /// Ties go to the lowest index, in row-major order. NaN is ignored, and with no other value
        /// the result is `None`.
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Sealed for $name {}

        #[portable]
        impl<T: Number> Combine<T> for $name {
            type Partial = (T, u64);

            fn identity() -> (T, u64) {
                (T::$identity, NOWHERE)
            }

            fn lift(value: T, position: u64) -> (T, u64) {
                (value, position)
            }

            // A NaN only ever comes from the right, where it loses.
            fn join(left: (T, u64), right: (T, u64)) -> (T, u64) {
                if (right.0 $beats left.0) | ((right.0 == left.0) & (right.1 < left.1)) { right } else { left }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Number, I> Reducer<T, I> for $name {
            type Output = Option<(T, I)>;

            fn finish((value, position): (T, u64), index_at: &impl Fn(u64) -> I) -> Self::Output {
                (position != NOWHERE).then(|| (value, index_at(position)))
            }
        }
    )*};
}

located! {
    /// The least value, and the index that gave it.
    MinLoc HIGHEST <;
    /// The greatest value, and the index that gave it.
    MaxLoc LOWEST >;
}

macro_rules! tuples {
    ($(($($reducer:ident $value:ident $at:tt)*))*) => {$(
        impl<$($reducer: Sealed),*> Sealed for ($($reducer,)*) {}

        #[portable]
        impl<$($reducer: Combine<$value>, $value),*> Combine<($($value,)*)> for ($($reducer,)*) {
            type Partial = ($($reducer::Partial,)*);

            fn identity() -> Self::Partial {
                ($($reducer::identity(),)*)
            }

            fn lift(values: ($($value,)*), position: u64) -> Self::Partial {
                ($($reducer::lift(values.$at, position),)*)
            }

            fn join(left: Self::Partial, right: Self::Partial) -> Self::Partial {
                ($($reducer::join(left.$at, right.$at),)*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<I, $($reducer: Reducer<$value, I>, $value),*> Reducer<($($value,)*), I> for ($($reducer,)*) {
            type Output = ($($reducer::Output,)*);

            fn finish(total: Self::Partial, index_at: &impl Fn(u64) -> I) -> Self::Output {
                ($($reducer::finish(total.$at, index_at),)*)
            }
        }
    )*};
}

tuples! {
    (A U 0 B V 1)
    (A U 0 B V 1 C W 2)
    (A U 0 B V 1 C W 2 D X 3)
    (A U 0 B V 1 C W 2 D X 3 E Y 4)
    (A U 0 B V 1 C W 2 D X 3 E Y 4 F Z 5)
}
