//! Inputs and comparisons that the cases share.

use std::fmt::Debug;

use granum::{Device, ErrorKind, Layout, Result};

use crate::backend::Backend;

pub const LAYOUTS: [Layout; 2] = [Layout::RowMajor, Layout::ColumnMajor];

/// Compiles a function twice, as `#[portable]` and as plain Rust, and checks that a kernel gets
/// from the first what a sequential loop gets from the second, for each of the inputs.
macro_rules! compare_with_rust {
    ($dev:expr, $inputs:expr, fn $name:ident($input:tt: $ty:ty) -> $output:ty { $($body:tt)* }) => {{
        #[granum::portable]
        fn $name($input: $ty) -> $output { $($body)* }

        fn in_plain_rust($input: $ty) -> $output { $($body)* }

        let (dev, given): (&granum::Device, Vec<$ty>) = ($dev, Vec::from_iter($inputs));
        let n = given.len();
        let inputs = granum::View::from_vec(dev, "inputs", [n], given.clone())?;
        let mut outputs = granum::View::<$output, 1>::zeros(dev, "outputs", [n])?;
        dev.parallel_for(stringify!($name), 0..n, granum::kernel!(|i| outputs[i] = $name(inputs[i])))?;
        for (input, output) in given.into_iter().zip(outputs.to_vec()?) {
            $crate::cases::support::assert_same_bits(output, in_plain_rust(input), input);
        }
        Ok(())
    }};
}
pub(crate) use compare_with_rust;

/// `Debug` gives each float its own text, the two zeros too, and all NaNs one.
#[track_caller]
pub fn assert_same_bits<T: Debug>(actual: T, expected: T, input: impl Debug) {
    assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "for {input:?}");
}

/// Checks that `result` is an error of this kind, whose text has all the `parts`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let error = result.expect_err("it must be refused");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "no `{part}` in: {error}");
    }
}

/// SplitMix64.
pub fn random_words(seed: u64) -> impl Iterator<Item = u64> {
    (1..).map(move |k: u64| {
        let mut word = seed.wrapping_add(k.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ (word >> 31)
    })
}

/// Both signs and 32 binary orders of magnitude, so that nearly every sum and product rounds.
pub fn random_reals(seed: u64) -> impl Iterator<Item = f64> {
    random_words(seed).map(|word| word as i64 as f64 / (1u64 << (word % 32 + 31)) as f64)
}

/// Each value with each.
pub fn all_pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = (T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)))
}

/// The indices within `extents`, in row-major order.
pub fn indices<const R: usize>(extents: [usize; R]) -> impl Iterator<Item = [usize; R]> {
    (0..extents.iter().product()).map(move |mut position: usize| {
        let mut index = [0; R];
        for axis in (0..R).rev() {
            (index[axis], position) = (position % extents[axis], position / extents[axis]);
        }
        index
    })
}

/// A second device of the same kind, with a queue of its own.
pub fn reopen(dev: &Device) -> Result<Device> {
    dev.name().parse::<Backend>().expect("a device is named after its back end").open()
}
