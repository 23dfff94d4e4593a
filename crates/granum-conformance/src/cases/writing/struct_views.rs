//! Structs of views, whose methods read some fields while the kernel writes another.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use crate::case::{Case, case};
use crate::cases::support::assert_refused;

pub const CASES: &[Case] = &[
    case!(a_method_reads_one_field_while_the_kernel_writes_another).in_sanitizer_subset(),
    case!(a_kernel_in_a_method_captures_self),
    case!(a_struct_holds_borrowed_and_atomic_views),
    case!(a_method_that_reads_the_written_field_is_refused),
];

#[derive(Views)]
struct Rod<T: Real> {
    old: View<T, 1>,
    new: View<T, 1>,
    weight: T,
    #[views(skip)]
    history: Vec<String>,
}

#[portable]
impl<T: Real> RodIn<'_, T> {
    fn around(&self, i: usize) -> T {
        self.weight * (self.old[i - 1] + self.old[i + 1])
    }

    fn change(&self, i: usize) -> T {
        self.new[i] - self.old[i]
    }
}

impl<T: Real> Rod<T> {
    fn new(dev: &Device) -> Result<Self> {
        let old = View::from_vec(dev, "old", [4], [2.0, 4.0, 8.0, 16.0].map(T::of).into())?;
        let new = View::zeros(dev, "new", [4])?;
        Ok(Self { old, new, weight: T::of(0.5), history: Vec::new() })
    }

    fn step(&mut self, dev: &Device) -> Result<()> {
        dev.parallel_for("step", 1..3, kernel!(|i| self.new[i] = self.around(i) + self.old[i]))?;
        std::mem::swap(&mut self.old, &mut self.new);
        self.history.push("step".into());
        Ok(())
    }

    fn total_change(&self, dev: &Device) -> Result<T> {
        dev.parallel_reduce("change", 0..4, Sum, kernel!(|i| self.change(i)))
    }
}

#[derive(Views)]
struct Furnace {
    rod: Rod<f64>,
    source: View<f64, 1>,
}

#[portable]
impl FurnaceIn<'_> {
    fn heated(&self, i: usize) -> f64 {
        self.rod.around(i) + self.source[i]
    }
}

fn a_method_reads_one_field_while_the_kernel_writes_another(dev: &Device) -> Result<()> {
    let source = View::from_vec(dev, "source", [4], vec![0.0, 100.0, 200.0, 0.0])?;
    let mut furnace = Furnace { rod: Rod::new(dev)?, source };
    dev.parallel_for(
        "heat",
        1..3,
        kernel!(|i| {
            furnace.rod.new[i] = furnace.heated(i) + furnace.rod.around(i);
        }),
    )?;
    assert_eq!(furnace.rod.new.to_vec()?, [0.0, 110.0, 220.0, 0.0]);
    Ok(())
}

fn a_kernel_in_a_method_captures_self(dev: &Device) -> Result<()> {
    let mut rod = Rod::<f32>::new(dev)?;
    rod.step(dev)?;
    assert_eq!(rod.old.to_vec()?, [0.0, 9.0, 18.0, 0.0]);
    assert_eq!(rod.total_change(dev)?, 3.0);
    rod.step(dev)?;
    assert_eq!(rod.old.to_vec()?, [2.0, 18.0, 22.5, 16.0]);
    assert_eq!(rod.history.len(), 2);
    Ok(())
}

#[derive(Views)]
struct Tally<'a> {
    keys: &'a ViewRef<u8, 1>,
    counts: AtomicView<'a, u32, 1>,
}

#[portable]
fn count(tally: TallyIn, i: usize) {
    tally.counts[tally.keys[i]].fetch_add(1);
}

fn a_struct_holds_borrowed_and_atomic_views(dev: &Device) -> Result<()> {
    let keys = View::from_vec(dev, "keys", [6], vec![9, 2, 0, 2, 2, 0])?;
    let mut counts = View::zeros(dev, "counts", [3])?;
    let tally = Tally { keys: &keys.slice(1..), counts: counts.atomic() };
    dev.parallel_for("tally", 0..5, kernel!(|i| count(tally, i)))?;
    assert_eq!(counts.to_vec()?, [2, 0, 3]);
    Ok(())
}

fn a_method_that_reads_the_written_field_is_refused(dev: &Device) -> Result<()> {
    let mut rod = Rod::<f64>::new(dev)?;
    let launch = dev.parallel_for("in place", 1..3, kernel!(|i| rod.old[i] = rod.around(i)));
    assert_refused(launch, ErrorKind::Kernel, &["`in place`", "`rod.old`", "data race"]);
    assert_eq!(rod.old.to_vec()?, [2.0, 4.0, 8.0, 16.0]);
    Ok(())
}
