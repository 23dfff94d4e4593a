//! What the examples share.

/// Prints a checksum of the bits of `values`, which must be the same on every device. It is the
/// last line of each example.
pub fn print_checksum(values: impl IntoIterator<Item = f64>) {
    let bytes = values.into_iter().flat_map(|value| value.to_bits().to_le_bytes());
    // FNV-1a.
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    println!("checksum {hash:016x}");
}

/// Numbers from -1 to 1 that look random, and are the same on every machine.
#[allow(dead_code, reason = "not every example needs input")]
pub fn noise(mut state: u64) -> impl Iterator<Item = f64> {
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        state as i64 as f64 / i64::MAX as f64
    })
}
