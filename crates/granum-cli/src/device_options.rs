//! The flags that choose a device.

use std::num::NonZeroUsize;

use granum::{Device, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct DeviceOptions {
    /// serial, threads, cuda[:N], hip[:N] or opencl[:N] [default: GRANUM_DEVICE, else a GPU, else
    /// threads]
    #[arg(long, global = true, value_name = "NAME")]
    device: Option<String>,
    /// Threads of the `threads` device [default: GRANUM_THREADS, else one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl DeviceOptions {
    pub fn open(&self) -> Result<Device> {
        self.choices().open()
    }

    pub fn choices(&self) -> granum::DeviceOptions {
        let mut options = Device::options();
        if let Some(name) = &self.device {
            options = options.name(name);
        }
        if let Some(threads) = self.threads {
            options = options.threads(threads.get());
        }
        options
    }

    /// For commands that run no kernel: a device that `--device` names must still exist.
    pub fn check(&self) -> Result<()> {
        if self.device.is_some() {
            self.open()?;
        }
        Ok(())
    }
}

/// A device's name, with its thread count where that can vary.
pub fn describe(name: &str, threads: usize) -> String {
    if name == "threads" { format!("{name} ({threads})") } else { name.to_owned() }
}
