//! `ScatterView`.

use granum::prelude::*;
use granum::{ErrorKind, Result, ScatterIn, ScatterView};

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(each_operator_combines_with_the_target_once),
    case!(teams_and_helpers_contribute_at_every_level).in_sanitizer_subset(),
    case!(launches_from_many_host_threads_lose_nothing).too_large_to_simulate(),
    case!(indices_and_targets_are_checked),
];

fn each_operator_combines_with_the_target_once(dev: &Device) -> Result<()> {
    // Nothing goes to the last of the eight elements.
    let given: Vec<_> = random_words(5).take(3000).map(|word| word as u32 | 1).collect();
    let x = View::from_vec(dev, "x", [3000], given.clone())?;
    let mut sums = ScatterView::<u32, 1>::new(dev, "sums", [8], Sum)?;
    let mut products = ScatterView::<u32, 1, _>::new(dev, "products", [8], Prod)?;
    let mut least = ScatterView::<u32, 1, _>::new(dev, "least", [8], Min)?;
    let mut greatest = ScatterView::<f64, 1, _>::new(dev, "greatest", [8], Max)?;
    let mut totals = View::from_vec(dev, "totals", [3, 8], vec![1 << 22 | 1; 24])?;
    let mut peaks = View::from_vec(dev, "peaks", [8], vec![-5e9; 8])?;
    let (mut expected, mut expected_peaks) = (totals.to_vec()?, peaks.to_vec()?);
    for items in [0..2000, 2000..3000, 0..0] {
        dev.parallel_for(
            "all four",
            items.clone(),
            kernel!(|i| {
                sums.contribute(x[i] % 7, x[i]);
                products.contribute(x[i] % 7, x[i]);
                least.contribute(x[i] % 7, x[i]);
                greatest.contribute(x[i] % 7, if i % 5 == 0 { f64::NAN } else { -(x[i] as f64) });
            }),
        )?;
        for i in items {
            let (value, k) = (given[i], given[i] as usize % 7);
            expected[k] = value.wrapping_add(expected[k]);
            expected[8 + k] = value.wrapping_mul(expected[8 + k]);
            expected[16 + k] = value.min(expected[16 + k]);
            if i % 5 != 0 {
                expected_peaks[k] = f64::max(expected_peaks[k], -f64::from(value));
            }
        }
        sums.drain_into(&mut totals.slice_mut((0, ..)))?;
        products.drain_into(&mut totals.slice_mut((1, ..)))?;
        least.drain_into(&mut totals.slice_mut((2, ..)))?;
        greatest.drain_into(&mut peaks)?;
        assert_eq!(totals.to_vec()?, expected);
        assert_eq!(peaks.to_vec()?, expected_peaks);
    }
    Ok(())
}

#[portable]
fn tally(counts: ScatterIn<f32, 2>, level: usize, k: usize) {
    counts.contribute([level, k % 2], 0.5);
}

fn teams_and_helpers_contribute_at_every_level(dev: &Device) -> Result<()> {
    let mut counts = ScatterView::<f32, 2>::new(dev, "counts", [3, 2], Sum)?;
    for layout in LAYOUTS {
        dev.parallel_for(
            "levels",
            (0..3).team_size(4, 4),
            kernel!(|t, team| {
                tally(counts, 0, t);
                team.for_each(0..5, |j| {
                    tally(counts, 1, j);
                    team.for_each(0..7, |k| tally(counts, 2, k));
                });
            }),
        )?;
        let mut totals = View::zeros_with_layout(dev, "totals", [3, 2], layout)?;
        counts.drain_into(&mut totals)?;
        assert_eq!(totals.to_vec()?, [1.0, 0.5, 4.5, 3.0, 30.0, 22.5]);
    }
    Ok(())
}

fn count_thirds(dev: &Device, bins: &ScatterView<u32, 1>, n: usize) -> Result<()> {
    dev.parallel_for("thirds", 0..n, kernel!(|i| bins.contribute(i % 3, 1)))?;
    dev.fence()
}

fn launches_from_many_host_threads_lose_nothing(dev: &Device) -> Result<()> {
    let mut bins = ScatterView::new(dev, "bins", [3], Sum)?;
    std::thread::scope(|scope| {
        let launch = || count_thirds(dev, &bins, 300_000);
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(launch)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no launch fails"))
    })?;
    let mut counts = View::zeros(dev, "counts", [3])?;
    bins.drain_into(&mut counts)?;
    assert_eq!(counts.to_vec()?, [800_000; 3]);
    Ok(())
}

fn indices_and_targets_are_checked(dev: &Device) -> Result<()> {
    let mut bins = ScatterView::new(dev, "bins", [2], Sum)?;
    let drained = bins.drain_into(&mut *View::zeros(dev, "counts", [3])?);
    assert_refused(drained, ErrorKind::InvalidInput, &["`bins`", "[2]", "`counts`", "[3]"]);
    assert_eq!(
        panic_text(|| count_thirds(dev, &bins, 3)),
        "kernel `thirds`: index [2] is out of range for view `bins` with extents [2]"
    );
    Ok(())
}
