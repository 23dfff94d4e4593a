//! The macros of `std` that a kernel may call. A procedural macro cannot expand any others.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Macro, Pat, Token, parse_quote_spanned};

use super::printing::PRINTS;
use super::{Both, Rewriter, peel, refuse};
use crate::at;

fn fail(span: Span, text: &str) -> Both {
    let host = quote_spanned!(at(span)=> ::granum::__private::fail(#text));
    Both { host, data: quote!(E::Fail(#text)) }
}

/// The user's message, if there is one.
fn message(arguments: &[Expr]) -> syn::Result<Option<String>> {
    let Some(first) = arguments.first() else { return Ok(None) };
    if let (Expr::Lit(ExprLit { lit: Lit::Str(text), .. }), 1) = (peel(first), arguments.len())
        && !text.value().replace("{{", "").contains('{')
    {
        return Ok(Some(text.value().replace("{{", "{").replace("}}", "}")));
    }
    refuse(
        first,
        "a kernel's panic has a fixed text; give a message without placeholders, and `eprintln!` the values before it",
    )
}

impl Rewriter {
    pub(super) fn macro_call(&mut self, call: &Macro) -> syn::Result<Both> {
        let span = call.path.span();
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let arguments = || {
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
                .map(Vec::from_iter)
        };
        match name.as_str() {
            "panic" => Ok(fail(span, &message(&arguments()?)?.unwrap_or("explicit panic".into()))),
            "unreachable" => {
                let detail =
                    message(&arguments()?)?.map(|text| format!(": {text}")).unwrap_or_default();
                Ok(fail(span, &format!("internal error: entered unreachable code{detail}")))
            }
            "matches" => {
                self.expr(&call.parse_body_with(|input: ParseStream| matches(input, span))?)
            }
            "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq"
            | "debug_assert_ne" => self.assertion(call, &name, &arguments()?),
            "vec" => refuse(&call.path, "a kernel has no heap; use an array such as `[0.0; 8]`"),
            name if PRINTS.contains(&name) => self.print(call, name, &arguments()?),
            "dbg" | "format" => refuse(
                &call.path,
                "a kernel has no text; to look at a value, write `eprintln!(\"{x:?}\")`",
            ),
            _ => refuse(
                &call.path,
                "a kernel cannot look inside this macro; call a `#[portable]` function instead",
            ),
        }
    }

    fn assertion(&mut self, call: &Macro, name: &str, arguments: &[Expr]) -> syn::Result<Both> {
        let span = call.path.span();
        let (condition, rest): (Expr, _) = match (name.rsplit('_').next(), arguments) {
            (Some("eq"), [a, b, rest @ ..]) => (parse_quote_spanned!(span=> (#a) == (#b)), rest),
            (Some("ne"), [a, b, rest @ ..]) => (parse_quote_spanned!(span=> (#a) != (#b)), rest),
            (Some("assert"), [condition, rest @ ..]) => (condition.clone(), rest),
            _ => return refuse(call, "this assertion lacks an argument"),
        };
        let text = message(rest)?.unwrap_or_else(|| match &condition {
            Expr::Binary(test) if !name.ends_with("assert") => {
                let (a, op, b) = (peel(&test.left), test.op, peel(&test.right));
                format!("assertion failed: {}", quote!(#a #op #b))
            }
            _ => format!("assertion failed: {}", condition.to_token_stream()),
        });
        let condition = match name.starts_with("debug") {
            true => {
                parse_quote_spanned!(at(span)=> const { !cfg!(debug_assertions) } || (#condition))
            }
            false => condition,
        };
        let Both { host: condition, data: condition_data } = self.expr(&condition)?;
        let Both { host, data } = fail(span, &text);
        let host = quote_spanned!(at(span)=> if (#condition) {} else { #host });
        Ok(Both { host, data: quote!(E::If(&#condition_data, &E::Tuple(&[]), Some(&#data))) })
    }
}

fn matches(input: ParseStream, span: Span) -> syn::Result<Expr> {
    let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
    let (guard, _) = (guard.into_iter(), input.parse::<Option<Token![,]>>()?);
    Ok(
        parse_quote_spanned!(at(span)=> (match #value { #pattern #(if #guard)* => true, _ => false })),
    )
}
