//! The races and other mistakes that only a launch can see, on every device.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use crate::case::{Case, case};
use crate::cases::support::assert_refused;

pub const CASES: &[Case] = &[
    case!(a_race_behind_a_helper_or_a_local_is_refused),
    case!(scratch_must_be_bounded_and_stay_put),
    case!(nothing_is_written_before_a_scan_point),
];

#[portable]
fn copy(row: &mut Out<f64, 1>, to: usize, from: usize) {
    row[to] = row[from];
}

#[portable]
fn bump(value: &mut f64) {
    *value += 1.0;
}

macro_rules! assert_refuses {
    ($dev:ident, $text:expr, $($kernel:tt)*) => {
        assert_refused($dev.parallel_for("bad", 0..2, kernel!($($kernel)*)), ErrorKind::Kernel, &[$text])
    };
}

fn a_race_behind_a_helper_or_a_local_is_refused(dev: &Device) -> Result<()> {
    let mut y = View::<f64, 2>::zeros(dev, "y", [2, 300])?;
    let list = View::<usize, 1>::zeros(dev, "list", [300])?;
    let race = "two iterations of an inner loop could reach one element";
    macro_rules! races {
        ($(|$j:ident| $to:expr, $from:expr;)*) => {$(
            assert_refuses!(dev, race, |t, team| {
                let row = &mut y[[t, ..]];
                team.for_each(0..299usize, |$j| copy(row, $to, $from));
            });
        )*};
    }
    races! {
        |j| j, j + 1;
        |j| 0, j;
        |j| j / 2, j / 2;
        |j| j - j, j - j;
        |j| j + list[j], j + list[j];
        |j| j as u8 as usize, j as u8 as usize;
        |j| if j > 5 { j } else { 0 }, j;
    }
    assert_refuses!(dev, race, |t, team| {
        let own = &mut y[[t, 0]];
        team.for_each(0..9, |_| bump(own));
    });
    assert_refuses!(dev, race, |t, team| {
        let row = &mut y[[t, ..]];
        team.for_each([0..9, 0..9], |[r, _]| copy(row, r, r));
    });
    assert_refuses!(dev, race, |t, team| {
        let row = &mut y[[t, ..]];
        team.for_each(0..9, |_| team.for_each(0..9, |k| copy(row, k, k)));
    });
    assert_refuses!(dev, race, |t, team| team.for_each(0..9, |j| {
        for k in 0..2 {
            y[[t, j + k]] = 1.0;
        }
    }));
    assert_refuses!(dev, "would assign `sum`", |t, team| {
        let mut sum = 0.0;
        team.for_each(0..9, |_| bump(&mut sum));
        y[[t, 0]] = sum;
    });
    assert_refuses!(dev, "would assign `local`", |t, team| {
        let mut local = [0.0; 9];
        team.for_each(0..9, |j| local[j] = 1.0);
        y[[t, 0]] = local[3];
    });
    Ok(())
}

fn scratch_must_be_bounded_and_stay_put(dev: &Device) -> Result<()> {
    let list = View::<usize, 1>::zeros(dev, "list", [2])?;
    assert_refuses!(dev, "`extent.min(limit)`", |t, team| {
        team.scratch::<f64, 1>([list[t]]);
    });
    assert_refuses!(dev, "is assigned as a whole", |_, team| {
        let mut last = team.scratch::<f64, 1>([4]);
        for _ in 0..2 {
            last[0] += 1.0;
            last = team.scratch([4]);
        }
    });
    assert_refuses!(dev, "before the loop", |_, team| {
        let mut counts = team.scratch::<u32, 1>([4]);
        team.for_each(0..4, |j| counts[j] = counts.atomic()[0].fetch_add(1));
    });
    assert_refuses!(dev, "meet in one variable", |t, team| {
        let own = team.scratch::<usize, 1>([2]);
        let either = if t == 0 { own[..] } else { list };
        assert!(either[0] == 0);
    });
    Ok(())
}

fn nothing_is_written_before_a_scan_point(dev: &Device) -> Result<()> {
    let mut y = View::<u32, 1>::zeros(dev, "y", [2])?;
    let twice = ["may run twice"];
    let written = kernel!(|i, scan| {
        y[i] += 1;
        y[i] = scan.exclusive(y[i]);
    });
    assert_refused(dev.parallel_scan("bad", 0..2, Sum, written), ErrorKind::Kernel, &twice);
    let shared = y.atomic();
    let counted = kernel!(|i, slots| {
        if shared[i].load() == 0 {
            slots.take();
        }
    });
    assert_refused(dev.parallel_compact("bad", 0..2, counted), ErrorKind::Kernel, &twice);
    assert_refuses!(dev, twice[0], |_, team| {
        team.scan(0..2, Sum, |j, scan| _ = scan.exclusive(shared[j].fetch_add(1)));
    });
    Ok(())
}
