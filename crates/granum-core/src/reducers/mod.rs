//! The ways in which a reduction can combine the values of its iterations.

use granum_ir::Combiner;

use crate::language::probe::callee_of;
use crate::{Element, Integer, Number, Portable, portable};

/// The part of a reducer that runs on the device.
#[portable]
pub trait Combine<V> {
    type Partial: Element;

    fn identity() -> Self::Partial;
    /// `position` counts the items in row-major order.
    fn lift(value: V, position: u64) -> Self::Partial;
    fn join(left: Self::Partial, right: Self::Partial) -> Self::Partial;
}

/// The reducer `R`, as lowering takes it.
pub(crate) fn combiner<R: Combine<V>, V>() -> Combiner {
    Combiner {
        partial: R::Partial::ty(),
        partial_size: size_of::<R::Partial>(),
        identity: callee_of(|()| R::portable_identity()),
        lift: callee_of(|(value, position)| R::portable_lift(value, position)),
        join: callee_of(|(left, right)| R::portable_join(left, right)),
    }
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

/// A reducer of your own. The result has the same bits everywhere, as with the built-in ones.
///
/// `join` must be associative and commutative up to rounding, and joining a value with `identity`
/// must give that value exactly. Neither may be able to panic.
///
/// ```
/// # extern crate granum_core as granum;
/// use granum::CustomReducer;
/// use granum::prelude::*;
///
/// struct Mean;
///
/// #[portable]
/// impl CustomReducer for Mean {
///     type Value = (f64, u64);
///     type Output = f64;
///
///     fn identity() -> (f64, u64) {
///         (0.0, 0)
///     }
///
///     fn join(left: (f64, u64), right: (f64, u64)) -> (f64, u64) {
///         (left.0 + right.0, left.1 + right.1)
///     }
///
///     fn finish((sum, count): (f64, u64)) -> f64 {
///         sum / count as f64
///     }
/// }
///
/// # fn main() -> granum::Result<()> {
/// let dev = Device::new("threads")?;
/// assert_eq!(dev.parallel_reduce("mean", 0..10, Mean, kernel!(|i| (i as f64, 1)))?, 4.5);
/// # Ok(()) }
/// ```
#[portable]
pub trait CustomReducer {
    /// What an iteration returns, of at most 128 bytes.
    type Value: Element;
    /// What the reduction returns.
    type Output;

    /// The total of no values.
    fn identity() -> Self::Value;
    /// The total of two.
    fn join(left: Self::Value, right: Self::Value) -> Self::Value;
    /// The last step, which runs once.
    fn finish(total: Self::Value) -> Self::Output;
}

#[portable]
impl<R: CustomReducer> Combine<R::Value> for R {
    type Partial = R::Value;

    fn identity() -> R::Value {
        <R as CustomReducer>::identity()
    }

    fn lift(value: R::Value, _: u64) -> R::Value {
        value
    }

    fn join(left: R::Value, right: R::Value) -> R::Value {
        <R as CustomReducer>::join(left, right)
    }
}

#[diagnostic::do_not_recommend]
impl<R: CustomReducer, I> Reducer<R::Value, I> for R {
    type Output = R::Output;

    fn finish(total: R::Value, _: &impl Fn(u64) -> I) -> R::Output {
        <R as CustomReducer>::finish(total)
    }
}

macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident $(<$generic:ident: $bound:ident>)? of $value:ty = $identity:expr,
        |$left:ident, $right:ident| $join:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        #[portable]
        impl<$($generic: $bound)?> Combine<$value> for $name {
            type Partial = $value;

            fn identity() -> $value {
                $identity
            }

            fn lift(value: $value, _: u64) -> $value {
                value
            }

            fn join($left: $value, $right: $value) -> $value {
                $join
            }
        }

        #[diagnostic::do_not_recommend]
        impl<I, $($generic: $bound)?> Reducer<$value, I> for $name {
            type Output = $value;

            fn finish(total: $value, _: &impl Fn(u64) -> I) -> $value {
                total
            }
        }
    )*};
}

plain! {
    /// The sum, which is zero of nothing. Integers wrap.
    Sum<T: Number> of T = T::ZERO, |a, b| a.wrapping_add(b);
    /// The product, which is one of nothing. Integers wrap.
    Prod<T: Number> of T = T::ONE, |a, b| a.wrapping_mul(b);
    /// The least value, ignoring NaN. Of nothing it is infinity, or the greatest integer.
    Min<T: Number> of T = T::HIGHEST, |a, b| a.min(b);
    /// The greatest value, ignoring NaN. Of nothing it is minus infinity, or the least integer.
    Max<T: Number> of T = T::LOWEST, |a, b| a.max(b);
    /// The bits that every value has. Of nothing it is all ones.
    BitwiseAnd<T: Integer> of T = !T::ZERO, |a, b| a & b;
    /// The bits that any value has.
    BitwiseOr<T: Integer> of T = T::ZERO, |a, b| a | b;
    /// The bits that an odd number of values have.
    BitwiseXor<T: Integer> of T = T::ZERO, |a, b| a ^ b;
    /// Whether every iteration returns `true`. All of them run.
    All of bool = true, |a, b| a & b;
    /// Whether any iteration returns `true`. All of them run.
    Any of bool = false, |a, b| a | b;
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

pub(crate) mod api {
    pub use super::{
        All, Any, BitwiseAnd, BitwiseOr, BitwiseXor, CustomReducer, Max, MaxLoc, Min, MinLoc, Prod,
        Reducer, Sum,
    };
}
