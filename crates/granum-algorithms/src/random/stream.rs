//! One sequence of draws.

use std::f64::consts::TAU;

use granum::{Portable, Real, portable};

use super::{Philox, Sample};

/// A sequence of random numbers, from [`Philox::stream`]. Keep it in a `let mut`: a copy repeats it.
#[derive(Clone, Copy, Debug, Portable)]
pub struct Stream {
    family: Philox,
    number: u64,
    /// The words that have been drawn.
    drawn: u64,
    /// What is left of the last block.
    words: [u32; 3],
}

#[portable]
impl Stream {
    pub(super) fn new(family: Philox, number: u64) -> Self {
        Self { family, number, drawn: 0, words: [0; 3] }
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        // Shifting keeps the words in registers, where an index that varies would not.
        let [word, a, b, c] = match self.drawn % 4 {
            0 => self.family.block(self.number, self.drawn / 4),
            _ => [self.words[0], self.words[1], self.words[2], 0],
        };
        (self.words, self.drawn) = ([a, b, c], self.drawn + 1);
        word
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        (u64::from(self.next_u32()) << 32) | u64::from(low)
    }

    /// A multiple of half the type's epsilon, from zero up to one, and never one.
    pub fn uniform<T: Real>(&mut self) -> T {
        let steps = match const { size_of::<T>() == 4 } {
            true => f64::from(self.next_u32() >> 8),
            false => (self.next_u64() >> 11) as f64,
        };
        T::of(steps) * (T::of(0.5) * T::EPSILON)
    }

    /// A number from `low` up to `high`, and never `high`. Every integer there is equally likely. A
    /// complex number has each part within the bounds' parts.
    ///
    /// # Panics
    /// `low` is not below `high`, or one of them is not finite.
    pub fn between<T: Sample>(&mut self, low: T, high: T) -> T {
        T::draw(self, low, high)
    }

    /// A standard normal number. It lies within 8.6 of zero, or as an `f32` within 5.8.
    pub fn normal<T: Real>(&mut self) -> T {
        self.normal_pair().0
    }

    /// Two independent standard normal numbers, at the cost of one, by Box and Muller's method.
    pub fn normal_pair<T: Real>(&mut self) -> (T, T) {
        let radius = (T::of(-2.0) * (T::ONE - self.uniform::<T>()).ln()).sqrt();
        let (sine, cosine) = (T::of(TAU) * self.uniform::<T>()).sin_cos();
        (radius * cosine, radius * sine)
    }

    /// A number below `count`, which is not zero.
    pub(super) fn below(&mut self, count: u64) -> u64 {
        const WORD: u64 = 1 << 32;
        if count > WORD {
            let mask = u64::MAX >> (count - 1).leading_zeros();
            loop {
                let number = self.next_u64() & mask;
                if number < count {
                    return number;
                }
            }
        }
        // Lemire's method: scale a word, and drop the few that would favour some results.
        loop {
            let scaled = u64::from(self.next_u32()) * count;
            if scaled % WORD >= count || scaled % WORD >= WORD % count {
                return scaled / WORD;
            }
        }
    }
}
