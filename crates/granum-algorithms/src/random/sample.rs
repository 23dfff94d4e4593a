//! Draws between two bounds, for each kind of number.

use granum::{Complex, Element, Real, portable};

use super::Stream;

/// A type that [`Stream::between`] can draw: an integer, a float or a complex number.
#[portable]
pub trait Sample: Element {
    /// What [`Stream::between`] does.
    fn draw(stream: &mut Stream, low: Self, high: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        #[portable]
        #[allow(clippy::unnecessary_cast)]
        impl Sample for $ty {
            fn draw(stream: &mut Stream, low: $ty, high: $ty) -> $ty {
                assert!(low < high, "a random draw needs `low < high`");
                low.wrapping_add(stream.below((high as u64).wrapping_sub(low as u64)) as $ty)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[portable]
fn real<T: Real>(stream: &mut Stream, low: T, high: T) -> T {
    assert!(low < high, "a random draw needs `low < high`");
    assert!(low.is_finite() && high.is_finite(), "a random draw needs finite bounds");
    // The distance may overflow, though half of it cannot.
    let (share, half) = (stream.uniform::<T>(), T::of(0.5));
    let value = match (high - low).is_finite() {
        true => share.mul_add(high - low, low),
        false => share.mul_add(half * high - half * low, half * low) / half,
    };
    value.min(high.next_down())
}

macro_rules! reals {
    ($($ty:ident)*) => {$(
        #[portable]
        impl Sample for $ty {
            fn draw(stream: &mut Stream, low: $ty, high: $ty) -> $ty {
                real(stream, low, high)
            }
        }

        #[portable]
        impl Sample for Complex<$ty> {
            fn draw(stream: &mut Stream, low: Self, high: Self) -> Self {
                Complex { re: real(stream, low.re, high.re), im: real(stream, low.im, high.im) }
            }
        }
    )*};
}

reals!(f32 f64);
