//! Kernels on vectors.

use granum::Result;
use granum::prelude::*;

use crate::errors::invalid;
use crate::scaling::power_of_two_near;

/// The sum of `x[i] * y[i]`.
///
/// # Errors
/// If the lengths differ.
pub fn dot<T: Real>(dev: &Device, x: &ViewRef<T, 1>, y: &ViewRef<T, 1>) -> Result<T> {
    let n = common_length("dot", x, y)?;
    dev.parallel_reduce("dot", 0..n, Sum, kernel!(|i| x[i] * y[i]))
}

/// The Euclidean norm. It takes one pass, or three if the squares overflow or underflow.
pub fn norm2<T: Real>(dev: &Device, x: &ViewRef<T, 1>) -> Result<T> {
    let squares = scaled_squares(dev, x, T::ONE)?;
    if squares.is_finite() && squares >= T::MIN_POSITIVE / (T::EPSILON * T::EPSILON) {
        return Ok(squares.sqrt());
    }
    let unit = power_of_two_near(largest_magnitude(dev, x)?);
    Ok(scaled_squares(dev, x, T::ONE / unit)?.sqrt() * unit)
}

/// y = α·x + y.
///
/// # Errors
/// If the lengths differ.
pub fn axpy<T: Real>(
    dev: &Device,
    alpha: T,
    x: &ViewRef<T, 1>,
    y: &mut ViewRef<T, 1>,
) -> Result<()> {
    let n = common_length("axpy", x, y)?;
    dev.parallel_for("axpy", 0..n, kernel!(|i| y[i] += alpha * x[i]))
}

/// y = α·x + β·y. With β = 0, `y` is overwritten even where it is NaN.
///
/// # Errors
/// If the lengths differ.
pub fn axpby<T: Real>(
    dev: &Device,
    alpha: T,
    x: &ViewRef<T, 1>,
    beta: T,
    y: &mut ViewRef<T, 1>,
) -> Result<()> {
    let n = common_length("axpby", x, y)?;
    if beta == T::ZERO {
        return dev.parallel_for("axpby", 0..n, kernel!(|i| y[i] = alpha * x[i]));
    }
    dev.parallel_for("axpby", 0..n, kernel!(|i| y[i] = alpha * x[i] + beta * y[i]))
}

/// x = α·x.
pub fn scale<T: Real>(dev: &Device, alpha: T, x: &mut ViewRef<T, 1>) -> Result<()> {
    dev.parallel_for("scale", 0..x.len(), kernel!(|i| x[i] *= alpha))
}

/// The sum of the squares of `factor * x[i]`.
pub(crate) fn scaled_squares<T: Real>(dev: &Device, x: &ViewRef<T, 1>, factor: T) -> Result<T> {
    dev.parallel_reduce(
        "squares",
        0..x.len(),
        Sum,
        kernel!(|i| {
            let scaled = factor * x[i];
            scaled * scaled
        }),
    )
}

pub(crate) fn largest_magnitude<T: Real>(dev: &Device, x: &ViewRef<T, 1>) -> Result<T> {
    let largest: T = dev.parallel_reduce("largest", 0..x.len(), Max, kernel!(|i| x[i].abs()))?;
    Ok(largest.max(T::ZERO))
}

fn common_length<T: Real>(operation: &str, x: &ViewRef<T, 1>, y: &ViewRef<T, 1>) -> Result<usize> {
    if x.len() != y.len() {
        return Err(invalid!(
            "{operation}: `{}` has length {}, but `{}` has length {}",
            x.label(),
            x.len(),
            y.label(),
            y.len()
        ));
    }
    Ok(x.len())
}
