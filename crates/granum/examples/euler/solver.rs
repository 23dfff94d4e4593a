//! Finite volumes on all blocks at once: limited slopes, HLLC fluxes, and Heun's method in time.

use granum::prelude::*;
use granum::{Blocks, Exchange, Result};

use crate::gas::{Axis, Conserved, Primitive, riemann_flux};
use crate::mesh::{self, GHOSTS, Region, SPACING};
use crate::sod;

const COURANT_NUMBER: f64 = 0.8;

#[derive(Clone, Copy, Portable)]
enum Stage {
    Predictor,
    Corrector,
}

#[derive(Views)]
pub struct Flow {
    state: Blocks<Conserved, 3>,
    /// The state at the start of the step.
    earlier: Blocks<Conserved, 3>,
    /// The state again, with ghost cells.
    primitive: Blocks<Primitive, 3>,
    /// For each cell and axis, the flux through its lower face.
    fluxes: Blocks<[Conserved; 2], 3>,
    /// One for each axis, so that the boxes of a launch are alike in shape.
    #[views(skip)]
    exchanges: [Exchange<3>; 2],
}

#[portable]
impl FlowIn<'_> {
    fn flux_into(&self, [b, j, i]: [usize; 3], axis: Axis) -> Conserved {
        let block = self.primitive[[b, .., ..]];
        let cell = |k: usize| match axis {
            Axis::X => block[[j + GHOSTS, i + k]],
            Axis::Y => block[[j + k, i + GHOSTS]],
        };
        let [before, low, high, after] = [cell(0), cell(1), cell(2), cell(3)];
        riemann_flux(low.on_face(before, high), high.on_face(after, low), axis)
    }

    fn net_inflow(&self, [b, j, i]: [usize; 3]) -> Conserved {
        let block = self.fluxes[[b, .., ..]];
        let ([west, south], [east, _], [_, north]) =
            (block[[j, i]], block[[j, i + 1]], block[[j + 1, i]]);
        (west - east) + (south - north)
    }
}

impl Flow {
    /// The gas at the moment when the membrane bursts.
    pub fn new(dev: &Device, blocks: &[Region]) -> Result<Self> {
        let extents = |more: usize| {
            blocks.iter().map(move |block| block.clone().map(|span| span.count() + more))
        };
        let mut state = Blocks::<Conserved, 3>::zeros(dev, "state", extents(0))?;
        let mut primitive = Blocks::<Primitive, 3>::zeros(dev, "primitive", extents(2 * GHOSTS))?;

        let corners = blocks.iter().map(|[j, i]| [j.start, i.start]).collect();
        let corners = View::from_vec(dev, "corners", [blocks.len()], corners)?;
        dev.parallel_for("first primitives", primitive.indices(), kernel!(|[b, j, i]| {
            if primitive.contains([b, j, i]) {
                let ([row, column], depth) = (corners[b], GHOSTS as i64);
                primitive[[b, j, i]] =
                    sod::at_rest(row + j as i64 - depth, column + i as i64 - depth);
            }
        }))?;
        dev.parallel_for("first state", state.indices(), kernel!(|[b, j, i]| {
            if state.contains([b, j, i]) {
                state[[b, j, i]] = primitive[[b, j + GHOSTS, i + GHOSTS]].conserved();
            }
        }))?;

        let plan = |axis| primitive.plan_exchange(mesh::ghost_pairs(blocks, axis));
        Ok(Self {
            exchanges: [plan(Axis::X)?, plan(Axis::Y)?],
            earlier: Blocks::zeros(dev, "earlier", extents(0))?,
            fluxes: Blocks::zeros(dev, "fluxes", extents(1))?,
            state,
            primitive,
        })
    }

    /// Advances by `duration`, and returns the number of steps.
    pub fn advance(&mut self, dev: &Device, mut duration: f64) -> Result<usize> {
        let mut steps = 0;
        while duration > 0.0 {
            let dt = self.stable_step(dev)?.min(duration);
            for stage in [Stage::Predictor, Stage::Corrector] {
                self.fill_ghosts(dev)?;
                self.find_fluxes(dev)?;
                self.update(dev, stage, dt)?;
            }
            (duration, steps) = (duration - dt, steps + 1);
        }
        Ok(steps)
    }

    /// The cells of a block, in row-major order.
    pub fn cells(&self, block: usize) -> Result<Vec<Conserved>> {
        self.state.block(block).expect("every block is present").to_vec()
    }

    fn stable_step(&self, dev: &Device) -> Result<f64> {
        let cells = self.state.indices();
        let fastest = dev.parallel_reduce("signal speed", cells, Max, kernel!(|[b, j, i]| {
            if !self.state.contains([b, j, i]) {
                return 0.0;
            }
            let cell = self.state[[b, j, i]].primitive();
            assert!(cell.density > 0.0 && cell.pressure > 0.0, "the solution has broken down");
            cell.velocity[0].abs() + cell.velocity[1].abs() + 2.0 * cell.sound_speed()
        }))?;
        Ok(COURANT_NUMBER * SPACING / fastest)
    }

    fn fill_ghosts(&mut self, dev: &Device) -> Result<()> {
        self.exchanges.iter().try_for_each(|exchange| {
            let (mut ghosts, donors) = self.primitive.split_mut(exchange)?;
            dev.parallel_for("ghosts", ghosts.indices(), kernel!(|[s, j, i]| {
                if ghosts.contains([s, j, i]) {
                    ghosts[[s, j, i]] = donors[[s, j, i]];
                }
            }))
        })
    }

    fn find_fluxes(&mut self, dev: &Device) -> Result<()> {
        dev.parallel_for("fluxes", self.fluxes.indices(), kernel!(|[b, j, i]| {
            let at = [b, j, i];
            if self.fluxes.contains(at) {
                self.fluxes[[b, j, i]] = [self.flux_into(at, Axis::X), self.flux_into(at, Axis::Y)];
            }
        }))
    }

    fn update(&mut self, dev: &Device, stage: Stage, dt: f64) -> Result<()> {
        dev.parallel_for("update", self.state.indices(), kernel!(|[b, j, i]| {
            if !self.state.contains([b, j, i]) {
                return;
            }
            let (state, earlier) = (&mut self.state[[b, j, i]], &mut self.earlier[[b, j, i]]);
            let stepped = *state + self.net_inflow([b, j, i]) * (dt / SPACING);
            match stage {
                Stage::Predictor => (*earlier, *state) = (*state, stepped),
                Stage::Corrector => *state = (*earlier + stepped) * 0.5,
            }
            self.primitive[[b, j + GHOSTS, i + GHOSTS]] = state.primitive();
        }))
    }
}
