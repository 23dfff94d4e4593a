//! The trait by which code is generic over `f32` and `f64`.

use std::fmt::LowerExp;
use std::ops::Neg;

use num_traits::NumAssign;

use super::math::Format;
use super::real_methods::{RealFunctions, RealMethods};
use crate::{Integer, Number};

macro_rules! real_methods {
    (
        of_std { $($(#[$doc:meta])* fn $name:ident(self $(, $argument:ident: $ty:ty)*) -> $output:ty;)* }
        own { $(
            $(#[$own_doc:meta])*
            fn $own:ident(self $(, $own_argument:ident: $own_ty:ty)*) -> $own_output:ty = $twin:ident;
        )* }
    ) => {
        /// `f32` or `f64`. Its methods give the same bits on the host and on every device.
        ///
        /// `exp`, `sin` and their kin are Granum's own, and may differ from `std`'s in the last bits.
        /// To get a kernel's bits in host code on a plain float, write `Real::exp(x)`.
        pub trait Real: Number + Format + NumAssign + Neg<Output = Self> + LowerExp {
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

            $(
                $(#[$own_doc])*
                #[inline]
                fn $own(self $(, $own_argument: $own_ty)*) -> $own_output {
                    self.$twin($($own_argument),*).0
                }
            )*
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
    of_std {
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
        /// The part after the point, with the sign of `self`.
        fn fract(self) -> Self;
        /// Whether it is either infinity.
        fn is_infinite(self) -> bool;
        /// Whether the sign bit is set.
        fn is_sign_negative(self) -> bool;
    }
    own {
        /// The lesser of the two. A NaN is ignored.
        fn min(self, other: Self) -> Self = portable_min;
        /// The greater of the two. A NaN is ignored.
        fn max(self, other: Self) -> Self = portable_max;
        /// `self` to the power `n`, by repeated squaring.
        fn powi(self, n: i32) -> Self = portable_powi;
        /// `self` to the power `exponent`.
        fn powf(self, exponent: Self) -> Self = portable_powf;
        /// The cube root.
        fn cbrt(self) -> Self = portable_cbrt;
        /// The length of `(self, other)`, with no overflow on the way.
        fn hypot(self, other: Self) -> Self = portable_hypot;
        /// e to the power `self`.
        fn exp(self) -> Self = portable_exp;
        /// Two to the power `self`.
        fn exp2(self) -> Self = portable_exp2;
        /// `exp(self) - 1`, accurate near zero.
        fn exp_m1(self) -> Self = portable_exp_m1;
        /// The natural logarithm.
        fn ln(self) -> Self = portable_ln;
        /// `ln(1 + self)`, accurate near zero.
        fn ln_1p(self) -> Self = portable_ln_1p;
        /// The logarithm to `base`.
        fn log(self, base: Self) -> Self = portable_log;
        /// The logarithm to base two.
        fn log2(self) -> Self = portable_log2;
        /// The logarithm to base ten.
        fn log10(self) -> Self = portable_log10;
        /// The sine, of radians.
        fn sin(self) -> Self = portable_sin;
        /// The cosine, of radians.
        fn cos(self) -> Self = portable_cos;
        /// The sine and the cosine, at the cost of one.
        fn sin_cos(self) -> (Self, Self) = portable_sin_cos;
        /// The tangent, of radians.
        fn tan(self) -> Self = portable_tan;
        /// The arcsine.
        fn asin(self) -> Self = portable_asin;
        /// The arccosine.
        fn acos(self) -> Self = portable_acos;
        /// The arctangent.
        fn atan(self) -> Self = portable_atan;
        /// The angle of the point `(x, self)`, from −π to π.
        fn atan2(self, x: Self) -> Self = portable_atan2;
        /// The hyperbolic sine.
        fn sinh(self) -> Self = portable_sinh;
        /// The hyperbolic cosine.
        fn cosh(self) -> Self = portable_cosh;
        /// The hyperbolic tangent.
        fn tanh(self) -> Self = portable_tanh;
        /// The inverse of `sinh`.
        fn asinh(self) -> Self = portable_asinh;
        /// The inverse of `cosh`.
        fn acosh(self) -> Self = portable_acosh;
        /// The inverse of `tanh`.
        fn atanh(self) -> Self = portable_atanh;
        /// The error function.
        fn erf(self) -> Self = portable_erf;
        /// `1 - erf(self)`, accurate for large arguments.
        fn erfc(self) -> Self = portable_erfc;
    }
}
