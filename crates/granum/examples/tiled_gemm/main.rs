//! Multiplies two matrices with a team for each tile of the product, and checks it on the host.
//!
//! A team copies a tile of each factor into its scratch, and then uses each element many times.

#![forbid(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

use std::process::ExitCode;
use std::time::Instant;

use granum::Result;
use granum::prelude::*;

const TILE: usize = 32;

// None is a multiple of the tile.
const ROWS: usize = 601;
const DEPTH: usize = 555;
const COLUMNS: usize = 650;

type Matrix = ViewRef<f64, 2>;

#[portable]
fn padded(matrix: In<f64, 2>, i: usize, j: usize) -> f64 {
    if i < matrix.extent(0) && j < matrix.extent(1) { matrix[[i, j]] } else { 0.0 }
}

fn multiply(dev: &Device, a: &Matrix, b: &Matrix, product: &mut Matrix) -> Result<()> {
    let mut tiles = product.tiles_mut([TILE, TILE]);
    dev.parallel_for("tiled gemm", tiles.pieces(), kernel!(|[ti, tj], team| {
        let mut left = team.scratch::<f64, 2>([TILE, TILE]);
        let mut right = team.scratch::<f64, 2>([TILE, TILE]);
        let mut sums = team.scratch::<f64, 2>([TILE, TILE]);
        for start in (0..a.extent(1)).step_by(TILE) {
            team.for_each([0..TILE, 0..TILE], |[r, c]| {
                left[[r, c]] = padded(a, ti * TILE + r, start + c);
                right[[r, c]] = padded(b, start + r, tj * TILE + c);
            });
            team.for_each([0..TILE, 0..TILE], |[r, c]| {
                let mut sum = sums[[r, c]];
                for k in 0..TILE {
                    sum += left[[r, k]] * right[[k, c]];
                }
                sums[[r, c]] = sum;
            });
        }
        // A tile at an edge is cut short.
        let tile = &mut tiles[[ti, tj, .., ..]];
        let [rows, columns] = tile.extents();
        team.for_each([0..rows, 0..columns], |[r, c]| tile[[r, c]] = sums[[r, c]]);
    }))
}

/// It adds the terms of an element in the kernel's order, so the two must agree exactly.
fn plain_product(a: &[f64], b: &[f64]) -> Vec<f64> {
    let element = |i, j| (0..DEPTH).map(|k| a[i * DEPTH + k] * b[k * COLUMNS + j]).sum();
    (0..ROWS * COLUMNS).map(|at| element(at / COLUMNS, at % COLUMNS)).collect()
}

fn main() -> Result<ExitCode> {
    let dev = Device::from_env()?;
    let left: Vec<_> = common::noise(1).take(ROWS * DEPTH).collect();
    let right: Vec<_> = common::noise(2).take(DEPTH * COLUMNS).collect();
    let expected = plain_product(&left, &right);

    let a = View::from_vec(&dev, "a", [ROWS, DEPTH], left)?;
    let b = View::from_vec(&dev, "b", [DEPTH, COLUMNS], right)?;
    let mut product = View::zeros(&dev, "product", [ROWS, COLUMNS])?;
    // The first launch also compiles the kernel.
    for launch in ["first", "second"] {
        let start = Instant::now();
        multiply(&dev, &a, &b, &mut product)?;
        dev.fence()?;
        let rate = (2 * ROWS * DEPTH * COLUMNS) as f64 / start.elapsed().as_secs_f64() / 1e9;
        println!("{launch} launch on {}: {rate:.1} GFlop/s", dev.name());
    }

    let product = product.to_vec()?;
    let wrong = product.iter().zip(&expected).filter(|(found, expected)| found != expected).count();
    if wrong > 0 {
        eprintln!("{wrong} elements differ from those of the plain product");
        return Ok(ExitCode::FAILURE);
    }
    println!("all {ROWS} by {COLUMNS} elements equal those of the plain product");
    common::print_checksum(product);
    Ok(ExitCode::SUCCESS)
}
