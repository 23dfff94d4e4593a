//! What the queues of one OpenCL device share: the context and its programs.

use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::program::Program;

use super::discovery::FoundDevice;
use super::failed;
use super::release::Quiet;
use crate::cache::MemoryCache;
use crate::checks::c_string;
use crate::{DiskCache, Error, Result, lock};

/// OpenCL has no option against contraction, so [`PREAMBLE`] turns it off.
const OPTIONS: &str = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -w";
const PREAMBLE: &str = "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n";

pub(super) struct DeviceContext {
    pub(super) device: &'static FoundDevice,
    pub(super) handle: Context,
    programs: MemoryCache<Arc<Quiet<Program>>>,
    disk: DiskCache,
    turn: Mutex<()>,
}

impl DeviceContext {
    pub(super) fn new(device: &'static FoundDevice) -> Result<Self> {
        Ok(Self {
            device,
            handle: Context::from_device(&device.handle).map_err(failed("create a context"))?,
            programs: MemoryCache::new(),
            disk: DiskCache::from_env(),
            turn: Mutex::new(()),
        })
    }

    /// To be held over every driver call. Oclgrind, against the standard, is not thread-safe.
    pub(super) fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        self.device.is_oclgrind.then(|| lock(&self.turn))
    }

    /// A new kernel object, with arguments of its own.
    pub(super) fn kernel(&self, source: &str, entry: &str) -> Result<Quiet<Kernel>> {
        c_string(source, "the kernel source")?;
        c_string(entry, "the name of the entry point")?;
        let program = self.programs.get_or_build(source, || self.program(source).map(Arc::new))?;
        Kernel::create(&program, entry)
            .map(Quiet::new)
            .map_err(failed(&format!("find the entry point `{entry}`")))
    }

    /// Asking PoCL for the binary costs a second compile. It pays by the third run, since loading
    /// one takes 1 ms where a hit in the cache of PoCL itself takes 50 ms.
    fn program(&self, source: &str) -> Result<Quiet<Program>> {
        let source = [PREAMBLE, source].concat();
        let entry = self.disk.entry(&[&source, OPTIONS, &self.device.compiler]);
        if let Some(Ok(program)) = entry.read().map(|binary| self.build_binary(&binary)) {
            return Ok(program);
        }
        let program = self.build_source(&source)?;
        // A driver need not hand out binaries, and the program is good without one.
        if let Ok([binary]) = program.get_binaries().as_deref()
            && !binary.is_empty()
        {
            entry.write(binary);
        }
        Ok(program)
    }

    fn build_source(&self, source: &str) -> Result<Quiet<Program>> {
        let device = self.device.handle.id();
        let mut program = Program::create_from_source(&self.handle, source)
            .map(Quiet::new)
            .map_err(failed("take a source"))?;
        program.build(&[device], OPTIONS).map_err(|error| {
            let error = failed("compile a kernel")(error);
            let log = program.get_build_log(device).unwrap_or_default();
            Error::new(error.kind(), format!("{error}\n{}", log.trim_end()))
        })?;
        Ok(program)
    }

    fn build_binary(&self, binary: &[u8]) -> Result<Quiet<Program>, ClError> {
        let devices = [self.device.handle.id()];
        // SAFETY: the device is that of the context.
        let mut program = unsafe { Program::create_from_binary(&self.handle, &devices, &[binary]) }
            .map(Quiet::new)?;
        program.build(&devices, OPTIONS)?;
        Ok(program)
    }
}
