//! `granum solve`: solves A·x = b.

mod options;
mod report;
mod system;

use std::time::Instant;

use granum::Result;
use granum::linalg::{Cg, Status, Stop, norm2};
use granum::prelude::*;

pub use self::options::Options;
use self::report::{Report, Seconds};
use self::system::{Input, System};
use crate::{console, files, progress, svg};

pub fn run(options: &Options, dev: &Device) -> Result<Report> {
    let mut clock = Instant::now();
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();

    let input = Input::read(options)?;
    let read = lap();

    let spinner = progress::spinner("solving");
    spinner.set_message("setting up");
    let about_matrix = |error: granum::Error| error.context(options.matrix_name());
    let System { a, b, mut x } = input.upload(dev).map_err(about_matrix)?;
    let mut cg = Cg::new(dev, &a, options.precond.into()).map_err(about_matrix)?;
    dev.fence()?;
    let setup = lap();

    let mut history = Vec::new();
    let stop = Stop { tolerance: options.tol, max_iterations: options.max_iter };
    let watched = !spinner.is_hidden();
    let observe = |iteration, residual| {
        if options.plot.is_some() {
            history.push(residual);
        }
        if watched {
            spinner.set_message(format!("iteration {iteration}, residual {residual:.1e}"));
        }
    };
    let outcome = cg.solve(&b, &mut x, stop, observe).map_err(about_matrix)?;
    let solve = lap();
    drop((cg, spinner));
    if options.rhs.is_none() && system::rows_sum_to_zero(dev, &a, &b)? {
        console::print_warning(format_args!(
            "{}: every row sums to zero, so the matrix is singular and the default right-hand \
             side A·1 is zero; pass --rhs",
            options.matrix_name()
        ));
    }

    let solution = x.to_vec()?;
    let report = Report {
        rows: solution.len(),
        nnz: a.nnz(),
        device: dev.name().to_owned(),
        threads: dev.threads(),
        ranks: 1,
        method: options.method,
        precond: options.precond,
        iterations: outcome.iterations,
        converged: outcome.status == Status::Converged,
        status: outcome.status.to_string(),
        residual: outcome.residual,
        solution_norm: norm2(dev, &x)?,
        solution_hash: report::hash(&solution),
        seconds: Seconds { read, setup, solve },
    };
    if let Some(path) = &options.out {
        files::write_vector(path, &solution)?;
    }
    if let Some(path) = &options.plot {
        let title = files::short_name(options.matrix_name().as_ref());
        let subtitle = format!("{}; {}", report.solver(), report.status);
        files::write_text(path, &svg::residual_history(&title, &subtitle, &history, options.tol))?;
    }
    Ok(report)
}
