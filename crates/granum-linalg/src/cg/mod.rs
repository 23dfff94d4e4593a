//! Conjugate gradients.

mod admission;
mod outcome;
mod recurrence;
mod weights;

use granum::Result;
use granum::prelude::*;

pub use self::outcome::{Outcome, Status, Stop};
use self::recurrence::Recurrence;
pub use self::weights::Preconditioner;
use self::weights::Weights;
use crate::errors::invalid;
use crate::scaling::power_of_two_near;
use crate::vector::{largest_magnitude, scaled_squares};
use crate::{Csr, norm2};

/// How far the recomputed residual of a converged result may lie above the tolerance.
const DRIFT_ALLOWED: f64 = 10.0;
/// A restart is worth it only if the last run cut the recomputed residual by this factor.
const PROGRESS_NEEDED: f64 = 2.0;

/// A conjugate gradient solver for one symmetric positive definite matrix.
///
/// It owns its work vectors, so it solves for any number of right-hand sides without allocating.
pub struct Cg<'a, T: Real> {
    dev: Device,
    matrix: &'a Csr<T>,
    recurrence: Recurrence<T>,
}

impl<'a, T: Real> Cg<'a, T> {
    /// Checks `matrix`, and sets up the preconditioner and the work vectors.
    ///
    /// # Errors
    /// If the matrix is not square, has an entry that is not finite, or is unsymmetric beyond
    /// rounding; for Jacobi, if a diagonal entry is zero or missing. The message names the entry.
    pub fn new(dev: &Device, matrix: &'a Csr<T>, preconditioner: Preconditioner) -> Result<Self> {
        admission::check(dev, matrix)?;
        let weights = Weights::new(dev, matrix, preconditioner)?;
        let recurrence = Recurrence::new(dev, matrix.shape()[0], weights)?;
        Ok(Self { dev: dev.clone(), matrix, recurrence })
    }

    /// Solves A·x = b, starting from the `x` given.
    ///
    /// `observe` gets the number of iterations done, from 0, and the recurrence's ‖r‖/‖b‖.
    ///
    /// # Errors
    /// If a length does not fit, `b` is not finite, or the tolerance is negative or not finite.
    /// Failing to converge is no error: see [`Outcome::status`].
    pub fn solve(
        &mut self,
        b: &ViewRef<T, 1>,
        x: &mut ViewRef<T, 1>,
        stop: Stop,
        mut observe: impl FnMut(usize, f64),
    ) -> Result<Outcome> {
        self.matrix.check_operands("cg", x, b)?;
        stop.check()?;
        let size = RhsSize::of(&self.dev, b)?;
        if size.norm == 0.0 {
            x.fill(T::ZERO)?;
            observe(0, 0.0);
            return Ok(Outcome { status: Status::Converged, iterations: 0, residual: 0.0 });
        }

        let mut residual = self.recompute_residual(b, x, size)?;
        let mut iterations = 0;
        observe(0, residual);
        if residual <= stop.tolerance {
            return Ok(Outcome { status: Status::Converged, iterations, residual });
        }
        loop {
            let claim = self.iterate(x, size, stop, &mut iterations, &mut observe)?;
            let at_start = std::mem::replace(&mut residual, self.recompute_residual(b, x, size)?);
            let status = match claim {
                _ if !residual.is_finite() => Status::NotFinite,
                Status::Converged if residual <= DRIFT_ALLOWED * stop.tolerance => claim,
                Status::Converged if residual * PROGRESS_NEEDED < at_start => continue,
                Status::Converged => Status::Stagnated,
                failure => failure,
            };
            return Ok(Outcome { status, iterations, residual });
        }
    }

    /// Puts the true residual in place of the recurrence's, and gives its relative norm.
    fn recompute_residual(
        &mut self,
        b: &ViewRef<T, 1>,
        x: &ViewRef<T, 1>,
        size: RhsSize<T>,
    ) -> Result<f64> {
        let r = self.recurrence.set_residual(&self.dev, self.matrix, b, x, size.unit)?;
        Ok(norm2(&self.dev, r)?.to_f64() / size.norm)
    }

    /// Runs from the current residual until the recurrence itself has a reason to stop.
    fn iterate(
        &mut self,
        x: &mut ViewRef<T, 1>,
        size: RhsSize<T>,
        stop: Stop,
        iterations: &mut usize,
        observe: &mut dyn FnMut(usize, f64),
    ) -> Result<Status> {
        let Self { dev, matrix, recurrence } = self;
        // Further down, the recurrence only heads for underflow.
        let target = stop.tolerance.max((T::EPSILON * T::EPSILON).to_f64());
        let mut rho = recurrence.first_direction(dev)?;
        while *iterations < stop.max_iterations {
            let curvature = recurrence.multiply_direction(dev, matrix)?;
            if !(rho.is_finite() && curvature.is_finite()) {
                return Ok(Status::NotFinite);
            }
            if rho <= T::ZERO || curvature <= T::ZERO {
                return Ok(Status::Indefinite);
            }
            let (squares, next_rho) = recurrence.advance(dev, x, rho / curvature, size.unit)?;
            let residual = squares.to_f64().sqrt() / size.norm;
            *iterations += 1;
            observe(*iterations, residual);
            if residual <= target {
                return Ok(Status::Converged);
            }
            recurrence.next_direction(dev, next_rho / rho)?;
            rho = next_rho;
        }
        Ok(Status::IterationLimit)
    }
}

/// Residuals are kept in a unit near b's largest entry, so that their squares stay in range.
#[derive(Clone, Copy)]
struct RhsSize<T> {
    unit: T,
    /// ‖b‖ in that unit.
    norm: f64,
}

impl<T: Real> RhsSize<T> {
    fn of(dev: &Device, b: &ViewRef<T, 1>) -> Result<Self> {
        let unit = power_of_two_near(largest_magnitude(dev, b)?);
        let norm = scaled_squares(dev, b, T::ONE / unit)?.to_f64().sqrt();
        if !norm.is_finite() {
            return Err(invalid!(
                "the right-hand side `{}` has an infinite or NaN entry",
                b.label()
            ));
        }
        Ok(Self { unit, norm })
    }
}
