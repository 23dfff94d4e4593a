//! Calls, which go to the callee's twin, and closures.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Member};

use super::places::Use;
use super::{Both, Name, Refutable, Rewriter, peel, refuse, unzip};
use crate::{at, twin_of};

const PRIMITIVES: [&str; 13] =
    ["bool", "f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

/// The path of the twin. That of a free function hangs on a struct of the function's own name.
fn twin_path(function: &ExprPath) -> TokenStream {
    let mut twin = function.clone();
    let mut names = function.path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, owner) = (names.next().expect("a path has a segment"), names.next());
    let last = twin.path.segments.last_mut().expect("a path has a segment");
    let is_type =
        |owner| Name::is_capitalized(owner) || PRIMITIVES.iter().any(|name| owner == name);
    if function.qself.is_some() || owner.is_some_and(is_type) {
        last.ident = twin_of(name);
        return quote!(#twin);
    }
    let generics = std::mem::take(&mut last.arguments);
    if name == "swap" && owner.is_some_and(|owner| owner == "mem") {
        return quote_spanned!(name.span()=> ::granum::__private::swap::portable #generics);
    }
    quote_spanned!(name.span()=> #twin::portable #generics)
}

impl Rewriter {
    /// Unwraps what a twin returns, and returns it with the number of its callee.
    fn through_twin(&mut self, span: Span, call: TokenStream) -> (TokenStream, usize) {
        let slot = self.slot(span);
        let fact = self.fact(quote_spanned!(at(span)=> ::granum::__private::callee_in(#slot)));
        // The callee's type names the lifetimes of its arguments. Joining it with the outer slot
        // only in dead code gives that slot the type, and leaves the borrow checker out of it.
        let host = quote_spanned! {at(span)=>
            ::granum::__private::result_of(
                if true { ::granum::__private::Slot::NEW } else { ::granum::__private::never(); #slot },
                #call,
            )
        };
        (host, fact)
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> syn::Result<Both> {
        let span = call.span();
        let function = match peel(&call.func) {
            Expr::Path(path)
                if path.path.get_ident().is_none_or(|f| self.scope.find(f).is_none()) =>
            {
                path
            }
            closure => {
                let Both { host: closure, data: closure_data } = self.expr(closure)?;
                let (hosts, data) = unzip(self.all(&call.args)?);
                let host = quote_spanned!(at(span)=> (#closure)(#(#hosts),*));
                return Ok(Both {
                    host,
                    data: quote!(E::CallClosure(&#closure_data, &[#(#data),*])),
                });
            }
        };
        if function.path.segments.last().is_some_and(|last| Name::is_capitalized(&last.ident)) {
            let fields = call.args.iter().enumerate().map(|(at, value)| (Member::from(at), value));
            return self.construct(span, &function.path, fields.collect(), None);
        }
        let (twin, (hosts, data)) = (twin_path(function), unzip(self.all(&call.args)?));
        let (host, callee) = self.through_twin(span, quote_spanned!(at(span)=> #twin(#(#hosts),*)));
        Ok(Both { host, data: quote!(E::Call(#callee, &[#(#data),*])) })
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> syn::Result<Both> {
        let measures =
            ["extents", "extent", "len", "is_empty"].iter().any(|name| call.method == name);
        let usage = if measures { Use::Measure } else { Use::Read };
        let Both { host: receiver, data: receiver_data } = self.expr_for(&call.receiver, usage)?;
        let (hosts, data) = unzip(self.all(&call.args)?);
        let (span, twin, generics) = (call.span(), twin_of(&call.method), &call.turbofish);
        let host = quote_spanned!(at(span)=> #receiver.#twin #generics(#(#hosts),*));
        let (host, callee) = self.through_twin(span, host);
        Ok(Both { host, data: quote!(E::Method(#callee, &[#receiver_data, #(#data),*])) })
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure) -> syn::Result<Both> {
        if closure.capture.is_some() || closure.asyncness.is_some() {
            let (capture, asyncness) = (closure.capture, closure.asyncness);
            return refuse(
                quote!(#asyncness #capture),
                "a closure in a kernel only borrows; remove this",
            );
        }
        let mark = self.scope.mark();
        let parameters = closure.inputs.iter().map(|input| self.pattern(input, Refutable::No));
        let (patterns, parameters) = unzip(parameters.collect::<syn::Result<_>>()?);
        self.closure_depth += 1;
        let Both { host, data } = self.expr(&closure.body)?;
        self.closure_depth -= 1;
        self.scope.close(mark);
        let output = &closure.output;
        let host = quote_spanned!(at(closure.span())=> |#(#patterns),*| #output { #host });
        Ok(Both { host, data: quote!(E::Closure(&[#(#parameters),*], &#data)) })
    }
}
