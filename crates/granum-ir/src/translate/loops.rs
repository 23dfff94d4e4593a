//! Loops, and the sequences that `for` runs over.

use super::{Flow, Stop, Translator, Value, reached};
use crate::Scalar;
use crate::code::{Operand, Stmt};
use crate::fault::{self, Site};
use crate::syntax::BinaryOp::{Add, Div, Eq, Le, Lt, Ne, Sub};
use crate::syntax::{Expr, Label, Pattern, Sequence};

/// The numbers `first + k * step` for `k` in `0..=last`, in wrapping `u64`.
struct Progression {
    has_items: Operand,
    first: Operand,
    step: Operand,
    last: Operand,
    /// The type of the numbers, or the array that they index.
    yields: Result<Scalar, Value>,
}

impl Translator {
    pub(super) fn endless_loop(&mut self, label: Label, body: &'static Expr) -> Flow {
        self.labeled(label, |this| {
            let (body, flow) = this.nested(|this| this.round(label, body));
            this.push(Stmt::Loop(body));
            flow.and(Err(Stop::Diverged))
        })
    }

    pub(super) fn for_loop(
        &mut self,
        label: Label,
        pattern: &'static Pattern,
        sequence: &'static Sequence,
        body: &'static Expr,
    ) -> Flow {
        let round = |this: &mut Self, item: Value| {
            this.bind(pattern, item)?;
            this.round(label, body)
        };
        if let Sequence::Range(start, end) = sequence {
            let (start, end) = (self.number(start)?, self.number(end)?);
            return self.labeled(label, |this| {
                this.count(start, end, |this, at| round(this, at.into())).map(|()| Value::UNIT)
            });
        }
        let Progression { has_items, first, step, last, yields } = self.progression(sequence)?;
        let (zero, one) = (Operand::size(0), Operand::size(1));
        // All of `0..=u64::MAX` has one item too many to count, and no loop gets to the last.
        let can_count = self.binary(Ne, last, Operand::Const(Scalar::U64, u64::MAX));
        let beyond = self.binary(Add, last, one);
        let items = self.select(can_count, beyond, last);
        let items = self.select(has_items, items, zero);
        self.labeled(label, |this| {
            reached(this.count(zero, items, |this, k| {
                let at = this.advance(first, k, step);
                let item = match &yields {
                    Ok(scalar) => this.cast(at, *scalar).into(),
                    Err(array) => this.element(array, at)?,
                };
                round(this, item)
            }))
            .map(|_| Value::UNIT)
        })
    }

    fn progression(&mut self, sequence: &'static Sequence) -> Flow<Progression> {
        let (zero, one) = (Operand::size(0), Operand::size(1));
        let between = |this: &mut Self, start: Operand, end: Operand, inclusive: bool| {
            let has_items = this.binary(if inclusive { Le } else { Lt }, start, end);
            let (first, end) = (this.cast(start, Scalar::U64), this.cast(end, Scalar::U64));
            let distance = this.binary(Sub, end, first);
            let last = this.binary(Sub, distance, if inclusive { zero } else { one });
            Progression { has_items, first, step: one, last, yields: Ok(start.scalar()) }
        };
        Ok(match sequence {
            Sequence::Range(start, end) | Sequence::Inclusive(start, end) => {
                let (start, end) = (self.number(start)?, self.number(end)?);
                between(self, start, end, matches!(sequence, Sequence::Inclusive(..)))
            }
            Sequence::Array(array) => {
                let array = self.value(array)?.target();
                let positions = between(self, zero, Operand::size(array.len()?), false);
                Progression { yields: Err(array), ..positions }
            }
            Sequence::Reversed(inner) => {
                let inner = self.progression(inner)?;
                let first = self.advance(inner.first, inner.last, inner.step);
                Progression { first, step: self.binary(Sub, zero, inner.step), ..inner }
            }
            Sequence::StepBy(inner, factor) => {
                let (inner, factor) = (self.progression(inner)?, self.number(factor)?);
                let is_zero = self.binary(Eq, factor, zero);
                self.fail_if(is_zero, Site::Text(fault::ZERO_STEP), &[])?;
                let step = self.advance(zero, inner.step, factor);
                Progression { step, last: self.binary(Div, inner.last, factor), ..inner }
            }
        })
    }
}
