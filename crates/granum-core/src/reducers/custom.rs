//! Reducers that users define.

use super::{Combine, Reducer, ReducerInto, Sides};
use crate::{Element, portable};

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
    /// The last step, which runs once. In a reduction into a view it runs on the device, and must
    /// not be able to panic.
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

#[portable]
#[diagnostic::do_not_recommend]
impl<R: CustomReducer, I> Reducer<R::Value, I> for R {
    type Output = R::Output;

    fn finish(total: R::Value, _: impl Fn(u64) -> I + Copy) -> R::Output {
        <R as CustomReducer>::finish(total)
    }
}

#[portable]
#[diagnostic::do_not_recommend]
impl<R: CustomReducer<Output: Element>, I> ReducerInto<R::Value, I> for R {
    type Stored = R::Output;

    fn store(total: R::Value, _: Sides) -> R::Output {
        <R as CustomReducer>::finish(total)
    }
}
