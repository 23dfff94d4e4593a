//! Operators and casts, with the checks that Rust makes in a release build.

use super::{Flow, Shape, Translator, Value, reached, unsupported};
use crate::Scalar;
use crate::code::{Op, Operand};
use crate::fault::{self, Site};
use crate::syntax::{BinaryOp, Callee, Expr, Slot, UnaryOp};

impl Translator {
    pub(super) fn unary_operator(
        &mut self,
        op: UnaryOp,
        operand: &'static Expr,
        callee: Slot,
    ) -> Flow {
        let value = self.value(operand)?;
        match self.callee_in(callee) {
            Callee::Primitive => {
                let operand = self.operand(value)?;
                Ok(self.compute(operand.scalar(), Op::Unary(op, operand)).into())
            }
            callee => self.call(&callee, vec![value]),
        }
    }

    pub(super) fn binary_operator(
        &mut self,
        op: BinaryOp,
        left: &'static Expr,
        right: &'static Expr,
        callee: Slot,
    ) -> Flow {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let result = match self.callee_in(callee) {
            Callee::Primitive if matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                self.equal(left, right)?.into()
            }
            Callee::Primitive => return self.primitive(op, left, right),
            callee => self.call(&callee, vec![left, right])?,
        };
        if op != BinaryOp::Ne {
            return Ok(result);
        }
        let equal = self.operand(result)?;
        Ok(self.not(equal).into())
    }

    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        place: &'static Expr,
        value: &'static Expr,
        callee: Slot,
    ) -> Flow {
        let (value, place) = (self.value(value)?, self.place(place)?);
        match self.callee_in(callee) {
            Callee::Primitive => {
                let result = self.primitive(op, place.clone(), value)?;
                self.store(&place, result).map(|()| Value::UNIT)
            }
            callee => {
                let place = self.borrow_mut(place)?;
                self.call(&callee, vec![place, value])
            }
        }
    }

    pub(super) fn primitive(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow {
        let (a, mut b) = (self.operand(left)?, self.operand(right)?);
        match op {
            BinaryOp::Div if a.scalar().is_integer() => {
                self.check_division(a, b, fault::DIVIDE_BY_ZERO, fault::DIVIDE_OVERFLOW)?;
            }
            BinaryOp::Rem if a.scalar().is_integer() => {
                self.check_division(a, b, fault::REMAINDER_BY_ZERO, fault::REMAINDER_OVERFLOW)?;
            }
            BinaryOp::Shl | BinaryOp::Shr => {
                let mask = Operand::integer(Scalar::U32, (a.scalar().bits() - 1).into());
                let amount = self.cast(b, Scalar::U32);
                b = self.binary(BinaryOp::BitAnd, amount, mask);
            }
            _ => {}
        }
        Ok(self.binary(op, a, b).into())
    }

    fn check_division(
        &mut self,
        a: Operand,
        b: Operand,
        by_zero: &'static str,
        overflow: &'static str,
    ) -> Flow<()> {
        let scalar = a.scalar();
        let is_zero = self.binary(BinaryOp::Eq, b, Operand::integer(scalar, 0));
        self.fail_if(is_zero, Site::Text(by_zero), &[])?;
        if scalar.is_signed() {
            let is_minus_one = self.binary(BinaryOp::Eq, b, Operand::integer(scalar, -1));
            let is_least =
                self.binary(BinaryOp::Eq, a, Operand::integer(scalar, scalar.limits().0));
            let overflows = self.binary(BinaryOp::BitAnd, is_minus_one, is_least);
            self.fail_if(overflows, Site::Text(overflow), &[])?;
        }
        Ok(())
    }

    /// Compares part by part. Inactive variants are zero, so they compare equal.
    pub(super) fn equal(&mut self, left: Value, right: Value) -> Flow<Operand> {
        let pairs = match (left.target(), right.target()) {
            (left @ Value::Scalar(_), right) => {
                let (a, b) = (self.operand(left)?, self.operand(right)?);
                return Ok(self.binary(BinaryOp::Eq, a, b));
            }
            (Value::Parts(_, left), Value::Parts(_, right)) => {
                left.into_iter().zip(right).collect()
            }
            (left, right) => (0..left.len()?)
                .map(Operand::size)
                .map(|at| Ok((self.element(&left, at)?, self.element(&right, at)?)))
                .collect::<Flow<Vec<_>>>()?,
        };
        pairs.into_iter().try_fold(Operand::TRUE, |all, (left, right)| {
            let equal = self.equal(left, right)?;
            Ok(self.binary(BinaryOp::BitAnd, all, equal))
        })
    }

    /// `&&` goes on to its right side when the left is true, and `||` when it is false.
    pub(super) fn short_circuit(
        &mut self,
        left: &'static Expr,
        right: &'static Expr,
        goes_on_when: bool,
    ) -> Flow {
        let left = self.number(left)?;
        if let Some(value) = left.known() {
            return if (value != 0) == goes_on_when { self.value(right) } else { Ok(left.into()) };
        }
        let result = self.materialize(left.into(), "")?;
        let goes_on = if goes_on_when { left } else { self.not(left) };
        reached(self.when(goes_on, |this| {
            let right = this.value(right)?;
            this.store(&result, right)
        }))?;
        Ok(result.frozen())
    }

    pub(super) fn convert(&mut self, value: &'static Expr, ty: Slot) -> Flow {
        let (value, to) = (self.value(value)?, self.scalar_in(ty)?);
        match value {
            Value::Parts(Shape::Enum(variants), mut parts) => {
                let position = self.operand(parts.swap_remove(0))?;
                let mut result = Operand::integer(to, 0);
                for (k, variant) in variants.iter().enumerate() {
                    let k = Operand::integer(Scalar::U32, k as i128);
                    let is_this = self.binary(BinaryOp::Eq, position, k);
                    result =
                        self.select(is_this, Operand::integer(to, variant.discriminant), result);
                }
                Ok(result.into())
            }
            Value::Scalar(_) => {
                let from = self.operand(value)?;
                Ok(self.cast(from, to).into())
            }
            _ => unsupported("`as` can only convert a number or an enum"),
        }
    }
}
