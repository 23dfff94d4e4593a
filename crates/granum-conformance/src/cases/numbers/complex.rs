//! Complex numbers, against `num-complex`.

use granum::prelude::*;
use granum::{Complex, Result, Scalar};

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, assert_same_bits, compare_with_rust, random_reals};

pub const CASES: &[Case] = &[
    case!(arithmetic_of_f32_has_the_same_bits),
    case!(arithmetic_of_f64_has_the_same_bits),
    case!(functions_of_f32_are_near_with_the_bits_of_the_host),
    case!(functions_of_f64_are_near_with_the_bits_of_the_host),
    case!(one_kernel_serves_real_and_complex_scalars),
];

fn complex<T: Real>((re, im): (f64, f64)) -> Complex<T> {
    Complex::new(T::of(re), T::of(im))
}

macro_rules! arithmetic_cases {
    ($($name:ident $ty:ident),*) => {$(
        #[allow(clippy::op_ref)]
        fn $name(dev: &Device) -> Result<()> {
            let edges = [
                (0.0, 0.0), (-0.0, 1.0), (1.0, -0.0), (-2.5, 3.0), (1e-40, 1e30),
                (f64::INFINITY, 0.0), (2.0, f64::NAN),
            ];
            let random = |seed| random_reals(seed).zip(random_reals(!seed));
            let inputs = all_pairs(&edges)
                .chain(random(1).zip(random(2)).take(64))
                .flat_map(|(z, w)| (0..3).map(move |group| (group, complex(z), complex(w))));
            compare_with_rust!(dev, inputs, fn operate((group, z, w): (u8, Complex<$ty>, Complex<$ty>))
                -> ([Complex<$ty>; 15], [bool; 5])
            {
                let x = w.im;
                let values = match group {
                    0 => [
                        z + w, z - w, z * w, z / w, z % w, z + x, z - x, z * x, z / x, z % x, x + z,
                        x - z, x * z, x / z, x % z,
                    ],
                    1 => {
                        let mut all = [z; 15];
                        all[0] += w;
                        all[1] -= w;
                        all[2] *= w;
                        all[3] /= w;
                        all[4] %= w;
                        all[5] += x;
                        all[6] -= x;
                        all[7] *= x;
                        all[8] /= x;
                        all[9] %= x;
                        all[10] *= &w;
                        all[11] = &z / &w;
                        let opposite = -&z;
                        all[12] = opposite;
                        all[13] = 2.0 * &z;
                        all[14].im = x;
                        all
                    }
                    _ => [
                        -z, z.conj(), z.inv(), z.scale(x), z.unscale(x), z.powi(0), z.powi(-3),
                        z.powi(6), z.powu(1), Complex::new(z.norm_sqr(), z.l1_norm()),
                        Complex { re: x, ..z }, Complex::from(x), x.into(), Complex::i(),
                        Complex::<$ty>::I + Complex::<$ty>::ONE,
                    ],
                };
                (values, [z == w, z != w, z.is_nan(), z.is_finite(), z.is_infinite()])
            })
        }
    )*};
}

arithmetic_cases!(arithmetic_of_f32_has_the_same_bits f32, arithmetic_of_f64_has_the_same_bits f64);

macro_rules! function_cases {
    ($($name:ident $ty:ident),*; |$z:ident, $w:ident| $values:tt) => {
        #[portable]
        fn functions<T: Real>(($z, $w): (Complex<T>, Complex<T>)) -> [Complex<T>; 14] {
            $values
        }

        $(fn $name(dev: &Device) -> Result<()> {
            check_functions::<$ty>(dev, |($z, $w)| $values)
        })*
    };
}

function_cases! {
    functions_of_f32_are_near_with_the_bits_of_the_host f32,
    functions_of_f64_are_near_with_the_bits_of_the_host f64;
    |z, w| [
        z.sqrt(), z.exp(), Complex::from(z.to_polar().0), Complex::from(z.arg()), z.ln(),
        Complex::from_polar(w.re, w.im) * Complex::cis(w.re), z.powf(w.re), z.powc(w), z.sin(),
        z.cos(), z.sinh(), z.cosh(), z.finv(), w.fdiv(z),
    ]
}

type Pair<T> = (Complex<T>, Complex<T>);

/// `reference` has the methods of `num-complex`.
fn check_functions<T: Real>(
    dev: &Device,
    reference: fn(Pair<T>) -> [Complex<T>; 14],
) -> Result<()> {
    let edges = [0.0, -0.0, 1.0, -4.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let small = |seed| random_reals(seed).map(|real| real % 2.0);
    let random = |seed| small(seed).zip(small(!seed));
    let is_on_an_axis = |&(re, im): &(f64, f64)| re == 0.0 || im == 0.0;
    let numbers = all_pairs(&edges).filter(|z| is_on_an_axis(z) && z.1.is_finite());
    let numbers = numbers.chain(random(3).take(100)).map(complex);
    let pairs: Vec<Pair<T>> = numbers.zip(random(4).map(complex)).collect();
    let inputs = View::from_vec(dev, "inputs", [pairs.len()], pairs.clone())?;
    let mut outputs = View::<[Complex<T>; 14], 1>::zeros(dev, "outputs", [pairs.len()])?;
    dev.parallel_for("functions", 0..pairs.len(), kernel!(|i| outputs[i] = functions(inputs[i])))?;

    for (pair, found) in pairs.into_iter().zip(outputs.to_vec()?) {
        assert_same_bits(found, functions(pair), pair);
        for (k, (found, expected)) in found.into_iter().zip(reference(pair)).enumerate() {
            let bound = T::of(16.0) * T::EPSILON * expected.modulus();
            let is_near = |a: T, b: T| {
                a == b
                    || (a.is_nan() && b.is_nan())
                    || (bound.is_finite() && (a - b).abs() <= bound)
            };
            assert!(
                is_near(found.re, expected.re) && is_near(found.im, expected.im),
                "function {k} of {pair:?} is {found}, and in num-complex {expected}"
            );
        }
    }
    Ok(())
}

fn one_kernel_serves_real_and_complex_scalars(dev: &Device) -> Result<()> {
    fn run<S: Scalar>(dev: &Device, a: S, value: S) -> Result<(S, [S::Real; 4], bool)> {
        let x = View::from_vec(dev, "x", [1], vec![value])?;
        let mut y = View::<(S, [S::Real; 4], bool), 1>::zeros(dev, "y", [1])?;
        dev.parallel_for(
            "generic",
            0..1,
            kernel!(|i| {
                let (z, two) = (x[i], <S::Real>::of(2.0));
                let mut sum = -(a * z.conj() + S::ONE - z / a) * two;
                sum += S::from_real(two);
                sum -= z / two;
                sum *= a;
                sum /= S::ONE + S::ONE;
                y[i] = (
                    sum,
                    [z.real(), z.imaginary(), z.modulus(), z.modulus_squared()],
                    z != S::ZERO,
                );
            }),
        )?;
        Ok(y.to_vec()?[0])
    }
    assert_eq!(run(dev, 2.0f32, -3.0)?, (10.5, [-3.0, 0.0, 3.0, 9.0], true));
    let expected = (Complex::new(7.0, -0.75), [3.0, 4.0, 5.0, 25.0], true);
    assert_eq!(run(dev, Complex::new(0.0f64, 1.0), Complex::new(3.0, 4.0))?, expected);
    Ok(())
}
