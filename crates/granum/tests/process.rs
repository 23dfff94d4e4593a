//! What only a whole process shows: its output and its settings. Each test starts itself again as a
//! child, on the devices of `GRANUM_TEST_DEVICES`.

use std::process::Command;
use std::{env, thread};

use granum::Result;
use granum::prelude::*;

/// Set in a child, to its number.
const CHILD: &str = "GRANUM_TEST_CHILD";

fn as_child() -> Option<usize> {
    env::var(CHILD).ok().map(|number| number.parse().unwrap())
}

fn devices() -> Vec<String> {
    let names = env::var("GRANUM_TEST_DEVICES").unwrap_or("serial,threads".into());
    names.split(',').map(String::from).collect()
}

/// The sorted lines that the running test prints as a child, and its standard error.
fn child(number: usize, variables: &[(&str, &str)]) -> (Vec<String>, String) {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--nocapture", "--quiet", "--exact", thread::current().name().unwrap()]);
    child
        .env_remove("GRANUM_THREADS")
        .env(CHILD, number.to_string())
        .envs(variables.iter().copied());
    let output = child.output().unwrap();
    let [text, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && text.contains("1 passed"), "{text}{errors}");
    let is_own =
        |line: &&str| !["", ".", "running", "test"].contains(&line.split(' ').next().unwrap());
    let mut lines: Vec<_> = text.lines().filter(is_own).map(String::from).collect();
    lines.sort();
    (lines, errors)
}

#[test]
fn lines_are_whole_and_a_full_log_says_so() -> Result<()> {
    if let Some(lines) = as_child() {
        // Nothing waits, so the device's drop must print them.
        let print = kernel!(|i| println!("line {i:05} {:.2}", i as f32 / 3.0));
        return Device::from_env()?.parallel_for("lines", 0..lines, print);
    }
    let line = |i: usize| format!("line {i:05} {:.2}", i as f32 / 3.0);
    for device in devices() {
        let (lines, errors) = child(1000, &[("GRANUM_DEVICE", &device)]);
        assert_eq!((lines, &*errors), ((0..1000).map(line).collect(), ""), "{device}");

        let (lines, errors) = child(30_000, &[("GRANUM_DEVICE", &device)]);
        assert!(lines.iter().all(|text| *text == line(text[5..10].parse().unwrap())), "{device}");
        if matches!(&*device, "serial" | "threads") {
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

#[test]
fn dropping_with_work_in_flight_prints_nothing_but_an_unseen_fault() -> Result<()> {
    if let Some(shift) = as_child() {
        for first in 0..3 {
            let dev = Device::from_env()?;
            let (queue, mut x) = (dev.new_queue()?, View::<u64, 1>::zeros(&dev, "x", [100_000])?);
            dev.parallel_for("one", 0..100_000, kernel!(|i| x[i] += 1))?;
            queue.parallel_for("two", 0..100_000, kernel!(|i| x[i + shift] += 1))?;
            let mut owners: [Box<dyn Send>; 3] = [Box::new(dev), Box::new(queue), Box::new(x)];
            owners.rotate_left(first);
            owners.into_iter().for_each(|owner| thread::spawn(move || drop(owner)).join().unwrap());
        }
        return Ok(());
    }
    for device in devices() {
        assert_eq!(child(0, &[("GRANUM_DEVICE", &device)]), (vec![], String::new()), "{device}");
        if !matches!(&*device, "serial" | "threads") {
            let (_, errors) = child(1, &[("GRANUM_DEVICE", &device)]);
            assert_eq!(
                errors.matches("nothing waited for this fault: kernel `two`").count(),
                3,
                "{errors}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_variables_of_kokkos_and_openmp_choose_the_threads() -> Result<()> {
    if as_child().is_some() {
        println!("{}", Device::new("threads")?.threads());
        return Ok(());
    }
    assert_eq!(child(0, &[("KOKKOS_NUM_THREADS", ""), ("OMP_NUM_THREADS", "5")]).0, ["5"]);
    assert_eq!(child(0, &[("KOKKOS_NUM_THREADS", "3"), ("OMP_NUM_THREADS", "5")]).0, ["3"]);
    Ok(())
}
