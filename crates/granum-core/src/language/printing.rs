//! `println!` and its kin inside kernels.

use granum_ir::log::Print;
use granum_ir::syntax::Fact;

use super::probe::{Slot, conjure};
use crate::Element;

/// [`Element`], with the message for a value that is printed.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    label = "a device can hand this to the host only in parts",
    note = "print numbers, `bool`, and tuples, arrays and `#[derive(Element)]` structs of those",
    note = "print what a reference points to as `*r`, and an enum's fields in a `match`"
)]
pub trait Printable {
    type Element: Element;

    fn element(self) -> Self::Element;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Printable for T {
    type Element = T;

    #[inline(always)]
    fn element(self) -> T {
        self
    }
}

#[inline(always)]
pub fn printable<T: Printable<Element = T>>(value: T) -> T {
    value.element()
}

/// Calls `print`. The slot takes its type, through which the description gets it.
#[inline(always)]
pub fn print<T, F: Fn(T)>(_: Slot<(T, F)>, values: T, print: F) {
    print(values);
}

pub fn print_in<T: Element, F: Fn(T) + Copy>(_: Slot<(T, F)>) -> Fact {
    /// # Safety
    /// `words` must start with a `T`.
    unsafe fn logged<T, F: Fn(T) + Copy>(words: &[u64]) {
        // SAFETY: the closure exists in the body, and the caller's promise covers the values.
        unsafe { conjure::<F>()(words.as_ptr().cast::<T>().read_unaligned()) }
    }
    Fact::Print(T::ty, size_of::<T>(), Print(logged::<T, F>))
}
