//! The checks that every device back end makes before it calls its driver.

use std::any::Any;
use std::ffi::CString;

use crate::{Error, ErrorKind, Result};

/// What is behind a buffer or a function.
#[track_caller]
pub(crate) fn downcast<T: Any>(handle: &(dyn Any + Send + Sync)) -> &T {
    handle.downcast_ref().expect("the buffer or function belongs to another back end")
}

#[track_caller]
pub(crate) fn assert_within(offset: usize, bytes: usize, buffer_bytes: usize) {
    assert!(
        offset <= buffer_bytes && bytes <= buffer_bytes - offset,
        "{bytes} bytes at offset {offset} are outside a buffer of {buffer_bytes} bytes"
    );
}

pub(crate) fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| Error::new(ErrorKind::InvalidInput, format!("{what} holds a NUL character")))
}

/// Device `index` of those that a back end found. `advice` says how to get more.
pub(crate) fn select<'a, T>(
    found: &'a [T],
    index: usize,
    back_end: &str,
    advice: &str,
) -> Result<&'a T> {
    found.get(index).ok_or_else(|| {
        let present = match found.len() {
            0 => "none was found".to_owned(),
            1 => format!("the only one is {back_end}:0"),
            count => format!("there are {back_end}:0 to {back_end}:{}", count - 1),
        };
        unavailable(format!("there is no device {back_end}:{index}, {present}; {advice}"))
    })
}

pub(crate) fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}
