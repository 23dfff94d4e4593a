//! The places that a kernel takes from outside, and how it uses each.

use std::fmt;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprIndex, Member};

use super::Access;
use crate::at;
use crate::body::{Name, Scope, member_name, peel};

/// A variable and a chain of fields, such as `self.grid.old`.
#[derive(Clone)]
pub struct Place {
    pub root: Ident,
    pub fields: Vec<Member>,
}

impl Place {
    pub fn of(expr: &Expr) -> Option<Self> {
        match peel(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                Some(Self { root: path.path.get_ident()?.clone(), fields: Vec::new() })
            }
            Expr::Field(field) => {
                let mut place = Self::of(&field.base)?;
                place.fields.push(field.member.clone());
                Some(place)
            }
            _ => None,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.below(other).is_some_and(<[_]>::is_empty)
    }

    /// The fields that lead from `outer` to this place, if it lies within `outer`.
    pub fn below(&self, outer: &Self) -> Option<&[Member]> {
        let (shared, rest) = self.fields.split_at_checked(outer.fields.len())?;
        let same_fields = shared.iter().map(member_name).eq(outer.fields.iter().map(member_name));
        (same_fields && Name::of(&self.root) == Name::of(&outer.root)).then_some(rest)
    }
}

impl ToTokens for Place {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { root, fields } = self;
        tokens.extend(quote!(#root #(.#fields)*));
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.root)?;
        self.fields.iter().try_for_each(|field| write!(f, ".{}", member_name(field)))
    }
}

pub struct Capture {
    pub place: Place,
    /// The variable that stands for it, outside the body and inside.
    pub name: Ident,
    pub local: usize,
    pub accesses: Vec<Access>,
    /// Its uses of the form `u[i][j]`.
    pub second_brackets: Vec<ExprIndex>,
    /// Whether the body took it to be only read, before a method call on an element.
    pub is_guarded: bool,
}

impl Capture {
    pub fn is_written(&self) -> bool {
        self.accesses.iter().any(|access| matches!(access, Access::Indexed { writes: true, .. }))
    }
}

#[derive(Default)]
pub struct Captures(pub Vec<Capture>);

impl Captures {
    /// Notes a use of `place`, and returns the variable and the local that stand for it.
    pub fn note(
        &mut self,
        place: Place,
        access: Option<Access>,
        scope: &mut Scope,
    ) -> (Ident, usize) {
        let span = at(place.root.span());
        let known = self.0.iter().position(|known| place.is(&known.place));
        let position = known.unwrap_or_else(|| {
            let name = format_ident!("_capture{}", self.0.len(), span = span);
            let local = scope.hidden(place.to_string().replace('.', "_"));
            self.0.push(Capture {
                place,
                name,
                local,
                accesses: Vec::new(),
                second_brackets: Vec::new(),
                is_guarded: false,
            });
            self.0.len() - 1
        });
        let capture = &mut self.0[position];
        capture.accesses.extend(access);
        let mut name = capture.name.clone();
        name.set_span(span);
        (name, capture.local)
    }
}
