//! `#[derive(Views)]`: the twin struct of handles that a kernel sees in place of a struct of views.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DataStruct, DeriveInput, Field, Fields, Member, Type, parse_quote, parse_quote_spanned,
};

fn is_skipped(field: &Field) -> syn::Result<bool> {
    let mut options = field.attrs.iter().filter(|attribute| attribute.path().is_ident("views"));
    let Some(option) = options.next() else { return Ok(false) };
    match option.parse_args::<syn::Ident>() {
        Ok(word) if word == "skip" => Ok(true),
        _ => Err(syn::Error::new_spanned(option, "the only option is `#[views(skip)]`")),
    }
}

pub fn views(input: &DeriveInput) -> syn::Result<TokenStream> {
    let DeriveInput { vis, ident: name, data, .. } = input;
    let Data::Struct(DataStruct { fields: Fields::Named(named), .. }) = data else {
        return Err(syn::Error::new_spanned(
            name,
            "`Views` is derived for a struct with named fields",
        ));
    };
    let mut fields = Vec::new();
    for field in &named.named {
        fields.extend((!is_skipped(field)?).then_some(field));
    }
    let private = quote!(::granum::__private);
    let names: Vec<_> = fields.iter().flat_map(|field| field.ident.clone()).collect();
    let conversions: Vec<_> = fields
        .iter()
        .map(|Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as ::granum::__private::ViewsField<'views>>))
        .collect();
    let handles: Vec<Type> = conversions
        .iter()
        .map(|field| parse_quote_spanned!(field.span()=> #field::Handle))
        .collect();
    let declared = fields.iter().zip(&handles).map(|(Field { attrs, vis, ident, .. }, handle)| {
        let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident: #handle)
    });

    let (own_parameters, own_arguments, own_bounds) = input.generics.split_for_impl();
    let (original, twin) = (quote!(#name #own_arguments), format_ident!("{name}In"));
    let mut generics = input.generics.clone();
    generics.params.insert(0, parse_quote!('views));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let members = names.iter().cloned().map(Member::Named).zip(handles.iter().cloned());
    let portable = super::portable::for_struct(&twin, &generics, members.collect());
    let doc =
        format!("What a kernel sees of a [`{name}`]: each view as a handle to read it through.");
    let as_field = [original.clone(), quote!(&#original)].map(|ty| {
        quote! {
            #[diagnostic::do_not_recommend]
            impl #parameters #private::ViewsField<'views> for #ty #bounds {
                type Handle = #twin #arguments;

                unsafe fn handle(&'views self) -> Self::Handle {
                    // SAFETY: the caller's promise is the same.
                    unsafe { #private::Handles::handle(self) }
                }
            }
        }
    });
    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code)]
        #vis struct #twin #generics #bounds {
            #(#declared,)*
            _borrow: ::core::marker::PhantomData<fn(&'views ()) -> #original>,
        }

        impl #parameters ::core::marker::Copy for #twin #arguments #bounds {}

        #[automatically_derived]
        impl #parameters ::core::clone::Clone for #twin #arguments #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }

        #portable

        impl #own_parameters ::granum::Views for #original #own_bounds {}

        impl #parameters #private::Handles<'views> for #original #bounds {
            type Handle = #twin #arguments;

            unsafe fn handle(&'views self) -> Self::Handle {
                // SAFETY: the caller's promise covers each field.
                unsafe {
                    #twin {
                        #(#names: #conversions::handle(&self.#names),)*
                        _borrow: ::core::marker::PhantomData,
                    }
                }
            }
        }

        #(#as_field)*
    })
}
