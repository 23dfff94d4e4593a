//! Puts a barrier wherever the threads of a crew could otherwise race, and nowhere else.

use std::collections::HashMap;

use crate::Access;
use crate::code::{Location, Op, Operand, Stmt};
use crate::translate::{InnerKind, Translator};

/// A set of views and scratches, with a bit for each. Several may share a bit.
type Regions = u64;

/// Accesses that no barrier has ordered yet.
#[derive(Clone, Copy, Default)]
struct Pending {
    read: Regions,
    /// By the crew's first thread, which keeps its own order.
    leader_wrote: Regions,
    /// By the iterations of an inner loop.
    loop_wrote: Regions,
}

impl Pending {
    fn and(self, other: Self) -> Self {
        Self {
            read: self.read | other.read,
            leader_wrote: self.leader_wrote | other.leader_wrote,
            loop_wrote: self.loop_wrote | other.loop_wrote,
        }
    }

    fn races_with(self, other: Self) -> bool {
        let spoils =
            |a: Self, b: Self| (a.leader_wrote | a.loop_wrote) & (b.read | b.loop_wrote) != 0;
        spoils(self, other) || spoils(other, self)
    }
}

struct Placer<'a> {
    out: &'a Translator,
    at_breaks: HashMap<usize, Pending>,
}

/// `body`, as a crew of several threads runs it. If it `repeats`, one run follows another.
pub(super) fn place(out: &Translator, body: &[Stmt], repeats: bool) -> Vec<Stmt> {
    let mut placer = Placer { out, at_breaks: HashMap::new() };
    let mut pending = if repeats { placer.accesses(body, false) } else { Pending::default() };
    placer.statements(body, &mut pending)
}

impl Placer<'_> {
    fn regions(&self, pointer: Operand) -> Regions {
        match self.out.prover.op_of(pointer) {
            Some(&Op::Offset(base, _)) => self.regions(base),
            Some(&Op::Scratch(site)) => 1 << (63 - site % 63),
            Some(&Op::Buffer(number)) => match self.out.function.buffers[number] {
                Access::Read => 0,
                // Two atomic views may be the same.
                Access::Atomic => 1,
                Access::Write => 2 << (number % 63),
            },
            _ => !0,
        }
    }

    /// All the accesses within `body`.
    fn accesses(&self, body: &[Stmt], is_in_loop: bool) -> Pending {
        let mut all = Pending::default();
        self.out.teams.visit(body, &mut |stmt| match *stmt {
            Stmt::Let(_, Op::Load(Location::Memory(_, at))) => all.read |= self.regions(at),
            Stmt::Store(Location::Memory(_, at), _) | Stmt::Let(_, Op::Atomic(_, at, _)) => {
                *if is_in_loop { &mut all.loop_wrote } else { &mut all.leader_wrote } |=
                    self.regions(at);
            }
            Stmt::Inner(number) if !is_in_loop => {
                all = all.and(self.accesses(&[Stmt::Inner(number)], true));
            }
            _ => {}
        });
        all
    }

    fn statements(&mut self, body: &[Stmt], pending: &mut Pending) -> Vec<Stmt> {
        let mut placed = Vec::new();
        for stmt in body {
            // One barrier before a loop spares one in each of its rounds.
            let own = self.accesses(std::slice::from_ref(stmt), false);
            if !matches!(stmt, Stmt::Block(..)) && pending.races_with(own) {
                placed.push(Stmt::Barrier);
                *pending = Pending::default();
            }
            placed.push(self.statement(stmt, own, pending));
        }
        placed
    }

    fn statement(&mut self, stmt: &Stmt, own: Pending, pending: &mut Pending) -> Stmt {
        match stmt {
            Stmt::If(condition, then, otherwise) => {
                let mut other = *pending;
                let sides =
                    (self.statements(then, pending), self.statements(otherwise, &mut other));
                *pending = pending.and(other);
                Stmt::If(*condition, sides.0, sides.1)
            }
            Stmt::Block(end, body) => {
                let body = self.statements(body, pending);
                *pending = pending.and(self.at_breaks.remove(&end.0).unwrap_or_default());
                Stmt::Block(*end, body)
            }
            Stmt::Break(end) => {
                let joined = self.at_breaks.entry(end.0).or_default();
                *joined = joined.and(std::mem::take(pending));
                stmt.clone()
            }
            Stmt::Loop(body) | Stmt::For(.., body) => {
                *pending = pending.and(own);
                let body = self.statements(body, &mut pending.clone());
                match *stmt {
                    Stmt::For(counter, start, end, _) => Stmt::For(counter, start, end, body),
                    _ => Stmt::Loop(body),
                }
            }
            Stmt::Inner(number) => {
                let inner = &self.out.teams.loops[*number];
                let ends_in_barrier =
                    inner.iteration.failed.is_some() || !matches!(inner.kind, InnerKind::For);
                *pending = if ends_in_barrier { Pending::default() } else { pending.and(own) };
                stmt.clone()
            }
            _ => {
                *pending = pending.and(own);
                stmt.clone()
            }
        }
    }
}
