//! Printing from a device. A kernel logs the values, and the host formats them at its next wait, so
//! the text is Rust's own on every back end.
//!
//! The log lies in the [`status`] buffer. An entry has the launch's number, the item's position and
//! the site, then the values in Rust's layout.

use crate::code::{Op, Operand};
use crate::fault::Site;
use crate::syntax::AtomicOp;
use crate::syntax::BinaryOp::{Add, Le, Lt};
use crate::translate::{Flow, Stop, Translator, Value, in_memory};
use crate::{Scalar, Type, status};

/// What one queue can log between two waits.
pub const BYTES: usize = 1 << 20;

const HEADER_WORDS: usize = 3;
/// In place of a launch's number, it marks the end of a log that is full.
const END: u64 = u64::MAX;

/// Prints the values at the start of an entry's words.
#[derive(Clone, Copy, Debug)]
pub struct Print(pub unsafe fn(&[u64]));

/// Sites are compared only to share them, which these need not be.
impl PartialEq for Print {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

/// A line that a device logged.
pub struct Entry<'a> {
    launch: u64,
    /// What prints `values`.
    pub print: Print,
    /// The values, in Rust's layout.
    pub values: &'a [u64],
}

/// The entries in `words`, by launch and then by item. `site` finds a site of a launch.
pub fn read<'a>(mut words: &[u64], site: impl Fn(u64, usize) -> &'a Site) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    while let &[launch, position, number, ref rest @ ..] = words
        && launch != END
    {
        let &Site::Print(print, len) = site(launch, number as usize) else {
            unreachable!("only a print logs")
        };
        entries.push((position, Entry { launch, print, values: &rest[..len] }));
        words = &rest[len..];
    }
    entries.sort_by_key(|(position, entry)| (entry.launch, *position));
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// Where the running iteration logs, and under what name.
#[derive(Clone, Copy)]
pub(crate) struct Author {
    pub buffer: usize,
    pub launch_word: usize,
    pub position: Operand,
}

impl Translator {
    pub(crate) fn log(&mut self, ty: &Type, bytes: usize, print: Print, values: Value) -> Flow<()> {
        let Some(Author { buffer, launch_word, position }) =
            self.author.filter(|_| self.faults.target.is_some())
        else {
            return Err(Stop::Unsupported("a reducer cannot print".into()));
        };
        let (size, word) = (Operand::size, Type::Scalar(Scalar::U64));
        let (site, len) = (self.faults.sites.len(), bytes.div_ceil(8));
        self.faults.sites.push(Site::Print(print, len));

        // The counter starts at all ones, as the rest of the buffer's head does.
        let (counter, taken) =
            (status::address(self, buffer, size(status::LOGGED)), size(8 * (HEADER_WORDS + len)));
        let old = self.compute(Scalar::U64, Op::Atomic(AtomicOp::Add, counter, vec![taken]));
        let start = self.binary(Add, old, size(1));
        let (end, offset) =
            (self.binary(Add, start, taken), self.binary(Add, start, size(status::LOG)));
        let (starts_inside, fits) =
            (self.binary(Lt, start, size(BYTES)), self.binary(Le, end, size(BYTES)));
        self.when(starts_inside, |this| {
            let (entry, launch) = (status::address(this, buffer, offset), this.word(launch_word));
            let first = this.select(fits, launch, Operand::Const(Scalar::U64, END));
            this.store(&in_memory(&word, entry, 0, &[])?, first.into())?;
            this.when(fits, |this| {
                this.store(&in_memory(&word, entry, 8, &[])?, position.into())?;
                this.store(&in_memory(&word, entry, 16, &[])?, size(site).into())?;
                this.store(&in_memory(ty, entry, 8 * HEADER_WORDS, &[])?, values)
            })
        })
    }
}
