//! The phase in which anybody may update any element.
//!
//! There is one mechanism, the CPU's atomics. A rank applies them itself within its node, and asks
//! the owner to apply them on another.

use granum::__private::syntax::AtomicOp;
use granum::{
    Atomic, AtomicNumber, AtomicView, Element, Integer, Memory, Portable, Result, ViewRef,
};

use super::parts::{Block, Parts, ask};
use super::{Phase, RemoteView};
use crate::distribution::{Piece, Selection};
use crate::exchange::Exchange;
use crate::invalid;
use crate::message::Message;
use crate::world::unpack;

/// A remote view that any thread of any rank may update, from [`RemoteView::atomic`].
pub struct AtomicPhase<'a, T, const R: usize> {
    parts: &'a Parts<T, R>,
    exchange: &'a Exchange,
    service: u64,
    whole: Result<&'a mut ViewRef<T, R>>,
}

/// An element of a remote view, from [`AtomicPhase::at`].
///
/// Its operations are those of [`Atomic`]. Each is complete on return, takes a round trip if the
/// element is on another node, and fails only if the transport does.
pub struct RemoteAtomic<'a, T, const R: usize> {
    phase: &'a AtomicPhase<'a, T, R>,
    piece: Piece<R>,
}

#[derive(Clone, Copy, PartialEq, Portable, Element)]
struct Operation(u8);

impl Operation {
    const LOAD: Self = Self(0);
    const STORE: Self = Self(1);
    const SWAP: Self = Self(2);
    const COMPARE_EXCHANGE: Self = Self(3);
    const ADD: Self = Self(4);
    const SUB: Self = Self(5);
    const MUL: Self = Self(6);
    const MIN: Self = Self(7);
    const MAX: Self = Self(8);
    const AND: Self = Self(9);
    const OR: Self = Self(10);
    const XOR: Self = Self(11);

    /// Applies it to each element of `block` with its operand, and returns the old values, if any.
    /// A comparison has one element, and as operands the value to expect and the new one.
    fn apply<T: AtomicNumber, const R: usize>(self, block: &Block<T, R>, operands: &[T]) -> Vec<T> {
        // SAFETY: the caller is in the atomic phase or answers a rank that is, so all access is
        // atomic. An `Atomic` is laid out as its value.
        let cells = block.addresses().map(|element| unsafe { &*element.cast::<Atomic<T>>() });
        let apply = |(cell, &value): (&Atomic<T>, &T)| match self {
            Self::SWAP => cell.swap(value),
            Self::COMPARE_EXCHANGE => T::apply(cell, AtomicOp::CompareAndSwap, value, operands[1]),
            Self::ADD => cell.fetch_add(value),
            Self::SUB => cell.fetch_sub(value),
            Self::MUL => cell.fetch_mul(value),
            Self::MIN => cell.fetch_min(value),
            Self::MAX => cell.fetch_max(value),
            Self::AND => T::apply(cell, AtomicOp::And, value, value),
            Self::OR => T::apply(cell, AtomicOp::Or, value, value),
            Self::XOR => T::apply(cell, AtomicOp::Xor, value, value),
            Self(other) => unreachable!("there is no operation {other}"),
        };
        match self {
            Self::LOAD => cells.map(Atomic::load).collect(),
            Self::STORE => {
                cells.zip(operands).for_each(|(cell, &value)| cell.store(value));
                Vec::new()
            }
            _ => cells.zip(operands).map(apply).collect(),
        }
    }
}

impl<T: AtomicNumber, const R: usize> RemoteView<'_, T, R> {
    /// Enters the atomic phase, in which every access to an element is indivisible.
    ///
    /// # Errors
    /// As for [`RemoteView::local`].
    #[track_caller]
    pub fn atomic(&mut self) -> Result<AtomicPhase<'_, T, R>> {
        let (exchange, service) = (&*self.world.exchange, self.service(Phase::Atomic));
        if self.phase != Phase::Atomic && self.parts.spans_nodes() {
            self.parts.serve(exchange, service, |block, mut request| {
                Message::new()
                    .with_all(&request.pop::<Operation>().apply(&block, &request.pop_all()))
            });
        }
        self.enter(Phase::Atomic)?;
        let whole = match self.whole {
            Some(ref mut whole) => Ok(&mut **whole),
            None => Err(self.why_not_whole()),
        };
        Ok(AtomicPhase { parts: &self.parts, exchange, service, whole })
    }
}

