//! The methods of the integers inside kernels. Like the operators on a device, they wrap.

use granum_ir::Scalar;
use granum_ir::syntax::Intrinsic;

use crate::language::intrinsics;
use crate::{Integer, portable};

pub trait IntegerIntrinsics: Integer {
    intrinsics! {
        fn portable_to_word(self) -> u64 = self.to_word(), Intrinsic::Convert(Scalar::U64);
        fn portable_word_ones(word: u64) -> u32 = word.count_ones(), Intrinsic::CountOnes;
        fn portable_word_zeros(word: u64) -> u32 = word.leading_zeros(), Intrinsic::LeadingZeros;
    }
}

impl<T: Integer> IntegerIntrinsics for T {}

#[portable(twins_only)]
pub trait IntegerMethods: Integer {
    /// The bits, with zeros above them.
    fn own_bits(self) -> u64 {
        self.to_word() & (u64::MAX >> (64 - Self::BITS))
    }

    fn count_ones(self) -> u32 {
        Self::word_ones(self.own_bits())
    }

    fn leading_zeros(self) -> u32 {
        Self::word_zeros(self.own_bits()) - (64 - Self::BITS)
    }

    fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(Self::ONE)).count_ones()
    }

    fn wrapping_neg(self) -> Self {
        Self::ZERO.wrapping_sub(self)
    }

    fn abs(self) -> Self {
        if self < Self::ZERO { self.wrapping_neg() } else { self }
    }

    fn signum(self) -> Self {
        if self < Self::ZERO { !Self::ZERO } else { self.min(Self::ONE) }
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        assert!(low <= high, "min > max");
        self.max(low).min(high)
    }

    fn pow(self, mut exponent: u32) -> Self {
        let (mut base, mut result) = (self, Self::ONE);
        while exponent != 0 {
            if exponent & 1 == 1 {
                result = result.wrapping_mul(base);
            }
            base = base.wrapping_mul(base);
            exponent >>= 1;
        }
        result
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

    fn checked_add(self, other: Self) -> Option<Self> {
        let sum = self.wrapping_add(other);
        if (sum < self) == (other < Self::ZERO) { Some(sum) } else { None }
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        let difference = self.wrapping_sub(other);
        if (difference > self) == (other < Self::ZERO) { Some(difference) } else { None }
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if other < Self::ZERO {
            Self::LOWEST
        } else {
            Self::HIGHEST
        })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if other < Self::ZERO {
            Self::HIGHEST
        } else {
            Self::LOWEST
        })
    }
}

impl<T: Integer> IntegerMethods for T {}
