//! Exact scale factors that keep squares and products in range.

/// A power of two within a factor of two of `magnitude`, as far as it and its inverse stay normal.
///
/// Scaling by it rounds nothing, so it changes no result that was in range without it.
pub(crate) fn power_of_two_near(magnitude: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let power = f64::from_bits(magnitude.to_bits() & EXPONENT_BITS);
    power.clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE)
}
