//! The methods of `Option`, `Result` and `bool` inside kernels.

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

    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        let Some(value) = self.option() else { return default() };
        value
    }

    fn map_or<U: Portable>(self, default: U, change: impl FnOnce(T) -> U) -> U {
        let Some(value) = self.option() else { return default };
        change(value)
    }

    fn and_then<U: Portable>(self, next: impl FnOnce(T) -> Option<U>) -> Option<U> {
        let Some(value) = self.option() else { return None };
        next(value)
    }

    fn or_else(self, other: impl FnOnce() -> Option<T>) -> Option<T> {
        let Some(value) = self.option() else { return other() };
        Some(value)
    }

    fn filter(self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        let Some(value) = self.option() else { return None };
        test(&value).then_some(value)
    }

    fn ok_or<E: Portable>(self, error: E) -> Result<T, E> {
        let Some(value) = self.option() else { return Err(error) };
        Ok(value)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    fn and<U: Portable>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self.option() } else { other }
    }

    fn zip<U: Portable>(self, other: Option<U>) -> Option<(T, U)> {
        let (Some(first), Some(second)) = (self.option(), other) else { return None };
        Some((first, second))
    }
}

impl<T: Portable> OptionMethods<T> for Option<T> {}

/// As [`IsOption`].
#[portable]
pub trait IsResult<T, E> {
    fn result(self) -> Result<T, E>;
}

#[portable]
impl<T, E> IsResult<T, E> for Result<T, E> {
    fn result(self) -> Result<T, E> {
        self
    }
}

#[portable(twins_only)]
#[allow(clippy::manual_ok_err)]
pub trait ResultMethods<T: Portable, E: Portable>: IsResult<T, E> + Copy {
    fn ok(self) -> Option<T> {
        match self.result() {
            Ok(value) => Some(value),
            Err(_) => None,
        }
    }

    fn err(self) -> Option<E> {
        match self.result() {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }

    fn is_ok(self) -> bool {
        self.ok().is_some()
    }

    fn is_err(self) -> bool {
        !self.is_ok()
    }

    fn unwrap(self) -> T {
        match self.result() {
            Ok(value) => value,
            Err(_) => panic!("called `Result::unwrap()` on an `Err` value"),
        }
    }

    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }

    fn unwrap_or_else(self, recover: impl FnOnce(E) -> T) -> T {
        match self.result() {
            Ok(value) => value,
            Err(error) => recover(error),
        }
    }

    fn map<U: Portable>(self, change: impl FnOnce(T) -> U) -> Result<U, E> {
        match self.result() {
            Ok(value) => Ok(change(value)),
            Err(error) => Err(error),
        }
    }

    fn map_err<F: Portable>(self, change: impl FnOnce(E) -> F) -> Result<T, F> {
        match self.result() {
            Ok(value) => Ok(value),
            Err(error) => Err(change(error)),
        }
    }

    fn and_then<U: Portable>(self, next: impl FnOnce(T) -> Result<U, E>) -> Result<U, E> {
        match self.result() {
            Ok(value) => next(value),
            Err(error) => Err(error),
        }
    }
}

impl<T: Portable, E: Portable> ResultMethods<T, E> for Result<T, E> {}

#[portable]
pub trait BoolMethods {
    fn then<T: Portable>(self, value: impl FnOnce() -> T) -> Option<T>;
    fn then_some<T: Portable>(self, value: T) -> Option<T>;
}

#[portable]
impl BoolMethods for bool {
    fn then<T: Portable>(self, value: impl FnOnce() -> T) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    fn then_some<T: Portable>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}
