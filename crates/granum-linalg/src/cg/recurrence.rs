//! CG's vectors and its three fused kernels. The preconditioned residual z is never stored.

use granum::Result;
use granum::prelude::*;

use super::weights::Weights;
use crate::{Csr, axpby, dot};

pub(super) struct Recurrence<T: Real> {
    weights: Weights<T>,
    /// The residual, in the unit that the caller passes.
    r: View<T, 1>,
    /// The search direction.
    p: View<T, 1>,
    /// A·p.
    ap: View<T, 1>,
}

impl<T: Real> Recurrence<T> {
    pub fn new(dev: &Device, rows: usize, weights: Weights<T>) -> Result<Self> {
        let vector = |label| View::zeros(dev, label, [rows]);
        Ok(Self { weights, r: vector("r")?, p: vector("p")?, ap: vector("ap")? })
    }

    /// r = (b − A·x) / unit.
    pub fn set_residual(
        &mut self,
        dev: &Device,
        a: &Csr<T>,
        b: &ViewRef<T, 1>,
        x: &ViewRef<T, 1>,
        unit: T,
    ) -> Result<&ViewRef<T, 1>> {
        dev.parallel_for(
            "cg residual",
            0..b.len(),
            kernel!(|i| {
                self.r[i] = (b[i] - a.row_dot(i, x)) / unit;
            }),
        )?;
        Ok(&self.r)
    }

    /// p = z. Gives r·z.
    pub fn first_direction(&mut self, dev: &Device) -> Result<T> {
        self.p.fill(T::ZERO)?;
        self.next_direction(dev, T::ZERO)?;
        dot(dev, &self.r, &self.p)
    }

    /// p = z + β·p.
    pub fn next_direction(&mut self, dev: &Device, beta: T) -> Result<()> {
        let Self { weights, r, p, .. } = self;
        match &*weights {
            Weights::Uniform(weight) => axpby(dev, *weight, r, beta, p),
            Weights::PerRow(weights) => dev.parallel_for(
                "cg direction",
                0..r.len(),
                kernel!(|i| {
                    p[i] = weights[i] * r[i] + beta * p[i];
                }),
            ),
        }
    }

    /// Forms A·p. Gives p·Ap.
    pub fn multiply_direction(&mut self, dev: &Device, a: &Csr<T>) -> Result<T> {
        let Self { p, ap, .. } = self;
        dev.parallel_reduce(
            "cg spmv",
            0..p.len(),
            Sum,
            kernel!(|i| {
                let product = a.row_dot(i, p);
                ap[i] = product;
                p[i] * product
            }),
        )
    }

    /// Moves x and r by `step` along p. Gives r·r and r·z.
    pub fn advance(
        &mut self,
        dev: &Device,
        x: &mut ViewRef<T, 1>,
        step: T,
        unit: T,
    ) -> Result<(T, T)> {
        let Self { weights, r, p, ap } = self;
        let x_step = step * unit;
        match &*weights {
            Weights::Uniform(weight) => {
                let squares = dev.parallel_reduce(
                    "cg update",
                    0..r.len(),
                    Sum,
                    kernel!(|i| {
                        let residual = r[i] - step * ap[i];
                        x[i] += x_step * p[i];
                        r[i] = residual;
                        residual * residual
                    }),
                )?;
                Ok((squares, *weight * squares))
            }
            Weights::PerRow(weights) => dev.parallel_reduce(
                "cg update",
                0..r.len(),
                (Sum, Sum),
                kernel!(|i| {
                    let residual = r[i] - step * ap[i];
                    x[i] += x_step * p[i];
                    r[i] = residual;
                    (residual * residual, residual * (weights[i] * residual))
                }),
            ),
        }
    }
}
