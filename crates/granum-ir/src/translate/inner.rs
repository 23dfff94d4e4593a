//! A team's inner loops, as what one iteration does. Lowering spreads them over threads.

use std::rc::Rc;

use super::calls::Closure;
use super::{Flow, Shape, Translator, Value, reached, unsupported};
use crate::bounds::Prover;
use crate::code::{Op, Operand, Stmt, Target, Var};
use crate::syntax::BinaryOp::{Add, Div, Le, Lt, Mul, Rem, Sub};
use crate::syntax::{Callee, Expr, InnerPattern, Ranges, Slot};
use crate::team::{LoopSize, TeamNeeds};
use crate::{Combiner, Scalar, status};

/// What translation has found of a team kernel.
#[derive(Default)]
pub(crate) struct Teams {
    /// By the number in [`Stmt::Inner`].
    pub loops: Vec<Rc<InnerLoop>>,
    pub needs: TeamNeeds,
    /// The inner loops around the code that is being translated.
    pub(super) depth: usize,
    /// Each access to a view so far: the handle's pointer, and the coordinates.
    pub(super) accesses: Vec<(Operand, Vec<Option<Operand>>)>,
    /// The numbers that are slots of a compaction.
    pub(super) slots: Vec<Operand>,
}

pub(crate) struct InnerLoop {
    pub items: Operand,
    /// The item's number in row-major order, which lowering assigns.
    pub position: Var,
    /// Works out the index.
    pub prelude: Vec<Stmt>,
    pub iteration: Iteration,
    pub kind: InnerKind,
    pub has_inner_loops: bool,
}

pub(crate) struct Iteration {
    pub body: Vec<Stmt>,
    /// Where a fault jumps, if there can be one.
    pub failed: Option<Target>,
}

/// The iteration stores its partial result to `own`, and lowering stores to the other places.
pub(crate) enum InnerKind {
    For,
    Reduce { combiner: Combiner, own: Value, total: Value },
    Scan { combiner: Rc<Combiner>, measure: Vec<Stmt>, own: Value, before: Value, total: Value },
}

/// The indices of an inner loop: the start, the end and the count on each axis.
pub(crate) struct Indices {
    sides: Vec<[Operand; 3]>,
    is_box: bool,
    is_inclusive: bool,
}

impl Indices {
    /// The coordinates at `position`, and the same as the closure takes them.
    pub(super) fn at(&self, out: &mut Translator, mut position: Operand) -> (Vec<Operand>, Value) {
        let mut coordinates = Vec::new();
        for (axis, &[start, end, count]) in self.sides.iter().enumerate().rev() {
            let mut step = position;
            if axis > 0 {
                (step, position) = (out.binary(Rem, step, count), out.binary(Div, step, count));
            }
            let first = out.cast(start, Scalar::U64);
            let (wide, var) = (out.binary(Add, first, step), out.variable(start.scalar(), ""));
            out.push(Stmt::Let(var, Op::Cast(wide)));
            let define =
                if self.is_inclusive { Prover::define_between } else { Prover::define_counter };
            define(&mut out.prover, var, start, end);
            coordinates.insert(0, Operand::Var(start.scalar(), var));
        }
        let mut values: Vec<_> = coordinates.iter().copied().map(Value::from).collect();
        (
            coordinates,
            if self.is_box { Value::Parts(Shape::List, values) } else { values.remove(0) },
        )
    }
}

