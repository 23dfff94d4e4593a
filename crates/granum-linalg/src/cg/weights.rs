//! Diagonal preconditioners.

use granum::Result;
use granum::prelude::*;

use crate::Csr;
use crate::errors::invalid;
use crate::scaling::power_of_two_near;
use crate::vector::largest_magnitude;

/// What a solver applies to its residual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preconditioner {
    /// Nothing.
    None,
    /// The inverse of the diagonal.
    Jacobi,
}

/// The factors that turn a residual into a preconditioned one.
///
/// CG's iterates do not depend on a common power of two in these. It is chosen to make them about
/// 1/√|A|, which keeps p·Ap near 1 however large or small the matrix is.
pub(super) enum Weights<T: Real> {
    Uniform(T),
    PerRow(View<T, 1>),
}

impl<T: Real> Weights<T> {
    pub fn new(dev: &Device, a: &Csr<T>, preconditioner: Preconditioner) -> Result<Self> {
        Ok(match preconditioner {
            Preconditioner::None => Self::Uniform(
                T::ONE / power_of_two_near(largest_magnitude(dev, a.values())?.sqrt()),
            ),
            Preconditioner::Jacobi => Self::PerRow(inverse_diagonal(dev, a)?),
        })
    }
}

fn inverse_diagonal<T: Real>(dev: &Device, a: &Csr<T>) -> Result<View<T, 1>> {
    let [rows, _] = a.shape();
    let mut weights = View::<T, 1>::zeros(dev, "jacobi", [rows])?;
    let (least, greatest) = dev.parallel_reduce(
        "diagonal",
        0..rows,
        (MinLoc, Max),
        kernel!(|row| {
            let diagonal = a.value_at(row, row);
            weights[row] = diagonal;
            (diagonal.abs(), diagonal.abs())
        }),
    )?;
    let Some((least, row)) = least else { return Ok(weights) };
    if least == T::ZERO {
        return Err(invalid!(
            "Jacobi divides by the diagonal, which is zero or missing in row {} (counting from 1)",
            row + 1
        ));
    }
    let unit = power_of_two_near((least.sqrt() * greatest.sqrt()).sqrt());
    dev.parallel_for(
        "invert diagonal",
        0..rows,
        kernel!(|row| weights[row] = unit / weights[row]),
    )?;
    Ok(weights)
}
