//! The phase in which nobody writes.

use granum::{Element, Host, Memory, Result, SubView, ViewRef, deep_copy};

use super::parts::{Block, Parts, ask};
use super::{Phase, RemoteView};
use crate::distribution::Selection;
use crate::exchange::Exchange;
use crate::message::Message;
use crate::world::unpack;

/// A remote view that any thread of any rank may read, from [`RemoteView::read`].
pub struct ReadPhase<'a, T, const R: usize> {
    parts: &'a Parts<T, R>,
    exchange: &'a Exchange,
    service: u64,
    own: SubView<'a, T, R>,
    whole: Result<&'a ViewRef<T, R>>,
}

impl<T: Element, const R: usize> RemoteView<'_, T, R> {
    /// Enters the read phase, in which every rank sees all that was written before it.
    ///
    /// # Errors
    /// As for [`RemoteView::local`].
    #[track_caller]
    pub fn read(&mut self) -> Result<ReadPhase<'_, T, R>> {
        let (exchange, service) = (&*self.world.exchange, self.service(Phase::Read));
        if self.phase != Phase::Read && self.parts.spans_nodes() {
            self.parts.serve(exchange, service, elements_of);
        }
        self.enter(Phase::Read)?;
        let whole = self.whole.as_deref().ok_or_else(|| self.why_not_whole());
        let own = self.padded.slice(self.interior());
        Ok(ReadPhase { parts: &self.parts, exchange, service, own, whole })
    }
}

fn elements_of<T: Element, const R: usize>(block: Block<T, R>, _: Message) -> Message {
    // SAFETY: the rank that asks is in the read phase, so this one has entered it and not left.
    let elements: Vec<T> = block.addresses().map(|element| unsafe { element.read() }).collect();
    Message::new().with_all(&elements)
}

impl<'a, T: Element, const R: usize> ReadPhase<'a, T, R> {
    /// This rank's part, indexed from zero.
    pub fn own(&self) -> &ViewRef<T, R> {
        &self.own
    }

    /// The global array as a plain view, in which a kernel reads any rank's elements by a load.
    ///
    /// # Errors
    /// The ranks do not all share memory, the device is not a CPU, or the view has a halo.
    pub fn whole(&self) -> Result<&'a ViewRef<T, R>> {
        self.whole.clone()
    }

    /// Fills `target` with the box of its extents whose corner is the global index `start`.
    ///
    /// The box may span ranks, whose programs take no part.
    ///
    /// # Errors
    /// The box is out of range, or a copy or the transport fails.
    pub fn get(&self, start: [usize; R], target: &mut ViewRef<T, R, impl Memory>) -> Result<()> {
        self.get_strided(start, [1; R], target)
    }

    /// Like [`ReadPhase::get`], with `steps` between the global indices along each axis.
    pub fn get_strided(
        &self,
        start: [usize; R],
        steps: [usize; R],
        target: &mut ViewRef<T, R, impl Memory>,
    ) -> Result<()> {
        let (mut near, mut far) = (Vec::new(), Vec::new());
        for piece in self.parts.pieces(Selection { start, steps, extents: target.extents() })? {
            match self.parts.block(piece.rank, piece.local) {
                Some(block) => near.push((block, piece.positions)),
                None => far.push((
                    ask(self.exchange, self.service, &piece, Message::new())?,
                    piece.positions,
                )),
            }
        }
        // No request may outlast the phase, so all are answered before any copy can fail.
        let answered = |(ticket, positions)| Ok((self.exchange.answer(ticket)?, positions));
        for (mut answer, positions) in far.into_iter().map(answered).collect::<Result<Vec<_>>>()? {
            unpack(&mut target.slice_mut(positions), &answer.pop_all())?;
        }
        for (block, positions) in near {
            // SAFETY: nobody writes in this phase, and the copy has read the view when it returns.
            let source = unsafe { block.view(&Host, &self.parts.label) }?;
            deep_copy(&mut target.slice_mut(positions), &source)?;
        }
        Ok(())
    }
}
