//! `parallel_reduce`, in the order of [`crate::order`].
//!
//! A thread is a lane and a group is eight neighbouring blocks, which leaves one partial result per
//! group. The second entry point joins those. The pattern's words are the number of items, the
//! items per lane, and the number of groups.

use super::status::{self, GROUP_SIZE, MAX_GROUPS};
use super::{Combiner, Kernel, hardware_index};
use crate::code::{Function, Op, Operand, Stmt};
use crate::syntax::BinaryOp::{Add, Div, Eq, Lt, Min, Mul, Rem, Sub};
use crate::translate::{Flow, Stop, Translator, Value, in_memory};
use crate::{Access, order};

const LANES: usize = order::LANES as usize;

/// The entry point that finishes a reduction. It takes the same arguments, and runs as one group.
pub const FINISH_ENTRY: &str = "granum_finish";

/// What a reduction does with its iterations.
pub struct Reduction {
    /// The reducer.
    pub combiner: Combiner,
}

/// Builds the main entry point in `out`, and returns the others.
pub(super) fn lower(
    out: &mut Translator,
    kernel: &Kernel,
    Reduction { combiner: reduction }: &Reduction,
) -> Flow<Vec<Function>> {
    let (bytes, limit) = (reduction.partial_size, status::MAX_PARTIAL_BYTES);
    if bytes > limit {
        let reason = format!("it reduces {bytes} bytes at once, and the limit is {limit}");
        return Err(Stop::Unsupported(reason));
    }
    let size = Operand::size;
    let thread = hardware_index(out, Op::ThreadInGroup(0));
    let group = hardware_index(out, Op::GroupInGrid(0));
    let (items, depth) = (out.word(kernel.pattern_word(0)), out.word(kernel.pattern_word(1)));
    let lane = out.binary(Rem, thread, size(LANES));
    let block_in_group = out.binary(Div, thread, size(LANES));
    let block = out.advance(block_in_group, group, size(GROUP_SIZE / LANES));
    let block_length = out.binary(Mul, depth, size(LANES));
    let first = out.advance(lane, block, block_length);

    let identity = out.call(&reduction.identity, Vec::new())?;
    let partial = out.materialize(identity, "partial")?;
    // The lane's length is worked out first, so that the loop has one exit and can be unrolled.
    let has_items = out.binary(Lt, first, items);
    let left = out.binary(Sub, items, first);
    let rounded = out.binary(Add, left, size(LANES - 1));
    let available = out.binary(Div, rounded, size(LANES));
    let rounds = out.binary(Min, available, depth);
    let rounds = out.select(has_items, rounds, size(0));
    out.count(size(0), rounds, |out, round| {
        let position = out.advance(first, round, size(LANES));
        let mut steps = vec![size(0); kernel.rank()];
        kernel.split(out, position, &(0..kernel.rank()).rev().collect::<Vec<_>>(), &mut steps);
        kernel.iterate(out, &steps, position, |out, value| {
            let lifted = out.call(&reduction.lift, vec![value, position.into()])?;
            join_into(out, reduction, &partial, lifted)
        })
    })?;

    let within_block = (0..LANES.ilog2()).rev().map(|level| (1 << level, LANES, 1 << level));
    let across_blocks = neighbours(LANES);
    let total = join_group(out, reduction, thread, partial, within_block.chain(across_blocks))?;
    let buffer = out.function.buffers.len() - 2;
    let is_first = out.binary(Eq, thread, size(0));
    out.when(is_first, |out| {
        let place = group_result(out, reduction, buffer, group)?;
        out.store(&place, total)
    })?;
    Ok(vec![finish(kernel, reduction, out.function.buffers.clone())?])
}

fn finish(kernel: &Kernel, reduction: &Combiner, buffers: Vec<Access>) -> Flow<Function> {
    let size = Operand::size;
    let buffer = buffers.len() - 2;
    let mut translator = Translator::default();
    translator.function = Function { name: FINISH_ENTRY, buffers, ..Function::default() };
    let out = &mut translator;
    let thread = hardware_index(out, Op::ThreadInGroup(0));
    let groups = out.word(kernel.pattern_word(2));
    let share = MAX_GROUPS / GROUP_SIZE;
    let mut partials = Vec::new();
    for k in 0..share {
        let identity = out.call(&reduction.identity, Vec::new())?;
        let partial = out.materialize(identity, "partial")?;
        let group = out.advance(size(k), thread, size(share));
        let exists = out.binary(Lt, group, groups);
        out.when(exists, |out| {
            let place = group_result(out, reduction, buffer, group)?;
            out.store(&partial, place)
        })?;
        partials.push(partial);
    }
    for distance in (0..share.ilog2()).map(|level| 1 << level) {
        for left in (0..share).step_by(2 * distance) {
            join_into(out, reduction, &partials[left], partials[left + distance].clone())?;
        }
    }
    let total = join_group(out, reduction, thread, partials.swap_remove(0), neighbours(1))?;
    let is_first = out.binary(Eq, thread, size(0));
    out.when(is_first, |out| {
        let pointer = status::address(out, buffer, size(status::RESULT));
        let place = in_memory(&reduction.partial, pointer, 0, &[])?;
        out.store(&place, total)
    })?;
    Ok(translator.function)
}

fn group_result(out: &mut Translator, reduction: &Combiner, buffer: usize, group: Operand) -> Flow {
    let offset =
        out.advance(Operand::size(status::PARTIALS), group, Operand::size(reduction.partial_size));
    let pointer = status::address(out, buffer, offset);
    in_memory(&reduction.partial, pointer, 0, &[])
}

fn join_into(out: &mut Translator, reduction: &Combiner, left: &Value, right: Value) -> Flow<()> {
    let arguments = vec![out.read(left.clone())?, out.read(right)?];
    let joined = out.call(&reduction.join, arguments)?;
    out.store(left, joined)
}

/// A level of a tree over a group: of every `period` threads, the first `active` each take in the
/// thread that is `distance` further on. The order is `(distance, period, active)`.
type Level = (usize, usize, usize);

/// The levels that join neighbours, from `first_distance` apart upwards.
fn neighbours(first_distance: usize) -> impl Iterator<Item = Level> {
    (first_distance.ilog2()..GROUP_SIZE.ilog2()).map(|level| (1 << level, 2 << level, 1))
}

/// Joins the threads' partial results, and returns the place where thread 0 finds the total.
fn join_group(
    out: &mut Translator,
    reduction: &Combiner,
    thread: Operand,
    partial: Value,
    levels: impl Iterator<Item = Level>,
) -> Flow {
    let all = out.allocate_shared(&partial, GROUP_SIZE);
    let own = out.element(&all, thread)?;
    out.store(&own, partial)?;
    for (distance, period, active) in levels {
        out.push(Stmt::Barrier);
        let phase = out.binary(Rem, thread, Operand::size(period));
        let takes_part = out.binary(Lt, phase, Operand::size(active));
        out.when(takes_part, |out| {
            let partner = out.binary(Add, thread, Operand::size(distance));
            let right = out.element(&all, partner)?;
            join_into(out, reduction, &own, right)
        })?;
    }
    Ok(own)
}
