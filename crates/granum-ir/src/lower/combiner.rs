//! Reducers, as the patterns use them.

use crate::Type;
use crate::syntax::Callee;
use crate::translate::{Flow, Translator, Value};

/// A reducer, in the kernel language.
pub struct Combiner {
    /// The type of a partial result.
    pub partial: Type,
    /// Its size in bytes, at most [`super::status::MAX_PARTIAL_BYTES`].
    pub partial_size: usize,
    /// Takes nothing.
    pub identity: Callee,
    /// Makes a partial result of an item's value and its row-major position.
    pub lift: Callee,
    /// Takes two partial results.
    pub join: Callee,
}

impl Combiner {
    pub(crate) fn identity(&self, out: &mut Translator) -> Flow {
        out.call(&self.identity, Vec::new())
    }

    pub(crate) fn join_into(&self, out: &mut Translator, left: &Value, right: Value) -> Flow<()> {
        let arguments = vec![out.read(left.clone())?, out.read(right)?];
        let joined = out.call(&self.join, arguments)?;
        out.store(left, joined)
    }

    /// One step of an exclusive scan: `total` takes in the value at `place`, and leaves its old one.
    pub(crate) fn pass(&self, out: &mut Translator, total: &Value, place: &Value) -> Flow<()> {
        let value = out.read(place.clone())?;
        out.store(place, total.clone())?;
        self.join_into(out, total, value)
    }
}
