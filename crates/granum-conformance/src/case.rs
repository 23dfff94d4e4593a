//! How a case is declared.

use granum::{Device, Result};

/// A function that must pass on a freshly opened device of every back end.
#[derive(Clone, Copy)]
pub struct Case {
    path: &'static str,
    body: fn(&Device) -> Result<()>,
    pub is_too_large_to_simulate: bool,
    pub is_in_sanitizer_subset: bool,
}

/// Makes a [`Case`] of a function of the current module, named `module::function`.
macro_rules! case {
    ($function:ident) => {
        $crate::case::Case::new(concat!(module_path!(), "::", stringify!($function)), $function)
    };
}
pub(crate) use case;

impl Case {
    pub const fn new(path: &'static str, body: fn(&Device) -> Result<()>) -> Self {
        Self { path, body, is_too_large_to_simulate: false, is_in_sanitizer_subset: false }
    }

    /// Leaves the case out on `oclgrind` and `cuda-on-cpu`, where it is listed instead.
    pub const fn too_large_to_simulate(self) -> Self {
        Self { is_too_large_to_simulate: true, ..self }
    }

    /// Adds the case to those that a GPU also runs under compute-sanitizer.
    pub const fn in_sanitizer_subset(self) -> Self {
        Self { is_in_sanitizer_subset: true, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.path.trim_start_matches(concat!(env!("CARGO_CRATE_NAME"), "::cases::"))
    }

    pub fn run(&self, dev: &Device) -> Result<()> {
        (self.body)(dev)?;
        // A fault in a launch whose output the case never read must still fail it.
        dev.fence()
    }
}
