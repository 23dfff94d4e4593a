//! The one pattern behind every collective, which also checks that all ranks made the same call.
//!
//! Contributions go up a binomial tree, the two halves of the world swap theirs, and the total
//! comes down again. Every collective uses that same tree, so ranks that disagree still meet.

use std::fmt;
use std::panic::Location;
use std::time::{Duration, Instant};

use granum::{Element, Result};

use super::{WHEREABOUTS, World};
use crate::exchange::Channel;
use crate::message::Message;
use crate::{invalid, lock};

/// A call on a world, as an error describes it.
pub(crate) struct Call {
    /// What must be the same on both sides.
    pub signature: String,
    /// What may differ, such as the place in the source.
    pub detail: String,
}

impl Call {
    #[track_caller]
    pub fn new(signature: impl Into<String>) -> Self {
        Self { signature: signature.into(), detail: format!(" at {}", Location::caller()) }
    }

    pub fn unplaced(signature: &str) -> Self {
        Self { signature: signature.into(), detail: String::new() }
    }

    pub fn labelled(self, label: &str) -> Self {
        Self { detail: format!(" (view `{label}`){}", self.detail), ..self }
    }

    pub fn push_on(&self, message: Message) -> Message {
        message.with_text(&self.signature).with_text(&self.detail)
    }

    pub fn pop_from(message: &mut Message) -> Self {
        let detail = message.pop_text();
        Self { signature: message.pop_text(), detail }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.signature, self.detail)
    }
}

/// What a run of ranks contributes, under the call of the first of them.
struct Share {
    rank: usize,
    sequence: u64,
    call: Call,
    payload: Message,
}

/// A share, or the first disagreement among its ranks.
type Outcome = Result<Share, String>;

fn encode(outcome: &Outcome) -> Message {
    match outcome {
        Ok(Share { rank, sequence, call, payload }) => {
            call.push_on(payload.clone()).with((*rank, *sequence)).with(true)
        }
        Err(disagreement) => Message::new().with_text(disagreement).with(false),
    }
}

fn decode(mut message: Message) -> Outcome {
    if !message.pop::<bool>() {
        return Err(message.pop_text());
    }
    let ((rank, sequence), call) = (message.pop(), Call::pop_from(&mut message));
    Ok(Share { rank, sequence, call, payload: message })
}

fn merge(left: Outcome, right: Outcome, join: impl Fn(Message, Message) -> Message) -> Outcome {
    let (left, right) = (left?, right?);
    if (left.sequence, &left.call.signature) != (right.sequence, &right.call.signature) {
        let side = |Share { rank, sequence, call, .. }| {
            format!("collective {sequence} of rank {rank} is {call}")
        };
        return Err(format!("ranks disagree: {}, but {}", side(left), side(right)));
    }
    Ok(Share { payload: join(left.payload, right.payload), ..left })
}

impl World {
    /// Joins the payloads of all ranks, neighbours first and the lower rank on the left, and gives
    /// each rank the total. No rank returns before all have called.
    pub(crate) fn combine(
        &self,
        call: Call,
        payload: Message,
        join: impl Fn(Message, Message) -> Message,
    ) -> Result<Message> {
        let (rank, size) = (self.rank(), self.size());
        let sequence = {
            let mut entered = lock(&self.entered);
            *entered = (entered.0 + 1, call.to_string());
            entered.0
        };
        let send = |to, outcome: &_| self.exchange.send(to, Channel::COLLECTIVE, encode(outcome));
        let receive = |from| self.exchange.receive(from, Channel::COLLECTIVE).map(decode);

        let half = size.next_power_of_two() / 2;
        // This rank speaks for `rank..rank + span`.
        let span = if rank == 0 { half } else { 1 << rank.trailing_zeros() };
        let children = (0..span.max(1).ilog2()).map(|level| rank + (1 << level));
        let children = children.filter(|&child| child < size);

        let mut outcome = Ok(Share { rank, sequence, call, payload });
        for child in children.clone() {
            outcome = merge(outcome, receive(child)?, &join);
        }
        if size > 1 {
            let partner = rank ^ span;
            send(partner, &outcome)?;
            outcome = match receive(partner)? {
                upper if rank == 0 => merge(outcome, upper, &join),
                lower if rank == half => merge(lower, outcome, &join),
                total => total,
            };
        }
        children.rev().try_for_each(|child| send(child, &outcome))?;
        outcome.map(|share| share.payload).map_err(invalid)
    }

    /// [`World::combine`] for one value.
    pub(crate) fn fold<T: Element>(
        &self,
        call: Call,
        value: T,
        join: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let join = |mut left: Message, mut right: Message| {
            Message::new().with(join(left.pop(), right.pop()))
        };
        Ok(self.combine(call, Message::new().with(value), join)?.pop())
    }

    /// Receives outside a collective. If the sender has entered a collective that this rank has
    /// not, the message can never come, and that is an error.
    pub(crate) fn expect(&self, call: &Call, from: usize, channel: Channel) -> Result<Message> {
        const BETWEEN_INQUIRIES: Duration = Duration::from_millis(100);
        let (exchange, rank) = (&self.exchange, self.rank());
        if from == rank {
            let message = exchange.try_receive(from, channel);
            return message
                .ok_or_else(|| invalid(format!("{call}: rank {rank} sent itself nothing")));
        }
        let (mut inquiries, mut since) = (self.inquiries.borrow_mut(), Instant::now());
        exchange.wait(|| {
            // The answer comes after all that was sent before it, so it is taken first.
            let answer = inquiries.get(&from).and_then(|&inquiry| exchange.try_answer(inquiry));
            if answer.is_some() {
                inquiries.remove(&from);
            }
            if let Some(message) = exchange.try_receive(from, channel) {
                return Ok(Some(message));
            }
            if let Some(mut answer) = answer {
                let (sequence, theirs) = (answer.pop::<u64>(), answer.pop_text());
                if sequence > lock(&self.entered).0 {
                    return Err(invalid(format!(
                        "ranks disagree: rank {rank} waits for rank {from} in {call}, but \
                         collective {sequence} of rank {from} is {theirs}"
                    )));
                }
            }
            if since.elapsed() > BETWEEN_INQUIRIES && !inquiries.contains_key(&from) {
                inquiries.insert(from, exchange.ask(from, WHEREABOUTS, Message::new())?);
                since = Instant::now();
            }
            Ok(None)
        })
    }
}
