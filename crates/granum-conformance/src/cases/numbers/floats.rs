//! Every operator and method of `f32` and `f64`.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, compare_with_rust, random_reals, random_words};

pub const CASES: &[Case] = &[
    case!(of_f32),
    case!(of_f64).in_sanitizer_subset(),
    case!(a_product_rounds_before_it_is_added),
    case!(literals_keep_every_bit),
];

macro_rules! float_cases {
    ($($name:ident $ty:ident $bits:ident),*) => {$(
        fn $name(dev: &Device) -> Result<()> {
            let denormal = |units: $bits| $ty::from_bits(units);
            let edges = [
                0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, $ty::next_down(0.5), 1.0 / $ty::EPSILON + 1.0,
                denormal(1), -denormal(12345), $ty::MIN_POSITIVE, $ty::MAX, $ty::INFINITY,
                $ty::NEG_INFINITY, $ty::NAN,
            ];
            let moderate = |seed| random_reals(seed).map(|real| real as $ty);
            let any = |seed| {
                random_words(seed).map(|word| $ty::from_bits(word as $bits)).filter(|x| !x.is_nan())
            };
            let inputs = all_pairs(&edges)
                .chain(moderate(1).zip(moderate(2)).take(128))
                .chain(any(3).zip(any(4)).take(128));
            compare_with_rust!(dev, inputs, fn operate((a, b): ($ty, $ty))
                -> ([$ty; 10], [$ty; 26], [bool; 13], $bits)
            {
                let mut updated = a;
                updated *= b;
                updated += a;
                updated /= 3.0;
                updated -= b;
                updated %= 7.0;
                let operators =
                    [a + b, a - b, a * b, a / b, a % b, -a, a * b + a, a - b * b, a + 0.0, updated];
                let exponent = (b.to_bits() % 15) as i32 - 7;
                let near_one = $ty::from_bits($ty::to_bits(1.0) + a.to_bits() % 8 - 4);
                // Adding zero hides which of two zeros `min` and `max` return, which `std` leaves open.
                let methods = [
                    a.sqrt(), a.abs(), a.floor(), a.ceil(), a.trunc(), a.round(),
                    a.round_ties_even(), a.fract(), a.mul_add(b, a), a.copysign(b), a.signum(),
                    a.recip(), a.clamp(-1.5, 2.5), a.min(b) + 0.0, a.max(b) + 0.0, a.rem_euclid(b),
                    a.powi(exponent), $ty::from_bits(a.to_bits() >> 1), (a * b).sqrt(),
                    a.div_euclid(b), a.midpoint(b), a.next_up(), a.next_down(), a.to_degrees(),
                    a.to_radians(), near_one.powi(b.to_bits() as i32 >> (b.to_bits() % 32)),
                ];
                let tests = [
                    a == b, a != b, a < b, a <= b, a > b, a >= b, a.is_nan(), a.is_finite(),
                    a.is_infinite(), a.is_sign_negative(), a.is_sign_positive(), a.is_normal(),
                    a.is_subnormal(),
                ];
                (operators, methods, tests, a.to_bits())
            })
        }
    )*};
}

float_cases!(of_f32 f32 u32, of_f64 f64 u64);

fn a_product_rounds_before_it_is_added(dev: &Device) -> Result<()> {
    fn check<T: Real>(dev: &Device) -> Result<()> {
        // The exact product is one minus epsilon squared, which rounds to one.
        let factors = vec![T::ONE + T::EPSILON, T::ONE - T::EPSILON, -T::ONE];
        let x = View::from_vec(dev, "x", [3], factors)?;
        let mut y = View::<[T; 3], 1>::zeros(dev, "y", [64])?;
        dev.parallel_for(
            "product",
            0..64,
            kernel!(|i| {
                let mut sum = x[2];
                sum += x[0] * x[1];
                y[i] = [x[0] * x[1] + x[2], sum, x[0].mul_add(x[1], x[2])];
            }),
        )?;
        assert_eq!(y.to_vec()?, [[T::ZERO, T::ZERO, -T::EPSILON * T::EPSILON]; 64]);
        Ok(())
    }
    check::<f32>(dev)?;
    check::<f64>(dev)
}

#[allow(clippy::excessive_precision)]
fn literals_keep_every_bit(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        [1.0, -3.0],
        fn literals(x: f64) -> ([f64; 10], [f32; 10]) {
            let doubles = [
                0.1 * x,
                -0.0 * x,
                5e-324 * x,
                1.7976931348623157e308 / x,
                1f64 / 3.0 + x,
                std::f64::consts::PI * x,
                f64::NEG_INFINITY * x,
                f64::NAN + x,
                f64::MIN_POSITIVE / x,
                x - -2.5,
            ];
            let y = x as f32;
            // The first is just above a tie of `f32`, and would be on it if it went through `f64`.
            let singles = [
                1.000_000_059_604_644_775_4 * y,
                -0.0 * y,
                1e-45 * y,
                3.4028235e38 / y,
                0.1 + y,
                std::f32::consts::E * y,
                f32::INFINITY * y,
                f32::NAN + y,
                f32::MIN_POSITIVE / y,
                16_777_217.0 + y,
            ];
            (doubles, singles)
        }
    )
}
