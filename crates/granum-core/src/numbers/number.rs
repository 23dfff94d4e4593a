//! The scalars, and the traits by which kernels are generic over them.

use std::fmt::{Debug, Display, LowerExp};
use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Rem, Shl, Shr,
    Sub, SubAssign,
};

use granum_ir::syntax::{BinaryOp, Intrinsic};
use granum_ir::{Scalar, Type};

use super::real_methods::RealMethods;
use crate::language::arguments::Arguments;
use crate::language::operators::Primitive;
use crate::language::probe::Describe;
use crate::language::{Sealed, intrinsics};
use crate::{Element, Portable};

/// An integer of up to 64 bits, `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number that a device has")]
pub trait Number:
    Sealed
    + Element
    + Primitive
    + Default
    + Debug
    + Display
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least value: minus infinity in a float.
    const LOWEST: Self;
    /// The greatest value: infinity in a float.
    const HIGHEST: Self;

    #[doc(hidden)]
    const SCALAR: Scalar;

    // An integer wraps in these, in a debug build too.
    #[doc(hidden)]
    fn portable_wrapping_add(self, other: Self) -> (Self, impl Describe);
    #[doc(hidden)]
    fn portable_wrapping_sub(self, other: Self) -> (Self, impl Describe);
    #[doc(hidden)]
    fn portable_wrapping_mul(self, other: Self) -> (Self, impl Describe);
    #[doc(hidden)]
    fn portable_min(self, other: Self) -> (Self, impl Describe);
    #[doc(hidden)]
    fn portable_max(self, other: Self) -> (Self, impl Describe);
}

/// A signed or unsigned integer of up to 64 bits. Any of them can index a view.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    label = "an index is an integer"
)]
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The width in bits.
    const BITS: u32;

    /// The value, extended to 64 bits as `as` does.
    #[doc(hidden)]
    fn to_word(self) -> u64;
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

