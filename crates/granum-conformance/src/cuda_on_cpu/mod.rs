//! A queue that runs the CUDA text on the CPU, so that it is tested without a GPU.

mod fibers;
mod memory;
mod module;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use granum_backend::{Buffer, Error, ErrorKind, Function, Grid, Queue, QueueInfo, Result};
use granum_ir::Dialect;

use memory::Memory;
use module::{Compilers, Entry};

/// The GPU that NVRTC compiles for.
pub const ARCHITECTURE: &str = "sm_90";

/// Does all work at once, under the one lock of [`fibers::machine`].
pub struct CudaOnCpu {
    info: QueueInfo,
    compilers: Compilers,
}

impl CudaOnCpu {
    pub fn open() -> Result<Self> {
        let compilers = Compilers::find()?;
        let info = QueueInfo {
            name: "cuda-on-cpu".to_owned(),
            description: format!("CUDA text on fibers ({})", compilers.versions),
            dialect: Dialect::Cuda,
            is_gpu: false,
            max_argument_bytes: 4096,
        };
        Ok(Self { info, compilers })
    }
}

impl Queue for CudaOnCpu {
    fn info(&self) -> &QueueInfo {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        Ok(Box::new(Memory::new(bytes)?))
    }

    fn fill(&self, buffer: &Buffer, offset: usize, bytes: usize, byte: u8) -> Result<()> {
        let _machine = fibers::machine();
        // SAFETY: `range` checks the bounds, and the lock excludes every other access.
        unsafe { memory(buffer).range(offset, bytes).write_bytes(byte, bytes) };
        Ok(())
    }

    fn write(&self, buffer: &Buffer, offset: usize, source: &[MaybeUninit<u8>]) -> Result<()> {
        let _machine = fibers::machine();
        let target = memory(buffer).range(offset, source.len());
        // SAFETY: `range` checks the bounds, and the lock excludes every other access.
        unsafe { ptr::copy(source.as_ptr().cast(), target, source.len()) };
        Ok(())
    }

    fn read(&self, buffer: &Buffer, offset: usize, target: &mut [MaybeUninit<u8>]) -> Result<()> {
        let _machine = fibers::machine();
        let source = memory(buffer).range(offset, target.len());
        // SAFETY: `range` checks the bounds, and the lock excludes every other access.
        unsafe { ptr::copy(source, target.as_mut_ptr().cast(), target.len()) };
        Ok(())
    }

    fn copy(&self, target: (&Buffer, usize), source: (&Buffer, usize), bytes: usize) -> Result<()> {
        let _machine = fibers::machine();
        let [to, from] = [target, source].map(|(buffer, at)| memory(buffer).range(at, bytes));
        assert!(to.addr().abs_diff(from.addr()) >= bytes, "the ranges of a copy overlap");
        // SAFETY: `range` checks the bounds, and the lock excludes every other access.
        unsafe { ptr::copy(from, to, bytes) };
        Ok(())
    }

    fn compile(&self, source: &str, entry: &str) -> Result<Function> {
        Ok(Box::new(self.compilers.compile(source, entry)?))
    }

    unsafe fn launch(
        &self,
        function: &Function,
        grid: Grid,
        buffers: &[&Buffer],
        words: &[u64],
    ) -> Result<()> {
        let entry: &Entry = function.downcast_ref().expect("a function of another back end");
        check_limits(grid);
        assert!(8 * (buffers.len() + words.len()) <= self.info.max_argument_bytes);
        assert_eq!(entry.signature(), (buffers.len(), size_of_val(words)), "buffers, word bytes");

        let pointers: Vec<_> = buffers.iter().map(|buffer| memory(buffer).range(0, 0)).collect();
        let mut arguments: Vec<*const c_void> =
            pointers.iter().map(|pointer| ptr::from_ref(pointer).cast()).collect();
        arguments.push(words.as_ptr().cast());

        let mut machine = fibers::machine();
        // SAFETY: the arguments match the signature, and the caller vouches for the accesses.
        unsafe { machine.run(entry.run_thread(), grid, &arguments) }
            .map_err(|problem| driver_error(format!("{}: {problem}", entry.name)))?;
        // SAFETY: the lock excludes every other access.
        match buffers.iter().position(|buffer| unsafe { memory(buffer).was_overrun() }) {
            Some(k) => Err(driver_error(format!("{} wrote outside buffer {k}", entry.name))),
            None => Ok(()),
        }
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

fn memory(buffer: &Buffer) -> &Memory {
    buffer.downcast_ref().expect("a buffer of another back end")
}

/// A shape that a GPU would refuse must not pass here.
fn check_limits(grid @ Grid { groups, threads }: Grid) {
    let within = |sizes: [u32; 3], limits: [u32; 3]| {
        sizes.into_iter().zip(limits).all(|(size, limit)| (1..=limit).contains(&size))
    };
    assert!(
        within(groups, [i32::MAX as u32, 65535, 65535])
            && within(threads, [256, 256, 64])
            && threads.iter().product::<u32>() <= 256,
        "{grid:?} exceeds the limits of a launch"
    );
}

fn driver_error(message: impl ToString) -> Error {
    Error::new(ErrorKind::Driver, message.to_string())
}
