//! A team's scratch.

use std::rc::Rc;

use super::arguments::zeroed;
use super::views::Handle;
use super::{Flow, InnerKind, Translator, Value, unsupported};
use crate::code::{Op, Operand};
use crate::syntax::{BinaryOp, Level};
use crate::team::ScratchSize;
use crate::{Access, Scalar, ViewType};

impl Translator {
    /// The borrow checker keeps plain accesses away from the result, but only within one iteration.
    pub(super) fn atomic_scratch(&mut self, scratch: Value) -> Flow {
        let handle = self.handle(scratch)?;
        let Some(&Op::Scratch(site)) = self.prover.op_of(handle.pointer) else {
            unreachable!("only scratch has this method")
        };
        if self.teams.needs.scratch[site].depth != self.teams.depth {
            return unsupported(
                "an inner loop calls `atomic` on scratch from outside, so plain accesses could race \
                 with it; write `let shared = scratch.atomic();` before the loop",
            );
        }
        let ty = Rc::new(ViewType { access: Access::Atomic, ..(*handle.ty).clone() });
        Ok(Handle { ty, ..handle }.into())
    }

    /// A handle on zeros, in row-major order.
    pub(super) fn scratch(&mut self, ty: &ViewType, level: Level, given: Value) -> Flow {
        let (mut extents, mut strides, mut len) = (Vec::new(), Vec::new(), Operand::size(1));
        for axis in (0..ty.rank).rev() {
            let extent = self.element(&given, Operand::size(axis))?;
            extents.insert(0, self.operand(extent)?);
            strides.insert(0, len);
            len = self.binary(BinaryOp::Mul, len, extents[0]);
        }
        let Some(bounds) = extents.iter().map(|&extent| self.prover.resolve(extent)).collect()
        else {
            return unsupported(
                "the extents of its scratch must have a bound that the launch fixes, and one here is \
                 loaded from a view, assigned or chosen by a branch; write `extent.min(limit)`",
            );
        };
        let (element_size, depth) = (ty.element_size, self.teams.depth);
        let site = Op::Scratch(self.teams.needs.scratch.len());
        self.teams.needs.scratch.push(ScratchSize { level, depth, element_size, extents: bounds });
        let kind = if level == Level::Fast { Scalar::SharedPointer } else { Scalar::Pointer };
        let pointer = self.compute(kind, site);

        let elements = self.indices(&[(Operand::size(0), len)], false, false);
        self.emit_inner(&elements, |this, _, index| {
            let clear = this.iteration(|this| {
                let at = this.operand(index)?;
                this.teams.accesses.push((pointer, vec![Some(at)]));
                let bytes = this.binary(BinaryOp::Mul, at, Operand::size(element_size));
                let place = super::in_memory(&ty.element, this.offset(pointer, bytes), 0, &[])?;
                this.store(&place, zeroed(&ty.element)?)
            })?;
            Ok((clear, InnerKind::For))
        })?;
        // No view of the launch has this number.
        let number = Operand::Const(Scalar::U64, u64::MAX);
        let (ty, pins, map) = (Rc::new(ty.clone()), Vec::new(), Value::UNIT);
        Ok(Handle { ty, pointer, number, extents, strides, pins, map }.into())
    }
}
