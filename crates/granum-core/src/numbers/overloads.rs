//! Operators on the number types of other crates.
//!
//! On the host such an operator stays that crate's own. A device runs a portable function in its
//! place, which must do the same arithmetic in the same order.

use std::ops::{Add, Div, Mul, Rem, Sub};

use crate::language::operators::{Operator, op};
use crate::{Portable, portable};

/// Makes the portable `$function` the device side of an operator, on values and on references.
macro_rules! overload {
    ($generics:tt Neg for $ty:ty => $function:ident) => {
        overload!(@impl $generics Neg, $ty, $ty, |a: $ty| $function::portable(a));
        overload!(@impl $generics Neg, &$ty, Self, |a: $ty| $function::portable(a));
    };
    ($generics:tt $op:ident for $left:ty, $right:ty => $function:ident) => {
        overload!(@right $generics $op, $left, $right, |(a, b): ($left, $right)| $function::portable(a, b));
        overload!(@right $generics $op, &$left, $right, |(a, b): ($left, $right)| $function::portable(a, b));
    };
    // With its assigning form.
    ($generics:tt $op:ident $assign:ident for $left:ty, $right:ty => $function:ident) => {
        overload!($generics $op for $left, $right => $function);
        overload!(@right $generics $assign, $left, $right, |(a, b): (&mut $left, $right)| {
            $crate::numbers::overloads::$assign::portable(a, b)
        });
    };
    (@right $generics:tt $op:ident, $left:ty, $right:ty, $call:expr) => {
        overload!(@impl $generics $op, $left, $right, $call);
        overload!(@impl $generics $op, $left, &$right, $call);
    };
    (@impl [$($generics:tt)*] $op:ident, $left:ty, $right:ty, $call:expr) => {
        // SAFETY: the function repeats the host's arithmetic, as the conformance suite checks.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*>
            $crate::language::operators::Operator<$crate::language::operators::op::$op, $right> for $left
        {
            fn callee() -> granum_ir::syntax::Callee {
                $crate::language::probe::callee_of($call)
            }
        }
    };
}
pub(super) use overload;

macro_rules! assigning_forms {
    ($($name:ident $op:ident $symbol:tt;)*) => {$(
        #[portable]
        #[allow(non_snake_case, clippy::assign_op_pattern)]
        pub fn $name<L, R>(left: &mut L, right: R)
        where
            L: Portable + $op<R, Output = L> + Operator<op::$op, R>,
        {
            *left = *left $symbol right;
        }
    )*};
}

assigning_forms!(AddAssign Add +; SubAssign Sub -; MulAssign Mul *; DivAssign Div /; RemAssign Rem %;);

/// Implements [`Arithmetic`](crate::Arithmetic) by the portable functions behind three operators.
macro_rules! arithmetic {
    ([$($generics:tt)*] $ty:ty = $zero:expr, $one:expr, $add:ident $subtract:ident $multiply:ident) => {
        impl<$($generics)*> $crate::language::Sealed for $ty {}

        impl<$($generics)*> $crate::Arithmetic for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            arithmetic!(portable_wrapping_add $add, portable_wrapping_sub $subtract, portable_wrapping_mul $multiply);
        }
    };
    ($($twin:ident $function:ident),*) => {$(
        #[inline(always)]
        fn $twin(self, other: Self) -> (Self, impl $crate::language::probe::Describe) {
            $function::portable(self, other)
        }
    )*};
}
pub(super) use arithmetic;