macro_rules! real_methods {
    ($($(#[$doc:meta])* fn $name:ident(self $(, $argument:ident: $ty:ty)*) -> $output:ty;)*) => {
        /// `f32` or `f64`. Its methods give the same bits on the host and on every device.
        ///
        /// `exp`, `sin` and their kin are Granum's own, and may differ from `std`'s in the last bits.
        /// To get a kernel's bits in host code on a plain float, write `Real::exp(x)`.
        pub trait Real: Number + Neg<Output = Self> + LowerExp {
            /// The gap between one and the next greater value.
            const EPSILON: Self;
            /// The least positive value of full precision.
            const MIN_POSITIVE: Self;
            /// The greatest finite value.
            const MAX: Self;
            /// Not a number.
            const NAN: Self;

            /// The unsigned integer of the same width.
            type Bits: Integer;

            /// `value`, rounded to this type: how generic code writes a literal, as in `T::of(0.5)`.
            fn of(value: f64) -> Self;
            /// The same value as an `f64`.
            fn to_f64(self) -> f64;
            /// The float with these bits.
            fn from_bits(bits: Self::Bits) -> Self;
            $($(#[$doc])* fn $name(self $(, $argument: $ty)*) -> $output;)*

            /// The lesser of the two. A NaN is ignored.
            fn min(self, other: Self) -> Self {
                self.portable_min(other).0
            }
            /// The greater of the two. A NaN is ignored.
            fn max(self, other: Self) -> Self {
                self.portable_max(other).0
            }
            /// `self` to the power `n`, by repeated squaring.
            fn powi(self, n: i32) -> Self {
                self.portable_powi(n).0
            }
            /// `self` to the power `exponent`.
            fn powf(self, exponent: Self) -> Self {
                self.portable_powf(exponent).0
            }
            /// e to the power `self`.
            fn exp(self) -> Self {
                self.portable_exp().0
            }
            /// The natural logarithm.
            fn ln(self) -> Self {
                self.portable_ln().0
            }
            /// The hyperbolic tangent.
            fn tanh(self) -> Self {
                self.portable_tanh().0
            }
            /// The sine, of radians.
            fn sin(self) -> Self {
                self.portable_sin().0
            }
            /// The cosine, of radians.
            fn cos(self) -> Self {
                self.portable_cos().0
            }
            /// The sine and the cosine, at the cost of one.
            fn sin_cos(self) -> (Self, Self) {
                self.portable_sin_cos().0
            }
            /// The arctangent.
            fn atan(self) -> Self {
                self.portable_atan().0
            }
            /// The angle of the point `(x, self)`, from −π to π.
            fn atan2(self, x: Self) -> Self {
                self.portable_atan2(x).0
            }
        }

        real_methods!(@for f32 u32, $($name($($argument: $ty),*) $output;)*);
        real_methods!(@for f64 u64, $($name($($argument: $ty),*) $output;)*);
    };
    (@for $float:ident $bits:ident, $($name:ident($($argument:ident: $ty:ty),*) $output:ty;)*) => {
        impl Real for $float {
            const EPSILON: Self = $float::EPSILON;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const MAX: Self = $float::MAX;
            const NAN: Self = $float::NAN;

            type Bits = $bits;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn from_bits(bits: $bits) -> Self {
                $float::from_bits(bits)
            }
            $(
                #[inline(always)]
                fn $name(self $(, $argument: $ty)*) -> $output {
                    $float::$name(self $(, $argument)*)
                }
            )*
        }
    };
}

real_methods! {
    /// The bits.
    fn to_bits(self) -> Self::Bits;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// Rounded down.
    fn floor(self) -> Self;
    /// Rounded up.
    fn ceil(self) -> Self;
    /// Rounded towards zero.
    fn trunc(self) -> Self;
    /// Rounded to the nearest integer, with halves away from zero.
    fn round(self) -> Self;
    /// Rounded to the nearest integer, with halves to the even one.
    fn round_ties_even(self) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// One with the sign of `self`, or NaN.
    fn signum(self) -> Self;
    /// One divided by `self`.
    fn recip(self) -> Self;
    /// The nearest value in `low..=high`.
    fn clamp(self, low: Self, high: Self) -> Self;
    /// Whether it is not a number.
    fn is_nan(self) -> bool;
    /// Whether it is neither infinite nor NaN.
    fn is_finite(self) -> bool;
}

macro_rules! scalars {
    ($($ty:ident $scalar:ident |$value:ident| $word:expr;)*) => {$(
        impl Sealed for $ty {}
        impl Primitive for $ty {}

        // SAFETY: the word holds the scalar in its low bits.
        unsafe impl Portable for $ty {
            const WORDS: usize = 1;

            fn ty() -> Type {
                Type::Scalar(Scalar::$scalar)
            }

            #[inline]
            fn flatten<'a>(&'a self, arguments: &mut Arguments<'a>) {
                let $value = *self;
                arguments.push($word);
            }
        }

        // SAFETY: zero is a value of it.
        unsafe impl Element for $ty {
            const IS_SCALAR: bool = true;
        }
    )*};
}

scalars! {
    bool Bool |value| value.into();
    f32 F32 |value| value.to_bits().into();
    f64 F64 |value| value.to_bits();
}

macro_rules! floats {
    ($($ty:ident $scalar:ident)*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const LOWEST: Self = $ty::NEG_INFINITY;
            const HIGHEST: Self = $ty::INFINITY;
            const SCALAR: Scalar = Scalar::$scalar;

            intrinsics! {
                fn portable_wrapping_add(self, other: Self) -> Self = self + other, Intrinsic::Binary(BinaryOp::Add);
                fn portable_wrapping_sub(self, other: Self) -> Self = self - other, Intrinsic::Binary(BinaryOp::Sub);
                fn portable_wrapping_mul(self, other: Self) -> Self = self * other, Intrinsic::Binary(BinaryOp::Mul);
            }

            #[inline(always)]
            fn portable_min(self, other: Self) -> (Self, impl Describe) {
                self.portable_lesser(other)
            }

            #[inline(always)]
            fn portable_max(self, other: Self) -> (Self, impl Describe) {
                self.portable_greater(other)
            }
        }
    )*};
}

floats!(f32 F32 f64 F64);

macro_rules! integers {
    ($($ty:ident $scalar:ident)*) => {$(
        scalars!($ty $scalar |value| value.to_word(););

        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = $ty::MIN;
            const HIGHEST: Self = $ty::MAX;
            const SCALAR: Scalar = Scalar::$scalar;

            intrinsics! {
                fn portable_wrapping_add(self, other: Self) -> Self = self.wrapping_add(other), Intrinsic::Binary(BinaryOp::Add);
                fn portable_wrapping_sub(self, other: Self) -> Self = self.wrapping_sub(other), Intrinsic::Binary(BinaryOp::Sub);
                fn portable_wrapping_mul(self, other: Self) -> Self = self.wrapping_mul(other), Intrinsic::Binary(BinaryOp::Mul);
                fn portable_min(self, other: Self) -> Self = Ord::min(self, other), Intrinsic::Binary(BinaryOp::Min);
                fn portable_max(self, other: Self) -> Self = Ord::max(self, other), Intrinsic::Binary(BinaryOp::Max);
            }
        }

        impl Integer for $ty {
            const BITS: u32 = $ty::BITS;

            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}

integers!(i8 I8 i16 I16 i32 I32 i64 I64 isize I64 u8 U8 u16 U16 u32 U32 u64 U64 usize U64);

/// `From` between scalars, where it means what `as` does.
pub trait Convert<S: Sealed + Primitive>: Number + From<S> {
    intrinsics! {
        fn portable_from(value: S) -> Self = Self::from(value), Intrinsic::Convert(Self::SCALAR);
    }
}

impl<S: Sealed + Primitive, T: Number + From<S>> Convert<S> for T {}

/// `Into` between scalars.
pub trait Widen<T: Number + From<Self>>: Sealed + Primitive + Sized {
    intrinsics! {
        fn portable_into(self) -> T = T::from(self), Intrinsic::Convert(T::SCALAR);
    }
}

impl<S: Sealed + Primitive, T: Number + From<S>> Widen<T> for S {}
