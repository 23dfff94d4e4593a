//! A team leaves together, and reports the fault that sequential code would meet first.

use granum::Result;
use granum::prelude::*;

use super::SIZES;
use crate::case::{Case, case};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(the_first_fault_of_the_first_team_is_reported).in_sanitizer_subset(),
    case!(scratch_checks_its_indices),
];

fn the_first_fault_of_the_first_team_is_reported(dev: &Device) -> Result<()> {
    let x = View::<f64, 1>::zeros(dev, "x", [1000])?;
    let mut y = View::<f64, 2>::zeros(dev, "y", [4, 70])?;
    for (threads, lanes) in SIZES {
        // Each stage fails from an index on, in the later teams.
        let mut run = |stage: usize| {
            dev.parallel_for(
                "stages",
                (0..4).team_size(threads, lanes),
                kernel!(|t, team| {
                    let read =
                        |own: usize, at: usize| x[if own == stage { at + 400 * t } else { 0 }];
                    for _ in 0..2 {
                        team.for_each(0..70, |j| y[[t, j]] = read(0, 7 * j));
                        let sum = team.reduce(0..70, Sum, |j| {
                            team.reduce(0..9, Sum, |k| read(1, 5 * j + 3 * k))
                        });
                        y[[t, 0]] = sum + read(2, 300);
                        team.scan(0..70, Sum, |j, scan| {
                            let before = scan.exclusive(read(3, 6 * j).max(read(5, 10 * j)));
                            y[[t, j]] = before + read(4, 9 * j) + read(5, 20 * j + 1);
                        });
                    }
                }),
            )?;
            dev.fence()
        };
        for (stage, index) in [1003, 1001, 1100, 1004, 1003, 1001].into_iter().enumerate() {
            assert_eq!(
                panic_text(|| run(stage)),
                format!(
                    "kernel `stages`: index [{index}] is out of range for view `x` with extents [1000]"
                ),
                "stage {stage} with {threads} threads of {lanes} lanes"
            );
        }
        run(6)?;
    }
    Ok(())
}

fn scratch_checks_its_indices(dev: &Device) -> Result<()> {
    let text = panic_text(|| {
        dev.parallel_reduce(
            "overrun",
            0..2,
            Sum,
            kernel!(|t, team| {
                let tile = team.scratch::<f32, 2>([3, 4]);
                team.reduce([0..3, 0..4], Sum, |[r, c]| tile[[r, c + t]])
            }),
        )
    });
    assert_eq!(
        text,
        "kernel `overrun`: index [0, 4] is out of range for view `scratch` with extents [3, 4]"
    );
    Ok(())
}
