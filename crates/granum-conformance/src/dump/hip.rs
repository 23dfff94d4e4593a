//! Compiles dumped HIP sources with hiprtc, for each family of AMD GPUs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use granum_backend::hip::hiprtc;
use libtest_mimic::{Arguments, Failed, Trial};

use super::{cover, files};
use crate::suite::in_own_process;

const TARGETS: [&str; 3] = ["gfx90a", "gfx942", "gfx1100"];

/// Starting a compile costs as much as several kernels do, so this many share one.
const BATCH: usize = 32;

/// Only the code generator finds that this takes too much shared memory.
const OVERSIZED_KERNEL: &str = r#"
extern "C" __global__ void control(int* data) {
    __shared__ int large[1 << 16];
    large[data[0]] = 1;
    __syncthreads();
    data[threadIdx.x] = large[threadIdx.x];
}"#;

pub fn run(folder: &Path, all: bool) -> Result<ExitCode, Failed> {
    let mut paths = files(folder, "hip")?;
    if !all {
        let sources = paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
        let (chosen, forms) = cover::choose(&sources);
        println!("{} of {} sources hold all {forms} forms of line", chosen.len(), paths.len());
        paths = chosen.into_iter().map(|at| paths[at].clone()).collect();
    }
    let neighbour = paths[0].clone();
    let mut trials = vec![
        Trial::test("control::a_fault_late_in_a_batch_is_caught", || batch_control(neighbour)),
        Trial::test("control::a_new_operand_type_is_chosen", cover_control),
    ];
    for (number, batch) in paths.chunks(BATCH).enumerate() {
        for target in TARGETS {
            let batch = batch.to_vec();
            let compile = move || Ok(compile_apart(target, &batch)?);
            trials.push(Trial::test(format!("{target}::batch_{number}"), compile));
        }
    }
    Ok(libtest_mimic::run(&Arguments::default(), trials).exit_code())
}

/// Compiles the files as one program. With none, it only asks whether hiprtc knows the target.
pub fn compile(target: &str, paths: &[PathBuf]) -> Result<(), Failed> {
    if paths.is_empty() {
        return Ok(hiprtc::check(target)?);
    }
    let mut program = String::new();
    for (number, path) in paths.iter().enumerate() {
        let source = format!("#line 1 {path:?}\n{}\n", fs::read_to_string(path)?);
        // The first stays as a device gets it, where its names could clash with hiprtc's own.
        if number == 0 {
            program += &source;
        } else {
            let source = source.replace(r#"extern "C" __global__"#, "__global__");
            program += &format!("namespace source_{number} {{\n{source}}}\n");
        }
    }
    hiprtc::compile(&program, target)?;
    Ok(())
}

/// hiprtc compiles one program at a time in a process.
fn compile_apart(target: &str, paths: &[PathBuf]) -> Result<(), String> {
    let mut arguments = vec![Path::new("hiprtc"), Path::new(target)];
    arguments.extend(paths.iter().map(PathBuf::as_path));
    in_own_process(&arguments).map(drop)
}

fn batch_control(neighbour: PathBuf) -> Result<(), Failed> {
    let planted = tempfile::NamedTempFile::new()?;
    fs::write(&planted, OVERSIZED_KERNEL)?;
    match compile_apart(TARGETS[0], &[neighbour, planted.path().into()]) {
        Err(failure) if failure.contains("local memory") => Ok(()),
        Err(failure) => Err(format!("expected `local memory`, but got: {failure}").into()),
        Ok(()) => Err("the planted fault was not found".into()),
    }
}

fn cover_control() -> Result<(), Failed> {
    let sources = [
        "u32 t1, t2;\nt1 = min(t2, 7);",
        "u32 sum_v3, t40;\nsum_v3 = min(t40, 0x80);",
        "u32 t1;\ni64 t2;\nt1 = t2;",
        "u32 t1;\ni64 t2;\nt1 = t2;\nt1 = min(t2, 7);",
    ];
    let (chosen, _) = cover::choose(&sources.map(String::from));
    assert!(chosen.contains(&3) && chosen.contains(&0) != chosen.contains(&1), "{chosen:?}");
    Ok(())
}
