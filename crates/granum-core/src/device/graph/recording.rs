//! The graph that the calling thread is recording.

use std::cell::{Cell, RefCell};

use super::{Access, Graph, Node, Operand};
use crate::view::Storage;
use crate::{Device, Error, Host, Result, Space, invalid};

thread_local! {
    /// Apart from the graph, since a value with no destructor is quicker to reach.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static GRAPH: RefCell<Option<Graph>> = const { RefCell::new(None) };
}

#[inline]
pub(crate) fn is_recording() -> bool {
    IS_RECORDING.get()
}

/// Sets the flag until it is dropped.
pub(crate) struct Flag(bool);

impl Flag {
    fn set(is_recording: bool) -> Self {
        Self(IS_RECORDING.replace(is_recording))
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        IS_RECORDING.set(self.0);
    }
}

pub(super) fn record(graph: Graph, body: impl FnOnce() -> Result<()>) -> Result<Graph> {
    /// Lets go of the views if `body` fails or unwinds, and brings back a graph that was paused.
    struct Restore(Option<Graph>);

    impl Drop for Restore {
        fn drop(&mut self) {
            drop(GRAPH.replace(self.0.take()));
        }
    }

    if is_recording() {
        return Err(refusal("another recording"));
    }
    let (_restore, _flag) = (Restore(GRAPH.replace(Some(graph))), Flag::set(true));
    body()?;
    Ok(GRAPH.take().expect("only this takes it"))
}

/// Until the result is dropped, this thread's work runs at once, even during a recording.
#[inline]
#[must_use]
pub(crate) fn pause() -> Flag {
    Flag::set(false)
}

fn with_graph<T>(change: impl FnOnce(&mut Graph) -> T) -> T {
    GRAPH.with_borrow_mut(|graph| change(graph.as_mut().expect("this thread is recording")))
}

#[cold]
fn refusal(what: &str) -> Error {
    with_graph(|graph| {
        invalid(format!(
            "graph `{}` cannot hold {what}; it records only work on `{}` that the host neither feeds \
             nor waits for, so do this before the recording or after a replay",
            graph.label,
            graph.device.name()
        ))
    })
}

/// Work on [`Host`] views is host code like any other, and runs at once.
fn is_exempt(device: &Device) -> bool {
    !is_recording() || device == Host.owner()
}

/// An error during a recording, for `what` on `device`, which no graph can hold.
#[inline]
pub(crate) fn refuse(device: &Device, what: impl std::fmt::Display) -> Result<()> {
    if is_recording() && !is_exempt(device) { Err(refusal(&what.to_string())) } else { Ok(()) }
}

/// Whether work on `device` is to be recorded, and not run.
pub(crate) fn admit(device: &Device) -> Result<bool> {
    if is_exempt(device) {
        return Ok(false);
    }
    match with_graph(|graph| graph.device.shares_views_with(device)) {
        true => Ok(true),
        false => Err(refusal(&format!(
            "work on {}",
            with_graph(|graph| graph.device.name_other(device))
        ))),
    }
}

/// Like [`admit`], for a new allocation, which becomes a temporary of the graph.
pub(crate) fn admit_allocation(storage: &Storage) -> Result<bool> {
    let is_recorded = admit(&storage.device)?;
    if is_recorded {
        with_operand(storage, |operand| operand.is_temporary = true);
    }
    Ok(is_recorded)
}

/// Makes the graph keep `storage`, and ask for it at each replay.
pub(crate) fn note(storage: &Storage, access: Access) {
    with_operand(storage, |operand| operand.access = operand.access.max(access));
}

fn with_operand(storage: &Storage, change: impl FnOnce(&mut Operand)) {
    with_graph(|graph| {
        let position = graph.position_of(storage.id()).unwrap_or_else(|gap| {
            let operand =
                Operand { storage: storage.share(), access: Access::Read, is_temporary: false };
            graph.operands.insert(gap, operand);
            gap
        });
        change(&mut graph.operands[position]);
    });
}

/// The allocations that `node` uses must have been [`note`]d.
pub(crate) fn add(node: Node) {
    with_graph(|graph| graph.nodes.push(node));
}
