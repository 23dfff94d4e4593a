//! Runs kernels as generated code on a back end's queue, and collects their faults.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard};

use granum_backend::{Buffer, Function, Queue};
use granum_ir::fault::Site;
use granum_ir::{Variant, status};
use smallvec::SmallVec;

use crate::launch::plan::{Plan, Step};
use crate::launch::program::refusal;
use crate::launch::{Launch, panic_in};
use crate::{Error, Result, lock};

/// After this many launches that could fail, the queue is waited for, to bound their log.
const MAX_UNCHECKED: usize = 4096;

const RECORD_WORDS: usize = status::RESULT / 8;
const RESULT_WORDS: usize = status::MAX_PARTIAL_BYTES / 8;

pub(crate) struct Accelerator {
    pub queue: Box<dyn Queue>,
    status: Buffer,
    /// Held while anything uses the status buffer.
    state: Mutex<State>,
}

struct State {
    /// Memory that a launch may use from its first step to its last.
    workspace: Buffer,
    workspace_bytes: usize,
    compiled: HashMap<(usize, Variant), Arc<Compiled>>,
    /// The launches that could have failed since the last wait, by their number.
    unchecked: Vec<Unchecked>,
}

struct Compiled {
    entries: Vec<(&'static str, Function)>,
    sites: Vec<Site>,
}

struct Unchecked {
    label: String,
    views: SmallVec<[Arc<str>; 8]>,
    code: Arc<Compiled>,
}

/// A kernel's label, and what went wrong in it.
type Fault = (String, String);

impl Accelerator {
    pub fn new(queue: Box<dyn Queue>) -> Result<Self> {
        let status = queue.allocate(status::BYTES)?;
        queue.fill(&status, 0, status::BYTES, 0xff)?;
        let (workspace, compiled) = (queue.allocate(0)?, HashMap::new());
        let state = State { workspace, workspace_bytes: 0, compiled, unchecked: Vec::new() };
        Ok(Self { queue, status, state: Mutex::new(state) })
    }

    /// Queues a launch.
    #[track_caller]
    pub fn submit(&self, launch: &Launch, plan: Plan) -> Result<()> {
        let mut state = lock(&self.state);
        self.enqueue(&mut state, launch, plan)?;
        if state.unchecked.len() >= MAX_UNCHECKED {
            self.finish(state)?;
        }
        Ok(())
    }

    /// Queues a launch that leaves a total in the status buffer, and waits for its bytes.
    #[track_caller]
    pub fn submit_for_total(&self, launch: &Launch, plan: Plan) -> Result<[u64; RESULT_WORDS]> {
        let mut state = lock(&self.state);
        self.enqueue(&mut state, launch, plan)?;
        self.finish(state)
    }

    #[track_caller]
    pub fn fence(&self) -> Result<()> {
        let state = lock(&self.state);
        if state.unchecked.is_empty() {
            drop(state);
            return self.queue.wait();
        }
        self.finish(state).map(drop)
    }

    /// Copies from a buffer to the host, unless a kernel before it failed.
    #[track_caller]
    pub fn read(
        &self,
        buffer: &Buffer,
        offset: usize,
        target: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let state = lock(&self.state);
        if !state.unchecked.is_empty() {
            self.finish(state)?;
        }
        self.queue.read(buffer, offset, target)
    }

    /// Finds or compiles the launch's code, and logs the launch under the number that it returns.
    fn begin(
        &self,
        state: &mut State,
        launch: &Launch,
        variant: Variant,
    ) -> Result<(Arc<Compiled>, u64)> {
        let views = &launch.arguments.views;
        let key = (launch.program.describe as usize, variant);
        let code = match state.compiled.get(&key) {
            Some(code) => code.clone(),
            None => {
                let code = Arc::new(self.compile(launch, &key.1)?);
                state.compiled.insert(key, code.clone());
                code
            }
        };
        let number = state.unchecked.len() as u64;
        if !code.sites.is_empty() {
            let views = views.iter().map(|view| view.storage.label.clone()).collect();
            state.unchecked.push(Unchecked {
                label: launch.label.into(),
                views,
                code: code.clone(),
            });
        }
        Ok((code, number))
    }

