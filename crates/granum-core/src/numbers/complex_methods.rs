//! The methods of `Complex` inside kernels. `conj` is that of [`Scalar`](crate::Scalar).
//!
//! They follow the formulas of `num-complex`, with Granum's own real functions.

use crate::{Complex, Real, portable};

/// Lets the provided methods below see the number that they are called on.
#[portable]
pub trait IsComplex<T>: Copy {
    fn complex(self) -> Complex<T>;
}

#[portable]
impl<T: Real> IsComplex<T> for Complex<T> {
    fn complex(self) -> Complex<T> {
        self
    }
}

#[portable(twins_only)]
pub trait ComplexMethods<T: Real>: IsComplex<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }

    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }

    fn cis(phase: T) -> Complex<T> {
        let (im, re) = phase.sin_cos();
        Complex { re, im }
    }

    fn from_polar(radius: T, angle: T) -> Complex<T> {
        Self::cis(angle) * radius
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn norm_sqr(self) -> T {
        let Complex { re, im } = self.complex();
        re * re + im * im
    }

    fn l1_norm(self) -> T {
        let Complex { re, im } = self.complex();
        re.abs() + im.abs()
    }

    fn norm(self) -> T {
        let Complex { re, im } = self.complex();
        re.hypot(im)
    }

    fn arg(self) -> T {
        let Complex { re, im } = self.complex();
        im.atan2(re)
    }

    fn scale(self, factor: T) -> Complex<T> {
        self.complex() * factor
    }

    fn unscale(self, divisor: T) -> Complex<T> {
        self.complex() / divisor
    }

    fn inv(self) -> Complex<T> {
        self.complex().conj() / self.norm_sqr()
    }

    fn finv(self) -> Complex<T> {
        let norm = self.norm();
        self.complex().conj() / norm / norm
    }

    fn fdiv(self, divisor: Complex<T>) -> Complex<T> {
        self.complex() * divisor.finv()
    }

    fn is_nan(self) -> bool {
        let Complex { re, im } = self.complex();
        re.is_nan() | im.is_nan()
    }

    fn is_finite(self) -> bool {
        let Complex { re, im } = self.complex();
        re.is_finite() & im.is_finite()
    }

    fn is_infinite(self) -> bool {
        !self.is_nan() & !self.is_finite()
    }

    fn powu(self, mut n: u32) -> Complex<T> {
        let (mut base, mut product) = (self.complex(), Self::new(T::ONE, T::ZERO));
        // The first factor is not multiplied by one, which would spoil infinities and signed zeros.
        let mut is_first = true;
        while n != 0 {
            if n & 1 == 1 {
                product = if is_first { base } else { product * base };
                is_first = false;
            }
            base *= base;
            n >>= 1;
        }
        product
    }

    fn powi(self, n: i32) -> Complex<T> {
        if n < 0 { self.inv() } else { self.complex() }.powu(n.unsigned_abs())
    }

    fn powf(self, exponent: T) -> Complex<T> {
        let power = Self::from_polar(self.norm().powf(exponent), self.arg() * exponent);
        if exponent == T::ZERO { Self::new(T::ONE, T::ZERO) } else { power }
    }

    fn powc(self, exponent: Complex<T>) -> Complex<T> {
        let is_zero = exponent == Self::new(T::ZERO, T::ZERO);
        if is_zero { Self::new(T::ONE, T::ZERO) } else { (exponent * self.ln()).exp() }
    }

    /// By halving no angle, this keeps both parts accurate near the negative axis.
    fn sqrt(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        // Scaling keeps the sum finite, and clear of the subnormal numbers.
        let scale = if self.l1_norm() > T::ONE { T::of(0.5) } else { T::EPSILON.recip() };
        let scaled = self.scale(scale * scale);
        let greater = (T::of(0.5) * (scaled.re.abs() + scaled.norm())).sqrt() / scale;
        let lesser = if im == T::ZERO { T::ZERO } else { im.abs() / (greater + greater) };
        if im.is_infinite() {
            Self::new(T::HIGHEST, im)
        } else if re < T::ZERO {
            Self::new(lesser, greater.copysign(im))
        } else {
            Self::new(greater, lesser.copysign(im))
        }
    }

    fn exp(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        if (re == T::LOWEST) & !im.is_finite() {
            Self::new(T::ZERO, T::ZERO)
        } else if (re == T::HIGHEST) & !im.is_finite() {
            Self::new(re, T::NAN)
        } else {
            let power = Self::from_polar(re.exp(), im);
            Self::new(power.re, if im == T::ZERO { im } else { power.im })
        }
    }

    fn ln(self) -> Complex<T> {
        Self::new(self.norm().ln(), self.arg())
    }

    fn sinh(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        let (sine, cosine) = im.sin_cos();
        Self::new(re.sinh() * cosine, re.cosh() * sine)
    }

    fn cosh(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        let (sine, cosine) = im.sin_cos();
        Self::new(re.cosh() * cosine, re.sinh() * sine)
    }

    fn sin(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        let swapped = Self::new(im, re).sinh();
        Self::new(swapped.im, swapped.re)
    }

    fn cos(self) -> Complex<T> {
        let Complex { re, im } = self.complex();
        Self::new(im, re).cosh().conj()
    }
}

impl<T: Real> ComplexMethods<T> for Complex<T> {}
