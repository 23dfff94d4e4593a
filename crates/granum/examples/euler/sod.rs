//! Sod's shock tube, and its exact solution: a rarefaction, a contact and a shock.

use granum::prelude::*;

use crate::gas::{GAMMA, Primitive};
use crate::mesh::{COLUMNS, ROWS, SPACING};

const DENSE: Primitive = Primitive { density: 1.0, velocity: [0.0; 2], pressure: 1.0 };
const THIN: Primitive = Primitive { density: 0.125, velocity: [0.0; 2], pressure: 0.1 };

/// The least `2 i + j` of the thin gas. It leaves more room for the shock, the fastest wave.
const MEMBRANE: i64 = 7 * COLUMNS / 8 + ROWS / 2;

#[portable]
pub fn at_rest(j: i64, i: i64) -> Primitive {
    if 2 * i + j < MEMBRANE { DENSE } else { THIN }
}

/// The gas between the rarefaction and the shock has one pressure and one speed.
pub struct Exact {
    pressure: f64,
    speed: f64,
}

impl Exact {
    /// Finds by bisection the pressure at which both waves give the gas the same speed.
    pub fn solve() -> Self {
        let (mut low, mut high) = (THIN.pressure, DENSE.pressure);
        for _ in 0..60 {
            let middle = 0.5 * (low + high);
            if speed_after_rarefaction(middle) > speed_after_shock(middle) {
                low = middle;
            } else {
                high = middle;
            }
        }
        Self { pressure: low, speed: speed_after_shock(low) }
    }

    /// The state at the centre of a cell.
    pub fn at(&self, j: i64, i: i64, time: f64) -> Primitive {
        let root_five = f64::sqrt(5.0);
        let distance = ((2 * i + j - MEMBRANE) as f64 + 0.5) * SPACING / root_five;
        let (density, speed, pressure) = self.along_ray(distance / time);
        Primitive { density, velocity: [2.0 * speed / root_five, speed / root_five], pressure }
    }

    /// The density, speed and pressure that travel from the membrane at the speed `ray`.
    fn along_ray(&self, ray: f64) -> (f64, f64, f64) {
        let (ratio, k) = (self.pressure / THIN.pressure, (GAMMA - 1.0) / (GAMMA + 1.0));
        let shocked = THIN.density * (ratio + k) / (k * ratio + 1.0);
        let shock_speed = self.speed * shocked / (shocked - THIN.density);
        if ray > shock_speed {
            return (THIN.density, 0.0, THIN.pressure);
        }
        if ray > self.speed {
            return (shocked, self.speed, self.pressure);
        }
        let speed = (2.0 / (GAMMA + 1.0) * (DENSE.sound_speed() + ray)).clamp(0.0, self.speed);
        let cooling = 1.0 - 0.5 * (GAMMA - 1.0) * speed / DENSE.sound_speed();
        let expansion = cooling.powf(2.0 / (GAMMA - 1.0));
        (DENSE.density * expansion, speed, DENSE.pressure * expansion.powf(GAMMA))
    }
}

fn speed_after_rarefaction(pressure: f64) -> f64 {
    let cooling = (pressure / DENSE.pressure).powf((GAMMA - 1.0) / (2.0 * GAMMA));
    2.0 * DENSE.sound_speed() / (GAMMA - 1.0) * (1.0 - cooling)
}

fn speed_after_shock(pressure: f64) -> f64 {
    let mean = 0.5 * ((GAMMA + 1.0) * pressure + (GAMMA - 1.0) * THIN.pressure);
    (pressure - THIN.pressure) / (THIN.density * mean).sqrt()
}
