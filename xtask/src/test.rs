//! `cargo xtask test`: every check, and an account of what could not be checked here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::process::{Run, cargo, command};
use crate::workspace::Workspace;
use crate::{install, vectors};

type Step = fn(&mut Checks) -> Result<()>;

const STEPS: [(&str, Step); 10] = [
    ("fmt", |_| cargo("fmt --all --check").run()),
    ("clippy", clippy),
    ("tests", tests),
    ("doc-tests", |_| cargo("test --workspace --doc --no-fail-fast -- --quiet").run()),
    ("rustdoc", rustdoc),
    ("drivers", drivers),
    ("conformance", conformance),
    ("surface", surface),
    ("matrices", matrices),
    ("vectors", vector_instructions),
];

/// The one back end that CI may lack.
const REAL_GPU: &str = "cuda";
/// This back end opens only where NVRTC is installed.
const CUDA_ON_CPU: &str = "cuda-on-cpu";

pub fn step_names() -> [&'static str; STEPS.len()] {
    STEPS.map(|(name, _)| name)
}

pub fn run(workspace: &Workspace, chosen: &[&str]) -> Result<()> {
    install::prepare()?;
    let mut checks = Checks { workspace, programs: None, missing: BTreeMap::new() };
    let mut outcomes = Vec::new();
    for (name, step) in STEPS.into_iter().filter(|(name, _)| chosen.contains(name)) {
        println!("\n==== {name}");
        let start = Instant::now();
        outcomes.push((name, step(&mut checks), start.elapsed()));
    }

    println!("\n==== summary");
    for (name, outcome, time) in &outcomes {
        let verdict = outcome.as_ref().map_or_else(|e| format!("FAILED: {e:#}"), |()| "ok".into());
        println!("{name:12} {:4} s  {verdict}", time.as_secs());
    }
    for (what, reason) in &checks.missing {
        println!("not tested: {what}: {reason}");
    }
    ensure!(outcomes.iter().all(|(_, outcome, _)| outcome.is_ok()), "a step failed");
    let required: Vec<_> = checks.missing.into_keys().filter(|&what| what != REAL_GPU).collect();
    let is_ci = env::var("CI").is_ok_and(|value| value == "true");
    ensure!(!is_ci || required.is_empty(), "CI must test {}", required.join(", "));
    Ok(())
}

struct Checks<'a> {
    workspace: &'a Workspace,
    /// The folder of the binaries and examples, once they are built.
    programs: Option<PathBuf>,
    /// Back ends and files that a step went without, each with the reason.
    missing: BTreeMap<&'static str, String>,
}

impl Checks<'_> {
    fn program(&mut self, name: &str) -> Result<Command> {
        let folder = self.programs.take().map_or_else(|| self.workspace.test_programs(), Ok)?;
        Ok(command(self.programs.insert(folder).join(name), 20))
    }

    /// Those of `backends` that open here.
    fn available(&mut self, backends: &[&'static str]) -> Result<Vec<&'static str>> {
        let mut available = Vec::new();
        for &backend in backends {
            match self.program("granum-conformance")?.args(["probe", backend]).read() {
                Ok(_) => available.push(backend),
                Err(error) => _ = self.missing.insert(backend, format!("{error:#}")),
            }
        }
        Ok(available)
    }

    /// The names that `Device::new` opens here.
    fn devices(&mut self) -> Result<Vec<&'static str>> {
        Ok([vec!["serial", "threads"], self.available(&["opencl", REAL_GPU])?].concat())
    }

    /// A file or folder that is kept outside the repository.
    fn outside(&mut self, what: &'static str, path: PathBuf) -> Option<PathBuf> {
        let path = self.workspace.root.join(path);
        if path.exists() {
            return Some(path);
        }
        self.missing.insert(what, format!("there is no {}", path.display()));
        None
    }
}

/// Runs a test target that is declared `test = false`.
fn named_test(target: &str) -> Command {
    // With `--package`, features would differ from the other steps', and all would be rebuilt.
    cargo(&format!("test --workspace --test {target} -- --quiet"))
}

fn clippy(_: &mut Checks) -> Result<()> {
    cargo("clippy --workspace --all-targets -- -D warnings").run()?;
    // `--all-targets` leaves out those that are declared `test = false`.
    cargo("clippy --workspace --test * -- -D warnings").run()
}

fn tests(checks: &mut Checks) -> Result<()> {
    let devices = checks.devices()?.join(",");
    cargo("test --workspace --tests --no-fail-fast -- --quiet")
        .env("GRANUM_TEST_DEVICES", devices)
        .run()
}

fn rustdoc(_: &mut Checks) -> Result<()> {
    cargo("doc --workspace --no-deps --keep-going").env("RUSTDOCFLAGS", "-Dwarnings").run()
}

fn drivers(checks: &mut Checks) -> Result<()> {
    for (target, backend) in [("opencl", "opencl"), ("nvrtc", CUDA_ON_CPU)] {
        if !checks.available(&[backend])?.is_empty() {
            named_test(target).run()?;
        }
    }
    Ok(())
}

fn conformance(checks: &mut Checks) -> Result<()> {
    let mut backends = checks.devices()?;
    backends.extend(["threads-1", "threads-2", "threads-5"]);
    backends.extend(checks.available(&["oclgrind", CUDA_ON_CPU])?);
    checks.program("granum-conformance")?.args(["run", &backends.join(","), "--quiet"]).run()
}

fn surface(checks: &mut Checks) -> Result<()> {
    if let Some(original) = checks.outside("the original surface.rs", "../shared/surface.rs".into())
    {
        let copy = "crates/granum/examples/surface.rs";
        ensure!(fs::read(copy)? == fs::read(&original)?, "{copy} is not {}", original.display());
    }
    let dump = checks.workspace.fresh_folder("surface-kernels")?;
    for device in checks.devices()? {
        let mut surface = checks.program("examples/surface")?;
        let output = surface.env("GRANUM_DEVICE", device).env("GRANUM_DUMP", &dump).read()?;
        ensure!(output.trim() == "surface ok", "on {device}, surface printed: {output}");
        println!("surface ok on {device}");
    }
    if !checks.available(&[CUDA_ON_CPU])?.is_empty() {
        checks.program("granum-conformance")?.arg("spills").arg(dump).run()?;
    }
    Ok(())
}

fn matrices(checks: &mut Checks) -> Result<()> {
    let folder = env::var_os("GRANUM_MATRICES").unwrap_or("../shared/matrices".into());
    let Some(folder) = checks.outside("the public matrices", folder.into()) else { return Ok(()) };
    let devices = checks.devices()?.join(",");
    named_test("matrices").env("GRANUM_MATRICES", folder).env("GRANUM_TEST_DEVICES", devices).run()
}

fn vector_instructions(checks: &mut Checks) -> Result<()> {
    if cfg!(target_arch = "x86_64") {
        return vectors::check(checks.workspace);
    }
    checks.missing.insert("AVX2 code", "this processor is not x86-64".to_owned());
    Ok(())
}
