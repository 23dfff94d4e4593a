//! The queue of `opencl:0`, which must exist. `cargo xtask test` runs this by name.

use std::mem::MaybeUninit;
use std::thread;

use granum_backend::{Buffer, ErrorKind, Function, Grid, Queue, opencl};

const ADD: &str = "
typedef struct { ulong amount; ulong step; } Words;
__kernel void add(__global ulong *x, Words words) {
    size_t i = get_global_id(0)
        + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
    x[i] += words.amount + words.step * i;
}";

const ONE_THREAD: Grid = Grid { groups: [1; 3], threads: [1; 3] };

fn open() -> Box<dyn Queue> {
    opencl::open(0).unwrap()
}

fn upload(queue: &dyn Queue, bytes: &[u8]) -> Buffer {
    let buffer = queue.allocate(bytes.len()).unwrap();
    let source: Vec<_> = bytes.iter().copied().map(MaybeUninit::new).collect();
    queue.write(&buffer, 0, &source).unwrap();
    buffer
}

fn download(queue: &dyn Queue, buffer: &Buffer, offset: usize, bytes: usize) -> Vec<u8> {
    let mut target = vec![MaybeUninit::new(0); bytes];
    queue.read(buffer, offset, &mut target).unwrap();
    // SAFETY: every byte was initialised, and so was the buffer.
    target.into_iter().map(|byte| unsafe { byte.assume_init() }).collect()
}

fn add(queue: &dyn Queue, function: &Function, grid: Grid, x: &Buffer, words: [u64; 2]) {
    // SAFETY: the arguments are those of `ADD`, and each test gives it a word per thread.
    unsafe { queue.launch(function, grid, &[x], &words) }.unwrap();
}

#[test]
fn fills_and_copies_keep_their_order_and_their_ranges() {
    let queue = open();
    let mut expected: Vec<u8> = (0..100).collect();
    let (first, second) = (upload(&*queue, &expected), upload(&*queue, &[200, 201, 202, 203]));
    for (offset, bytes, byte) in [(16, 48, 7), (3, 5, 8), (70, 6, 9), (100, 0, 1)] {
        queue.fill(&first, offset, bytes, byte).unwrap();
        expected[offset..offset + bytes].fill(byte);
    }
    queue.copy((&first, 90), (&second, 1), 3).unwrap();
    drop(second);
    queue.copy((&first, 0), (&first, 91), 2).unwrap();
    queue.write(&first, 99, &[MaybeUninit::new(42)]).unwrap();
    expected[90..93].copy_from_slice(&[201, 202, 203]);
    expected.copy_within(91..93, 0);
    expected[99] = 42;
    assert_eq!(download(&*queue, &first, 0, 100), expected);
    assert_eq!(download(&*queue, &first, 89, 5), expected[89..94]);
}

#[test]
fn empty_buffers_work() {
    let queue = open();
    let (first, second) = (upload(&*queue, &[]), upload(&*queue, &[]));
    queue.copy((&first, 0), (&second, 0), 0).unwrap();
    assert_eq!(download(&*queue, &first, 0, 0), []);
}

#[test]
fn a_launch_covers_its_grid_and_outlives_its_handles() {
    let queue = open();
    let count = 6 * 256;
    let (x, y) = (upload(&*queue, &vec![0; 8 * count]), queue.allocate(8 * count).unwrap());
    let function = queue.compile(ADD, "add").unwrap();
    add(&*queue, &function, Grid { groups: [1, 2, 3], threads: [32, 4, 2] }, &x, [5, 3]);
    queue.copy((&y, 0), (&x, 0), 8 * count).unwrap();
    drop((function, x));
    let expected: Vec<_> = (0..count as u64).flat_map(|i| (5 + 3 * i).to_ne_bytes()).collect();
    assert_eq!(download(&*queue, &y, 0, 8 * count), expected);
}

#[test]
fn threads_and_queues_share_a_function() {
    let shared = open();
    let function = &shared.compile(ADD, "add").unwrap();
    thread::scope(|scope| {
        for amount in 1..=4_u64 {
            let shared = &*shared;
            scope.spawn(move || {
                let own = open();
                let queue = if amount % 2 == 0 { shared } else { &*own };
                let x = upload(queue, &[0; 8]);
                (0..200).for_each(|_| add(queue, function, ONE_THREAD, &x, [amount, 0]));
                assert_eq!(download(queue, &x, 0, 8), (200 * amount).to_ne_bytes());
            });
        }
    });
}

#[test]
fn arithmetic_is_that_of_the_host() {
    let source = "
        typedef struct { ulong unused; } Words;
        __kernel void entry(__global float *x, Words words) {
            x += 4 * get_global_id(0);
            float a = x[0], b = x[1], c = x[2], d = x[3];
            x[0] = a * b + c; x[1] = a / b; x[2] = sqrt(a); x[3] = d * 0.25f;
        }";
    let inputs = (1..=256).map(|i| 1.0 + i as f32 / 77.0).map(|a| [a, a + 0.1, -a * a, a * 1e-38]);
    let outputs = inputs.clone().map(|[a, b, c, d]| [a * b + c, a / b, a.sqrt(), d * 0.25]);
    let inputs: Vec<_> = inputs.flatten().flat_map(f32::to_ne_bytes).collect();
    let outputs: Vec<_> = outputs.flatten().flat_map(f32::to_ne_bytes).collect();

    let queue = open();
    let (x, function) = (upload(&*queue, &inputs), queue.compile(source, "entry").unwrap());
    let grid = Grid { groups: [1; 3], threads: [256, 1, 1] };
    // SAFETY: the buffer has four floats per thread.
    unsafe { queue.launch(&function, grid, &[&x], &[0]) }.unwrap();
    assert!(download(&*queue, &x, 0, inputs.len()) == outputs);
}

#[test]
fn bad_programs_and_sizes_are_errors() {
    let queue = open();
    let error = queue.compile("__kernel void entry() { mistake; }", "entry").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Driver);
    assert!(error.to_string().contains("mistake"), "{error}");
    assert!(queue.compile(ADD, "absent").unwrap_err().to_string().contains("absent"));
    assert_eq!(queue.allocate(1 << 60).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
#[should_panic(expected = "2 bytes at offset 7 are outside a buffer of 8 bytes")]
fn a_range_outside_a_buffer_is_a_bug() {
    let queue = open();
    let _ = queue.fill(&queue.allocate(8).unwrap(), 7, 2, 0);
}

#[test]
#[should_panic(expected = "another back end")]
fn a_foreign_buffer_is_a_bug() {
    let _ = open().fill(&(Box::new(0) as Buffer), 0, 0, 0);
}
