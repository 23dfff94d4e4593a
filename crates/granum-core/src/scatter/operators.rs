//! The reducers that have an atomic operation.

use crate::reducers::Combine;
use crate::{Atomic, AtomicNumber, Max, Min, Prod, Sum, portable};

/// How a [`ScatterView`](crate::ScatterView) combines values: `Sum`, `Prod`, `Min` or `Max`.
#[portable]
#[diagnostic::on_unimplemented(
    message = "a `ScatterView` combines with `Sum`, `Prod`, `Min` or `Max`, and not `{Self}`"
)]
pub trait ScatterOp<T: AtomicNumber>:
    Combine<T, Partial = T> + Copy + Send + Sync + 'static
{
    #[doc(hidden)]
    fn join_atomically(cell: &Atomic<T>, value: T);
}

macro_rules! operators {
    ($($name:ident $method:ident;)*) => {$(
        #[portable]
        impl<T: AtomicNumber> ScatterOp<T> for $name
        where
            Self: Combine<T, Partial = T>,
        {
            fn join_atomically(cell: &Atomic<T>, value: T) {
                cell.$method(value);
            }
        }
    )*};
}

operators! {
    Sum fetch_add;
    Prod fetch_mul;
    Min fetch_min;
    Max fetch_max;
}
