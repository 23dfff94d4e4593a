//! Explains the races in an inner loop that its text shows. Safety does not rest on this: the IR
//! checks every inner loop at launch, through helpers and locals too.

use quote::ToTokens;
use syn::{BinOp, Expr, ExprClosure, ExprIndex, Ident, Pat};

use super::{Rewriter, Scope, peel, refuse};
use crate::kernel::{Place, Token, flatten, mentions};

/// An inner loop whose closure is being rewritten.
pub(super) struct InnerLoop {
    /// Locals from this one on are the closure's own. Its indices come first.
    first_local: usize,
    /// The names of the indices, unless the pattern is no plain list of them.
    indices: Vec<Ident>,
    accesses: Vec<Access>,
}

struct Access {
    view: Place,
    expr: ExprIndex,
    writes: bool,
    axes: Vec<Axis>,
}

#[derive(PartialEq)]
enum Axis {
    /// A sum in which the index of this number stands once, with its terms in order.
    Index(usize, Vec<(bool, Vec<Token>)>),
    /// It does not set the iterations apart.
    Other,
    /// It follows from a local of the loop.
    Unknown,
}

/// The terms of a sum, each with whether it is subtracted. Casts are looked through.
fn terms<'a>(sum: &'a Expr, minus: bool, found: &mut Vec<(bool, &'a Expr)>) {
    match peel(sum) {
        Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_)) => {
            terms(&sum.left, minus, found);
            terms(&sum.right, minus != matches!(sum.op, BinOp::Sub(_)), found);
        }
        Expr::Cast(cast) => terms(&cast.expr, minus, found),
        term => found.push((minus, term)),
    }
}

impl InnerLoop {
    pub fn new(closure: &ExprClosure, is_box: bool, scope: &Scope) -> Self {
        let name =
            |part: &Pat| if let Pat::Ident(name) = part { Some(name.ident.clone()) } else { None };
        let untyped = closure.inputs.first().map(|index| match index {
            Pat::Type(typed) => &*typed.pat,
            untyped => untyped,
        });
        let indices = match untyped {
            Some(Pat::Slice(axes)) => axes.elems.iter().map(name).collect(),
            Some(single) if !is_box => name(single).map(|name| vec![name]),
            _ => None,
        };
        Self {
            first_local: scope.len(),
            indices: indices.unwrap_or_default(),
            accesses: Vec::new(),
        }
    }

    fn is_own(&self, name: &Ident, scope: &Scope) -> bool {
        scope.find(name).is_some_and(|local| local >= self.first_local)
    }

    fn axis(&self, expr: &Expr, scope: &Scope) -> Axis {
        let index = |name: &Ident| {
            scope.find(name)?.checked_sub(self.first_local).filter(|&k| k < self.indices.len())
        };
        let has =
            |expr: &Expr, test: &dyn Fn(&Ident) -> bool| mentions(expr.to_token_stream(), test);
        if has(expr, &|name| self.is_own(name, scope) && index(name).is_none()) {
            return Axis::Unknown;
        }
        let mut all = Vec::new();
        terms(expr, false, &mut all);
        let mut varying = all.iter().filter(|(_, term)| has(term, &|name| index(name).is_some()));
        let (Some((_, Expr::Path(path))), None) = (varying.next(), varying.next()) else {
            return Axis::Other;
        };
        let mut key: Vec<_> =
            all.iter().map(|(minus, term)| (*minus, flatten(term.to_token_stream()))).collect();
        key.sort();
        path.path.get_ident().and_then(index).map_or(Axis::Other, |k| Axis::Index(k, key))
    }

    pub fn check(&self) -> syn::Result<()> {
        for write in self.accesses.iter().filter(|access| access.writes) {
            let view = &write.view;
            let is_same_view = |other: &&Access| other.view.is(view);
            for other in [write].into_iter().chain(self.accesses.iter().filter(is_same_view)) {
                let may_agree = |k: usize| {
                    write.axes.iter().zip(&other.axes).any(|pair| match pair {
                        (Axis::Unknown, Axis::Unknown) => true,
                        (Axis::Index(index, _), Axis::Unknown)
                        | (Axis::Unknown, Axis::Index(index, _)) => *index == k,
                        (a @ Axis::Index(index, _), b) => *index == k && a == b,
                        _ => false,
                    })
                };
                let Some(k) = (0..self.indices.len()).find(|&k| !may_agree(k)) else { continue };
                let name = &self.indices[k];
                let message = if std::ptr::eq(write, other) {
                    format!(
                        "two iterations of this inner loop could write the same element of `{view}`, which is a data race\n\
                         `{name}` must stand on an axis of its own, plus or minus something that is fixed for the loop\n\
                         to combine a value from each iteration, use `team.reduce`"
                    )
                } else {
                    format!(
                        "this may be an element that another iteration of the inner loop writes as `{}`, which is a data race\n\
                         every access to `{view}` in the loop needs `{name}` on the same axis, with the same offset\n\
                         write to a second scratch or view, or read in a loop of its own",
                        write.expr.to_token_stream().to_string().replace(" [", "[")
                    )
                };
                return refuse(&other.expr, &message);
            }
        }
        Ok(())
    }
}

impl Rewriter {
    pub(super) fn note_inner_access(&mut self, index: &ExprIndex, writes: bool) {
        let Some(view) = Place::of(&index.expr) else { return };
        let axes: Vec<_> = match peel(&index.index) {
            Expr::Array(axes) => axes.elems.iter().collect(),
            single => vec![single],
        };
        for inner in self.inner_loops.iter_mut() {
            if !inner.is_own(&view.root, &self.scope) {
                let axes = axes.iter().map(|axis| inner.axis(axis, &self.scope)).collect();
                inner.accesses.push(Access {
                    view: view.clone(),
                    expr: index.clone(),
                    writes,
                    axes,
                });
            }
        }
    }

    /// Checks the left side of an assignment.
    pub(super) fn check_inner_assignment(&self, place: &Expr) -> syn::Result<()> {
        let (Some(inner), Some(whole)) = (self.inner_loops.last(), Place::of(place)) else {
            return Ok(());
        };
        if self.scope.find(&whole.root).is_none() || inner.is_own(&whole.root, &self.scope) {
            return Ok(());
        }
        let message = format!(
            "every iteration of this inner loop would write `{whole}`, which is a data race\n\
             to combine a value from each, write `let total = team.reduce(0..n, Sum, |j| ..);`"
        );
        refuse(place, &message)
    }
}
