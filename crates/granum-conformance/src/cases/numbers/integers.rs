//! Every operator and method of the integers, at each width.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, compare_with_rust, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(of_i8),
    case!(of_i16),
    case!(of_i32),
    case!(of_i64),
    case!(of_u8),
    case!(of_u16),
    case!(of_u32),
    case!(of_u64),
    case!(booleans_have_the_logical_operators),
    case!(overflow_wraps_as_in_a_release_build),
];

/// Cut to `bits`, these are the values next to zero and to both limits, and random ones.
fn operands(bits: u32) -> Vec<(u64, u64)> {
    let sign = 1u64 << (bits - 1);
    let edges = [0, 1, 2, 3, 7, !0, !1, !6, sign, sign - 1, sign + 1, sign / 2];
    let of_any_size = random_words(2).map(|word| ((word as i64) >> (word % 64)) as u64);
    all_pairs(&edges).chain(random_words(1).zip(of_any_size).take(112)).collect()
}

/// The operands of `+`, `-`, `*` and `pow` are kept small, since a debug build checks for overflow.
macro_rules! integer_cases {
    ($($name:ident $ty:ident),*; |$a:ident, $divisor:ident| $by_sign:tt) => {$(
        fn $name(dev: &Device) -> Result<()> {
            let inputs = operands($ty::BITS).into_iter().map(|(a, b)| (a as $ty, b as $ty));
            compare_with_rust!(dev, inputs, fn operate(($a, b): ($ty, $ty))
                -> ([$ty; 15], [$ty; 15], [$ty; 3], [u32; 3], [bool; 8])
            {
                let $divisor = if b == 0 || ($a == $ty::MIN && b == !0) { 1 } else { b };
                let shift = b as u32 % $ty::BITS;
                let mut updated = $a;
                updated ^= b;
                updated >>= 2;
                updated += 9;
                updated -= 4;
                updated *= 2;
                updated /= 3;
                updated |= b & 0x55;
                updated <<= shift;
                updated &= !2;
                updated %= 101;
                let operators = [
                    $a / 2 + b / 2, ($a | b) - ($a & b), ($a % 11) * (b % 11), $a / $divisor,
                    $a % $divisor, $a & b, $a | b, $a ^ b, !$a, $a << shift, $a >> shift,
                    $a << (shift as i64), $a >> (shift as u8), (!$a) >> 1, updated,
                ];
                let (sum, difference) = ($a.checked_add(b), $a.checked_sub(b));
                let methods = [
                    $a.wrapping_add(b), $a.wrapping_sub(b), $a.wrapping_mul(b), $a.wrapping_neg(),
                    $a.wrapping_mul(b) / 3, $a.min(b), $a.max(b), $a.clamp(3, 100),
                    ($a % 3).pow(shift % 7), $a.rem_euclid($divisor), $a.div_euclid($divisor),
                    $a.saturating_add(b), $a.saturating_sub(b), sum.unwrap_or(5),
                    difference.unwrap_or(5),
                ];
                let counts = [$a.count_ones(), $a.leading_zeros(), $a.trailing_zeros()];
                let tests = [
                    $a == b, $a != b, $a < b, $a <= b, $a > b, $a >= b, sum.is_some(),
                    difference.is_none(),
                ];
                (operators, methods, $by_sign, counts, tests)
            })
        }
    )*};
}

integer_cases! {
    of_i8 i8, of_i16 i16, of_i32 i32, of_i64 i64;
    |a, divisor| [-(a | 1), (a | 1).abs(), a.signum()]
}

integer_cases! {
    of_u8 u8, of_u16 u16, of_u32 u32, of_u64 u64;
    |a, divisor| [a.div_ceil(divisor), a.is_multiple_of(divisor).into(), a.is_multiple_of(0).into()]
}

#[allow(clippy::bool_comparison)]
fn booleans_have_the_logical_operators(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        all_pairs(&[false, true]),
        fn logic((a, b): (bool, bool)) -> [bool; 13] {
            let mut updated = a;
            updated ^= true;
            updated &= b;
            updated |= a & !b;
            [
                !a,
                a & b,
                a | b,
                a ^ b,
                a && b,
                a || b,
                a == b,
                a != b,
                a < b,
                a <= b,
                a > b,
                a >= b,
                updated,
            ]
        }
    )
}

fn overflow_wraps_as_in_a_release_build(dev: &Device) -> Result<()> {
    let (narrow, least, wide, shift) = (200u8, i32::MIN, i64::MAX, 65u32);
    let mut results =
        View::<(u8, u8, i32, i32, i64, bool, i64, i32), 1>::zeros(dev, "results", [1])?;
    let mut overflow = || {
        dev.parallel_for(
            "overflow",
            0..1,
            kernel!(|i| {
                let grows = wide + 1 > wide;
                results[i] = (
                    (narrow + narrow) / 2,
                    narrow << shift,
                    -least,
                    least - 1,
                    wide * 3,
                    grows,
                    wide << shift,
                    least >> shift,
                );
            }),
        )?;
        results.to_vec()
    };
    let is_host = dev.default_layout() == Layout::RowMajor;
    if is_host && cfg!(debug_assertions) {
        assert_eq!(panic_text(overflow), "kernel `overflow`: attempt to add with overflow");
    } else {
        assert_eq!(
            overflow()?,
            [(72, 144, i32::MIN, i32::MAX, i64::MAX - 2, false, -2, -(1 << 30))]
        );
    }
    Ok(())
}
