//! What kernels print reaches the process's output, on each device of `GRANUM_TEST_DEVICES`.

use std::env;
use std::process::Command;

use granum::prelude::*;

const LINES: &str = "GRANUM_TEST_LINES";

/// Prints if it is the child of `printed`, and otherwise checks such children.
#[test]
fn lines_are_whole_and_a_full_log_says_so() -> granum::Result<()> {
    if let Ok(lines) = env::var(LINES) {
        let (dev, lines) = (Device::from_env()?, lines.parse().unwrap());
        // Nothing waits, so the device's drop must print them.
        return dev.parallel_for(
            "lines",
            0..lines,
            kernel!(|i| println!("line {i:05} {:.2}", i as f32 / 3.0)),
        );
    }
    for device in env::var("GRANUM_TEST_DEVICES").unwrap_or("serial,threads".into()).split(',') {
        let line = |i: usize| format!("line {i:05} {:.2}", i as f32 / 3.0);
        let (lines, errors) = printed(device, 1000);
        assert_eq!((lines, &*errors), ((0..1000).map(line).collect(), ""), "{device}");

        let (lines, errors) = printed(device, 30_000);
        assert!(lines.iter().all(|text| *text == line(text[5..10].parse().unwrap())), "{device}");
        if matches!(device, "serial" | "threads") {
            assert_eq!((lines.len(), &*errors), (30_000, ""));
        } else {
            assert!(
                errors.contains(&format!("all but {} lines are lost", lines.len())),
                "{errors}"
            );
            assert_eq!(lines.len(), (1 << 20) / 40);
        }
    }
    Ok(())
}

fn printed(device: &str, lines: usize) -> (Vec<String>, String) {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["--nocapture", "--quiet"])
        .env("GRANUM_DEVICE", device)
        .env(LINES, lines.to_string());
    let output = child.output().unwrap();
    let [text, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{errors}");
    let mut lines: Vec<_> =
        text.lines().filter(|line| line.starts_with("line")).map(String::from).collect();
    lines.sort();
    (lines, errors)
}
