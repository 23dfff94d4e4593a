//! `granum matrix`: describes, rewrites and draws a Matrix Market file.

use std::fmt;
use std::path::PathBuf;

use granum::Result;
use granum::linalg::matrix_market::{AnyMatrix, MatrixFile};
use granum::linalg::{Complex64, HostMatrix};
use serde::Serialize;

use crate::{files, svg};

#[derive(clap::Args)]
pub struct Options {
    /// A Matrix Market file, plain or gzipped
    file: PathBuf,
    /// Rewrite it, sorted and with repeats summed; gzipped if the name ends in .gz
    #[arg(long, value_name = "FILE", value_parser = files::matrix_output())]
    out: Option<PathBuf>,
    /// Draw where its entries are
    #[arg(long, value_name = "FILE.svg", value_parser = files::output(&[".svg"]))]
    spy: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Report {
    rows: usize,
    cols: usize,
    nnz: usize,
    format: String,
    field: String,
    symmetry: String,
    frobenius: f64,
}

pub fn run(options: &Options) -> Result<Report> {
    let file = files::read_matrix(&options.file)?;
    if let Some(path) = &options.out {
        files::write_matrix(path, &file)?;
    }
    match file.matrix() {
        AnyMatrix::Real(matrix) => inspect(options, &file, matrix),
        AnyMatrix::Complex(matrix) => inspect(options, &file, matrix),
    }
}

fn inspect<T: Copy + Into<Complex64>>(
    options: &Options,
    file: &MatrixFile,
    matrix: &HostMatrix<T>,
) -> Result<Report> {
    if let Some(path) = &options.spy {
        files::write_text(path, &svg::spy(&files::short_name(&options.file), matrix))?;
    }
    let [rows, cols] = matrix.shape();
    Ok(Report {
        rows,
        cols,
        nnz: matrix.nnz(),
        format: file.format().to_string(),
        field: file.field().to_string(),
        symmetry: file.symmetry().to_string(),
        frobenius: matrix.frobenius_norm(),
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "shape      {} x {}", self.rows, self.cols)?;
        writeln!(f, "entries    {}", self.nnz)?;
        writeln!(f, "stored as  {} {} {}", self.format, self.field, self.symmetry)?;
        writeln!(f, "frobenius  {:e}", self.frobenius)
    }
}