impl Teams {
    /// Calls `visit` on each statement within `body`, those of inner loops too.
    pub fn visit(&self, body: &[Stmt], visit: &mut dyn FnMut(&Stmt)) {
        for stmt in body {
            visit(stmt);
            match stmt {
                Stmt::If(_, then, otherwise) => {
                    self.visit(then, visit);
                    self.visit(otherwise, visit);
                }
                Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For(.., body) => {
                    self.visit(body, visit);
                }
                Stmt::Inner(number) => {
                    let inner = &self.loops[*number];
                    self.visit(&inner.prelude, visit);
                    self.visit(&inner.iteration.body, visit);
                    if let InnerKind::Scan { measure, .. } = &inner.kind {
                        self.visit(measure, visit);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Translator {
    pub(super) fn inner_loop(
        &mut self,
        callee: Slot,
        team: &'static Expr,
        ranges: &'static Ranges,
        closure: &'static Expr,
    ) -> Flow {
        let Callee::Inner(pattern) = self.callee_in(callee) else {
            unreachable!("only a team has inner loops")
        };
        self.place(team)?;
        let bounds = |(start, end): &'static _| Ok((self.number(start)?, self.number(end)?));
        let bounds = ranges.sides.iter().map(bounds).collect::<Flow<Vec<_>>>()?;
        let indices = Rc::new(self.indices(&bounds, ranges.is_box, ranges.is_inclusive));
        let closure = self.value(closure)?;
        let mut result = Value::UNIT;
        let mut finish = None;
        self.emit_inner(&indices, |this, position, index| match *pattern {
            InnerPattern::For => {
                let iteration = this.iteration(|this| this.apply(closure, vec![index]))?;
                Ok((iteration, InnerKind::For))
            }
            InnerPattern::Reduce(combiner, last_step) => {
                let (own, total) = (this.partial(&combiner)?, this.partial(&combiner)?);
                let iteration = this.iteration(|this| {
                    let value = this.apply(closure, vec![index])?;
                    let lifted = this.call(&combiner.lift, vec![value, position.into()])?;
                    this.store(&own, lifted)
                })?;
                (result, finish) = (total.frozen(), Some(last_step));
                Ok((iteration, InnerKind::Reduce { combiner, own, total }))
            }
            InnerPattern::Scan(combiner) => {
                let (own, before) = (this.partial(&combiner)?, this.partial(&combiner)?);
                let total = this.partial(&combiner)?;
                let run =
                    |this: &mut Self| this.apply(closure.clone(), vec![index.clone(), Value::UNIT]);
                let measure = this.measure(&own, run)?;
                let iteration = this.with_prefix(&combiner, &before, |this| this.iteration(run))?;
                result = total.frozen();
                Ok((iteration, InnerKind::Scan { combiner, measure, own, before, total }))
            }
        })?;
        let Some(finish) = finish else { return Ok(result) };
        self.call(&finish, vec![result, Value::Closure(Rc::new(Closure::IndexAt(indices)))])
    }

    pub(super) fn indices(
        &mut self,
        bounds: &[(Operand, Operand)],
        is_box: bool,
        is_inclusive: bool,
    ) -> Indices {
        let side = |&(start, last): &(Operand, Operand)| {
            let has_items = self.binary(if is_inclusive { Le } else { Lt }, start, last);
            let (from, to) = (self.cast(start, Scalar::U64), self.cast(last, Scalar::U64));
            let extra = Operand::size(is_inclusive.into());
            let (distance, zero) = (self.binary(Sub, to, from), Operand::size(0));
            let count = self.binary(Add, distance, extra);
            [start, last, self.select(has_items, count, zero)]
        };
        Indices { sides: bounds.iter().map(side).collect(), is_box, is_inclusive }
    }

    /// Emits a loop whose iteration `build` makes, from the position and the index.
    pub(super) fn emit_inner(
        &mut self,
        indices: &Indices,
        build: impl FnOnce(&mut Self, Operand, Value) -> Flow<(Iteration, InnerKind)>,
    ) -> Flow<()> {
        let counts = indices.sides.iter().map(|side| side[2]);
        let items = counts.fold(Operand::size(1), |items, count| self.binary(Mul, items, count));
        let (position, first_access) =
            (self.variable(Scalar::U64, "position"), self.teams.accesses.len());
        let (at, earlier_loops) = (Operand::Var(Scalar::U64, position), self.teams.loops.len());
        let (prelude, (coordinates, index)) = self.nested(|this| indices.at(this, at));
        self.teams.depth += 1;
        let built = build(self, at, index);
        self.teams.depth -= 1;
        let ((iteration, kind), has_inner_loops) = (built?, self.teams.loops.len() > earlier_loops);
        self.check_races(position, &coordinates, &iteration.body, &kind, first_access)?;

        let mut bound = |&[start, end, _]: &[Operand; 3]| {
            self.prover.resolve(start).zip(self.prover.resolve(end))
        };
        let sides = indices.sides.iter().map(&mut bound).collect();
        self.teams.needs.loops.push(LoopSize { depth: self.teams.depth, has_inner_loops, sides });
        self.push(Stmt::Inner(self.teams.loops.len()));
        let inner = InnerLoop { items, position, prelude, iteration, kind, has_inner_loops };
        self.teams.loops.push(Rc::new(inner));
        Ok(())
    }

    /// What `build` emits, with a target of its own for faults.
    pub(super) fn iteration<T>(
        &mut self,
        build: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<Iteration> {
        let (failed, jumps) = (self.target(), self.faults.jumps);
        let outer = self.faults.target.replace(failed);
        let (body, flow) = self.nested(build);
        self.faults.target = outer;
        reached(flow)?;
        Ok(Iteration { body, failed: (self.faults.jumps > jumps).then_some(failed) })
    }

    /// Storage for a partial result.
    pub fn partial(&mut self, combiner: &Combiner) -> Flow {
        let (bytes, limit) = (combiner.partial_size, status::MAX_PARTIAL_BYTES);
        if bytes > limit {
            return unsupported(format!(
                "it combines {bytes} bytes at once, and the limit is {limit}"
            ));
        }
        self.teams.needs.partial_bytes = self.teams.needs.partial_bytes.max(bytes);
        Ok(self.allocate_like(&super::arguments::zeroed(&combiner.partial)?, "partial"))
    }
}
