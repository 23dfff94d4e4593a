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
