//! Guards the one case in which a shared reference is not as good as a copy.
//!
//! A variable of type `&T` is storage for a `T`. Rust lets it be pointed elsewhere while something
//! still reads the old target through it, and here that reader would see the new one.

use super::value::Cell;
use super::{Flow, Shape, Translator, Value, unsupported};
use crate::code::Var;

impl Translator {
    /// Notes that something may go on reading `place` after this point. Returns what is new.
    pub(super) fn note_alias(&mut self, place: &Value) -> Vec<Var> {
        let mut added = Vec::new();
        place.map_cells(&mut |cell| {
            if let Cell::Var { var, writable: true, .. } = *cell
                && self.aliased.insert(var)
            {
                added.push(var);
            }
            cell.clone()
        });
        added
    }

    /// The same, for as long as `build` runs.
    pub(super) fn while_aliased<T>(
        &mut self,
        place: &Value,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let added = self.note_alias(place);
        let result = build(self);
        added.iter().for_each(|var| _ = self.aliased.remove(var));
        result
    }

    /// Checks the assignment of a value that holds a reference.
    pub(super) fn check_repointing(&self, place: &Value) -> Flow<()> {
        let is_aliased =
            |cell: &Cell| matches!(cell, Cell::Var { var, .. } if self.aliased.contains(var));
        // A handle has a lifetime, but is a value of its own.
        if !matches!(place, Value::Parts(Shape::View(_), _)) && place.any_cell(&is_aliased) {
            return unsupported(
                "a `&` reference is pointed elsewhere after a closure or a `&mut` has borrowed it, or in its \
                 own index; keep a copy of the value instead, or declare a new reference",
            );
        }
        Ok(())
    }
}
