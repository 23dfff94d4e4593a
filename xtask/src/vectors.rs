//! Confirms in the disassembly that a release build vectorises its host loops.

use anyhow::{Result, ensure};

use crate::process::{Run, cargo, command};
use crate::workspace::Workspace;

/// Functions of `granum bench` whose kernel multiplies and adds.
const KERNELS: [&str; 3] = ["triad", "dot", "stencil"];

pub fn check(workspace: &Workspace) -> Result<()> {
    // The one change from a default build is that a loop's symbol names its kernel.
    cargo("rustc --release -p granum-cli --bin granum -- -C symbol-mangling-version=v0").run()?;
    let disassembly = command("objdump", 5)
        .args(["--disassemble", "--demangle", "--no-show-raw-insn", "--no-addresses"])
        .arg(workspace.target.join("release/granum"))
        .read()?;
    let mut scalar = Vec::new();
    for kernel in KERNELS {
        let [products, sums] = packed_arithmetic(&disassembly, kernel);
        println!("{kernel}: {products} products and {sums} sums on ymm registers");
        if products == 0 || sums == 0 {
            scalar.push(kernel);
        }
    }
    ensure!(scalar.is_empty(), "no vectorised AVX2 loop for {}", scalar.join(", "));
    Ok(())
}

/// The packed products and sums in the best of the kernel's AVX2 loops.
fn packed_arithmetic(disassembly: &str, kernel: &str) -> [usize; 2] {
    let closure = format!("::{kernel}::{{closure");
    let count = |body: &str, mnemonic| {
        body.lines().filter(|line| line.contains(mnemonic) && line.contains("%ymm")).count()
    };
    disassembly
        .split("\n\n")
        .filter_map(|function| function.split_once('\n'))
        .filter(|(symbol, _)| symbol.contains("avx2") && symbol.contains(&closure))
        .map(|(_, body)| [count(body, "vmulpd"), count(body, "vaddpd")])
        .max()
        .unwrap_or_default()
}

#[test]
fn scalar_and_narrow_code_and_other_kernels_do_not_count() {
    let disassembly = "\
<avx2_loop::<bench::triad::{closure#0}>>:
	vmulpd (%rax),%ymm0,%ymm1
	vaddpd %ymm1,%ymm2,%ymm2

<avx2_loop::<bench::dot::{closure#0}>>:
	vmulsd %xmm0,%xmm1,%xmm1
	vaddpd %xmm0,%xmm1,%xmm1
	vmovupd %ymm0,(%rax)
";
    let counts = KERNELS.map(|kernel| packed_arithmetic(disassembly, kernel));
    assert_eq!(counts, [[1, 1], [0, 0], [0, 0]]);
}
