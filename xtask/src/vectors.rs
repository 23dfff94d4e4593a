//! Confirms in the disassembly that a default release build vectorises its host loops.

use anyhow::{Result, ensure};

use crate::process::{Run, command};
use crate::workspace::Workspace;

pub fn check(workspace: &Workspace) -> Result<()> {
    let disassembly = command("objdump", 5)
        .args(["--disassemble", "--demangle", "--no-show-raw-insn", "--no-addresses"])
        .arg(workspace.release_granum()?)
        .read()?;
    let counts = packed_arithmetic_per_loop(&disassembly);
    let vectorised = counts.iter().filter(|&&count| count > 0).count();
    println!(
        "{vectorised} of {} AVX2 host loops hold packed arithmetic, {} instructions in all",
        counts.len(),
        counts.iter().sum::<usize>()
    );
    ensure!(vectorised > 0, "no host loop is vectorised");
    Ok(())
}

/// For each of Granum's AVX2 functions, the number of sums and products on whole ymm registers.
fn packed_arithmetic_per_loop(disassembly: &str) -> Vec<usize> {
    let is_packed = |line: &&str| {
        let mnemonic = line.split_whitespace().next().unwrap_or_default();
        ["vaddp", "vsubp", "vmulp"].iter().any(|name| mnemonic.starts_with(name))
            && line.contains("%ymm")
    };
    disassembly
        .split("\n\n")
        .filter_map(|function| function.split_once('\n'))
        .filter(|(symbol, _)| symbol.contains("granum") && symbol.contains("avx2"))
        .map(|(_, body)| body.lines().filter(is_packed).count())
        .collect()
}

#[test]
fn scalar_narrow_and_foreign_code_does_not_count() {
    let disassembly = "\
<granum_core::avx2>:\n\tvmulpd (%rax),%ymm0,%ymm1\n\tvaddps %ymm1,%ymm2,%ymm2\n\tret\n
<granum_core::avx2>:\n\tvaddsd %xmm0,%xmm1,%xmm1\n\tvaddpd %xmm0,%xmm1,%xmm1\n\tvmovupd %ymm0,(%rax)\n
<memchr::avx2>:\n\tvaddpd %ymm0,%ymm1,%ymm1\n";
    assert_eq!(packed_arithmetic_per_loop(disassembly), [2, 0]);
}
