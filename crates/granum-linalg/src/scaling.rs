//! Exact scale factors that keep squares and products in range.

use granum::prelude::*;

/// A power of two within a factor of two of `magnitude`, as far as it and its inverse stay normal.
///
/// Scaling by it rounds nothing, so it changes no result that was in range without it.
pub(crate) fn power_of_two_near<T: Real>(magnitude: T) -> T {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let power = f64::from_bits(magnitude.to_f64().to_bits() & EXPONENT_BITS);
    let least = T::MIN_POSITIVE.to_f64();
    T::of(power.clamp(least, 1.0 / least))
}
