//! A sparse matrix on a device, in compressed sparse rows.

use granum::Result;
use granum::prelude::*;

use crate::HostMatrix;
use crate::errors::{invalid, with_capacity};
use crate::host_matrix::check_shape;

/// How many entries ahead a row's loop prefetches. Its checks and gathers keep a CPU from running
/// far enough ahead by itself.
const READ_AHEAD: usize = 256;

/// A sparse matrix on a device, in compressed sparse rows.
///
/// Offsets rise from 0 to the number of entries, and each row's columns rise strictly. Rows,
/// columns and entries each number at most [`MAX_EXTENT`](crate::MAX_EXTENT).
#[derive(Views)]
pub struct Csr<T: Real> {
    pub(crate) offsets: View<u32, 1>,
    pub(crate) columns: View<u32, 1>,
    pub(crate) values: View<T, 1>,
    #[views(skip)]
    pub(crate) cols: usize,
}

#[portable]
impl<T: Real> CsrIn<'_, T> {
    /// Where a row's entries start and end.
    pub(crate) fn span(&self, row: usize) -> (usize, usize) {
        // The limit never binds, but it lets the compiler drop two bounds checks for each entry.
        let limit = self.columns.len().min(self.values.len());
        (self.offsets[row] as usize, limit.min(self.offsets[row + 1] as usize))
    }

    /// A row times `x`. Its entries go to four sums in turn, so that no addition waits for the last.
    pub(crate) fn row_dot(&self, row: usize, x: In<T, 1>) -> T {
        let (mut k, end) = (self.offsets[row] as usize, self.offsets[row + 1] as usize);
        // With this the compiler drops two of the three checks on each entry.
        assert!(end <= self.values.len() && end <= self.columns.len());
        let mut sums = [T::ZERO; 4];
        while k + 4 <= end {
            self.values.prefetch(k + READ_AHEAD);
            self.columns.prefetch(k + READ_AHEAD);
            for lane in 0..4 {
                sums[lane] += self.values[k + lane] * x[self.columns[k + lane]];
            }
            k += 4;
        }
        for lane in 0..3 {
            if k + lane < end {
                sums[lane] += self.values[k + lane] * x[self.columns[k + lane]];
            }
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }

    /// The value at a position, or zero if none is stored.
    pub(crate) fn value_at(&self, row: usize, column: usize) -> T {
        let (mut first, end) = self.span(row);
        let mut candidates = end - first;
        while candidates > 1 {
            let half = candidates / 2;
            first += if self.columns[first + half] as usize <= column { half } else { 0 };
            candidates -= half;
        }
        if first < end && self.columns[first] as usize == column {
            self.values[first]
        } else {
            T::ZERO
        }
    }
}

impl<T: Real> Csr<T> {
    /// Takes the three arrays of a matrix with `cols` columns, and checks them on the device.
    ///
    /// # Errors
    /// If they break a rule of [`Csr`]. The message names the first offset or row that does.
    pub fn new(
        dev: &Device,
        cols: usize,
        offsets: View<u32, 1>,
        columns: View<u32, 1>,
        values: View<T, 1>,
    ) -> Result<Self> {
        if offsets.is_empty() {
            return Err(invalid!("CSR: there are no offsets; n rows need n + 1"));
        }
        if columns.len() != values.len() {
            let (columns, values) = (columns.len(), values.len());
            return Err(invalid!("CSR: there are {columns} column indices, but {values} values"));
        }
        check_shape([offsets.len() - 1, cols])?;
        check_offsets(dev, &offsets, values.len())?;
        check_columns(dev, &offsets, &columns, cols)?;
        Ok(Self { offsets, columns, values, cols })
    }

    /// Moves `matrix` to `dev`. A CPU device takes over its entries without a copy.
    ///
    /// # Errors
    /// If memory runs out. Unlike a [`HostMatrix`], this takes four bytes for each empty row.
    pub fn from_host(dev: &Device, matrix: HostMatrix<T>) -> Result<Self> {
        let HostMatrix { shape: [rows, cols], filled_rows, offsets: starts, columns, values } =
            matrix;
        let nnz = values.len();
        let mut offsets = with_capacity(rows + 1)?;
        for (row, start) in filled_rows.into_iter().zip(starts) {
            offsets.resize(row as usize + 1, start);
        }
        offsets.resize(rows + 1, nnz as u32);
        Ok(Self {
            offsets: View::from_vec(dev, "offsets", [rows + 1], offsets)?,
            columns: View::from_vec(dev, "columns", [nnz], columns)?,
            values: View::from_vec(dev, "values", [nnz], values)?,
            cols,
        })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.offsets.len() - 1, self.cols]
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// Where each row starts in [`columns`](Self::columns) and [`values`](Self::values), and where
    /// the last one ends.
    pub fn offsets(&self) -> &ViewRef<u32, 1> {
        &self.offsets
    }

    /// The column of each entry.
    pub fn columns(&self) -> &ViewRef<u32, 1> {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &ViewRef<T, 1> {
        &self.values
    }

    /// Checks that `domain` can be multiplied by this matrix, and that `range` holds the product.
    pub(crate) fn check_operands(
        &self,
        operation: &str,
        domain: &ViewRef<T, 1>,
        range: &ViewRef<T, 1>,
    ) -> Result<()> {
        let [rows, cols] = self.shape();
        for (vector, needed) in [(domain, cols), (range, rows)] {
            if vector.len() != needed {
                return Err(invalid!(
                    "{operation}: the matrix is {rows} x {cols}, so `{}` needs length {needed}, not {}",
                    vector.label(),
                    vector.len()
                ));
            }
        }
        Ok(())
    }
}

fn check_offsets(dev: &Device, offsets: &ViewRef<u32, 1>, nnz: usize) -> Result<()> {
    let count = offsets.len();
    let first_wrong = dev.parallel_reduce(
        "check offsets",
        0..count,
        Min,
        kernel!(|i| {
            let here = offsets[i] as usize;
            let rises = if i == 0 { here == 0 } else { offsets[i - 1] as usize <= here };
            let fits = if i + 1 == count { here == nnz } else { here <= nnz };
            if rises && fits { count } else { i }
        }),
    )?;
    if first_wrong < count {
        return Err(invalid!(
            "CSR: offsets must rise from 0 to the number of entries, {nnz}; offset {first_wrong} does not"
        ));
    }
    Ok(())
}

fn check_columns(
    dev: &Device,
    offsets: &ViewRef<u32, 1>,
    columns: &ViewRef<u32, 1>,
    cols: usize,
) -> Result<()> {
    let rows = offsets.len() - 1;
    let first_wrong = dev.parallel_reduce(
        "check columns",
        0..rows,
        Min,
        kernel!(|row| {
            let mut least_allowed = 0;
            for k in offsets[row]..offsets[row + 1] {
                let column = columns[k] as usize;
                if column < least_allowed || column >= cols {
                    return row;
                }
                least_allowed = column + 1;
            }
            rows
        }),
    )?;
    if first_wrong < rows {
        return Err(invalid!(
            "CSR: columns must rise strictly and stay below {cols}; those of row index {first_wrong} do not"
        ));
    }
    Ok(())
}
