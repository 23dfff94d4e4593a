//! Branches, labels and jumps.

use super::storage::Join;
use super::{Flow, Stop, Translator, Value, reached};
use crate::code::{Operand, Stmt, Target};
use crate::syntax::{Arm, Expr, Label, Pattern};

/// An open block or loop.
pub(super) struct Exit {
    label: Label,
    end: Target,
    result: Join,
    /// The end of the current round, in a loop.
    round: Option<Target>,
}

impl Translator {
    fn exit(&mut self, label: Label) -> &mut Exit {
        let mut exits = self.frame().exits.iter_mut();
        exits.rfind(|exit| exit.label == label).expect("rustc checked the label")
    }

    /// Runs `build` as a block that `break` can leave with a value.
    pub(super) fn labeled(&mut self, label: Label, build: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let end = self.target();
        self.frame().exits.push(Exit { label, end, result: Join::default(), round: None });
        let (mut body, flow) = self.nested(build);
        let mut result = self.frame().exits.pop().expect("it was pushed above").result;
        if result.is_empty() {
            self.function.body.extend(body);
            return flow;
        }
        if let Some(value) = reached(flow)? {
            let (stores, stored) = self.nested(|this| result.add(this, value));
            body.extend(stores);
            stored?;
        }
        self.push(Stmt::Block(end, body));
        result.finish()
    }

    pub(super) fn leave(&mut self, label: Label, value: Option<&'static Expr>) -> Flow {
        let value = value.map_or(Ok(Value::UNIT), |value| self.value(value))?;
        let mut result = std::mem::take(&mut self.exit(label).result);
        result.add(self, value)?;
        let exit = self.exit(label);
        exit.result = result;
        let end = exit.end;
        self.push(Stmt::Break(end));
        Err(Stop::Diverged)
    }

    /// One round of the loop `label`.
    pub(super) fn round(&mut self, label: Label, body: &'static Expr) -> Flow<()> {
        self.block(|this, end| {
            this.exit(label).round = Some(end);
            reached(this.place(body)).map(drop)
        })
    }

    pub(super) fn next_round(&mut self, label: Label) -> Flow {
        let end = self.exit(label).round.expect("rustc checked that it is a loop");
        self.push(Stmt::Break(end));
        Err(Stop::Diverged)
    }

    pub(super) fn branch(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
    ) -> Flow {
        let condition = self.number(condition)?;
        if let Some(value) = condition.known() {
            let taken = if value == 0 { otherwise } else { Some(then) };
            return taken.map_or(Ok(Value::UNIT), |expr| self.value(expr));
        }
        let mut result = Join::default();
        let mut side = |this: &mut Self, expr: Option<&'static Expr>| {
            let (body, flow) = this.nested(|this| {
                let value = expr.map_or(Ok(Value::UNIT), |expr| this.value(expr))?;
                result.add(this, value)
            });
            reached(flow).map(|_| body)
        };
        let (then, otherwise) = (side(self, Some(then))?, side(self, otherwise)?);
        self.push(Stmt::If(condition, then, otherwise));
        result.finish()
    }

    pub(super) fn choose_arm(&mut self, value: &'static Expr, arms: &'static [Arm]) -> Flow {
        let place = self.place(value)?;
        let mut result = Join::default();
        self.block(|this, end| {
            for (position, Arm(pattern, guard, body)) in arms.iter().enumerate() {
                // A match is exhaustive, so the last arm takes whatever gets to it.
                let is_last = position + 1 == arms.len();
                let matches = if is_last { Operand::TRUE } else { this.test(pattern, &place)? };
                reached(this.when(matches, |this| {
                    this.bind(pattern, place.clone())?;
                    let mut attempt = |this: &mut Self| {
                        let passes =
                            guard.as_ref().map_or(Ok(Operand::TRUE), |guard| this.number(guard))?;
                        this.when(passes, |this| {
                            let value = this.value(body)?;
                            result.add(this, value)?;
                            this.push(Stmt::Break(end));
                            Ok(())
                        })
                    };
                    // Rust runs a guard again for each further way in which the pattern matches.
                    let ways = if guard.is_some() {
                        this.ways(pattern, &place)?
                    } else {
                        Operand::size(1)
                    };
                    match ways.known() {
                        Some(1) => attempt(this),
                        _ => this.count(Operand::size(0), ways, |this, _| attempt(this)),
                    }
                }))?;
            }
            Ok(())
        })?;
        result.finish()
    }

    pub(super) fn declare_local(
        &mut self,
        pattern: &'static Pattern,
        value: Option<&'static Expr>,
        otherwise: Option<&'static Expr>,
    ) -> Flow {
        // With no value, the first assignment makes the storage.
        let Some(value) = value else { return Ok(Value::UNIT) };
        let place = self.place(value)?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &place)?;
            let fails = self.not(matches);
            reached(self.when(fails, |this| this.place(otherwise)))?;
        }
        self.bind(pattern, place).map(|()| Value::UNIT)
    }
}
