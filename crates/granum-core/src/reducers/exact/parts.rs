//! The quick way into an exact sum: a few floats in registers take up nearly every term without
//! error, so that the limbs are seldom touched.

use granum_ir::reduce::Splitter;

use super::{ExactSum, digits};
use crate::language::probe::callee_of;
use crate::launch::host::pieces::Piece;
use crate::{LoopIndex, Real, portable};

const PARTS: usize = 3;

/// Even 2^48 terms below this do not add up to an overflow.
const SAFE_MAGNITUDE: f64 = 1e290;

/// Adds `term` to the sum of `parts` without error, and returns what they cannot hold.
#[portable]
fn absorb<T: Real>(mut parts: [f64; PARTS], term: T) -> ([f64; PARTS], f64) {
    let term = term.to_f64();
    let is_safe = term.abs() < SAFE_MAGNITUDE;
    let mut rest = if is_safe { term } else { 0.0 };
    for k in 0..PARTS {
        let sum = parts[k] + rest;
        let taken = sum - parts[k];
        rest = (parts[k] - (sum - taken)) + (rest - taken);
        parts[k] = sum;
    }
    (parts, if is_safe { rest } else { term })
}

/// The exact sum of `T`, as lowering takes it.
pub(crate) fn splitter<T: Real>() -> Splitter {
    Splitter {
        parts: PARTS,
        absorb: callee_of(|(parts, term)| absorb::portable::<T>(parts, term)),
        digits: callee_of(digits::portable),
    }
}

/// The sets of parts that a CPU works on side by side, in vector registers.
const LANES: usize = 8;
const BATCH: usize = 16 * LANES;

/// An exact sum on one CPU thread.
pub(crate) struct Adder {
    sum: ExactSum,
    parts: [[f64; LANES]; PARTS],
    batch: [f64; BATCH],
}

impl Adder {
    /// The sum of a term for each item. See [`Piece::walk`].
    #[inline(always)]
    pub fn total<I: LoopIndex, T: Real>(
        piece: &Piece<I>,
        may_be_column_major: bool,
        term: impl Fn(I) -> T,
    ) -> ExactSum {
        let (parts, batch) = ([[0.0; LANES]; PARTS], [0.0; BATCH]);
        let (mut adder, mut len) = (Self { sum: ExactSum::ZERO, parts, batch }, 0);
        piece.walk(
            may_be_column_major,
            #[inline(always)]
            |index| {
                adder.batch[len] = term(index).to_f64();
                len = (len + 1) % BATCH;
                if len == 0 {
                    adder.absorb_batch();
                }
            },
        );
        let Self { mut sum, parts, batch } = adder;
        let left = batch[..len].iter().chain(parts.as_flattened());
        left.filter(|&&term| term != 0.0).for_each(|&term| sum.add(term));
        sum
    }

    #[inline(always)]
    fn absorb_batch(&mut self) {
        let ([mut high, mut middle, mut low], mut has_rest) = (self.parts, false);
        for round in self.batch.as_chunks_mut::<LANES>().0 {
            for (lane, term) in round.iter_mut().enumerate() {
                let parts;
                (parts, *term) = absorb([high[lane], middle[lane], low[lane]], *term);
                [high[lane], middle[lane], low[lane]] = parts;
            }
        }
        self.parts = [high, middle, low];
        self.batch.iter().for_each(|&rest| has_rest |= rest != 0.0);
        if has_rest {
            self.batch.iter().filter(|&&rest| rest != 0.0).for_each(|&rest| self.sum.add(rest));
        }
    }
}
