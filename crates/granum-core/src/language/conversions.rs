//! Turns the places that a kernel names into what its iterations see.

use super::capture::{Shared, Written};
use super::handles::Raw;
use crate::{
    AtomicIn, AtomicNumber, AtomicView, Element, In, Portable, SubView, SubViewMut, View, ViewRef,
};

/// A device view, an atomic view, or a struct of them with `#[derive(Views)]`.
pub trait Views {}

/// How [`Views`] are captured.
pub trait Handles<'a> {
    type Handle: Portable;

    /// # Safety
    /// The handle may be used only by a launch, on the device of the views.
    unsafe fn handle(&'a self) -> Self::Handle;
}

/// A field of a struct of views: a view, a struct of views, or a plain value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot see a field of type `{Self}`",
    note = "if only the host needs this field, mark it `#[views(skip)]`"
)]
pub trait ViewsField<'a> {
    type Handle: Portable;

    /// # Safety
    /// As for [`Handles::handle`].
    unsafe fn handle(&'a self) -> Self::Handle;
}

#[diagnostic::do_not_recommend]
impl<'a, T: Portable> ViewsField<'a> for T {
    type Handle = T;

    unsafe fn handle(&'a self) -> T {
        *self
    }
}

macro_rules! views {
    ($($view:ty: $element:ident => $handle:ident |$this:ident| $raw:expr;)*) => {$(
        impl<T: $element, const R: usize> Views for $view {}

        impl<'a, T: $element, const R: usize> Handles<'a> for $view {
            type Handle = $handle<'a, T, R>;

            #[inline]
            unsafe fn handle(&'a $this) -> Self::Handle {
                $handle { raw: $raw }
            }
        }

        views!(@field $element $handle: $view, &$view, &mut $view);
    )*};
    (@field $element:ident $handle:ident: $($field:ty),*) => {$(
        impl<'a, T: $element, const R: usize> ViewsField<'a> for $field {
            type Handle = $handle<'a, T, R>;

            #[inline]
            unsafe fn handle(&'a self) -> Self::Handle {
                // SAFETY: the caller's promise is the same.
                unsafe { Handles::handle(self) }
            }
        }
    )*};
}

views! {
    ViewRef<T, R>: Element => In |self| Raw::of(self);
    View<T, R>: Element => In |self| Raw::of(self);
    SubView<'_, T, R>: Element => In |self| Raw::of(self);
    SubViewMut<'_, T, R>: Element => In |self| Raw::of(self);
    AtomicView<'_, T, R>: AtomicNumber => AtomicIn |self| Raw::of(self.view);
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<V: Views + ?Sized> Views for $reference {}

        impl<'a, V: Handles<'a> + ?Sized> Handles<'a> for $reference {
            type Handle = V::Handle;

            #[inline]
            unsafe fn handle(&'a self) -> V::Handle {
                // SAFETY: the caller's promise is the same.
                unsafe { V::handle(self) }
            }
        }
    )*};
}

references!(&V, &mut V);

/// A captured place. Method resolution tries the by-value conversions first, and falls back on
/// [`AsValue`], which leaves the type of a plain value open to inference.
pub struct Probe<'a, T: ?Sized>(pub &'a T);

pub trait AsHandles {
    type Handle;

    /// # Safety
    /// As for [`Handles::handle`].
    unsafe fn capture(self) -> Shared<Self::Handle>;
}

impl<'a, V: Views + Handles<'a> + ?Sized> AsHandles for Probe<'a, V> {
    type Handle = V::Handle;

    #[inline]
    unsafe fn capture(self) -> Shared<V::Handle> {
        // SAFETY: the caller's promise is the same.
        Shared(unsafe { self.0.handle() })
    }
}

/// Captures a plain value that is held by `&mut`, such as `self` in a method.
pub trait AsShared {
    type Target;

    /// # Safety
    /// None is needed; it matches [`AsHandles::capture`].
    unsafe fn capture(self) -> Shared<Self::Target>;
}

impl<'a, T: Portable> AsShared for Probe<'a, &mut T> {
    type Target = &'a T;

    #[inline]
    unsafe fn capture(self) -> Shared<&'a T> {
        Shared(self.0)
    }
}

pub trait AsValue<T: ?Sized> {
    /// # Safety
    /// None is needed; it matches [`AsHandles::capture`].
    unsafe fn capture(&self) -> Shared<T>
    where
        T: Portable + Sized;
}

impl<T: ?Sized> AsValue<T> for Probe<'_, T> {
    #[inline]
    unsafe fn capture(&self) -> Shared<T>
    where
        T: Portable + Sized,
    {
        Shared(*self.0)
    }
}

/// Borrows a place mutably, or reborrows it if it is itself a `&mut`.
pub trait Reborrow {
    #[inline]
    fn portable_reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}`",
    label = "the kernel assigns to this",
    note = "a kernel writes only device views that it can borrow mutably: `View`, `&mut ViewRef`, `SubViewMut`",
    note = "an atomic view is written by its methods, as in `bins[k].fetch_add(1)`"
)]
pub trait Writable {
    type View: ?Sized;

    fn view(&mut self) -> &mut Self::View;
}

macro_rules! writable {
    ($($view:ty),*) => {$(
        impl<T: Element, const R: usize> Writable for $view {
            type View = ViewRef<T, R>;

            #[inline]
            fn view(&mut self) -> &mut ViewRef<T, R> {
                self
            }
        }
    )*};
}

writable!(ViewRef<T, R>, View<T, R>, SubViewMut<'_, T, R>);

#[inline]
pub fn write<'a, const PINS: u32, T: Element, const R: usize>(
    view: &'a mut (impl Writable<View = ViewRef<T, R>> + ?Sized),
    offsets: &[i64],
) -> Written<'a, T, R, PINS> {
    Written::new(view.view(), offsets)
}
