//! `sin` and `cos`.

use super::quarter_turns::reduce;
use super::{horner, series, wide_product};
use crate::{Real, portable};

#[portable]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    const SINE: [f64; 8] = series(3, 2, -1.0, true);
    const COSINE: [f64; 7] = series(4, 2, -1.0, true);

    let (quarters, (r, tail)) = reduce(x.abs());
    let square = r * r;
    let (half, half_error) = wide_product((T::of(0.5) * r, T::ZERO), (r, T::ZERO));
    let near_one = T::ONE - half;
    let sine = r + (-r * square).mul_add(horner::<T, 4, _>(square, SINE), tail * near_one);
    let lost = ((T::ONE - near_one) - half) - r.mul_add(tail, half_error);
    let cosine = near_one + (square * square).mul_add(horner::<T, 4, _>(square, COSINE), lost);

    let (zero, one) = (<T::Bits>::ZERO, <T::Bits>::ONE);
    let (sine, cosine) = if quarters & one == zero { (sine, cosine) } else { (cosine, -sine) };
    let (sine, cosine) =
        if quarters & (one << 1) == zero { (sine, cosine) } else { (-sine, -cosine) };
    (sine * T::ONE.copysign(x), cosine)
}