impl<T: AtomicNumber, const R: usize> AtomicPhase<'_, T, R> {
    /// The global array as an atomic view, in which a kernel updates any rank's elements directly.
    ///
    /// # Errors
    /// As for [`ReadPhase::whole`](crate::ReadPhase::whole).
    pub fn whole(&mut self) -> Result<AtomicView<'_, T, R>> {
        self.whole.as_mut().map(|whole| whole.atomic()).map_err(|error| error.clone())
    }

    /// The element at a global index.
    ///
    /// # Errors
    /// The index is out of range.
    pub fn at(&self, index: [usize; R]) -> Result<RemoteAtomic<'_, T, R>> {
        let Parts { label, distribution, .. } = self.parts;
        let Some((rank, start)) = distribution.locate(index) else {
            return Err(invalid(format!(
                "index {index:?} is out of range for remote view `{label}` with extents {:?}",
                distribution.extents()
            )));
        };
        let local = Selection { start, steps: [1; R], extents: [1; R] };
        Ok(RemoteAtomic {
            phase: self,
            piece: Piece { rank, positions: [const { 0..1 }; R], local },
        })
    }

    /// Stores `source` in the box of its extents whose corner is the global index `start`.
    ///
    /// The box may span ranks, whose programs take no part. The stores are complete on return.
    ///
    /// # Errors
    /// The box is out of range, or a copy or the transport fails.
    pub fn put(&self, start: [usize; R], source: &ViewRef<T, R, impl Memory>) -> Result<()> {
        self.put_strided(start, [1; R], source)
    }

    /// Like [`AtomicPhase::put`], with `steps` between the global indices along each axis.
    pub fn put_strided(
        &self,
        start: [usize; R],
        steps: [usize; R],
        source: &ViewRef<T, R, impl Memory>,
    ) -> Result<()> {
        let pieces = self.parts.pieces(Selection { start, steps, extents: source.extents() })?;
        let values = pieces.iter().map(|piece| source.slice(piece.positions.clone()).to_vec());
        let values = values.collect::<Result<Vec<_>>>()?;
        self.apply(Operation::STORE, pieces.iter().zip(values.iter().map(Vec::as_slice))).map(drop)
    }

    /// Like [`ReadPhase::get`](crate::ReadPhase::get), by a load of each element.
    pub fn get(&self, start: [usize; R], target: &mut ViewRef<T, R, impl Memory>) -> Result<()> {
        self.get_strided(start, [1; R], target)
    }

    /// Like [`AtomicPhase::get`], with `steps` between the global indices along each axis.
    pub fn get_strided(
        &self,
        start: [usize; R],
        steps: [usize; R],
        target: &mut ViewRef<T, R, impl Memory>,
    ) -> Result<()> {
        let pieces = self.parts.pieces(Selection { start, steps, extents: target.extents() })?;
        let loaded = self.apply(Operation::LOAD, pieces.iter().map(|piece| (piece, &[][..])))?;
        let mut pieces = pieces.into_iter().zip(loaded);
        pieces
            .try_for_each(|(piece, values)| unpack(&mut target.slice_mut(piece.positions), &values))
    }

    /// Sends all requests before it waits for any, and returns the old values of each piece.
    fn apply<'p>(
        &self,
        operation: Operation,
        pieces: impl Iterator<Item = (&'p Piece<R>, &'p [T])>,
    ) -> Result<Vec<Vec<T>>> {
        let (mut olds, mut tickets) = (Vec::new(), Vec::new());
        for (piece, operands) in pieces {
            if let Some(block) = self.parts.block(piece.rank, piece.local) {
                olds.push(operation.apply(&block, operands));
            } else {
                let request = Message::new().with_all(operands).with(operation);
                tickets.push((olds.len(), ask(self.exchange, self.service, piece, request)?));
                olds.push(Vec::new());
            }
        }
        for (position, ticket) in tickets {
            olds[position] = self.exchange.answer(ticket)?.pop_all();
        }
        Ok(olds)
    }
}

macro_rules! operations {
    ($bound:ident: $($name:ident $operation:ident),*) => {
        impl<T: AtomicNumber + $bound, const R: usize> RemoteAtomic<'_, T, R> {$(
            #[doc = concat!("As [`Atomic::", stringify!($name), "`].")]
            pub fn $name(&self, value: T) -> Result<T> {
                self.fetch(Operation::$operation, &[value])
            }
        )*}
    };
}

operations!(Element: swap SWAP, fetch_add ADD, fetch_sub SUB, fetch_mul MUL, fetch_min MIN, fetch_max MAX);
operations!(Integer: fetch_and AND, fetch_or OR, fetch_xor XOR);

impl<T: AtomicNumber, const R: usize> RemoteAtomic<'_, T, R> {
    fn fetch(&self, operation: Operation, operands: &[T]) -> Result<T> {
        Ok(self.phase.apply(operation, [(&self.piece, operands)].into_iter())?[0][0])
    }

    /// As [`Atomic::load`].
    pub fn load(&self) -> Result<T> {
        self.fetch(Operation::LOAD, &[])
    }

    /// As [`Atomic::store`].
    pub fn store(&self, value: T) -> Result<()> {
        self.swap(value).map(drop)
    }

    /// As [`Atomic::compare_exchange`].
    pub fn compare_exchange(&self, current: T, new: T) -> Result<Result<T, T>> {
        let old = self.fetch(Operation::COMPARE_EXCHANGE, &[current, new])?;
        Ok(if old.portable_same_bits(current).0 { Ok(old) } else { Err(old) })
    }

    /// As [`Atomic::fetch_update`], with a round trip for each try. It serves for any other operator.
    pub fn fetch_update(&self, mut change: impl FnMut(T) -> Option<T>) -> Result<Result<T, T>> {
        let mut old = self.load()?;
        while let Some(new) = change(old) {
            let Err(seen) = self.compare_exchange(old, new)? else { return Ok(Ok(old)) };
            old = seen;
        }
        Ok(Err(old))
    }
}
