//! Inner loops. Worker `w` of `n` takes the items `w`, `w + n` and so on.
//!
//! A reduction folds item `k` into lane `k % LANES`, and joins the lanes as a block of
//! [`crate::order`] does. A scan folds from left to right.

use super::{Crew, Spreader};
use crate::code::{Operand, Stmt, Var};
use crate::syntax::BinaryOp::{Add, Div, Lt, Rem};
use crate::translate::{Flow, InnerKind, InnerLoop, Value};
use crate::{Combiner, Scalar, order};

const LANES: usize = order::LANES as usize;

/// One thread's view of a loop.
#[derive(Clone, Copy)]
struct Share<'a> {
    inner: &'a InnerLoop,
    crew: Crew,
    worker: Crew,
    /// The worker's number, and how many there are.
    number: Operand,
    workers: usize,
    /// The worker runs the items below this, which is zero after a fault.
    limit: Var,
}

impl Spreader<'_> {
    pub(super) fn count(
        &mut self,
        end: Operand,
        build: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let counter = self.out.variable(Scalar::U64, "");
        let (body, flow) = self.nested(|this| build(this, Operand::Var(Scalar::U64, counter)));
        self.out.push(Stmt::For(counter, Operand::size(0), end, body));
        flow
    }

    pub(super) fn inner_loop(&mut self, inner: &InnerLoop, crew: Crew) -> Flow<()> {
        let failed = inner.iteration.failed.unwrap_or(crew.failed);
        let (worker, number) = self.worker(crew, inner.has_inner_loops, failed);
        let (workers, limit) = (crew.size / worker.size, self.out.mutable(inner.items, "limit"));
        let share = Share { inner, crew, worker, number, workers, limit };
        match &inner.kind {
            InnerKind::For => {
                self.rounds(share, |this, _| this.iteration(share, |_| Ok(())))?;
                if inner.iteration.failed.is_some() {
                    self.barrier(crew);
                }
            }
            InnerKind::Reduce { combiner, own, total } => {
                self.reduce(share, combiner, own, total)?
            }
            InnerKind::Scan { combiner, measure, own, before, total } => {
                self.scan(share, combiner, measure, [own, before, total])?;
            }
        }
        if inner.iteration.failed.is_some() { self.leave_after_fault(crew) } else { Ok(()) }
    }

    /// All threads run the same number of rounds, so a round may hold barriers.
    fn rounds(
        &mut self,
        share: Share,
        round: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let workers = Operand::size(share.workers);
        let padded = self.out.binary(Add, share.inner.items, Operand::size(share.workers - 1));
        let rounds = self.out.binary(Div, padded, workers);
        self.count(rounds, |this, number| {
            let position = this.out.advance(share.number, number, workers);
            this.out.set(share.inner.position, position);
            this.out.function.body.extend(share.inner.prelude.iter().cloned());
            round(this, number)
        })
    }

    fn with_item(&mut self, share: Share, build: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (position, limit) =
            (Operand::Var(Scalar::U64, share.inner.position), self.out.get(share.limit));
        let has_item = self.out.binary(Lt, position, limit);
        self.when(has_item, build)
    }

    /// Runs this round's item if there is one, and then `keep` unless it fails.
    fn iteration(&mut self, share: Share, keep: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let InnerLoop { iteration, position, .. } = share.inner;
        self.with_item(share, |this| {
            let (mut body, flow) = this.nested(|this| {
                this.run(&iteration.body, share.worker, true).and_then(|()| keep(this))
            });
            let Some(failed) = iteration.failed else {
                this.out.function.body.extend(body);
                return flow;
            };
            let done = this.out.target();
            body.push(Stmt::Break(done));
            let (whole, noted) = this.nested(|this| {
                this.out.push(Stmt::Block(failed, body));
                this.out.set(share.limit, Operand::size(0));
                this.note_fault(share.crew, Operand::Var(Scalar::U64, *position))
            });
            this.out.push(Stmt::Block(done, whole));
            flow.and(noted)
        })
    }

    /// An array of `len` partial results, each what `fill` gives for its position.
    fn partials(
        &mut self,
        model: &Value,
        len: usize,
        fill: impl FnOnce(&mut Self, Operand) -> Flow,
    ) -> Flow {
        let array = self.out.allocate_like(&Value::Array(len, Box::new(model.clone())), "lanes");
        self.count(Operand::size(len), |this, at| {
            let (place, value) = (this.out.element(&array, at)?, fill(this, at)?);
            this.out.store(&place, value)
        })?;
        Ok(array)
    }

    /// Joins the halves of `array` until one partial result is left.
    fn halve(&mut self, combiner: &Combiner, array: &Value) -> Flow {
        for half in (0..array.len()?.ilog2()).rev().map(|level| Operand::size(1 << level)) {
            self.count(half, |this, at| {
                let (left, far) = (this.out.element(array, at)?, this.out.binary(Add, at, half));
                let right = this.out.element(array, far)?;
                combiner.join_into(this.out, &left, right)
            })?;
        }
        self.out.element(array, Operand::size(0))
    }

    fn reduce(
        &mut self,
        share: Share,
        combiner: &Combiner,
        own: &Value,
        total: &Value,
    ) -> Flow<()> {
        let Share { crew, worker, number, workers, .. } = share;
        let (size, ty) = (Operand::size, &combiner.partial);
        // A worker holds every `workers`th lane, unless there are more workers than lanes.
        let (held, holders) = (LANES.div_ceil(workers), workers.min(LANES));
        let lanes = self.partials(own, held, |this, _| combiner.identity(this.out))?;
        let holds_lane = self.out.binary(Lt, crew.rank, size(LANES));
        self.rounds(share, |this, round| {
            let at = this.out.binary(Rem, round, size(held));
            let lane = this.out.element(&lanes, at)?;
            if workers <= LANES {
                return this
                    .iteration(share, |this| combiner.join_into(this.out, &lane, own.clone()));
            }
            this.offer(share, combiner, own, |this| this.iteration(share, |_| Ok(())))?;
            this.when(holds_lane, |this| {
                this.count(size(workers / LANES), |this, k| {
                    let from = this.out.advance(crew.rank, k, size(LANES));
                    let offered = this.exchange(crew, ty, from)?;
                    combiner.join_into(this.out, &lane, offered)
                })
            })?;
            this.barrier(crew);
            Ok(())
        })?;
        let mut joined = self.halve(combiner, &lanes)?;
        if holders > 1 {
            let mine = self.exchange(crew, ty, if workers > LANES { crew.rank } else { number })?;
            let publish = |this: &mut Self| this.out.store(&mine, joined);
            if workers > LANES {
                self.when(holds_lane, publish)
            } else {
                self.as_leader(worker, publish)
            }?;
            self.barrier(crew);
            let all = self.partials(own, holders, |this, at| this.exchange(crew, ty, at))?;
            joined = self.halve(combiner, &all)?;
        }
        self.barrier(crew);
        self.out.store(total, joined)
    }

    /// Puts what `find` stores to `own`, or else the identity, in the worker's place of the exchange.
    fn offer(
        &mut self,
        share: Share,
        combiner: &Combiner,
        own: &Value,
        find: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow {
        let identity = combiner.identity(self.out)?;
        self.out.store(own, identity)?;
        find(self)?;
        if share.workers == 1 {
            return Ok(own.clone());
        }
        let mine = self.exchange(share.crew, &combiner.partial, share.number)?;
        self.as_leader(share.worker, |this| this.out.store(&mine, own.clone()))?;
        self.barrier(share.crew);
        Ok(mine)
    }

    fn scan(
        &mut self,
        share: Share,
        combiner: &Combiner,
        measure: &[Stmt],
        [own, before, total]: [&Value; 3],
    ) -> Flow<()> {
        let Share { crew, worker, workers, .. } = share;
        let identity = combiner.identity(self.out)?;
        self.out.store(total, identity)?;
        self.rounds(share, |this, _| {
            let find =
                |this: &mut Self| this.with_item(share, |this| this.run(measure, worker, true));
            let mine = this.offer(share, combiner, own, find)?;
            if workers == 1 {
                combiner.pass(this.out, total, &mine)?;
            } else {
                this.as_leader(crew, |this| {
                    this.count(Operand::size(workers), |this, at| {
                        let offered = this.exchange(crew, &combiner.partial, at)?;
                        combiner.pass(this.out, total, &offered)
                    })
                })?;
            }
            this.barrier(crew);
            this.out.store(before, mine)?;
            this.iteration(share, |_| Ok(()))?;
            this.barrier(crew);
            Ok(())
        })?;
        let for_all = self.broadcast(crew, &combiner.partial, |_| total.clone())?;
        self.out.store(total, for_all)
    }
}
