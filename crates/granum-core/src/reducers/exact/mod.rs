//! A sum of floats without rounding, as one long fixed-point number.

mod parts;

use std::fmt;

pub(crate) use parts::{Adder, splitter};

use crate::{Element, Portable, Real, portable};

const DIGIT_BITS: u64 = 32;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

/// The lowest bit of the lowest digit is worth two to this power, as is the least `f64`.
const LEAST_EXPONENT: i64 = -1074;

/// They span the 2098 bits of `f64`, and the last has room for more than 2^64 of the greatest.
const DIGITS: usize = 67;

/// After the digits come the counts of NaN, infinity and minus infinity.
pub(crate) const LIMBS: usize = DIGITS + 3;

/// A limb has room for this many digits, with plenty to spare, before its carry must move on.
pub(crate) const ADDITIONS_WITHOUT_CARRY: u64 = 1 << 28;

/// A sum of floats that is kept without rounding and cannot overflow, so that it does not depend on
/// the order of its terms or on how they were split.
///
/// [`Device::exact_sum`](crate::Device::exact_sum) makes one from a kernel.
///
/// ```
/// # extern crate granum_core as granum;
/// use granum::ExactSum;
///
/// let mut sum = ExactSum::from_iter([f64::MAX, f64::MAX, 0.1]);
/// sum.merge(&ExactSum::from_iter([-f64::MAX, -f64::MAX]));
/// assert_eq!(sum.value::<f64>(), 0.1);
/// ```
#[derive(Clone, Copy, Portable, Element)]
pub struct ExactSum {
    limbs: [i64; LIMBS],
    /// The additions since the last carry.
    pending: u64,
}

impl ExactSum {
    /// The sum of nothing.
    pub const ZERO: Self = Self { limbs: [0; LIMBS], pending: 0 };

    /// Adds a term.
    #[inline]
    pub fn add(&mut self, term: impl Real) {
        let (first, digits) = digits(term.to_f64());
        for (limb, digit) in self.limbs[first..][..3].iter_mut().zip(digits) {
            *limb += digit;
        }
        self.pending += 1;
        if self.pending >= ADDITIONS_WITHOUT_CARRY {
            self.carry();
        }
    }

    /// Adds all the terms of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.add_limbs(&other.limbs);
    }

    pub(crate) fn add_limbs(&mut self, limbs: &[i64; LIMBS]) {
        self.limbs.iter_mut().zip(limbs).for_each(|(own, other)| *own += other);
        self.carry();
    }

    /// The sum, rounded once to the nearest `T`, with a tie to the even one.
    /// A sum of exactly zero is positive.
    ///
    /// It is NaN if a term was NaN, or if there were infinities of both signs.
    pub fn value<T: Real>(&self) -> T {
        match self.limbs[DIGITS..] {
            [0, 0, 0] => {}
            [0, _, 0] => return T::HIGHEST,
            [0, 0, _] => return T::LOWEST,
            _ => return T::NAN,
        }
        let mut sum = *self;
        sum.carry();
        if sum.limbs[DIGITS - 1] >= 0 {
            return sum.magnitude();
        }
        sum.limbs = sum.limbs.map(|limb| -limb);
        sum.carry();
        -sum.magnitude::<T>()
    }

    /// Leaves every digit but the last within its 32 bits. The last has the sign.
    #[inline(never)]
    fn carry(&mut self) {
        for k in 0..DIGITS - 1 {
            self.limbs[k + 1] += self.limbs[k] >> DIGIT_BITS;
            self.limbs[k] &= DIGIT_MASK as i64;
        }
        self.pending = 0;
    }

    /// Rounds a sum that is carried and not negative.
    fn magnitude<T: Real>(&self) -> T {
        let digits = &self.limbs[..DIGITS];
        let Some(top) = digits.iter().rposition(|&digit| digit != 0) else { return T::ZERO };
        // Three digits hold a significand and its rounding bit. The rest only break a tie.
        let (below, window) = digits[..=top].split_at(top.saturating_sub(2));
        let bits = window.iter().rev().fold(0, |high, &digit| high << DIGIT_BITS | digit as u128);
        let (bits, scale) = (
            bits << 1 | u128::from(below.iter().any(|&digit| digit != 0)),
            LEAST_EXPONENT + (below.len() as u64 * DIGIT_BITS) as i64 - 1,
        );
        let leading = (scale + i64::from(bits.ilog2())).max(exponent_of(T::MIN_POSITIVE));
        if leading > exponent_of(T::MAX) {
            return T::HIGHEST;
        }
        let last_place = leading + exponent_of(T::EPSILON);
        let Some(half) = 1u128.checked_shl((last_place - scale - 1) as u32) else { return T::ZERO };
        let (halves, rest) = (bits / half, bits % half);
        let rounds_up = halves & 1 == 1 && (rest != 0 || halves & 2 == 2);
        let significand = halves / 2 + u128::from(rounds_up);
        T::of(significand as f64 * T::EPSILON.to_f64() * power_of_two(leading))
    }
}

fn exponent_of(positive: impl Real) -> i64 {
    (positive.to_f64().to_bits() >> 52) as i64 - 1023
}

fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Default for ExactSum {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Real> FromIterator<T> for ExactSum {
    fn from_iter<I: IntoIterator<Item = T>>(terms: I) -> Self {
        let mut sum = Self::ZERO;
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}

impl fmt::Debug for ExactSum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ExactSum").field(&self.value::<f64>()).finish()
    }
}

/// The first of three neighbouring limbs, and what `term` adds to each.
#[portable]
fn digits(term: f64) -> (usize, [i64; 3]) {
    if !term.is_finite() {
        return (DIGITS, [term.is_nan() as i64, (term > 0.0) as i64, (term < 0.0) as i64]);
    }
    let bits = term.to_bits();
    let exponent = bits >> 52 & 0x7ff;
    let significand = bits & ((1 << 52) - 1) | exponent.min(1) << 52;
    let place = exponent.max(1) - 1;
    let (first, shift) = (place >> 5, place & (DIGIT_BITS - 1));
    let (low, high) = (significand << shift & DIGIT_MASK, significand >> (DIGIT_BITS - shift));
    let sign = bits as i64 >> 63 | 1;
    let (middle, top) = (high & DIGIT_MASK, high >> DIGIT_BITS);
    (first as usize, [sign * low as i64, sign * middle as i64, sign * top as i64])
}
