//! The methods that treat an integer as its bits, inside kernels.

use granum_ir::Scalar;
use granum_ir::syntax::Intrinsic;

use crate::language::intrinsics;
use crate::{Integer, portable};

pub trait IntegerIntrinsics: Integer {
    intrinsics! {
        fn portable_to_word(self) -> u64 = self.to_word(), Intrinsic::Convert(Scalar::U64);
        fn portable_from_word(word: u64) -> Self = Self::from_word(word), Intrinsic::Convert(Self::SCALAR);
        fn portable_word_ones(word: u64) -> u32 = word.count_ones(), Intrinsic::CountOnes;
        fn portable_word_zeros(word: u64) -> u32 = word.leading_zeros(), Intrinsic::LeadingZeros;
    }
}

impl<T: Integer> IntegerIntrinsics for T {}

/// Exchanges each field of `WIDTH` bits with its neighbour.
#[portable]
fn exchange<const WIDTH: u32>(word: u64) -> u64 {
    let even_fields = const { u64::MAX / ((1 << WIDTH) + 1) };
    ((word & even_fields) << WIDTH) | ((word >> WIDTH) & even_fields)
}

#[portable(twins_only)]
pub trait BitMethods: Integer {
    /// The bits, with zeros above them.
    fn own_bits(self) -> u64 {
        self.to_word() & (u64::MAX >> (64 - Self::BITS))
    }

    fn cast_signed(self) -> Self::Signed {
        <Self::Signed>::from_word(self.to_word())
    }

    fn cast_unsigned(self) -> Self::Unsigned {
        <Self::Unsigned>::from_word(self.to_word())
    }

    fn count_ones(self) -> u32 {
        Self::word_ones(self.own_bits())
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_zeros(self) -> u32 {
        Self::word_zeros(self.own_bits()) - (64 - Self::BITS)
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(Self::ONE)).count_ones()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, count: u32) -> Self {
        let (bits, up, down) = (self.own_bits(), count, count.wrapping_neg());
        Self::from_word((bits << (up & (Self::BITS - 1))) | (bits >> (down & (Self::BITS - 1))))
    }

    fn rotate_right(self, count: u32) -> Self {
        self.rotate_left(count.wrapping_neg())
    }

    fn swap_bytes(self) -> Self {
        let swapped = exchange::<16>(exchange::<8>(self.to_word())).rotate_left(32);
        Self::from_word(swapped >> (64 - Self::BITS))
    }

    fn reverse_bits(self) -> Self {
        let mirrored = exchange::<4>(exchange::<2>(exchange::<1>(self.to_word())));
        Self::from_word(mirrored).swap_bytes()
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        let below = self.max(Self::ONE) - Self::ONE;
        Self::ONE.checked_shl(Self::BITS - below.leading_zeros()).unwrap_or(Self::ZERO)
    }
}

impl<T: Integer> BitMethods for T {}
