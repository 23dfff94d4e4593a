//! What every rank runs, on every transport and at every size.

mod collectives;
mod messages;

use granum::{Device, Result};
use granum_remote::World;

type Case = fn(&World, &Device) -> Result<()>;

pub fn run(world: &World, device: &str) -> Result<String> {
    let device = Device::new(device)?;
    for case in [collectives::CASES, messages::CASES].concat() {
        case(world, &device)?;
    }
    Ok(format!("{world:?}"))
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, parts: &[&str]) {
    let Err(error) = outcome else { panic!("it succeeded, and should have said {parts:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "`{error}` lacks {parts:?}");
}
