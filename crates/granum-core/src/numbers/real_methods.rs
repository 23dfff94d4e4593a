//! The methods of `f32` and `f64` inside kernels.

use std::f64::consts::PI;

use granum_ir::Scalar;
use granum_ir::syntax::{Intrinsic, Math};

use super::math;
use crate::language::intrinsics;
use crate::language::probe::Describe;
use crate::{Real, portable};

/// The operations whose result IEEE 754 fixes, so that any device's own will do.
pub trait RealIntrinsics: Real {
    intrinsics! {
        fn portable_of(value: f64) -> Self = Self::of(value), Intrinsic::Convert(Self::SCALAR);
        fn portable_to_f64(self) -> f64 = self.to_f64(), Intrinsic::Convert(Scalar::F64);
        fn portable_to_bits(self) -> Self::Bits = self.to_bits(), Intrinsic::Reinterpret;
        fn portable_from_bits(bits: Self::Bits) -> Self = Self::from_bits(bits), Intrinsic::Reinterpret;
        fn portable_sqrt(self) -> Self = self.sqrt(), Intrinsic::Math(Math::Sqrt);
        fn portable_abs(self) -> Self = self.abs(), Intrinsic::Math(Math::Abs);
        fn portable_floor(self) -> Self = self.floor(), Intrinsic::Math(Math::Floor);
        fn portable_ceil(self) -> Self = self.ceil(), Intrinsic::Math(Math::Ceil);
        fn portable_trunc(self) -> Self = self.trunc(), Intrinsic::Math(Math::Trunc);
        fn portable_round(self) -> Self = self.round(), Intrinsic::Math(Math::Round);
        fn portable_round_ties_even(self) -> Self = self.round_ties_even(), Intrinsic::Math(Math::RoundTiesEven);
        fn portable_mul_add(self, factor: Self, addend: Self) -> Self = self.mul_add(factor, addend), Intrinsic::Math(Math::MulAdd);
        fn portable_copysign(self, sign: Self) -> Self = self.copysign(sign), Intrinsic::Math(Math::Copysign);
    }
}

impl<T: Real> RealIntrinsics for T {}

/// The rest, written once so that all devices agree.
#[portable(twins_only)]
pub trait RealMethods: Real {
    // Where `std` may return either of two zeros, these return `self`.
    fn lesser(self, other: Self) -> Self {
        if (other < self) | self.is_nan() { other } else { self }
    }

    fn greater(self, other: Self) -> Self {
        if (other > self) | self.is_nan() { other } else { self }
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "min > max, or either was NaN");
        let raised = if self < low { low } else { self };
        if raised > high { high } else { raised }
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        self.abs() < Self::HIGHEST
    }

    fn is_infinite(self) -> bool {
        self.abs() == Self::HIGHEST
    }

    fn is_sign_negative(self) -> bool {
        Self::ONE.copysign(self) < Self::ZERO
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn signum(self) -> Self {
        if self.is_nan() { Self::NAN } else { Self::ONE.copysign(self) }
    }

    fn recip(self) -> Self {
        Self::ONE / self
    }

    fn fract(self) -> Self {
        self - self.trunc()
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder < Self::ZERO { remainder + divisor.abs() } else { remainder }
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = (self / divisor).trunc();
        if self % divisor < Self::ZERO { quotient - Self::ONE.copysign(divisor) } else { quotient }
    }

    fn is_normal(self) -> bool {
        self.is_finite() & (self.abs() >= Self::MIN_POSITIVE)
    }

    fn is_subnormal(self) -> bool {
        (self != Self::ZERO) & (self.abs() < Self::MIN_POSITIVE)
    }

    fn to_degrees(self) -> Self {
        self * Self::of(180.0 / PI)
    }

    fn to_radians(self) -> Self {
        self * (Self::of(PI) / Self::of(180.0))
    }

    fn midpoint(self, other: Self) -> Self {
        let (sum, half) = (self + other, Self::of(0.5));
        if sum.is_finite() { half * sum } else { half * self + half * other }
    }

    fn next_up(self) -> Self {
        // Adding zero clears the sign of a zero.
        let (bits, one) = ((self + Self::ZERO).to_bits(), <Self::Bits>::ONE);
        let next = if self < Self::ZERO { bits.wrapping_sub(one) } else { bits.wrapping_add(one) };
        if self < Self::HIGHEST { Self::from_bits(next) } else { self }
    }

    fn next_down(self) -> Self {
        -(-self).next_up()
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn sin(self) -> Self {
        self.sin_cos().0
    }

    fn cos(self) -> Self {
        self.sin_cos().1
    }

    fn tan(self) -> Self {
        let (sine, cosine) = self.sin_cos();
        sine / cosine
    }

    fn asin(self) -> Self {
        self.atan2(self.mul_add(-self, Self::ONE).sqrt())
    }

    fn acos(self) -> Self {
        self.mul_add(-self, Self::ONE).sqrt().atan2(self)
    }

    fn atan(self) -> Self {
        self.atan2(Self::ONE)
    }

    fn erf(self) -> Self {
        Self::of(math::erf(self.to_f64()))
    }

    fn erfc(self) -> Self {
        Self::of(math::erfc(self.to_f64()))
    }
}

impl<T: Real> RealMethods for T {}

/// Declares twins that are those of the functions in [`math`].
macro_rules! functions {
    ($($twin:ident = $name:ident($($argument:ident: $ty:ty)?) -> $output:ty;)*) => {
        pub trait RealFunctions: Real {$(
            #[inline(always)]
            fn $twin(self $(, $argument: $ty)?) -> ($output, impl Describe) {
                math::$name::portable(self $(, $argument)?)
            }
        )*}
    };
}

functions! {
    portable_powi = powi(n: i32) -> Self;
    portable_powf = powf(exponent: Self) -> Self;
    portable_cbrt = cbrt() -> Self;
    portable_hypot = hypot(other: Self) -> Self;
    portable_exp = exp() -> Self;
    portable_exp2 = exp2() -> Self;
    portable_exp_m1 = exp_m1() -> Self;
    portable_ln = ln() -> Self;
    portable_ln_1p = ln_1p() -> Self;
    portable_log2 = log2() -> Self;
    portable_log10 = log10() -> Self;
    portable_sin_cos = sin_cos() -> (Self, Self);
    portable_atan2 = atan2(x: Self) -> Self;
    portable_sinh = sinh() -> Self;
    portable_cosh = cosh() -> Self;
    portable_tanh = tanh() -> Self;
    portable_asinh = asinh() -> Self;
    portable_acosh = acosh() -> Self;
    portable_atanh = atanh() -> Self;
}

impl<T: Real> RealFunctions for T {}
