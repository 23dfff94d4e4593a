//! Chooses a device from a name, the environment and what the machine has.

use granum_backend::{Pool, Queue, QueueInfo, cuda, opencl};

use crate::{Device, Error, ErrorKind, Result, invalid};

const DEVICE_VARIABLE: &str = "GRANUM_DEVICE";
const THREADS_VARIABLE: &str = "GRANUM_THREADS";

struct Backend {
    name: &'static str,
    devices: fn() -> Result<Vec<QueueInfo>>,
    open: fn(usize) -> Result<Box<dyn Queue>>,
}

/// In the order in which a GPU is looked for.
const BACKENDS: [Backend; 2] = [
    Backend { name: "cuda", devices: cuda::devices, open: cuda::open },
    Backend { name: "opencl", devices: opencl::devices, open: opencl::open },
];

/// The choices that open a [`Device`]. What is not set here comes from the environment.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceOptions {
    name: Option<String>,
    threads: Option<usize>,
}

/// Whether a device can be used, as [`Device::survey`] found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The name that opens it.
    pub name: String,
    /// Whether it opened.
    pub available: bool,
    /// What it is, or why it cannot be used and what to install.
    pub detail: String,
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

impl DeviceOptions {
    /// Takes the place of `GRANUM_DEVICE`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Takes the place of `GRANUM_THREADS`. Only the device `threads` uses it; its default is the
    /// number of CPUs that the process may run on.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Opens the device.
    ///
    /// # Errors
    /// A choice or a variable is malformed, or the named device is missing.
    pub fn open(self) -> Result<Device> {
        match (&self.name, variable(DEVICE_VARIABLE)) {
            (Some(name), _) => self.open_named(name),
            (None, Some(name)) => {
                self.open_named(&name).map_err(|error| error.context(DEVICE_VARIABLE))
            }
            (None, None) => first_gpu().map_or_else(|| self.open_named("threads"), Ok),
        }
    }

    fn open_named(&self, name: &str) -> Result<Device> {
        let (family, index) = name.split_once(':').unwrap_or((name, "0"));
        match (name, BACKENDS.iter().find(|backend| backend.name == family), index.parse()) {
            ("serial", ..) => Device::on_host(name, 1),
            ("threads", ..) => Device::on_host(name, self.thread_count()?),
            (_, Some(backend), Ok(index)) => Device::from_queue((backend.open)(index)?),
            _ if family == "hip" => Err(Error::new(
                ErrorKind::Unavailable,
                "Granum has no HIP back end; install ROCm's OpenCL runtime, and use `opencl`",
            )),
            _ => Err(invalid(format!(
                "`{name}` is no device; the names are `serial`, `threads`, `opencl[:N]` and `cuda[:N]`"
            ))),
        }
    }

    fn thread_count(&self) -> Result<usize> {
        match (self.threads, variable(THREADS_VARIABLE)) {
            (Some(threads), _) => Ok(threads),
            (None, Some(text)) => {
                text.parse().ok().filter(|&threads| threads > 0).ok_or_else(|| {
                    invalid(format!(
                        "{THREADS_VARIABLE} is `{text}`, and must be a whole number from 1 up"
                    ))
                })
            }
            (None, None) => Ok(Pool::default_threads()),
        }
    }
}

/// The first GPU that opens. If there are GPUs and none does, the user hears why.
fn first_gpu() -> Option<Device> {
    let mut refusal = None;
    for backend in &BACKENDS {
        let devices = (backend.devices)().unwrap_or_default();
        for (index, info) in devices.iter().enumerate().filter(|(_, info)| info.is_gpu) {
            match (backend.open)(index).and_then(Device::from_queue) {
                Ok(device) => return Some(device),
                Err(error) => _ = refusal.get_or_insert(error.context(&info.name)),
            }
        }
    }
    if let Some(error) = refusal {
        eprintln!("granum: using `threads`, because a GPU cannot be used: {error}");
    }
    None
}

pub(super) fn describe_host(threads: usize) -> String {
    let instructions = match crate::launch::has_vector_instructions() {
        true if cfg!(target_arch = "x86_64") => "AVX2",
        _ => "baseline",
    };
    format!(
        "{threads} CPU thread{}, {instructions} vector instructions",
        if threads == 1 { "" } else { "s" }
    )
}

impl Device {
    /// Tries to open every device of every back end, and says how that went.
    pub fn survey() -> Vec<DeviceReport> {
        let mut names = vec!["serial".to_owned(), "threads".to_owned()];
        for backend in &BACKENDS {
            match (backend.devices)() {
                Ok(devices) => names.extend(devices.into_iter().map(|info| info.name)),
                Err(_) => names.push(backend.name.into()),
            }
        }
        let report = |name: String| {
            let opened = Self::new(&name);
            let available = opened.is_ok();
            let detail =
                opened.map_or_else(|error| error.to_string(), |device| device.description().into());
            DeviceReport { name, available, detail }
        };
        names.into_iter().map(report).collect()
    }
}
