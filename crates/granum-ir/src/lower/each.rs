//! `parallel_for`: one thread per item.
//!
//! The two fastest axes run along x and y, and all others along z, so that up to three axes need no
//! division. The pattern's words are the launch's first thread along x, y and z.

use super::{Kernel, hardware_index};
use crate::code::{Op, Operand};
use crate::syntax::BinaryOp;
use crate::translate::{Flow, Translator};

pub(super) fn lower(out: &mut Translator, kernel: &Kernel, first_axis_fastest: bool) -> Flow<()> {
    let rank = kernel.rank();
    let mut axes: Vec<_> = (0..rank).collect();
    if !first_axis_fastest {
        axes.reverse();
    }
    let mut steps = vec![Operand::size(0); rank];
    for direction in 0..rank.min(3) {
        let group = hardware_index(out, Op::GroupInGrid(direction));
        let size = hardware_index(out, Op::GroupSize(direction));
        let thread = hardware_index(out, Op::ThreadInGroup(direction));
        let first = out.word(kernel.pattern_word(direction));
        let in_launch = out.advance(thread, group, size);
        let position = out.binary(BinaryOp::Add, first, in_launch);
        let covered = if direction < 2 { &axes[direction..=direction] } else { &axes[2..] };
        kernel.split(out, position, covered, &mut steps);
    }
    let (mut inside, position) = (Operand::TRUE, kernel.position_of(out, &steps));
    for (axis, &step) in steps.iter().enumerate() {
        let count = out.word(kernel.count_word(axis));
        let below = out.binary(BinaryOp::Lt, step, count);
        inside = out.binary(BinaryOp::BitAnd, inside, below);
    }
    out.when(inside, |out| kernel.iterate(out, &steps, position, |_, _| Ok(())))
}
