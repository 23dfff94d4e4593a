//! What `granum solve` prints.

use std::fmt;

use serde::Serialize;

use super::options::{Method, Precond};
use crate::console::duration;
use crate::device_options::describe;

#[derive(Serialize)]
pub struct Report {
    pub rows: usize,
    pub nnz: usize,
    pub device: String,
    pub threads: usize,
    pub ranks: usize,
    pub method: Method,
    pub precond: Precond,
    pub iterations: usize,
    pub converged: bool,
    pub status: String,
    pub residual: f64,
    pub solution_norm: f64,
    pub solution_hash: String,
    pub seconds: Seconds,
}

#[derive(Serialize)]
pub struct Seconds {
    pub read: f64,
    pub setup: f64,
    pub solve: f64,
}

/// 64-bit FNV-1a over the little-endian bytes, so that it is the same on every machine.
pub fn hash(values: &[f64]) -> String {
    const BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    let bytes = values.iter().flat_map(|value| value.to_le_bytes());
    let hash = bytes.fold(BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    format!("{hash:016x}")
}

impl Report {
    pub fn solver(&self) -> &'static str {
        match (self.method, self.precond) {
            (Method::Cg, Precond::None) => "plain CG",
            (Method::Cg, Precond::Jacobi) => "CG with Jacobi",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Seconds { read, setup, solve } = self.seconds;
        let [read, setup, solve] = [read, setup, solve].map(duration);
        writeln!(f, "matrix      {} rows, {} entries", self.rows, self.nnz)?;
        writeln!(f, "device      {}", describe(&self.device, self.threads))?;
        writeln!(f, "method      {}", self.solver())?;
        writeln!(f, "status      {}", self.status)?;
        writeln!(f, "iterations  {}", self.iterations)?;
        writeln!(f, "residual    {:.3e}", self.residual)?;
        writeln!(f, "solution    norm {:.9e}, hash {}", self.solution_norm, self.solution_hash)?;
        writeln!(f, "time        read {read}, setup {setup}, solve {solve}")
    }
}
