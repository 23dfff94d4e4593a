//! Makes Open MPI's OpenSHMEM, when loaded at run time, start as it does when linked.
//!
//! It takes every writable mapping below the symbol `_end` for the program's static variables, and
//! assumes that all ranks have equally many. In a program that links it, `_end` is the program's.
//! Otherwise it is the library's own, above the heap and the stacks of threads, whose number
//! varies: some starts then crash. So its reference is pointed at the program's end.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{io, ptr};

use granum::Result;
use libc::{PT_GNU_RELRO, PT_LOAD, dl_phdr_info};

use crate::transport::library;
use crate::unavailable;

/// A loaded program or library.
struct Object {
    memory: Range<usize>,
    /// Where the loader has written the addresses of symbols.
    references: Range<usize>,
}

/// The program comes first.
fn objects() -> Vec<Object> {
    unsafe extern "C" fn add(info: *mut dl_phdr_info, _: usize, objects: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and passes on the vector below.
        let (base, headers, objects) = unsafe {
            let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            ((*info).dlpi_addr as usize, headers, &mut *objects.cast::<Vec<Object>>())
        };
        let span = |kind| {
            let parts = headers.iter().filter(|header| header.p_type == kind);
            let start = parts.clone().map(|part| part.p_vaddr).min().unwrap_or(0);
            let end = parts.map(|part| part.p_vaddr + part.p_memsz).max().unwrap_or(0);
            base + start as usize..base + end as usize
        };
        objects.push(Object { memory: span(PT_LOAD), references: span(PT_GNU_RELRO) });
        0
    }
    let mut objects = Vec::new();
    // SAFETY: `add` gets the vector that it expects.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut objects).cast()) };
    objects
}

/// The library must be loaded, and not yet started. Other libraries are left alone.
pub(super) fn limit_to_program() -> Result<()> {
    let Ok(inside) = library::address("oshmem_shmem_init") else { return Ok(()) };
    let objects = objects();
    let Some(library) = objects[1..].iter().find(|object| object.memory.contains(&inside)) else {
        return Ok(());
    };
    let [own_end, program_end] = [library, &objects[0]].map(|object| object.memory.end);
    for address in library.references.clone().step_by(size_of::<usize>()) {
        let word = ptr::with_exposed_provenance_mut::<usize>(address);
        // SAFETY: the word is mapped and aligned, and no thread runs the library's code yet.
        unsafe {
            if word.read() != own_end {
                continue;
            }
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = word.map_addr(|address| address / page * page).cast();
            if libc::mprotect(start, page, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                let error = io::Error::last_os_error();
                return Err(unavailable(format!("OpenSHMEM cannot be prepared: {error}")));
            }
            word.write(program_end - 1);
            // The loader protects only whole pages.
            if start.addr() + page <= library.references.end {
                libc::mprotect(start, page, libc::PROT_READ);
            }
        }
    }
    Ok(())
}
