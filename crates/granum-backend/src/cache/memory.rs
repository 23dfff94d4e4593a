//! The programs that a device has compiled in this process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::{Result, lock};

/// Values by source text. Each is built once, and different ones may be built at the same time.
pub(crate) struct MemoryCache<T> {
    by_source: Mutex<HashMap<String, Arc<Mutex<Option<T>>>>>,
}

impl<T: Clone> MemoryCache<T> {
    pub(crate) fn new() -> Self {
        Self { by_source: Mutex::default() }
    }

    /// A failure is not remembered, since its cause may be passing.
    pub(crate) fn get_or_build(
        &self,
        source: &str,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let cell = Arc::clone(lock(&self.by_source).entry(source.to_owned()).or_default());
        let mut cell = lock(&cell);
        match &*cell {
            Some(value) => Ok(value.clone()),
            None => Ok(cell.insert(build()?).clone()),
        }
    }
}
