//! Carries what the teams of a reduction return, through the workspace, to the threads that combine
//! it. So a reduction over teams has the order of any other.

use crate::Type;
use crate::code::Operand;
use crate::lower::status;
use crate::translate::{Flow, Stop, Translator, Value, in_memory};

/// Each scalar of a result takes one word.
#[derive(Clone)]
pub(crate) struct StoredResults {
    start: usize,
    /// A value of the results' type, unless no team can return.
    model: Option<Value>,
}

/// The scalars of `value`, in order.
fn scalars(out: &mut Translator, value: Value, found: &mut Vec<Value>) -> Flow<()> {
    match value {
        Value::Scalar(_) => found.push(value),
        Value::Parts(_, parts) => {
            parts.into_iter().try_for_each(|part| scalars(out, part, found))?;
        }
        array => (0..array.len()?).try_for_each(|at| {
            let element = out.element(&array, Operand::size(at))?;
            scalars(out, element, found)
        })?,
    }
    Ok(())
}

fn count_scalars(value: &Value) -> usize {
    match value {
        Value::Parts(_, parts) => parts.iter().map(count_scalars).sum(),
        Value::Array(len, element) => len * count_scalars(element),
        _ => 1,
    }
}

impl StoredResults {
    pub(super) fn new(start: usize) -> Self {
        Self { start, model: None }
    }

    pub(super) fn bytes(&self) -> usize {
        8 * self.model.as_ref().map_or(0, count_scalars)
    }

    /// Each scalar of `value`, with its place among the results.
    fn places(
        &self,
        out: &mut Translator,
        buffer: usize,
        position: Operand,
        value: Value,
    ) -> Flow<Vec<(Value, Value)>> {
        let offset = out.advance(Operand::size(self.start), position, Operand::size(self.bytes()));
        let (pointer, mut found) = (status::address(out, buffer + 1, offset), Vec::new());
        scalars(out, value, &mut found)?;
        let with_place = |(at, value): (usize, Value)| {
            let Value::Scalar(cell) = &value else { unreachable!("only scalars were found") };
            Ok((in_memory(&Type::Scalar(cell.scalar()), pointer, 8 * at, &[])?, value))
        };
        found.into_iter().enumerate().map(with_place).collect()
    }

    pub(super) fn store(
        &mut self,
        out: &mut Translator,
        buffer: usize,
        position: Operand,
        value: Value,
    ) -> Flow<()> {
        self.model = Some(value.clone());
        let places = self.places(out, buffer, position, value)?;
        places.into_iter().try_for_each(|(place, scalar)| out.store(&place, scalar))
    }

    pub fn load(&self, out: &mut Translator, buffer: usize, position: Operand) -> Flow {
        let value = out.allocate_like(self.model.as_ref().ok_or(Stop::Diverged)?, "result");
        for (place, scalar) in self.places(out, buffer, position, value.clone())? {
            out.store(&scalar, place)?;
        }
        Ok(value.frozen())
    }
}
