//! What is known of each instantiation of a kernel, found at its first launch on any device.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use granum_ir::{Analysis, Dialect, Module, Pattern, Variant};

use crate::language::capture::Capture;
use crate::{Error, ErrorKind, Kernel, LoopIndex, Result};

/// Describes a kernel in its pattern. Its address is the key: instantiations that share an address
/// share their code, and so their description.
pub(crate) type Describer = fn() -> granum_ir::Kernel;

pub(crate) fn describe_for<I: LoopIndex, K: Kernel<I>>() -> granum_ir::Kernel {
    let captures = <K::Captures as Capture>::ty(I::RANK);
    granum_ir::Kernel { body: K::callee(), captures, index: I::ty(), pattern: Pattern::For }
}

pub(crate) struct Program {
    pub describe: Describer,
    pub analysis: Analysis,
}

/// It grows with the program's text, not with its launches, so nothing is ever removed.
static PROGRAMS: RwLock<BTreeMap<usize, &'static Program>> = RwLock::new(BTreeMap::new());

impl Program {
    /// A CPU translates the kernel too: for its proof, and so that it refuses what a GPU would.
    pub fn find(label: &str, describe: Describer) -> Result<&'static Self> {
        let known = PROGRAMS
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&(describe as usize))
            .copied();
        known.map_or_else(|| Self::analyze(label, describe), Ok)
    }

    #[cold]
    fn analyze(label: &str, describe: Describer) -> Result<&'static Self> {
        let kernel = describe();
        let analysis = granum_ir::analyze(&kernel).map_err(|reason| refusal(label, reason))?;
        let program = Self { describe, analysis };
        if std::env::var_os(DUMP_VARIABLE).is_some() {
            program.lower(label, &Variant::default())?;
        }
        let mut programs = PROGRAMS.write().unwrap_or_else(PoisonError::into_inner);
        Ok(programs.entry(describe as usize).or_insert_with(|| Box::leak(Box::new(program))))
    }

    pub fn lower(&self, label: &str, variant: &Variant) -> Result<Module> {
        let module = granum_ir::lower(&(self.describe)(), variant)
            .map_err(|reason| refusal(label, reason))?;
        if let Some(folder) = std::env::var_os(DUMP_VARIABLE) {
            dump(Path::new(&folder), label, &module).map_err(|error| {
                Error::new(
                    ErrorKind::Io,
                    format!("{DUMP_VARIABLE}: cannot write to {folder:?}: {error}"),
                )
            })?;
        }
        Ok(module)
    }
}

pub(crate) fn refusal(label: &str, reason: String) -> Error {
    Error::new(ErrorKind::Kernel, format!("kernel `{label}` cannot run: {reason}"))
}

/// Names a folder that receives the generated source of every kernel.
const DUMP_VARIABLE: &str = "GRANUM_DUMP";

fn dump(folder: &Path, label: &str, module: &Module) -> std::io::Result<()> {
    let stem: String =
        label.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let mut hasher = DefaultHasher::new();
    module.print(Dialect::Cuda).hash(&mut hasher);
    std::fs::create_dir_all(folder)?;
    [Dialect::Cuda, Dialect::Hip, Dialect::OpenCl].into_iter().try_for_each(|dialect| {
        let name = format!("{stem}-{:08x}.{}", hasher.finish() as u32, dialect.extension());
        std::fs::write(folder.join(name), module.print(dialect))
    })
}
