//! A kernel's second parameter: its team, or the token of a scan. A macro sees no types, so what
//! the body does with it tells which.

use proc_macro2::{Ident, TokenStream, TokenTree};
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
fn methods_on(name: &Name, tokens: TokenStream) -> Vec<Ident> {
    let (tokens, mut methods) = (Vec::from_iter(tokens), Vec::new());
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [TokenTree::Group(group), ..] => methods.extend(methods_on(name, group.stream())),
            [TokenTree::Ident(receiver), TokenTree::Punct(dot), TokenTree::Ident(method), ..]
                if dot.as_char() == '.' && Name::of(receiver) == *name =>
            {
                methods.push(method.clone());
            }
            _ => {}
        }
    }
    methods
}

/// Whether `tokens` hold `name +=`, or another assignment to it.
fn assigns(name: &Name, tokens: TokenStream) -> bool {
    let tokens = Vec::from_iter(tokens);
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] => assigns(name, group.stream()),
        [TokenTree::Ident(target), rest @ ..] if Name::of(target) == *name => {
            let signs =
                rest.iter().take(2).take_while(|token| matches!(token, TokenTree::Punct(_)));
            let signs: String = signs.map(ToString::to_string).collect();
            signs.contains('=') && !["==", "!=", "<=", ">=", "=>"].contains(&&*signs)
        }
        _ => false,
    })
}

fn untyped(pattern: &Pat) -> &Pat {
    if let Pat::Type(typed) = pattern { &typed.pat } else { pattern }
}

/// The methods of Kokkos' team handle, on any parameter.
fn check_team_handle(closure: &ExprClosure) -> syn::Result<()> {
    for parameter in &closure.inputs {
        let Pat::Ident(name) = untyped(parameter) else { continue };
        for method in methods_on(&Name::of(&name.ident), closure.body.to_token_stream()) {
            let message = match &*method.to_string() {
                "barrier" | "team_barrier" => {
                    "a team needs no barrier, so remove this: what one `team.for_each` writes, the next can read"
                }
                "league_rank" | "team_rank" => {
                    "a team has no ranks; write `kernel!(|i, team| team.for_each(0..m, |j| ..))`, where `i` numbers the team"
                }
                _ => continue,
            };
            return Err(syn::Error::new_spanned(method, message));
        }
    }
    Ok(())
}

pub fn too_many_indices(closure: &ExprClosure) -> syn::Error {
    let (open, inputs, close) = (closure.inputs_begin, &closure.inputs, closure.inputs_end);
    let accumulates = |parameter| matches!(untyped(parameter), Pat::Ident(name) if assigns(&Name::of(&name.ident), closure.body.to_token_stream()));
    let message = match inputs.iter().skip(1).position(accumulates) {
        Some(before) if before + 2 == inputs.len() => {
            "a kernel takes no accumulator; it returns its term, and the reducer combines them\n\
             write `let sum = dev.parallel_reduce(label, 0..n, Sum, kernel!(|i| x[i]))?;`"
        }
        Some(_) => {
            "a scan takes no accumulator and no final flag; its token adds a term and returns the total before it\n\
             write `kernel!(|i, scan| y[i] = scan.exclusive(x[i]))`"
        }
        None => {
            "a kernel takes one index: `|i|` over a range, or `|[i, j]|` over a box\n\
             a second parameter is a team, as in `|t, team|`, or the token of a scan, as in `|i, scan| .. scan.exclusive(x[i])`"
        }
    };
    syn::Error::new_spanned(quote!(#open #inputs #close), message)
}

impl Second {
    pub fn of(closure: &ExprClosure, rewriter: &mut Rewriter) -> syn::Result<Self> {
        check_team_handle(closure)?;
        let Some(pattern) = closure.inputs.get(1) else { return Ok(Self::Absent) };
        let untyped = untyped(pattern);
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
