//! A kernel's second parameter: its team, or the token of a scan. A macro sees no types, so what
//! the body does with it tells which.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{ExprClosure, Pat};

use crate::body::{Both, Name, Refutable, Rewriter, SCAN_POINTS};

pub enum Second {
    Absent,
    Team(Both),
    Token { pattern: Both, compacts: bool },
}

const TEAM_METHODS: [&str; 6] =
    ["for_each", "reduce", "scan", "compact", "scratch", "large_scratch"];

/// The methods that `tokens` call on `name`.
fn methods_on(name: &Name, tokens: TokenStream) -> Vec<String> {
    let (tokens, mut methods) = (Vec::from_iter(tokens), Vec::new());
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [TokenTree::Group(group), ..] => methods.extend(methods_on(name, group.stream())),
            [TokenTree::Ident(receiver), TokenTree::Punct(dot), TokenTree::Ident(method), ..]
                if dot.as_char() == '.' && Name::of(receiver) == *name =>
            {
                methods.push(method.to_string());
            }
            _ => {}
        }
    }
    methods
}

pub fn too_many_indices(closure: &ExprClosure) -> syn::Error {
    let (open, inputs, close) = (closure.inputs_begin, &closure.inputs, closure.inputs_end);
    let message = "a kernel takes one index: `|i|` over a range, or `|[i, j]|` over a box\n\
                   a second parameter is a team, as in `|t, team|`, or the token of a scan, as in `|i, scan| .. scan.exclusive(x[i])`";
    syn::Error::new_spanned(quote!(#open #inputs #close), message)
}

impl Second {
    pub fn of(closure: &ExprClosure, rewriter: &mut Rewriter) -> syn::Result<Self> {
        let Some(pattern) = closure.inputs.get(1) else { return Ok(Self::Absent) };
        let untyped = if let Pat::Type(typed) = pattern { &*typed.pat } else { pattern };
        let Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) = untyped else {
            return Err(too_many_indices(closure));
        };
        let methods = methods_on(&Name::of(ident), closure.body.to_token_stream());
        let calls = |name: &str| methods.iter().any(|method| method == name);
        let pattern = rewriter.pattern(untyped, Refutable::No)?;
        if SCAN_POINTS.into_iter().any(calls) {
            rewriter.scope.scan_token = rewriter.scope.find(ident);
            return Ok(Self::Token { pattern, compacts: calls("take") });
        }
        // Otherwise it is most likely the `j` of `|i, j|`.
        let is_team = TEAM_METHODS.into_iter().any(calls) || ident.to_string().contains("team");
        if is_team { Ok(Self::Team(pattern)) } else { Err(too_many_indices(closure)) }
    }
}
