//! Puts Oclgrind in the place of the OpenCL loader, and reads what it finds.

use std::path::PathBuf;
use std::{env, fs};

use granum_backend::{Error, ErrorKind, Queue, Result};
use libtest_mimic::Failed;
use tempfile::NamedTempFile;

const DEBIAN_RUNTIME: &str = "/usr/lib/oclgrind/liboclgrind-rt.so";

/// Runs `work` with Oclgrind as the OpenCL library, and fails if Oclgrind logs anything.
///
/// # Safety
/// The process must have no other thread, since this sets environment variables.
pub unsafe fn watch(work: impl FnOnce() -> Result<(), Failed>) -> Result<(), Failed> {
    let runtime = PathBuf::from(env::var_os("OCLGRIND_RUNTIME").unwrap_or(DEBIAN_RUNTIME.into()));
    if !runtime.exists() {
        let runtime = runtime.display();
        return Err(format!("no {runtime}: install oclgrind, or set OCLGRIND_RUNTIME").into());
    }
    let log = NamedTempFile::new()?;
    // SAFETY: the caller promises that no other thread can be reading the environment.
    unsafe {
        env::set_var("OPENCL_DYLIB_PATH", runtime);
        env::set_var("OCLGRIND_DATA_RACES", "1");
        // It cannot interpret all that its own optimiser makes.
        env::set_var("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");
        env::set_var("OCLGRIND_MAX_ERRORS", "5");
        env::set_var("OCLGRIND_LOG", log.path());
    }
    let outcome = work();
    match fs::read_to_string(&log)?.trim() {
        "" => outcome,
        findings => Err(format!("Oclgrind reports:\n{findings}").into()),
    }
}

/// Opens the first OpenCL device, which inside [`watch`] is the simulator.
pub fn open() -> Result<Box<dyn Queue>> {
    let queue = granum_backend::opencl::open(0)?;
    let description = &queue.info().description;
    // Any other device would pass every case and log nothing.
    if !description.contains("Oclgrind") {
        let message = format!("expected Oclgrind, but the OpenCL device is {description}");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(queue)
}
