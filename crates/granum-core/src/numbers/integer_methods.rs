//! The arithmetic methods of the integers inside kernels. Like the operators on a device, they wrap.

use crate::{Integer, portable};

#[portable(twins_only)]
pub trait IntegerMethods: Integer {
    fn is_negative(self) -> bool {
        self < Self::ZERO
    }

    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    fn abs(self) -> Self {
        self.wrapping_abs()
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        self.wrapping_abs().cast_unsigned()
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        self.max(other).wrapping_sub(self.min(other)).cast_unsigned()
    }

    /// Rounds towards zero.
    fn midpoint(self, other: Self) -> Self {
        let floor = ((self ^ other) >> 1) + (self & other);
        if floor < Self::ZERO { floor + ((self ^ other) & Self::ONE) } else { floor }
    }

    fn signum(self) -> Self {
        if self < Self::ZERO { !Self::ZERO } else { self.min(Self::ONE) }
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "min > max");
        self.max(low).min(high)
    }

    fn pow(self, exponent: u32) -> Self {
        self.wrapping_pow(exponent)
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder < Self::ZERO { remainder.wrapping_add(divisor.abs()) } else { remainder }
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        if self % divisor < Self::ZERO { quotient - divisor.signum() } else { quotient }
    }

    fn div_ceil(self, divisor: Self) -> Self {
        let (quotient, remainder) = (self / divisor, self % divisor);
        let rounds_up =
            remainder != Self::ZERO && (remainder < Self::ZERO) == (divisor < Self::ZERO);
        if rounds_up { quotient + Self::ONE } else { quotient }
    }

    fn is_multiple_of(self, divisor: Self) -> bool {
        if divisor == Self::ZERO { self == Self::ZERO } else { self % divisor == Self::ZERO }
    }

    fn next_multiple_of(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder == Self::ZERO { self } else { self.wrapping_add(divisor - remainder) }
    }

    fn isqrt(self) -> Self {
        assert!(self >= Self::ZERO, "argument of integer square root cannot be negative");
        // Rounding to a float can make the root one too great, but never too small.
        let root = ((self.to_word() as f64).sqrt() as u64).min(u32::MAX as u64);
        Self::from_word(root - u64::from(root * root > self.to_word()))
    }

    fn ilog2(self) -> u32 {
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        Self::BITS - 1 - self.leading_zeros()
    }

    fn ilog10(self) -> u32 {
        self.ilog(Self::from_word(10))
    }

    fn ilog(self, base: Self) -> u32 {
        assert!(base > Self::ONE, "base of integer logarithm must be at least 2");
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        let (mut rest, mut digits) = (self, 0);
        while rest >= base {
            rest /= base;
            digits += 1;
        }
        digits
    }
}

impl<T: Integer> IntegerMethods for T {}
