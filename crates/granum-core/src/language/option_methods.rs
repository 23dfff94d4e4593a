//! The methods of `Option` inside kernels.

use crate::{Portable, portable};

/// Lets the provided methods below see the `Option` that they are called on.
#[portable]
pub trait IsOption<T> {
    fn option(self) -> Option<T>;
}

#[portable]
impl<T> IsOption<T> for Option<T> {
    fn option(self) -> Option<T> {
        self
    }
}

#[portable(twins_only)]
pub trait OptionMethods<T: Portable>: IsOption<T> + Copy {
    fn is_some(self) -> bool {
        !self.is_none()
    }

    fn is_none(self) -> bool {
        let Some(_) = self.option() else { return true };
        false
    }

    fn unwrap(self) -> T {
        let Some(value) = self.option() else {
            panic!("called `Option::unwrap()` on a `None` value")
        };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        let Some(value) = self.option() else { return default };
        value
    }

    fn map<U: Portable>(self, change: impl FnOnce(T) -> U) -> Option<U> {
        let Some(value) = self.option() else { return None };
        Some(change(value))
    }
}

impl<T: Portable> OptionMethods<T> for Option<T> {}
