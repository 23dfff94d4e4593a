//! Panics that a case expects.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use granum::Result;

/// Not thread-local, because a kernel panics on a thread of the pool. An unexpected panic at the
/// same moment loses only its location: the test runner still reports its text.
static EXPECTED_PANICS: AtomicUsize = AtomicUsize::new(0);

/// Keeps expected panics off standard error.
pub fn install_hook() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if EXPECTED_PANICS.load(Ordering::SeqCst) == 0 {
            print(info);
        }
    }));
}

/// Runs `work`, which must panic, and returns the panic's text.
///
/// On a device a kernel's panic comes at the next wait, so `work` ends with a fence or a read.
#[track_caller]
pub fn panic_text<T>(work: impl FnOnce() -> Result<T>) -> String {
    EXPECTED_PANICS.fetch_add(1, Ordering::SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTED_PANICS.fetch_sub(1, Ordering::SeqCst);
    match outcome {
        Ok(Ok(_)) => panic!("expected a panic, but the code ran to its end"),
        Ok(Err(error)) => panic!("expected a panic, but got an error: {error}"),
        Err(payload) => match payload.downcast::<String>() {
            Ok(text) => *text,
            Err(payload) => payload.downcast_ref::<&str>().expect("a panic with text").to_string(),
        },
    }
}
