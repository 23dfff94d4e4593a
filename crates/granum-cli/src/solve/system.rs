//! Gets A and b from their files to the device.

use std::path::Path;

use granum::linalg::{Csr, HostMatrix, norm2, spmv};
use granum::prelude::*;
use granum::{Error, ErrorKind, Result};

use super::options::{Options, Origin};
use crate::files;

/// What the files held, checked for shape.
pub struct Input {
    matrix: Matrix,
    rhs: Option<HostMatrix<f64>>,
}

enum Matrix {
    Read(HostMatrix<f64>),
    Grid(usize),
}

pub struct System {
    pub a: Csr<f64>,
    pub b: View<f64, 1>,
    /// All zero.
    pub x: View<f64, 1>,
}

impl Input {
    pub fn read(options: &Options) -> Result<Self> {
        let (rows, matrix) = match options.origin() {
            Origin::Grid(side) => (side.saturating_pow(3), Matrix::Grid(side)),
            Origin::File(path) => {
                let matrix = read_real(path, check_matrix)?;
                (matrix.shape()[0], Matrix::Read(matrix))
            }
        };
        let rhs = options.rhs.as_ref().map(|path| read_real(path, |rhs| check_rhs(rhs, rows)));
        Ok(Self { matrix, rhs: rhs.transpose()? })
    }

    pub fn upload(self, dev: &Device) -> Result<System> {
        let a = match self.matrix {
            Matrix::Read(matrix) => Csr::from_host(dev, matrix)?,
            Matrix::Grid(side) => Csr::grid(dev, side)?,
        };
        let [n, _] = a.shape();
        let mut x = View::zeros(dev, "x", [n])?;
        let b = if let Some(rhs) = self.rhs {
            let mut dense = vec![0.0; n];
            for (row, column, value) in rhs.entries() {
                dense[row.max(column)] = value;
            }
            View::from_vec(dev, "b", [n], dense)?
        } else {
            let mut b = View::zeros(dev, "A·1", [n])?;
            x.fill(1.0)?;
            spmv(dev, &a, &x, &mut b)?;
            x.fill(0.0)?;
            b
        };
        Ok(System { a, b, x })
    }
}

/// Whether `row_sums`, which is A·1, holds nothing but rounding, as it does for a Laplacian.
pub fn rows_sum_to_zero(dev: &Device, a: &Csr<f64>, row_sums: &ViewRef<f64, 1>) -> Result<bool> {
    let rounding = 4.0 * f64::EPSILON * norm2(dev, a.values())?;
    Ok(!row_sums.is_empty() && rounding.is_finite() && norm2(dev, row_sums)? <= rounding)
}

fn read_real(
    path: &Path,
    check: impl FnOnce(&HostMatrix<f64>) -> Result<(), String>,
) -> Result<HostMatrix<f64>> {
    let about_file = |error: Error| error.context(path.display());
    let matrix = files::read_matrix(path)?.into_real().map_err(about_file)?;
    check(&matrix).map_err(|cause| about_file(Error::new(ErrorKind::InvalidInput, cause)))?;
    Ok(matrix)
}

/// Refuses, before any vector is allocated, a shape that the file's entries do not back.
fn check_matrix(matrix: &HostMatrix<f64>) -> Result<(), String> {
    let ([rows, cols], nnz) = (matrix.shape(), matrix.nnz());
    if rows != cols {
        return Err(format!("solve needs a square matrix, but this one is {rows} x {cols}"));
    }
    match matrix.first_empty_row() {
        Some(row) if nnz < rows => Err(format!(
            "the matrix is singular: it has {nnz} entries for {rows} rows, \
             and row {} has none, not even on the diagonal",
            row + 1
        )),
        _ => Ok(()),
    }
}

fn check_rhs(rhs: &HostMatrix<f64>, n: usize) -> Result<(), String> {
    let [rows, cols] = rhs.shape();
    if [rows, cols] != [n, 1] && [rows, cols] != [1, n] {
        return Err(format!(
            "the matrix is {n} x {n}, so the right-hand side must be {n} x 1, not {rows} x {cols}"
        ));
    }
    match rhs.entries().find(|(_, _, value)| !value.is_finite()) {
        Some((row, column, value)) => {
            Err(format!("entry {} of the right-hand side is {value}", row.max(column) + 1))
        }
        None => Ok(()),
    }
}
