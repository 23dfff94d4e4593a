//! Times `granum bench` and a peer in alternation, so that both meet the same noise.

use std::path::{PathBuf, absolute};
use std::process::Command;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use serde_json::Value;

use crate::process::{Run, command};
use crate::workspace::Workspace;

pub const CASES: &[&str] = &[
    "launch",
    "launch-reduce",
    "triad-small",
    "triad",
    "dot-small",
    "dot",
    "stencil-small",
    "stencil",
    "spmv",
    "cg",
];

/// OpenMP's best settings. Each yields to a value in the environment.
const OPENMP_SETTINGS: [(&str, &str); 3] =
    [("OMP_PROC_BIND", "spread"), ("OMP_PLACES", "cores"), ("OMP_WAIT_POLICY", "active")];

pub struct Options {
    threads: usize,
    rounds: usize,
    device: String,
    granum: Option<PathBuf>,
    peer: Option<PathBuf>,
}

impl Options {
    pub fn parse(arguments: &mut Arguments) -> Result<Self> {
        let cores = thread::available_parallelism()?.get();
        let options = Self {
            threads: arguments.opt_value_from_str("--threads")?.unwrap_or(cores),
            rounds: arguments.opt_value_from_str("--rounds")?.unwrap_or(5),
            device: arguments.opt_value_from_str("--device")?.unwrap_or("threads".to_owned()),
            granum: arguments.opt_value_from_fn("--granum", |path| absolute(path))?,
            peer: arguments.opt_value_from_fn("--peer", |path| absolute(path))?,
        };
        ensure!(options.threads > 0 && options.rounds > 0, "threads and rounds start at 1");
        Ok(options)
    }
}

pub fn run(options: Options, cases: &[&str]) -> Result<()> {
    let Options { threads, rounds, device, granum, peer } = options;
    let granum = granum.map_or_else(|| Workspace::enter()?.release_granum(), Ok)?;
    let peer = peer.map_or_else(|| build_openmp_peer(&Workspace::enter()?), Ok)?;

    println!("{device}, {threads} host threads, {rounds} rounds; ratio = peer's time over ours");
    println!("{:14} {:>10} {:>10} {:>6}  spread", "case", "granum", "peer", "ratio");
    for &case in cases {
        let mut ours = command(&granum, 5);
        ours.args(["bench", "--json", "--device", &device, case]);
        ours.args(["--threads", &threads.to_string()]);
        let mut theirs = command(&peer, 5);
        theirs.arg(case).env("OMP_NUM_THREADS", threads.to_string());
        theirs.envs(OPENMP_SETTINGS.into_iter().filter(|(name, _)| env::var_os(name).is_none()));

        let mut programs = [ours, theirs];
        let mut times = vec![[0.0; 2]; rounds];
        for (round, pair) in times.iter_mut().enumerate() {
            // Neither always runs second, on a machine that the other has just warmed.
            for side in [round % 2, 1 - round % 2] {
                pair[side] = seconds(&mut programs[side], case)?;
            }
        }
        println!("{case:14} {}", row(&times));
    }
    Ok(())
}

fn build_openmp_peer(workspace: &Workspace) -> Result<PathBuf> {
    let peer = workspace.fresh_folder("openmp")?.join("peer");
    command(env::var_os("CXX").unwrap_or("g++".into()), 5)
        .args(["-std=c++17", "-O3", "-march=native", "-fopenmp", "-Wall", "-Wextra"])
        .args(["benches/openmp/peer.cpp", "-o"])
        .arg(&peer)
        .run()?;
    Ok(peer)
}

fn seconds(program: &mut Command, case: &str) -> Result<f64> {
    let report: Value = serde_json::from_str(&program.read()?)?;
    let mut cases = report["cases"].as_array().into_iter().flatten();
    let seconds = cases.find(|entry| entry["name"] == case).and_then(|e| e["seconds"].as_f64());
    seconds.filter(|&seconds| seconds > 0.0).with_context(|| format!("no `{case}` in {report}"))
}

/// From our time and the peer's in each round: both medians, and the median ratio with its range.
fn row(times: &[[f64; 2]]) -> String {
    let summary = |measure: fn(&[f64; 2]) -> f64| {
        let mut values: Vec<_> = times.iter().map(measure).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        [values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]]
    };
    let [_, ours, _] = summary(|[ours, _]| *ours).map(with_unit);
    let [_, peer, _] = summary(|[_, peer]| *peer).map(with_unit);
    let [least, median, most] = summary(|[ours, peer]| peer / ours);
    format!("{ours:>10} {peer:>10} {median:6.2}  {least:.2} to {most:.2}")
}

fn with_unit(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

#[test]
fn ratios_are_taken_within_a_round() {
    let row = row(&[[1e-3, 3e-3], [2e-3, 8e-3], [4e-3, 2e-3], [3e-3, 3e-3]]);
    assert_eq!(row, "   2.50 ms    3.00 ms   2.00  0.50 to 4.00");
}
