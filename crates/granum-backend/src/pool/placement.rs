//! Which CPU each worker is pinned to. Only Linux lets a program choose.

#[cfg(target_os = "linux")]
pub(super) use linux::{pin_this_thread, worker_cpus};

#[cfg(not(target_os = "linux"))]
pub(super) fn worker_cpus(_threads: usize) -> Vec<usize> {
    Vec::new()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn pin_this_thread(_cpu: usize) {}

#[cfg(target_os = "linux")]
mod linux {
    use std::mem::zeroed;

    use libc::{CPU_ISSET, CPU_SET, CPU_SETSIZE, cpu_set_t};

    /// One CPU per worker, or none unless the team fills the affinity mask exactly: a smaller
    /// team would collide with other processes that chose the same CPUs.
    pub(in crate::pool) fn worker_cpus(threads: usize) -> Vec<usize> {
        let mut cpus = allowed_cpus();
        if cpus.len() != threads {
            return Vec::new();
        }
        // The caller is never pinned, so leave it the CPU that it is on.
        // SAFETY: the call has no preconditions.
        let current = usize::try_from(unsafe { libc::sched_getcpu() });
        cpus.remove(cpus.iter().position(|&cpu| Ok(cpu) == current).unwrap_or(0));
        cpus
    }

    /// Pinning only helps speed, so a system that forbids it is not an error.
    pub(in crate::pool) fn pin_this_thread(cpu: usize) {
        let mut set = empty_set();
        // SAFETY: `cpu` was read from a set of this type, whose size is passed with it.
        unsafe {
            CPU_SET(cpu, &mut set);
            libc::sched_setaffinity(0, size_of_val(&set), &set);
        }
    }

    /// Empty if the machine has more CPUs than a `cpu_set_t` holds.
    fn allowed_cpus() -> Vec<usize> {
        let mut set = empty_set();
        // SAFETY: the size is that of `set`.
        unsafe { libc::sched_getaffinity(0, size_of_val(&set), &mut set) };
        // SAFETY: every index is inside the set.
        (0..CPU_SETSIZE as usize).filter(|&cpu| unsafe { CPU_ISSET(cpu, &set) }).collect()
    }

    fn empty_set() -> cpu_set_t {
        // SAFETY: a set is an array of integers.
        unsafe { zeroed() }
    }
}
