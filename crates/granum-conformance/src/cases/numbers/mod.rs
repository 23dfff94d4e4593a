//! Operators, casts and numeric methods, bit for bit against `std`.

pub mod casts;
pub mod floats;
pub mod integers;
