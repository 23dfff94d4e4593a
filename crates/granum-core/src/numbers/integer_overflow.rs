//! The wrapping, overflowing, checked and saturating methods of the integers, inside kernels.

use crate::{Integer, portable};

#[portable]
fn unless_overflowed<T: Integer>((value, has_overflowed): (T, bool)) -> Option<T> {
    if has_overflowed { None } else { Some(value) }
}

#[portable]
fn saturated<T: Integer>((value, has_overflowed): (T, bool), is_downwards: bool) -> T {
    let limit = if is_downwards { T::LOWEST } else { T::HIGHEST };
    if has_overflowed { limit } else { value }
}

/// Whether the division is that of the least signed value by minus one.
#[portable]
fn quotient_overflows<T: Integer>(dividend: T, divisor: T) -> bool {
    (dividend == T::LOWEST) & (divisor < T::ZERO) & (divisor == !T::ZERO)
}

#[portable(twins_only)]
pub trait OverflowMethods: Integer {
    fn wrapping_neg(self) -> Self {
        Self::ZERO.wrapping_sub(self)
    }

    fn wrapping_abs(self) -> Self {
        if self < Self::ZERO { self.wrapping_neg() } else { self }
    }

    fn wrapping_div(self, divisor: Self) -> Self {
        if quotient_overflows(self, divisor) { self } else { self / divisor }
    }

    fn wrapping_rem(self, divisor: Self) -> Self {
        if quotient_overflows(self, divisor) { Self::ZERO } else { self % divisor }
    }

    fn wrapping_shl(self, count: u32) -> Self {
        self << (count & (Self::BITS - 1))
    }

    fn wrapping_shr(self, count: u32) -> Self {
        self >> (count & (Self::BITS - 1))
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        self.overflowing_pow(exponent).0
    }

    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self.wrapping_add(Self::from_word(other.to_word()))
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != other.is_negative())
    }

    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) != other.is_negative())
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self.wrapping_sub(other);
        (difference, (difference > self) != other.is_negative())
    }

    fn overflowing_neg(self) -> (Self, bool) {
        Self::ZERO.overflowing_sub(self)
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        const LOW: u64 = u32::MAX as u64;
        let (a, b) = (self.wrapping_abs().own_bits(), other.wrapping_abs().own_bits());
        let (small, large) = (a.min(b), a.max(b));
        let upper = (small & LOW) * (large >> 32) + (((small & LOW) * (large & LOW)) >> 32);
        let limit = Self::HIGHEST.to_word() + u64::from(self.is_negative() != other.is_negative());
        (self.wrapping_mul(other), (small > LOW) | (upper > LOW) | (a.wrapping_mul(b) > limit))
    }

    fn overflowing_pow(self, mut exponent: u32) -> (Self, bool) {
        let (mut base, mut power) = ((self, false), (Self::ONE, false));
        while exponent != 0 {
            if exponent & 1 == 1 {
                let (product, overflows) = power.0.overflowing_mul(base.0);
                power = (product, overflows | power.1 | base.1);
            }
            let (square, overflows) = base.0.overflowing_mul(base.0);
            base = (square, overflows | base.1);
            exponent >>= 1;
        }
        power
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_add(other))
    }

    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> {
        unless_overflowed(self.overflowing_add_signed(other))
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_sub(other))
    }

    fn checked_neg(self) -> Option<Self> {
        unless_overflowed(self.overflowing_neg())
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_mul(other))
    }

    fn checked_pow(self, exponent: u32) -> Option<Self> {
        unless_overflowed(self.overflowing_pow(exponent))
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        let is_defined = (divisor != Self::ZERO) & !quotient_overflows(self, divisor);
        if is_defined { Some(self / divisor) } else { None }
    }

    fn checked_rem(self, divisor: Self) -> Option<Self> {
        let is_defined = (divisor != Self::ZERO) & !quotient_overflows(self, divisor);
        if is_defined { Some(self % divisor) } else { None }
    }

    fn checked_shl(self, count: u32) -> Option<Self> {
        unless_overflowed((self.wrapping_shl(count), count >= Self::BITS))
    }

    fn checked_shr(self, count: u32) -> Option<Self> {
        unless_overflowed((self.wrapping_shr(count), count >= Self::BITS))
    }

    fn saturating_add(self, other: Self) -> Self {
        saturated(self.overflowing_add(other), other.is_negative())
    }

    fn saturating_add_signed(self, other: Self::Signed) -> Self {
        saturated(self.overflowing_add_signed(other), other.is_negative())
    }

    fn saturating_sub(self, other: Self) -> Self {
        saturated(self.overflowing_sub(other), other.is_positive())
    }

    fn saturating_mul(self, other: Self) -> Self {
        saturated(self.overflowing_mul(other), self.is_negative() != other.is_negative())
    }

    fn saturating_pow(self, exponent: u32) -> Self {
        saturated(self.overflowing_pow(exponent), self.is_negative() & (exponent & 1 == 1))
    }
}

impl<T: Integer> OverflowMethods for T {}
