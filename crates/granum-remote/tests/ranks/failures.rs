//! Programs in which rank 1 fails while rank 0 waits for it and rank 2 is busy.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use granum::{Error, ErrorKind, Result};
use granum_remote::World;

/// Each way to fail, and what a rank must say about it.
pub const FAILURES: [(&str, &str); 5] = [
    ("panic", "granum: rank 1 of 3 panicked"),
    ("error", "granum: rank 1 of 3 failed: no input"),
    ("exit", "granum: rank 1 of 3 exited before its world ended"),
    ("return", "but collective 2 of rank 1 is the end of its world"),
    ("kill", MARK),
];

const MARK: &str = "failing at ";

pub fn run(how: &str) -> Result<String> {
    World::run(|world| {
        world.barrier()?;
        match world.rank() {
            0 => {
                world.receive(1, &mut granum::View::<u8, 1, _>::zeros(&granum::Host, "x", [1])?)?
            }
            1 => fail(how)?,
            _ => std::thread::sleep(Duration::from_secs(30)),
        }
        Ok(format!("{world:?}"))
    })
}

fn fail(how: &str) -> Result<()> {
    crate::say(&format!("{MARK}{}", UNIX_EPOCH.elapsed().unwrap().as_millis()));
    match how {
        "panic" => panic!("a bug"),
        "error" => Err(Error::new(ErrorKind::Io, "no input")),
        "exit" => std::process::exit(0),
        "return" => Ok(()),
        // SAFETY: it has no preconditions.
        _ => unreachable!("{}", unsafe { libc::raise(libc::SIGKILL) }),
    }
}

pub fn time_of_failure(log: &str) -> Option<SystemTime> {
    let millis = log.split_once(MARK)?.1.lines().next()?.parse().ok()?;
    Some(UNIX_EPOCH + Duration::from_millis(millis))
}
