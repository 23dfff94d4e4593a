//! Sorts the atoms into cubic cells, so that an atom's neighbours lie in the 27 cells around it.

use granum::prelude::*;
use granum::{IndexList, Result, Segments};

use crate::neighbours::REACH;
use crate::physics::{SIDE, Vector};

const PER_SIDE: usize = (SIDE / REACH) as usize;
pub const CELLS: usize = PER_SIDE.pow(3);
const _: () = assert!(PER_SIDE >= 3, "the 27 cells around an atom must differ");

#[portable]
fn cell_at([x, y, z]: Vector) -> usize {
    let along = |x: f64| ((x / SIDE * PER_SIDE as f64).floor() as i64).rem_euclid(PER_SIDE as i64);
    (along(x) as usize * PER_SIDE + along(y) as usize) * PER_SIDE + along(z) as usize
}

/// Number `n` of the 27 cells around `cell`, which is among them.
#[portable]
pub fn cell_around(cell: usize, n: usize) -> usize {
    let along = |own: usize, step: usize| (own + step % 3 + PER_SIDE - 1) % PER_SIDE;
    let (x, y) = (cell / PER_SIDE / PER_SIDE, cell / PER_SIDE);
    (along(x, n / 9) * PER_SIDE + along(y, n / 3)) * PER_SIDE + along(cell, n)
}

/// The atoms in order of cell and then of number, and each cell's segment of that list.
pub fn sort(dev: &Device, positions: &ViewRef<Vector, 1>) -> Result<(IndexList, Segments)> {
    let atoms = positions.len();
    let mut starts = View::<u32, 1>::zeros(dev, "cell starts", [CELLS + 1])?;
    let mut arrival = View::<u32, 1>::zeros(dev, "arrival", [atoms])?;
    let counts = starts.atomic();
    dev.parallel_for("count", 0..atoms, kernel!(|i| {
        arrival[i] = counts[cell_at(positions[i])].fetch_add(1);
    }))?;
    dev.parallel_scan("cell starts", 0..=CELLS, Sum, kernel!(|cell, scan| {
        starts[cell] = scan.exclusive(starts[cell]);
    }))?;
    let cells = Segments::new(&starts)?;

    let mut order = View::<u32, 1>::zeros(dev, "order", [atoms])?;
    let places = order.atomic();
    dev.parallel_for("place", 0..atoms, kernel!(|i| {
        places[starts[cell_at(positions[i])] + arrival[i]].store(i as u32);
    }))?;

    // The order of arrival varies from run to run. It would reach the rounding of the forces.
    let mut members = order.segments_mut(&cells);
    dev.parallel_for("sort cells", 0..CELLS, kernel!(|cell| {
        let own = &mut members[[cell, ..]];
        for mut k in 1..own.len() {
            while k > 0 && own[k - 1] > own[k] {
                (own[k - 1], own[k]) = (own[k], own[k - 1]);
                k -= 1;
            }
        }
    }))?;
    Ok((IndexList::new(&order, atoms)?, cells))
}
