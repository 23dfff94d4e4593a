//! Counter-based random numbers. A draw depends on the seed, its stream and its place in that stream
//! alone, so it is the same on every device and at any number of threads.
//!
//! ```
//! # extern crate granum_core as granum;
//! # use granum_algorithms::random::Philox;
//! use granum::prelude::*;
//!
//! # fn main() -> granum::Result<()> {
//! let (dev, random) = (Device::new("threads")?, Philox::new(7));
//! let hits = dev.parallel_reduce("darts", 0..100_000, Sum, kernel!(|i| {
//!     let mut stream = random.stream(i);
//!     let (x, y) = (stream.uniform::<f64>(), stream.uniform::<f64>());
//!     u32::from(x * x + y * y < 1.0)
//! }))?;
//! assert!((78_000..79_000).contains(&hits));
//! # Ok(()) }
//! ```

mod philox;
mod sample;
mod stream;

use granum::{Device, Result, ViewRef, kernel};
pub use philox::Philox;
pub use sample::Sample;
pub use stream::Stream;

/// Sets each element to a draw from `low` up to `high`, as [`Stream::between`] does. It takes the
/// stream whose number is its position in row-major order, whatever the layout.
///
/// # Errors
/// The view belongs to another device, or the driver fails.
///
/// # Panics
/// As for [`Stream::between`], when the kernel runs.
#[track_caller]
pub fn fill_random<T: Sample, const R: usize>(
    dev: &Device,
    view: &mut ViewRef<T, R>,
    random: Philox,
    low: T,
    high: T,
) -> Result<()> {
    let extents = view.extents();
    let fill = kernel!(|at: [usize; R]| {
        let mut position = 0;
        for axis in 0..R {
            position = position * extents[axis] + at[axis];
        }
        let mut stream = random.stream(position);
        view[at] = stream.between(low, high);
    });
    dev.parallel_for("fill_random", extents.map(|extent| 0..extent), fill)
}