    #[cold]
    fn compile(&self, launch: &Launch, variant: &Variant) -> Result<Compiled> {
        let (label, info) = (launch.label, self.queue.info());
        let module = launch.program.lower(label, variant)?;
        let (bytes, limit) = (module.argument_bytes(), info.max_argument_bytes);
        if bytes > limit {
            let name = &info.name;
            let reason = format!(
                "its captures take {bytes} bytes, and `{name}` passes at most {limit}; put large arrays into a view"
            );
            return Err(refusal(label, reason));
        }
        let source = module.print(info.dialect);
        let entry = |name| Ok((name, self.queue.compile(&source, name)?));
        let entries = module.entry_points().map(entry).collect::<Result<_>>();
        let entries = entries.map_err(|error| error.context(format!("kernel `{label}`")))?;
        Ok(Compiled { entries, sites: module.sites })
    }

    fn enqueue(&self, state: &mut State, launch: &Launch, plan: Plan) -> Result<()> {
        let in_kernel = |error: Error| error.context(format!("kernel `{}`", launch.label));
        let Plan { variant, steps, workspace_bytes } = plan;
        let (code, number) = self.begin(state, launch, variant)?;
        if state.workspace_bytes < workspace_bytes {
            state.workspace = self.queue.allocate(workspace_bytes).map_err(in_kernel)?;
            state.workspace_bytes = workspace_bytes;
        }
        let views = launch.arguments.views.iter().map(|view| view.storage.buffer());
        let buffers: SmallVec<[_; 12]> = views.chain([&self.status, &state.workspace]).collect();
        for Step { entry, grid, words: pattern } in steps {
            let (_, function) =
                code.entries.iter().find(|(name, _)| *name == entry).expect("lowering made it");
            let mut words = SmallVec::<[u64; 64]>::new();
            for part in
                [&launch.arguments.words[..], &[number], launch.first, launch.counts, &pattern]
            {
                words.extend_from_slice(part);
            }
            // SAFETY: these are the arguments that lowering expects, and the code checks or has
            // proved each index.
            unsafe { self.queue.launch(function, grid, &buffers, &words) }.map_err(in_kernel)?;
        }
        Ok(())
    }

    /// Waits, panics if a kernel failed, and returns the bytes of the last reduction.
    #[track_caller]
    fn finish(&self, mut state: MutexGuard<'_, State>) -> Result<[u64; RESULT_WORDS]> {
        let (fault, result) = self.collect(&mut state)?;
        drop(state);
        match fault {
            Some((label, text)) => panic_in(&label, &text),
            None => Ok(result),
        }
    }

    fn collect(&self, state: &mut State) -> Result<(Option<Fault>, [u64; RESULT_WORDS])> {
        let mut words = [0u64; RECORD_WORDS + RESULT_WORDS];
        // SAFETY: these are the array's bytes, and the status buffer holds no uninitialised ones.
        let bytes = unsafe {
            std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), size_of_val(&words))
        };
        self.queue.read(&self.status, 0, bytes)?;
        let fault = status::read_fault(&words).map(|record| {
            let Unchecked { label, views, code } = &state.unchecked[record.launch as usize];
            (label.clone(), code.sites[record.site].text(&record.values, views))
        });
        if fault.is_some() {
            self.queue.fill(&self.status, 0, status::RESULT, 0xff)?;
        }
        state.unchecked.clear();
        Ok((fault, std::array::from_fn(|at| words[RECORD_WORDS + at])))
    }
}

impl Drop for Accelerator {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        if !state.unchecked.is_empty()
            && let Ok((Some((label, text)), _)) = self.collect(&mut state)
        {
            eprintln!("granum: nothing waited for this fault: kernel `{label}`: {text}");
        }
    }
}
