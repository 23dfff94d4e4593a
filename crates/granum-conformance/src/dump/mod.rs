//! Checks on the sources in a `GRANUM_DUMP` folder, by compilers whose GPU is not here.

mod cover;
pub mod hip;
pub mod spills;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Failed;

/// The folder's files with that extension, in order. There must be one.
fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Failed> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Failed>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{} holds no .{extension} file", folder.display()).into());
    }
    Ok(paths)
}
