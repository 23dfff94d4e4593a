//! Compiled kernels on disk.
//!
//! An entry is a file named by the hash of its key. It holds [`FORMAT`], a checksum, and the
//! contents. The checksum covers the key too, so a file under another's name counts as damaged.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, process};

use blake2b_simd::{Hash, Params};
use etcetera::{BaseStrategy, choose_base_strategy};

use crate::Result;

const FORMAT: &[u8] = b"granum kernel, format 1\n";
const HASH_BYTES: usize = 32;

/// A directory of compiled kernels, which any number of threads and processes may use at once.
///
/// It only ever saves time. A damaged entry is built again, and if entries cannot be written the
/// process prints one warning and goes on.
#[derive(Clone, Debug)]
pub struct DiskCache {
    /// `None` for a user who has no home directory.
    directory: Option<PathBuf>,
}

/// The place of one key, whether or not anything is stored there.
pub(crate) struct Entry<'a> {
    directory: Option<&'a Path>,
    key: Hash,
}

impl DiskCache {
    /// The cache in `GRANUM_CACHE_DIR`, or else in `granum` under `XDG_CACHE_HOME` or `~/.cache`.
    ///
    /// The first write creates the directory, with access for its owner alone.
    pub fn from_env() -> DiskCache {
        let chosen = env::var_os("GRANUM_CACHE_DIR").filter(|path| !path.is_empty());
        let usual = || Some(choose_base_strategy().ok()?.cache_dir().join("granum"));
        Self { directory: chosen.map(PathBuf::from).or_else(usual) }
    }

    /// The bytes stored under `key`, or else those that `build` gives, which are then stored.
    ///
    /// The key must hold all that the bytes depend on: source, options, compiler and device.
    /// Callers that miss at the same time each build.
    ///
    /// # Errors
    /// Only those of `build`.
    pub fn get_or_build(
        &self,
        key: &[&str],
        build: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        self.load_or_build(key, build, Ok)
    }

    /// Like [`get_or_build`](Self::get_or_build), but an entry that `load` rejects is replaced.
    pub(crate) fn load_or_build<T>(
        &self,
        key: &[&str],
        build: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(Vec<u8>) -> Result<T>,
    ) -> Result<T> {
        let entry = self.entry(key);
        if let Some(Ok(loaded)) = entry.read().map(&load) {
            return Ok(loaded);
        }
        let contents = build()?;
        entry.write(&contents);
        load(contents)
    }

    pub(crate) fn entry(&self, key: &[&str]) -> Entry<'_> {
        Entry { directory: self.directory.as_deref(), key: hash(key.iter().map(|s| s.as_bytes())) }
    }
}

impl Entry<'_> {
    /// The contents, if they are there and intact.
    pub(crate) fn read(&self) -> Option<Vec<u8>> {
        let mut file = File::open(self.path_in(self.directory?)).ok()?;
        // The contents will run as code, and the directory may be one that others can write to.
        // SAFETY: the call has no preconditions.
        if file.metadata().ok()?.uid() != unsafe { libc::geteuid() } {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, contents) = bytes.strip_prefix(FORMAT)?.split_at_checked(HASH_BYTES)?;
        (self.checksum(contents) == *checksum).then(|| contents.to_vec())
    }

    pub(crate) fn write(&self, contents: &[u8]) {
        static WARNING: Once = Once::new();

        let problem = match self.directory {
            None => "there is no home directory".to_owned(),
            Some(directory) => match self.replace_in(directory, contents) {
                Ok(()) => return,
                Err(error) => format!("{}: {error}", directory.display()),
            },
        };
        WARNING.call_once(|| {
            // Unlike `eprintln!`, this does not panic when stderr is closed.
            let _ = writeln!(
                io::stderr(),
                "warning: cannot write the kernel cache ({problem}), so each run will compile \
                 its kernels; set GRANUM_CACHE_DIR to a writable directory"
            );
        });
    }

    /// Readers see the old file or the new one. There is no `fsync`: the checksum catches a crash.
    fn replace_in(&self, directory: &Path, contents: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
        let path = self.path_in(directory);
        // Process ids alone repeat among machines and containers that share a home.
        let unique = RandomState::new().hash_one(process::id());
        let temporary = path.with_extension(format!("{unique:016x}.tmp"));
        let mut file =
            OpenOptions::new().write(true).create_new(true).mode(0o600).open(&temporary)?;
        file.write_all(&[FORMAT, self.checksum(contents).as_bytes(), contents].concat())
            .and_then(|()| fs::rename(&temporary, &path))
            .inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    fn path_in(&self, directory: &Path) -> PathBuf {
        directory.join(format!("{}.kernel", self.key.to_hex()))
    }

    fn checksum(&self, contents: &[u8]) -> Hash {
        hash([self.key.as_bytes(), contents])
    }
}

/// Lengths go in too, so that moving a boundary between parts changes the hash.
fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let mut state = Params::new().hash_length(HASH_BYTES).to_state();
    for part in parts {
        state.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    state.finalize()
}

#[cfg(test)]
mod tests;
