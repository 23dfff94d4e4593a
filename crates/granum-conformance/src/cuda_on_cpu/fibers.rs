//! Runs a grid, one group at a time, with one fiber per CUDA thread.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use granum_backend::Grid;

/// Where a `__syncthreads()` stands: its line, and its number in the source.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Barrier {
    line: u32,
    number: u32,
}

/// The twin of `Thread` in `cuda.hpp`.
#[repr(C)]
pub struct Thread<'a> {
    thread_index: [u32; 3],
    group_index: [u32; 3],
    threads: [u32; 3],
    groups: [u32; 3],
    wait: extern "C" fn(&Yielder<(), Barrier>, Barrier),
    yielder: &'a Yielder<(), Barrier>,
}

/// Runs an entry point as one thread. It takes a pointer to each argument.
pub type RunThread = unsafe extern "C" fn(&Thread, *const *const c_void);

type Fiber<'a> = Coroutine<(), Barrier, (), &'a mut DefaultStack>;

pub struct Machine {
    stacks: Vec<DefaultStack>,
}

/// There is one machine, because `__shared__` arrays and the running thread are C++ statics.
pub fn machine() -> MutexGuard<'static, Machine> {
    static MACHINE: Mutex<Machine> = Mutex::new(Machine { stacks: Vec::new() });
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Machine {
    /// # Safety
    /// `arguments` must match the entry point behind `run_thread`.
    pub unsafe fn run(
        &mut self,
        run_thread: RunThread,
        Grid { groups, threads }: Grid,
        arguments: &[*const c_void],
    ) -> Result<(), String> {
        let count = indices(threads).count();
        self.stacks.resize_with(count.max(self.stacks.len()), DefaultStack::default);
        for (number, group_index) in indices(groups).enumerate() {
            let start = |(thread_index, stack)| {
                let body = move |yielder: &Yielder<(), Barrier>, ()| {
                    let thread =
                        Thread { thread_index, group_index, threads, groups, wait, yielder };
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { run_thread(&thread, arguments.as_ptr()) }
                };
                // SAFETY: `run_group` ends every fiber, so none outlives what it borrows.
                unsafe { Fiber::with_stack_unchecked(stack, body) }
            };
            let mut fibers: Vec<_> = indices(threads).zip(&mut self.stacks).map(start).collect();
            // A missing barrier often gives the right answer in one of the two orders.
            if number % 2 == 1 {
                fibers.reverse();
            }
            run_group(fibers).map_err(|problem| format!("group {group_index:?}: {problem}"))?;
        }
        Ok(())
    }
}

extern "C" fn wait(yielder: &Yielder<(), Barrier>, barrier: Barrier) {
    yielder.suspend(barrier);
}

/// Advances all threads to their next stop, which must be the same for all, until they end.
fn run_group(mut fibers: Vec<Fiber>) -> Result<(), String> {
    loop {
        let stops: Vec<_> = fibers.iter_mut().map(|fiber| fiber.resume(()).as_yield()).collect();
        if let Some(&other) = stops.iter().find(|&&stop| stop != stops[0]) {
            for fiber in &mut fibers {
                // SAFETY: a kernel's stack holds nothing with a destructor.
                unsafe { fiber.force_reset() };
            }
            let [one, other] = [stops[0], other].map(|stop| match stop {
                Some(Barrier { line, .. }) => format!("waits at line {line}"),
                None => "has ended".to_owned(),
            });
            return Err(format!("divergent barrier: one thread {one} and another {other}"));
        }
        if stops[0].is_none() {
            return Ok(());
        }
    }
}

fn indices([nx, ny, nz]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}
