//! The methods of `f32` and `f64` inside kernels.

use granum_ir::Scalar;
use granum_ir::syntax::{Intrinsic, Math};

use super::math;
use crate::language::intrinsics;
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

    fn powi(self, n: i32) -> Self {
        let (mut base, mut result) = (self, Self::ONE);
        let mut bits = if n < 0 { n.wrapping_neg() } else { n } as u32;
        while bits != 0 {
            if bits & 1 == 1 {
                result *= base;
            }
            base *= base;
            bits >>= 1;
        }
        if n < 0 { result.recip() } else { result }
    }

    fn exp(self) -> Self {
        Self::of(math::exp(self.to_f64()))
    }

    fn ln(self) -> Self {
        Self::of(math::ln(self.to_f64()))
    }

    fn powf(self, exponent: Self) -> Self {
        Self::of(math::powf(self.to_f64(), exponent.to_f64()))
    }

    fn tanh(self) -> Self {
        Self::of(math::tanh(self.to_f64()))
    }

    fn sin_cos(self) -> (Self, Self) {
        let (sine, cosine) = math::sin_cos(self.to_f64());
        (Self::of(sine), Self::of(cosine))
    }

    fn sin(self) -> Self {
        self.sin_cos().0
    }

    fn cos(self) -> Self {
        self.sin_cos().1
    }

    fn atan2(self, x: Self) -> Self {
        Self::of(math::atan2(self.to_f64(), x.to_f64()))
    }

    fn atan(self) -> Self {
        self.atan2(Self::ONE)
    }
}

impl<T: Real> RealMethods for T {}
