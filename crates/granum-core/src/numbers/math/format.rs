//! What the functions need to know of `f32` and `f64`.

use std::f64::consts::FRAC_PI_2;

use super::quarter_turns::{ROWS, digits_of_turns};

/// The supertrait of [`Real`](crate::Real) that holds the constants of the format.
pub trait Format: Sized {
    #[doc(hidden)]
    const FRACTION_BITS: u32;
    /// What is added to an exponent to store it.
    #[doc(hidden)]
    const BIAS: Self;
    /// Added to a much smaller number, this rounds it to an integer and leaves that in the low bits.
    #[doc(hidden)]
    const ROUNDER: Self;
    /// π/2 as a sum of three.
    #[doc(hidden)]
    const QUARTER_TURN: [Self; 3];
    /// See [`digits_of_turns`].
    #[doc(hidden)]
    const TURNS: [[Self; 4]; ROWS];
}

const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

macro_rules! formats {
    ($($ty:ident)*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Format for $ty {
            const FRACTION_BITS: u32 = $ty::MANTISSA_DIGITS - 1;
            const BIAS: Self = ($ty::MAX_EXP - 1) as Self;
            const ROUNDER: Self = 1.5 / $ty::EPSILON;
            const QUARTER_TURN: [Self; 3] = {
                let [head, middle, tail] = QUARTER_TURN;
                let left = head - head as Self as f64;
                let second = (left + middle) as Self;
                [head as Self, second, (((left - second as f64) + middle) + tail) as Self]
            };
            const TURNS: [[Self; 4]; ROWS] = {
                let (mut table, mut at) = ([[0.0; 4]; ROWS], 0);
                while at < 4 * ROWS {
                    let first = at / 4 * $ty::MAX_EXP as usize / ROWS;
                    table[at / 4][at % 4] = digits_of_turns(first, $ty::MANTISSA_DIGITS, at % 4) as Self;
                    at += 1;
                }
                table
            };
        }
    )*};
}

formats!(f32 f64);
