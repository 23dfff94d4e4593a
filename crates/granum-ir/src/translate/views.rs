//! Indexing and slicing of views and arrays, with their bounds checks.

use std::rc::Rc;

use super::{Flow, Shape, Translator, Value, in_memory, unsupported};
use crate::code::Operand;
use crate::fault::{OFFSET_DIFFERS, Site};
use crate::syntax::BinaryOp;
use crate::{Access, Scalar, Type, ViewType};

/// A handle on a view. As a [`Value`] its parts are these operands, in this order.
pub(super) struct Handle {
    pub ty: Rc<ViewType>,
    pub pointer: Operand,
    /// The view's position among the launch's views, by which a fault finds its label.
    pub number: Operand,
    pub extents: Vec<Operand>,
    pub strides: Vec<Operand>,
    /// The iteration's own coordinate on each pinned axis.
    pub pins: Vec<Operand>,
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        let parts =
            [vec![handle.pointer, handle.number], handle.extents, handle.strides, handle.pins];
        Self::Parts(Shape::View(handle.ty), parts.concat().into_iter().map(Self::from).collect())
    }
}

pub(super) fn withheld<T>(name: &str) -> Flow<T> {
    unsupported(format!(
        "it writes `{name}`, and a method or helper also reaches that view through the whole \
         struct, which would be a data race; pass the helper its own piece, as in `&mut {name}[i]`"
    ))
}

impl Translator {
    pub(super) fn handle(&mut self, view: Value) -> Flow<Handle> {
        let (ty, parts) = match view.target() {
            Value::Parts(Shape::View(ty), parts) => (ty, parts),
            Value::Withheld(name) => return withheld(name),
            _ => return unsupported("only arrays and views can be indexed"),
        };
        let mut parts =
            parts.into_iter().map(|part| self.operand(part)).collect::<Flow<Vec<_>>>()?;
        let pins = parts.split_off(2 + 2 * ty.rank);
        let strides = parts.split_off(2 + ty.rank);
        let extents = parts.split_off(2);
        Ok(Handle { ty, pointer: parts[0], number: parts[1], extents, strides, pins })
    }

    /// The place `base[index]`.
    pub(super) fn index(&mut self, base: Value, index: Value) -> Flow {
        let (base, index) = (base.target(), index.target());
        if let Value::Array(..) | Value::Parts(Shape::List, _) = base {
            let (len, at) = (base.len()?, self.operand(index)?);
            if self.prover.fixed_bounds(at).1 >= len as i128 {
                let outside = self.binary(BinaryOp::Ge, at, Operand::size(len));
                self.fail_if(outside, Site::Array { len }, &[at])?;
            }
            return self.element(&base, at);
        }
        let handle = self.handle(base)?;
        let index = match index {
            Value::Scalar(_) => Value::Parts(Shape::List, vec![index]),
            array => array,
        };
        let coordinates = (0..handle.ty.rank).map(|axis| {
            let coordinate = self.element(&index, Operand::size(axis))?;
            self.operand(coordinate).map(Some)
        });
        let coordinates = coordinates.collect::<Flow<_>>()?;
        let pointer = self.locate(&handle, coordinates)?;
        match (handle.ty.access, &*handle.ty.element) {
            (Access::Atomic, &Type::Scalar(scalar)) => {
                Ok(Value::Parts(Shape::Atomic(scalar), vec![pointer.into()]))
            }
            (_, element) => in_memory(element, pointer, 0, &[]),
        }
    }

    /// A handle on what lies along the axes whose coordinate is `None`.
    pub(super) fn slice(&mut self, view: Value, coordinates: Vec<Option<Operand>>) -> Flow {
        let handle = self.handle(view)?;
        let kept = |all: &[Operand]| -> Vec<_> {
            all.iter().zip(&coordinates).filter(|(_, at)| at.is_none()).map(|(x, _)| *x).collect()
        };
        let (extents, strides) = (kept(&handle.extents), kept(&handle.strides));
        let ty = ViewType { rank: extents.len(), pinned_axes: Vec::new(), ..(*handle.ty).clone() };
        let pointer = self.locate(&handle, coordinates)?;
        let number = handle.number;
        Ok(Handle { ty: Rc::new(ty), pointer, number, extents, strides, pins: Vec::new() }.into())
    }

    /// Checks the given coordinates, and returns the address of the first element that has them.
    fn locate(&mut self, handle: &Handle, mut coordinates: Vec<Option<Operand>>) -> Flow<Operand> {
        // What the kernel wrote on a pinned axis is not trusted: this is what rules out races.
        let mut differs = Operand::FALSE;
        for (&axis, &own) in handle.ty.pinned_axes.iter().zip(&handle.pins) {
            if let Some(written) = coordinates[axis].replace(own).filter(|_| handle.ty.is_shifted) {
                let written = self.cast(written, Scalar::I64);
                let is_other = self.binary(BinaryOp::Ne, written, own);
                differs = self.binary(BinaryOp::BitOr, differs, is_other);
            }
        }
        let (mut outside, mut elements) = (Operand::FALSE, Operand::size(0));
        let mut record = [&[handle.number][..], &handle.extents].concat();
        for (axis, coordinate) in coordinates.iter().enumerate() {
            let Some(coordinate) = *coordinate else { continue };
            let proved = self.prover.claim(coordinate, handle.extents[axis]) && self.trusts_proof;
            // A negative coordinate becomes a huge one.
            let at = self.cast(coordinate, Scalar::U64);
            if !proved {
                let beyond = self.binary(BinaryOp::Ge, at, handle.extents[axis]);
                outside = self.binary(BinaryOp::BitOr, outside, beyond);
            }
            elements = self.advance(elements, at, handle.strides[axis]);
            record.push(at);
        }
        let fixed = coordinates.iter().map(Option::is_some).collect();
        self.fail_if(outside, Site::View { fixed }, &record)?;
        self.fail_if(differs, Site::Text(OFFSET_DIFFERS), &[])?;
        let bytes = self.binary(BinaryOp::Mul, elements, Operand::size(handle.ty.element_size));
        Ok(self.offset(handle.pointer, bytes))
    }
}
