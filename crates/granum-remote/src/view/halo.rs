//! Ghost elements, which a rank can see only through an exchange, and so never stale.

use granum::{Element, Result, SubView, SubViewMut};

use super::{Phase, RemoteView};
use crate::exchange::Channel;
use crate::invalid;
use crate::message::Message;
use crate::world::{Call, unpack};

/// A halo exchange that is under way, from [`RemoteView::start_halo`].
#[must_use = "a world fails at its end if an exchange was never finished"]
pub struct PendingHalo<'a, 'w, T, const R: usize> {
    view: &'a mut RemoteView<'w, T, R>,
    call: Call,
    channel: Channel,
}

impl<'w, T: Element, const R: usize> RemoteView<'w, T, R> {
    /// Enters the local phase, and gives this rank's part with its halo, edges and corners included.
    /// The part starts at the index that is the halo's width.
    ///
    /// All ranks call it, in the same order as their collectives, but only neighbours talk. Ghosts
    /// beyond the ends of an axis that is not periodic keep what was written there, at first zero.
    /// So do all those of an empty part.
    ///
    /// # Errors
    /// A neighbour made another call, or a copy or the transport fails.
    #[track_caller]
    pub fn halo(&mut self) -> Result<SubViewMut<'_, T, R>> {
        self.start_halo()?.finish()
    }

    /// The first half of [`RemoteView::halo`], which waits for no rank if the phase is local.
    #[track_caller]
    pub fn start_halo(&mut self) -> Result<PendingHalo<'_, 'w, T, R>> {
        self.enter(Phase::Local)?;
        let (name, collectives) = (self.name(), self.world.collectives());
        let call = Call::new(format!("the halo exchange of {name} after collective {collectives}"));
        let channel = self.world.next_halo_channel();
        for face in self.faces.iter().rev() {
            let elements = self.padded.slice(face.sent.clone()).to_vec()?;
            let message = call.push_on(Message::new().with_all(&elements));
            self.world.post(face.neighbour, channel, message)?;
        }
        Ok(PendingHalo { view: self, call, channel })
    }
}

impl<'a, T: Element, const R: usize> PendingHalo<'a, '_, T, R> {
    /// This rank's part without its halo, for the work that needs no ghosts.
    pub fn own(&self) -> SubView<'_, T, R> {
        self.view.padded.slice(self.view.interior())
    }

    /// Waits for the neighbours, and gives what [`RemoteView::halo`] does.
    ///
    /// # Errors
    /// As for [`RemoteView::halo`].
    pub fn finish(self) -> Result<SubViewMut<'a, T, R>> {
        let Self { view: RemoteView { world, faces, padded, .. }, call, channel } = self;
        let messages = faces.iter().map(|face| world.expect(&call, face.neighbour, channel));
        for (face, mut message) in faces.iter().zip(messages.collect::<Result<Vec<_>>>()?) {
            let theirs = Call::pop_from(&mut message);
            if theirs.signature != call.signature {
                let (rank, neighbour) = (world.rank(), face.neighbour);
                return Err(invalid(format!(
                    "ranks disagree: rank {rank} is in {call}, but rank {neighbour} is in {theirs}"
                )));
            }
            unpack(&mut padded.slice_mut(face.received.clone()), &message.pop_all())?;
        }
        let all = padded.extents().map(|extent| 0..extent);
        Ok(padded.slice_mut(all))
    }
}
