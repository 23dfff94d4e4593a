//! Ends the job when one rank cannot go on, so that no other waits for it.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::thread;
use std::time::Duration;

use granum::Result;

use crate::exchange::Exchange;
use crate::{invalid, lock};

static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
/// The world that an exit would leave behind, and its process: a forked child may exit freely.
static WATCHED: Mutex<Option<(Arc<Exchange>, u32)>> = Mutex::new(None);

/// The right to use the process's one MPI or OpenSHMEM.
pub(super) struct Claim(());

impl Claim {
    pub fn take() -> Result<Self> {
        if IS_CLAIMED.swap(true, Ordering::Acquire) {
            return Err(invalid("this process is already in a world"));
        }
        Ok(Self(()))
    }

    /// Makes an exit a failure while the claim lasts. MPICH's launcher could take it for a success.
    pub fn watch_exit(&self, exchange: &Arc<Exchange>) {
        extern "C" fn at_exit() {
            let watched = lock(&WATCHED).take();
            if let Some((exchange, _)) = watched.filter(|watched| watched.1 == std::process::id()) {
                end_job(&exchange, "exited before its world ended");
            }
        }
        static REGISTER: Once = Once::new();
        // SAFETY: the handler does not unwind. It is registered after MPI's own, and so runs first.
        REGISTER.call_once(|| _ = unsafe { libc::atexit(at_exit) });
        *lock(&WATCHED) = Some((exchange.clone(), std::process::id()));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        *lock(&WATCHED) = None;
        IS_CLAIMED.store(false, Ordering::Release);
    }
}

pub(super) fn end_job(exchange: &Exchange, reason: &str) -> ! {
    /// A launcher may drop the output that it has not read when the abort reaches it.
    const FOR_OUTPUT: Duration = Duration::from_millis(50);
    /// After this the rank exits by itself, which the launcher sees too.
    const FOR_ABORT: Duration = Duration::from_secs(1);

    fn exit() -> ! {
        // SAFETY: it has no preconditions. Exit handlers would finalize, and wait for other ranks.
        unsafe { libc::_exit(1) }
    }

    *lock(&WATCHED) = None;
    _ = thread::Builder::new().spawn(|| {
        thread::sleep(FOR_ABORT);
        exit()
    });
    // One write, so that the lines of several ranks do not mix.
    let line = format!("granum: rank {} of {} {reason}\n", exchange.rank, exchange.size);
    _ = std::io::stderr().write_all(line.as_bytes());
    _ = std::io::stdout().flush();
    thread::sleep(FOR_OUTPUT);
    exchange.abort();
    exit()
}
