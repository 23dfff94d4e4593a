//! The race rule of an inner loop, checked on the IR, where every helper has been inlined.
//!
//! The borrow checker keeps apart the handles that exist when a loop starts. So it is enough that
//! all accesses through a handle that the loop writes have each index on one same axis, under one
//! same function that takes no two indices to one coordinate.

use std::collections::{HashMap, HashSet};

use super::{Flow, InnerKind, Translator, unsupported};
use crate::Access;
use crate::code::{Location, Op, Operand, Stmt, Var};
use crate::syntax::BinaryOp;

/// How a value varies among the iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Varies {
    Not,
    /// It differs whenever this index does.
    With(Operand),
}

/// Two operands with one form have one value in any iteration.
type Form = (usize, Varies);

struct Forms<'a> {
    out: &'a Translator,
    /// Variables below this one were declared outside the loop.
    first: Var,
    indices: Vec<Operand>,
    numbers: HashMap<String, usize>,
    known: HashMap<Operand, Option<Form>>,
}

impl Forms<'_> {
    fn is_outer(&self, operand: Operand) -> bool {
        !matches!(operand, Operand::Var(_, var) if var.0 >= self.first.0)
    }

    fn of(&mut self, operand: Operand) -> Option<Form> {
        if !self.known.contains_key(&operand) {
            let form = self.spell(operand).map(|(text, varies)| {
                let next = self.numbers.len();
                (*self.numbers.entry(text).or_insert(next), varies)
            });
            self.known.insert(operand, form);
        }
        self.known[&operand]
    }

    fn spell(&mut self, operand: Operand) -> Option<(String, Varies)> {
        if self.is_outer(operand) {
            return Some((format!("{operand:?}"), Varies::Not));
        }
        if self.indices.contains(&operand) {
            return Some((format!("{operand:?}"), Varies::With(operand)));
        }
        let (out, scalar) = (self.out, operand.scalar());
        let op = out.prover.op_of(operand)?;
        let name = match *op {
            Op::Binary(op, ..) => format!("{op:?}"),
            Op::Unary(op, _) => format!("{op:?}"),
            Op::Cast(_) | Op::Select(..) | Op::Word(_) | Op::Offset(..) => {
                format!("{:?}", std::mem::discriminant(op))
            }
            // No iteration can assign an outer variable.
            Op::Load(Location::Var(var, _)) if var.0 < self.first.0 => format!("{var:?}"),
            Op::Load(Location::Memory(_, at)) if out.access_at(at) == Some(Access::Read) => {
                "*".into()
            }
            _ => return None,
        };
        let mut parts =
            op.operands().into_iter().map(|part| self.of(part)).collect::<Option<Vec<_>>>()?;
        if let Op::Binary(BinaryOp::Add | BinaryOp::Mul, ..) = op {
            parts.sort_by_key(|&(number, _)| number);
        }
        let keeps_apart = match *op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => scalar.is_integer(),
            Op::Cast(from) => scalar.is_integer() && scalar.bits() >= from.scalar().bits(),
            _ => false,
        };
        let mut varying = parts.iter().map(|part| part.1).filter(|&varies| varies != Varies::Not);
        let varies = match (varying.next(), varying.next()) {
            (None, _) => Varies::Not,
            (Some(one), None) if keeps_apart => one,
            _ => return None,
        };
        let parts: Vec<_> = parts.iter().map(|part| part.0).collect();
        Some((format!("{scalar:?} {name} {parts:?}"), varies))
    }

    /// Whether `index` stands on one same axis of all `accesses`, in one same form.
    fn is_pinned(&mut self, index: Operand, accesses: &[&[Option<Operand>]]) -> bool {
        (0..accesses[0].len()).any(|axis| {
            let mut forms = accesses.iter().map(|at| self.of(at.get(axis).copied().flatten()?));
            let first = forms.next().flatten();
            first.is_some_and(|form| form.1 == Varies::With(index))
                && forms.all(|form| form == first)
        })
    }

    /// The pointer from outside the loop that `pointer` follows from. Scratch of its own has none.
    fn root(&self, pointer: Operand) -> Option<Operand> {
        match self.out.prover.op_of(pointer) {
            _ if self.is_outer(pointer) => Some(pointer),
            Some(&Op::Offset(base, _)) => self.root(base),
            Some(Op::Scratch(_)) => None,
            _ => Some(pointer),
        }
    }
}

impl Translator {
    fn access_at(&self, pointer: Operand) -> Option<Access> {
        self.prover.buffer_of(pointer).map(|number| self.function.buffers[number])
    }

    /// Checks the loop whose first variable is `first`, and its accesses from `first_access` on.
    pub(super) fn check_races(
        &self,
        first: Var,
        index: &[Operand],
        body: &[Stmt],
        kind: &InnerKind,
        first_access: usize,
    ) -> Flow<()> {
        let slot = match kind {
            InnerKind::Scan { before, .. } => self.slot_in(before),
            _ => None,
        };
        let indices = index.iter().copied().chain(slot).collect();
        let (numbers, known) = Default::default();
        let mut forms = Forms { out: self, first, indices, numbers, known };
        let (mut written, mut assigned) = (HashSet::new(), None);
        self.teams.visit(body, &mut |stmt| match *stmt {
            Stmt::Store(Location::Var(var, _), _) if var.0 < first.0 => {
                assigned = assigned.or(Some(var).filter(|var| !self.faults.record.contains(var)));
            }
            Stmt::Store(Location::Memory(_, at), _)
                if self.access_at(at) != Some(Access::Atomic) =>
            {
                written.extend(forms.root(at));
            }
            _ => {}
        });
        if let Some(var) = assigned {
            let name = match self.function.variables[var.0].name {
                "" => "a variable".into(),
                name => format!("`{name}`"),
            };
            return unsupported(format!(
                "every iteration of an inner loop would assign {name}, which is a data race; to \
                 combine a value from each, use `team.reduce`, and for an array use `team.scratch`"
            ));
        }
        for root in written {
            let own = self.teams.accesses[first_access..].iter().filter(|access| access.0 == root);
            let accesses: Vec<_> = own.map(|(_, coordinates)| &coordinates[..]).collect();
            let mut is_pinned = |&index: &Operand| forms.is_pinned(index, &accesses);
            if accesses.is_empty()
                || !(index.iter().all(&mut is_pinned) || slot.iter().any(is_pinned))
            {
                return unsupported(
                    "two iterations of an inner loop could reach one element of a view or of scratch \
                     that the loop writes, which is a data race; in every access there, each index \
                     of the loop needs one same axis, plus or minus one same thing that is fixed for \
                     the loop; read from a second view, or in a loop of its own",
                );
            }
        }
        Ok(())
    }
}
