//! Lets a crew leave together when an iteration of its loop has failed.
//!
//! The worker that fails notes the iteration's position, raises a flag and runs no further ones.
//! After the loop's barrier all threads see the flag. Those with the lowest position stay
//! *witnesses*, and record their fault as the team ends, so it is the one that a CPU meets first.

use std::collections::BTreeMap;

use super::{Crew, Spreader};
use crate::code::{Operand, Stmt, Var};
use crate::syntax::BinaryOp::{Add, BitAnd, BitXor, Eq, Min, Mul};
use crate::translate::{Flow, Translator};
use crate::{Scalar, Type};

const NO_FAULT: Operand = Operand::Const(Scalar::U64, u64::MAX);

/// What the crews of one depth share.
#[derive(Clone, Copy)]
struct Watch {
    /// The offsets of a position and of two flags for each thread.
    positions: usize,
    flags: usize,
    /// Loops take the two flags in turn, since one thread may be in the next loop while another
    /// still reads the flag of the last.
    turn: Var,
}

pub(super) struct Watches {
    by_depth: BTreeMap<usize, Watch>,
    is_witness: Var,
}

impl Watches {
    pub fn new(out: &mut Translator) -> Self {
        Self { by_depth: BTreeMap::new(), is_witness: out.mutable(Operand::TRUE, "is_witness") }
    }
}

impl Spreader<'_> {
    fn watch(&mut self, crew: Crew) -> Watch {
        if !self.watches.by_depth.contains_key(&crew.depth) {
            let (positions, flags) = (self.reserve(8), self.reserve(8));
            let turn = self.out.variable(Scalar::U64, "turn");
            self.watches.by_depth.insert(crew.depth, Watch { positions, flags, turn });
        }
        self.watches.by_depth[&crew.depth]
    }

    fn position_of(&mut self, watch: Watch, thread: Operand) -> Flow {
        self.shared(&Type::Scalar(Scalar::U64), (watch.positions, 8), thread)
    }

    fn flag_of(&mut self, watch: Watch, thread: Operand, turn: Operand) -> Flow {
        let pair = self.out.binary(Mul, thread, Operand::size(2));
        let at = self.out.binary(Add, pair, turn);
        self.shared(&Type::Scalar(Scalar::Bool), (watch.flags, 4), at)
    }

    /// Emits what must come before the team's code, and returns whether this thread is a witness.
    pub(super) fn prepare_watches(mut self) -> Flow<Var> {
        for watch in self.watches.by_depth.clone().into_values() {
            self.out.set(watch.turn, Operand::size(0));
            let [even, odd] =
                [0, 1].map(|turn| self.flag_of(watch, self.thread, Operand::size(turn)));
            let position = self.position_of(watch, self.thread)?;
            for (place, value) in
                [(even?, Operand::FALSE), (odd?, Operand::FALSE), (position, NO_FAULT)]
            {
                self.out.store(&place, value.into())?;
            }
        }
        if !self.watches.by_depth.is_empty() {
            self.out.push(Stmt::Barrier);
        }
        Ok(self.watches.is_witness)
    }

    /// Notes that the iteration at `position` has failed.
    pub(super) fn note_fault(&mut self, crew: Crew, position: Operand) -> Flow<()> {
        if crew.size == 1 {
            self.out.push(Stmt::Break(crew.failed));
            return Ok(());
        }
        let watch = self.watch(crew);
        let (own, turn) = (self.position_of(watch, self.thread)?, self.out.get(watch.turn));
        let flag = self.flag_of(watch, crew.first, turn)?;
        self.out.store(&own, position.into())?;
        self.out.store(&flag, Operand::TRUE.into())
    }

    /// Makes the crew fail if any iteration has. It must follow a barrier.
    pub(super) fn leave_after_fault(&mut self, crew: Crew) -> Flow<()> {
        if crew.size == 1 {
            return Ok(());
        }
        let watch = self.watch(crew);
        let turn = self.out.get(watch.turn);
        let (flag, next) = (
            self.flag_of(watch, crew.first, turn)?,
            self.out.binary(BitXor, turn, Operand::size(1)),
        );
        self.out.set(watch.turn, next);
        let has_failed = self.out.operand(flag)?;
        self.when(has_failed, |this| {
            let lowest = this.out.mutable(NO_FAULT, "lowest");
            this.count(Operand::size(crew.size), |this, rank| {
                let thread = this.out.binary(Add, crew.first, rank);
                let position = this.position_of(watch, thread)?;
                let (position, so_far) = (this.out.operand(position)?, this.out.get(lowest));
                let lower = this.out.binary(Min, position, so_far);
                this.out.set(lowest, lower);
                Ok(())
            })?;
            let own = this.position_of(watch, this.thread)?;
            let (out, is_witness) = (&mut *this.out, this.watches.is_witness);
            let (own, lowest, was_witness) =
                (out.operand(own)?, out.get(lowest), out.get(is_witness));
            let is_lowest = out.binary(Eq, own, lowest);
            let stays = out.binary(BitAnd, was_witness, is_lowest);
            out.set(is_witness, stays);
            out.push(Stmt::Break(crew.failed));
            Ok(())
        })
    }
}
