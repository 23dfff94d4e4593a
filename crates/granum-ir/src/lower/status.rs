//! The buffer through which a queue's kernels report faults, the results of reductions, and what
//! they print.
//!
//! The fault record starts as all ones. Its first word is the number of the first launch that
//! failed. Every other word holds an item's position above 16 bits of that item's record, and is
//! written by an atomic minimum. So the lowest failing item wins each word, with no lock, and the
//! message is the same on every device.

use crate::code::{Location, Op, Operand};
use crate::order::{LANES, MAX_BLOCKS};
use crate::syntax::AtomicOp;
use crate::syntax::BinaryOp::{BitAnd, BitOr, Ge, Mul, Shl, Shr};
use crate::translate::Translator;
use crate::{Access, Scalar, log};

/// The threads in a group.
pub const GROUP_SIZE: usize = 256;
pub(crate) const MAX_GROUPS: usize = (MAX_BLOCKS * LANES) as usize / GROUP_SIZE;

/// The largest partial result: a group's worth of them fills the 32 KiB that every device shares.
pub const MAX_PARTIAL_BYTES: usize = 128;

const PIECE_BITS: usize = 16;
const PIECES: usize = 64 / PIECE_BITS;
/// A site, a view, and the extents, the index and the lower bounds on up to eight axes.
const RECORD_VALUES: usize = 26;

/// The most items in a launch, since a position shares a word with a piece of the record.
pub const MAX_ITEMS: u64 = 1 << (64 - PIECE_BITS);

/// The byte offset of the word after the fault record: the bytes that kernels tried to log, less one.
pub const LOGGED: usize = 8 * (1 + RECORD_VALUES * PIECES);
/// The byte offset of a reduction's result.
pub const RESULT: usize = (LOGGED + 8).next_multiple_of(MAX_PARTIAL_BYTES);
pub(crate) const PARTIALS: usize = RESULT + MAX_PARTIAL_BYTES;
/// The byte offset of the [`log`].
pub const LOG: usize = PARTIALS + MAX_GROUPS * MAX_PARTIAL_BYTES;
/// The size of the buffer.
pub const BYTES: usize = LOG + log::BYTES;

/// A fault that a device recorded.
pub struct Record {
    /// The number of the launch.
    pub launch: u64,
    /// The position of the site in the launch's [`crate::Module::sites`].
    pub site: usize,
    /// The site's values, followed by others that mean nothing.
    pub values: Vec<u64>,
}

/// Decodes the first [`RESULT`] bytes of the buffer.
pub fn read_fault(words: &[u64]) -> Option<Record> {
    let launch = Some(words[0]).filter(|&launch| launch != u64::MAX)?;
    let value = |pieces: &[u64]| {
        pieces.iter().rev().fold(0, |high, &word| high << PIECE_BITS | u64::from(word as u16))
    };
    let mut values = words[1..].chunks(PIECES).take(RECORD_VALUES).map(value);
    Some(Record { launch, site: values.next()? as usize, values: values.collect() })
}

/// Adds the buffer and the workspace after it to the entry point's arguments, and returns its
/// position.
pub(super) fn declare(out: &mut Translator) -> usize {
    out.function.buffers.extend([Access::Atomic, Access::Write]);
    out.function.buffers.len() - 2
}

pub(crate) fn address(out: &mut Translator, buffer: usize, offset: Operand) -> Operand {
    let start = out.compute(Scalar::Pointer, Op::Buffer(buffer));
    out.offset(start, offset)
}

pub(super) fn record_fault(
    out: &mut Translator,
    buffer: usize,
    launch: Operand,
    position: Operand,
) {
    if out.faults.record.is_empty() {
        return;
    }
    let size = Operand::size;
    let lower = |out: &mut Translator, word: Operand, value: Operand| {
        let offset = out.binary(Mul, word, size(8));
        let pointer = address(out, buffer, offset);
        out.compute(Scalar::U64, Op::Atomic(AtomicOp::Min, pointer, vec![value]))
    };
    let earliest = lower(out, size(0), launch);
    let is_earliest = out.binary(Ge, earliest, launch);
    out.when(is_earliest, |out| {
        let rank = out.binary(Shl, position, size(PIECE_BITS));
        out.count(size(0), size(PIECES), |out, k| {
            let shift = out.binary(Mul, k, size(PIECE_BITS));
            for (at, var) in out.faults.record.clone().into_iter().enumerate() {
                let value = out.compute(Scalar::U64, Op::Load(Location::Var(var, Vec::new())));
                let shifted = out.binary(Shr, value, shift);
                let piece = out.binary(BitAnd, shifted, size((1 << PIECE_BITS) - 1));
                let (word, ranked) = (
                    out.advance(size(1 + at * PIECES), k, size(1)),
                    out.binary(BitOr, rank, piece),
                );
                lower(out, word, ranked);
            }
        });
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Site;

    /// What `record_fault` does on a device, within one launch.
    fn record(words: &mut [u64], launch: u64, position: u64, values: &[u64]) {
        words[0] = launch;
        let pieces = values
            .iter()
            .flat_map(|value| (0..PIECES).map(move |k| (value >> (k * PIECE_BITS)) as u16));
        for (word, piece) in words[1..].iter_mut().zip(pieces) {
            *word = (*word).min(position << PIECE_BITS | u64::from(piece));
        }
    }

    #[test]
    fn a_fresh_buffer_holds_no_fault() {
        assert!(read_fault(&[u64::MAX; RESULT / 8]).is_none());
    }

    #[test]
    fn the_lowest_item_wins_every_word_in_any_order_of_arrival() {
        let lowest = (7, [2, 1, 4, 1 << 40, -3i64 as u64]);
        let others = [(8, [0; 5]), (MAX_ITEMS - 1, [u64::MAX; 5])];
        for arrival in 0..=others.len() {
            let (mut words, mut faults) = ([u64::MAX; RESULT / 8], others.to_vec());
            faults.insert(arrival, lowest);
            faults.iter().for_each(|(position, values)| record(&mut words, 5, *position, values));
            let Record { launch, site, values } = read_fault(&words).expect("an item failed");
            assert_eq!((launch, site), (5, 2));
            assert_eq!(
                Site::View { has_firsts: false, fixed: vec![false, true] }
                    .text(&values, &["x", "u"]),
                "index [.., -3] is out of range for view `u` with extents [4, 1099511627776]"
            );
        }
    }
}
