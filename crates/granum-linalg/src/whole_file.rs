//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use granum_core::Result;

use crate::errors::io_error;

/// Creates or replaces the file at `path` with what `contents` writes, or leaves it as it was.
///
/// A symbolic link is followed. A pipe or a device cannot be replaced, and is written in place.
///
/// # Errors
/// If `contents` or the file system fails. The message names the file.
pub fn write_whole_file(
    path: impl AsRef<Path>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(path, contents).map_err(|cause| io_error("write", &cause).context(path.display()))
}

fn replace(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        contents(&mut out)?;
        out.flush()
    };
    let existing = path.metadata().ok();
    let target = match &existing {
        Some(metadata) if !metadata.is_file() => return fill(&File::create(path)?),
        Some(_) => path.canonicalize()?,
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    // `create_new` gives the permissions of any new file; a temporary file's own are private.
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
