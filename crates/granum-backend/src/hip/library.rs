//! Finds ROCm's libraries, and turns one into a table of its functions.

use std::env;
use std::error::Error as _;
use std::ffi::{CStr, c_char};
use std::path::PathBuf;

use libloading::Library;

use crate::Result;
use crate::checks::unavailable;

const INSTALL: &str = "install ROCm 6 or 7, and set ROCM_PATH if it is not in /opt/rocm";

/// Declares a table of C functions, all of which are resolved when `get` first loads the library.
///
/// Only files of known major versions are named, since another may have other signatures.
macro_rules! functions {
    (
        $(#[$attribute:meta])*
        $table:ident in $files:expr;
        $($name:ident($($parameter:ident: $ty:ty),*) -> $returned:ty;)*
    ) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        pub(super) struct $table {
            $(pub(super) $name: unsafe extern "C" fn($($parameter: $ty),*) -> $returned,)*
        }

        impl $table {
            pub(super) fn get() -> $crate::Result<&'static Self> {
                use std::sync::OnceLock;
                use $crate::hip::library::{load, symbol};

                static LOADED: OnceLock<$crate::Result<$table>> = OnceLock::new();
                let resolve = || {
                    let library = load(&$files)?;
                    // SAFETY: each signature is that of ROCm's headers.
                    Ok(unsafe { Self { $($name: symbol(library, stringify!($name))?,)* } })
                };
                LOADED.get_or_init(resolve).as_ref().map_err(Clone::clone)
            }
        }
    };
}
pub(super) use functions;

/// The first of `files` in `ROCM_PATH`, on the loader's path, or in `/opt/rocm`. It stays loaded.
pub(super) fn load(files: &[&str]) -> Result<&'static Library> {
    let chosen = env::var_os("ROCM_PATH").filter(|path| !path.is_empty());
    let chosen = chosen.map(|path| PathBuf::from(path).join("lib"));
    for folder in chosen.into_iter().chain([PathBuf::new(), "/opt/rocm/lib".into()]) {
        for path in files.iter().map(|file| folder.join(file)) {
            // SAFETY: this loads the vendor's library, whose initialisers have no preconditions.
            match unsafe { Library::new(&path) } {
                Ok(library) => return Ok(Box::leak(Box::new(library))),
                // The loader starts with the name of what it could not find, which may be another.
                Err(error)
                    if !path.exists() && reason(&error).starts_with(&*path.to_string_lossy()) => {}
                Err(error) => {
                    let (path, reason) = (path.display(), reason(&error));
                    return Err(unavailable(format!("{path} does not load: {reason}; {INSTALL}")));
                }
            }
        }
    }
    Err(unavailable(format!("ROCm's {} was not found; {INSTALL}", files.join(" or "))))
}

/// # Safety
/// `F` must be the type of the function.
pub(super) unsafe fn symbol<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    let found = unsafe { library.get::<F>(name) };
    found.map(|symbol| *symbol).map_err(|e| unavailable(format!("{}; {INSTALL}", reason(&e))))
}

/// # Safety
/// `text` must be null, or end in NUL.
pub(super) unsafe fn owned_text(text: *const c_char) -> String {
    if text.is_null() {
        return "unknown".into();
    }
    // SAFETY: the caller's promise is the same.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

fn reason(error: &libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}
