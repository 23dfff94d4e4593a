//! The scalars, and what a kernel can do with them.

mod atomic;
mod math;
mod number;

// These are public only for the macros' output.
#[allow(missing_docs)]
mod integer_methods;
#[allow(missing_docs)]
mod real_methods;

/// The twins of the methods that numbers have in `std`.
pub mod methods {
    pub use super::integer_methods::{IntegerIntrinsics as _, IntegerMethods as _};
    pub use super::number::{Convert as _, Number as _, Widen as _};
    pub use super::real_methods::{RealIntrinsics as _, RealMethods as _};
}

pub(crate) mod api {
    pub use super::atomic::{Atomic, AtomicIn, AtomicNumber};
    pub use super::number::{Integer, Number, Real};
}
