//! Newton's equations, by the velocity Verlet method.

use granum::Result;
use granum::prelude::*;

use crate::neighbours::Neighbours;
use crate::physics::{Vector, pair_energy, pair_repulsion, plus_scaled, separation, squared};

pub struct Atoms {
    pub positions: View<Vector, 1>,
    pub velocities: View<Vector, 1>,
    pub forces: View<Vector, 1>,
    pub neighbours: Neighbours,
}

impl Atoms {
    pub fn new(dev: &Device, positions: Vec<Vector>, velocities: Vec<Vector>) -> Result<Self> {
        let n = positions.len();
        let positions = View::from_vec(dev, "positions", [n], positions)?;
        let mut atoms = Self {
            velocities: View::from_vec(dev, "velocities", [n], velocities)?,
            forces: View::zeros(dev, "forces", [n])?,
            neighbours: Neighbours::new(dev, &positions)?,
            positions,
        };
        atoms.find_forces(dev)?;
        Ok(atoms)
    }

    pub fn step(&mut self, dev: &Device, dt: f64) -> Result<()> {
        self.kick(dev, 0.5 * dt)?;
        dev.parallel_for("drift", 0..self.positions.len(), kernel!(|i| {
            self.positions[i] = plus_scaled(self.positions[i], dt, self.velocities[i]);
        }))?;
        self.neighbours.update(dev, &self.positions)?;
        self.find_forces(dev)?;
        self.kick(dev, 0.5 * dt)
    }

    /// The kinetic and the potential energy, per atom.
    pub fn energies(&self, dev: &Device) -> Result<[f64; 2]> {
        let (x, Neighbours { lists, counts, .. }) = (&self.positions, &self.neighbours);
        let twice = dev.parallel_reduce("energies", 0..x.len(), Sum, kernel!(|i, team| {
            let pair = |j: u32| pair_energy(squared(separation(x[i], x[j])));
            [squared(self.velocities[i]), team.reduce(0..counts[i], Sum, |k| pair(lists[[i, k]]))]
        }))?;
        Ok(twice.map(|energy| 0.5 * energy / x.len() as f64))
    }

    fn kick(&mut self, dev: &Device, dt: f64) -> Result<()> {
        dev.parallel_for("kick", 0..self.velocities.len(), kernel!(|i| {
            self.velocities[i] = plus_scaled(self.velocities[i], dt, self.forces[i]);
        }))
    }

    fn find_forces(&mut self, dev: &Device) -> Result<()> {
        let (x, Neighbours { lists, counts, .. }) = (&self.positions, &self.neighbours);
        dev.parallel_for("forces", 0..x.len(), kernel!(|i| {
            let mut force = [0.0; 3];
            for k in 0..counts[i] {
                let apart = separation(x[i], x[lists[[i, k]]]);
                force = plus_scaled(force, pair_repulsion(squared(apart)), apart);
            }
            self.forces[i] = force;
        }))
    }
}
