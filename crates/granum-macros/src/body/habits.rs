//! Spellings that people bring from Kokkos, Fortran and host Rust, each with what to write instead.
//! None of them could compile, but the error would be about something else.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;
use syn::{Expr, ExprMethodCall, PathArguments, Type};

use super::{Name, peel, refuse};

/// `u[i, j]`. It does not parse, so this looks at tokens.
pub fn check_commas(tokens: TokenStream) -> syn::Result<()> {
    let mut previous = None;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let axes = group.stream();
            let is_comma = |token| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
            // `syn::Ident` takes no keyword, such as the `in` before an array.
            if let Some(Ok(view)) = previous.map(|name| syn::parse2::<syn::Ident>(quote!(#name)))
                && group.delimiter() == Delimiter::Bracket
                && axes.clone().into_iter().any(is_comma)
            {
                let message = format!("several indices go in an array: write `{view}[[{axes}]]`");
                return refuse(group, &message);
            }
            check_commas(axes)?;
        }
        previous = Some(token);
    }
    Ok(())
}

/// `u(i, j)` on the left of an assignment.
pub(super) fn check_assigned(place: &Expr) -> syn::Result<()> {
    if let Expr::Call(call) = peel(place)
        && let Expr::Path(path) = &*call.func
        && let Some(view) = path.path.get_ident().filter(|name| !Name::is_capitalized(name))
    {
        let axes = &call.args;
        let index = if axes.len() == 1 { quote!([#axes]) } else { quote!([[#axes]]) };
        return refuse(call, &format!("a view takes square brackets: write `{view}{index}`"));
    }
    Ok(())
}

/// What a `for` loop runs over, or a method is called on.
pub(super) fn check_no_iterator(source: &Expr) -> syn::Result<()> {
    let message = "a kernel has no iterators; write a loop over indices, as in \
                   `for k in 0..n { sum += x[k]; }`";
    match peel(source) {
        Expr::Range(range) => refuse(range, message),
        Expr::MethodCall(call)
            if ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name) =>
        {
            refuse(&call.method, message)
        }
        _ => Ok(()),
    }
}

pub(super) fn check_method(call: &ExprMethodCall) -> syn::Result<()> {
    if call.method.to_string().starts_with("parallel_")
        && matches!(call.args.last(), Some(Expr::Macro(_)))
    {
        let message = "a kernel cannot launch another; write a `for` loop, or run over a box with \
                       `|[i, j]|`\n\
                       for a parallel inner loop, take a team: `kernel!(|i, team| team.for_each(0..m, |j| ..))`";
        return refuse(&call.method, message);
    }
    check_no_iterator(&call.receiver)
}

/// The declared type of a parameter or a local.
pub(super) fn check_type(ty: &Type) -> syn::Result<()> {
    match ty {
        Type::Reference(reference) => check_type(&reference.elem),
        // An array would coerce to a slice, whose length a device does not keep.
        Type::Slice(_) => {
            refuse(ty, "a kernel has no slices; take an array `[T; N]`, or a view as `In<T, 1>`")
        }
        Type::Path(path) => match path.path.segments.last() {
            Some(syn::PathSegment { ident, arguments: PathArguments::AngleBracketed(given) })
                if (ident == "View" || ident == "ViewRef") && given.args.len() >= 2 =>
            {
                let (element, rank) = (&given.args[0], &given.args[1]);
                let message = format!(
                    "inside a kernel a view is a handle; take `In<{}>` to read it\n\
                     to write, take the iteration's own part: an element as `&mut T`, or a slice as `&mut Out`",
                    quote!(#element, #rank)
                );
                refuse(ty, &message)
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}
