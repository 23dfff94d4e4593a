//! Runs cases and controls on back ends, and reports as `cargo test` does.

use std::env;
use std::ffi::OsStr;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

use crate::backend::Backend;
use crate::case::Case;
use crate::cases::AREAS;
use crate::controls::{CONTROLS, Control};

pub fn run(
    backends: &[Backend],
    sanitizer_subset: bool,
    options: &Arguments,
) -> Result<ExitCode, Failed> {
    let mut trials = Vec::new();
    for backend in backends {
        if !options.list {
            // One clear message for a missing back end, rather than one per case.
            let description = in_own_process(&["probe", &backend.to_string()])
                .map_err(|reason| format!("cannot open {backend}: {reason}"))?;
            println!("{backend}: {}", description.trim());
        }
        trials.extend(controls(backend).map(control_trial));
    }
    // Back ends take turns, since PoCL compiles one kernel at a time and would leave cores idle.
    for case in cases().filter(|case| case.is_in_sanitizer_subset || !sanitizer_subset) {
        trials.extend(backends.iter().map(|backend| case_trial(backend.clone(), case)));
    }
    let selected = || trials.iter().filter(|trial| !options.is_filtered_out(trial));
    if selected().next().is_none() {
        return Err("no case matches".into());
    }
    for trial in selected().filter(|trial| options.is_ignored(trial) && !options.list) {
        println!("too large to simulate: {}", trial.name());
    }
    Ok(libtest_mimic::run(options, trials).exit_code())
}

pub fn run_single(backend: &Backend, name: &str) -> Result<(), Failed> {
    if let Some(control) = controls(backend).find(|control| control.name == name) {
        return Ok(control.run()?);
    }
    let case = cases().find(|case| case.name() == name).ok_or(format!("no case `{name}`"))?;
    Ok(case.run(&backend.open()?)?)
}

fn cases() -> impl Iterator<Item = &'static Case> {
    AREAS.iter().copied().flatten().copied().flatten()
}

fn controls(backend: &Backend) -> impl Iterator<Item = &'static Control> {
    CONTROLS.iter().filter(move |control| control.backend == *backend)
}

fn case_trial(backend: Backend, case: &'static Case) -> Trial {
    let is_left_out = case.is_too_large_to_simulate && backend.is_simulator();
    Trial::test(format!("{backend}::{}", case.name()), move || {
        if backend.is_simulator() {
            in_own_process(&["single", &backend.to_string(), case.name()])?;
        } else {
            case.run(&backend.open()?)?;
        }
        Ok(())
    })
    .with_ignored_flag(is_left_out)
}

fn control_trial(control: &'static Control) -> Trial {
    let Control { backend, name, report, .. } = control;
    Trial::test(format!("{backend}::{name}"), move || {
        match in_own_process(&["single", &backend.to_string(), name]) {
            Err(failure) if failure.contains(report) => Ok(()),
            Err(failure) => Err(format!("expected `{report}`, but got: {failure}").into()),
            Ok(_) => Err("the planted bug was not found".into()),
        }
    })
}

/// Runs this program again, and returns its output or the reason that it failed.
pub fn in_own_process(arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
    let output = env::current_exe()
        .and_then(|program| Command::new(program).args(arguments).output())
        .map_err(|error| error.to_string())?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    if output.status.success() {
        Ok(stdout.into_owned())
    } else {
        Err(format!("{stdout}{} ({})", stderr.trim_end(), output.status))
    }
}
