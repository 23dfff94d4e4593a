//! The trait by which linear algebra is generic over real and complex numbers.

use std::ops::{Div, Mul, Neg};

use crate::language::operators::{Operator, op};
use crate::{Arithmetic, Complex, Real, portable};

/// `f32`, `f64`, `Complex<f32>` or `Complex<f64>`.
///
/// A kernel that is generic over it has `ZERO` and `ONE`, `+ - * /` with their assigning forms,
/// `-` and `==`, and can multiply and divide by a real number on the right.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a float nor a complex number")]
#[portable]
pub trait Scalar:
    Arithmetic
    + Neg<Output = Self>
    + Mul<<Self as Scalar>::Real, Output = Self>
    + Div<<Self as Scalar>::Real, Output = Self>
    + Operator<op::Neg, Self>
    + Operator<op::PartialEq, Self>
    + Operator<op::Add, Self>
    + Operator<op::Sub, Self>
    + Operator<op::Mul, Self>
    + Operator<op::Div, Self>
    + Operator<op::AddAssign, Self>
    + Operator<op::SubAssign, Self>
    + Operator<op::MulAssign, Self>
    + Operator<op::DivAssign, Self>
    + Operator<op::Mul, <Self as Scalar>::Real>
    + Operator<op::Div, <Self as Scalar>::Real>
{
    /// The type of its parts and of its modulus.
    type Real: Real;

    /// The number with this real part and no imaginary one.
    fn from_real(real: Self::Real) -> Self;
    /// The real part.
    fn real(self) -> Self::Real;
    /// The imaginary part, which is zero in a float.
    fn imaginary(self) -> Self::Real;
    /// The complex conjugate.
    fn conj(self) -> Self;
    /// The absolute value, with no overflow on the way.
    fn modulus(self) -> Self::Real;
    /// The square of the absolute value.
    fn modulus_squared(self) -> Self::Real;
}

#[portable]
impl<T: Real> Scalar for T {
    type Real = T;

    fn from_real(real: T) -> T {
        real
    }

    fn real(self) -> T {
        self
    }

    fn imaginary(self) -> T {
        T::ZERO
    }

    fn conj(self) -> T {
        self
    }

    fn modulus(self) -> T {
        self.abs()
    }

    fn modulus_squared(self) -> T {
        self * self
    }
}

#[portable]
impl<T: Real> Scalar for Complex<T> {
    type Real = T;

    fn from_real(real: T) -> Self {
        Complex { re: real, im: T::ZERO }
    }

    fn real(self) -> T {
        self.re
    }

    fn imaginary(self) -> T {
        self.im
    }

    fn conj(self) -> Self {
        Complex { re: self.re, im: -self.im }
    }

    fn modulus(self) -> T {
        self.norm()
    }

    fn modulus_squared(self) -> T {
        self.norm_sqr()
    }
}
