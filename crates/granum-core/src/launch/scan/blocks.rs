//! Runs a scan's kernel on CPU threads, block by block.

use std::marker::PhantomData;
use std::ops::Range;

use granum_backend::Pool;

use super::host;
use super::kernel::{Scan, ScanKernel, Turn};
use crate::language::capture::Capture;
use crate::launch::Launch;
use crate::launch::host::{Mode, Work};
use crate::launch::policy::Domain;
use crate::reducers::Combine;
use crate::{Element, LoopIndex};

#[track_caller]
pub(super) fn on_host<I: LoopIndex, V: Element, R, K, const COMPACTS: bool>(
    pool: &Pool,
    launch: &Launch,
    domain: Domain<I>,
    captures: K::Captures,
) -> V
where
    R: Combine<V, Partial = V>,
    K: ScanKernel<I, V, COMPACTS>,
{
    let mode = Mode::of(launch);
    host::run::<V, R>(pool, launch.label, domain.items, &|positions, before| {
        let block = Block::<I, V, R, K, COMPACTS> { domain, positions, before, types: PhantomData };
        // SAFETY: the views belong to this CPU device, no block is finished twice, and translation
        // has found that measuring one writes nothing.
        unsafe { mode.run(&captures, block) }
    })
}

struct Block<I: LoopIndex, V, R, K, const COMPACTS: bool> {
    domain: Domain<I>,
    positions: Range<u64>,
    before: Option<V>,
    types: PhantomData<(R, K)>,
}

impl<I: LoopIndex, V: Element, R, K, const COMPACTS: bool> Work<K::Captures>
    for Block<I, V, R, K, COMPACTS>
where
    R: Combine<V, Partial = V>,
    K: ScanKernel<I, V, COMPACTS>,
{
    type Output = host::Totals<V>;

    #[inline(always)]
    unsafe fn run(self, captures: K::Captures, _: Mode) -> Self::Output {
        let Self { domain, positions, before, .. } = self;
        let item = |goes_on: bool| {
            #[inline(always)]
            move |position: u64, before: V| {
                let mut own = R::identity();
                let turn = Turn { scan: Scan { before, own: &mut own, join: R::join }, goes_on };
                // SAFETY: a compaction scans `usize`, and the caller's promise covers the rest.
                unsafe {
                    let slot = if COMPACTS { std::mem::transmute_copy(&before) } else { 0 };
                    K::run(captures.at_slot(slot), domain.index_at(position), turn);
                }
                own
            }
        };
        match before {
            None => host::block::<V, R>(positions, R::identity(), item(false)),
            Some(before) => host::block::<V, R>(positions, before, item(true)),
        }
    }
}
