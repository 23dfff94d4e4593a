//! The numbers of a file: counts, indices and values.

use granum_core::{Error, Result};

use super::lines::{Words, quoted};
use crate::errors::invalid;

#[inline]
pub(super) fn count(words: &mut Words, role: &str) -> Result<usize> {
    let word = words.expect(role)?;
    let digits = match word {
        [b'+', digits @ ..] if !digits.is_empty() => digits,
        _ => word,
    };
    let mut number = 0usize;
    for byte in digits {
        if !byte.is_ascii_digit() {
            return Err(invalid!("the {role} {} is not an unsigned whole number", quoted(word)));
        }
        number = (number.checked_mul(10))
            .and_then(|tens| tens.checked_add(usize::from(byte - b'0')))
            .ok_or_else(|| invalid!("the {role} {} is too large", quoted(word)))?;
    }
    Ok(number)
}

/// An index that the file counts from 1, counted from 0.
#[inline]
pub(super) fn index(words: &mut Words, role: &str, extent: usize) -> Result<usize> {
    match count(words, role)? {
        0 => Err(invalid!("the {role} is 0, but indices start at 1")),
        index if index > extent => Err(invalid!("the {role} {index} is past the size, {extent}")),
        index => Ok(index - 1),
    }
}

#[inline]
pub(super) fn real(words: &mut Words, role: &str) -> Result<f64> {
    parse_real(words.expect(role)?, role)
}

/// A whole number that an `f64` holds exactly.
pub(super) fn integer(words: &mut Words) -> Result<f64> {
    const ALL_EXACT_BELOW: f64 = (1u64 << 53) as f64;
    let word = words.expect("value")?;
    let value = parse_real(word, "value")?;
    let exact = value.abs() < ALL_EXACT_BELOW
        || format!("{value:.0}").as_bytes() == word.strip_prefix(b"+").unwrap_or(word);
    if value.fract() != 0.0 {
        Err(invalid!("the value {} is not whole, but the banner says integer", quoted(word)))
    } else if exact {
        Ok(value)
    } else {
        Err(invalid!(
            "the integer {} does not fit an f64 exactly; to round it, make the banner say real",
            quoted(word)
        ))
    }
}

#[inline]
fn parse_real(word: &[u8], role: &str) -> Result<f64> {
    let value = (fast_float2::parse::<f64, _>(word).ok())
        .or_else(|| with_fortran_exponent(word))
        .ok_or_else(|| not_a_number(word, role))?;
    if value.is_infinite() && word.iter().any(u8::is_ascii_digit) {
        return Err(invalid!("the {role} {} is too large for an f64", quoted(word)));
    }
    Ok(value)
}

/// Fortran writes `1.5D+02`, and drops the letter from an exponent of three digits: `1.5-102`.
fn with_fortran_exponent(word: &[u8]) -> Option<f64> {
    let (mantissa, exponent) =
        match word.iter().position(|byte| matches!(byte, b'D' | b'd')) {
            Some(letter) => (&word[..letter], &word[letter + 1..]),
            None => word.split_at_checked(word.len().checked_sub(4)?).filter(
                |(mantissa, exponent)| mantissa.contains(&b'.') && b"+-".contains(&exponent[0]),
            )?,
        };
    fast_float2::parse([mantissa, b"e", exponent].concat()).ok()
}

#[cold]
fn not_a_number(word: &[u8], role: &str) -> Error {
    if word.contains(&b',') {
        invalid!("the {role} {} has a comma; write numbers with a decimal point", quoted(word))
    } else {
        invalid!("the {role} {} is not a number", quoted(word))
    }
}
