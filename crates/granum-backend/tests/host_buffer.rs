//! Host memory, through its public interface.

use std::collections::BTreeSet;
use std::slice;

use granum_backend::{ErrorKind, HostBuffer, Pool};

#[test]
fn buffers_are_zero_aligned_and_writable() {
    let pool = Pool::shared(3).unwrap();
    for bytes in [0, 1, 4097, 100_000, (2 << 20) - 1, 2 << 20, (7 << 20) + 3] {
        for (align, pool) in [(1, None), (8, Some(&*pool)), (256, None), (8192, Some(&*pool))] {
            let buffer = HostBuffer::zeroed(bytes, align, pool).unwrap();
            assert_eq!(buffer.bytes(), bytes);
            assert_eq!(buffer.as_ptr().addr() % align.max(64), 0);
            // SAFETY: the buffer has this many initialised bytes, and no other user.
            let contents = unsafe { slice::from_raw_parts_mut(buffer.as_ptr(), bytes) };
            assert!(contents == vec![0; bytes]);
            contents.fill(0xff);
        }
    }
}

#[test]
fn equal_arrays_start_in_different_cache_sets() {
    for bytes in [1 << 18, 1 << 22] {
        let buffers = [(); 8].map(|()| HostBuffer::zeroed(bytes, 8, None).unwrap());
        let sets: BTreeSet<_> = buffers.iter().map(|b| b.as_ptr().addr() % 4096).collect();
        // Other tests take turns of the stagger too, so a repeat is possible.
        assert!(sets.len() >= 4, "{sets:?}");
    }
}

#[test]
fn impossible_requests_are_errors() {
    let pool = Pool::shared(2).unwrap();
    for bytes in [1 << 60, isize::MAX as usize, usize::MAX] {
        let error = HostBuffer::zeroed(bytes, 8, Some(&pool)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    }
    assert_eq!(HostBuffer::zeroed(8, 3, None).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn a_vector_is_adopted_in_place() {
    let mut values = Vec::with_capacity(10);
    values.extend([1.0_f64, 2.0, 3.0]);
    let address = values.as_ptr().addr();
    let buffer = HostBuffer::from_vec(values);
    assert_eq!((buffer.as_ptr().addr(), buffer.bytes()), (address, 24));

    assert_eq!(HostBuffer::from_vec(Vec::<u32>::new()).bytes(), 0);
    assert_eq!(HostBuffer::from_vec(vec![(); 5]).bytes(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_is_in_use_is_not_granted() {
    let figures = std::fs::read_to_string("/proc/meminfo").unwrap();
    let totals = figures.lines().filter_map(|line| {
        let figure = line.strip_prefix("MemTotal:").or(line.strip_prefix("SwapTotal:"))?;
        figure.split_whitespace().next()?.parse::<usize>().ok()
    });
    // Without a pool no page is touched, so a wrong grant is harmless.
    let error = HostBuffer::zeroed(totals.sum::<usize>() * 1024 - (8 << 20), 8, None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
}
