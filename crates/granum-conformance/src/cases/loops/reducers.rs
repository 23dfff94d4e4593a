//! What each reducer makes of ordinary values, ties, NaN and nothing.

use granum::prelude::*;
use granum::{ErrorKind, Number, Result};

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, assert_same_bits, random_words};

pub const CASES: &[Case] = &[
    case!(integers_reduce_as_a_sequential_fold).in_sanitizer_subset(),
    case!(narrow_integers_wrap),
    case!(extremes_ignore_nan),
    case!(nothing_reduces_to_the_identity),
    case!(a_tie_goes_to_the_lowest_index),
    case!(a_tie_in_a_box_goes_to_the_first_in_row_major_order),
    case!(a_reduction_may_write).in_sanitizer_subset(),
    case!(too_many_bytes_at_once_are_an_error),
];

type Located<T> = Option<(T, usize)>;
type Summary<T> = (T, T, T, T, Located<T>, Located<T>);

fn summary<T: Number>(dev: &Device, values: &[T]) -> Result<Summary<T>> {
    let x = View::from_vec(dev, "x", [values.len()], values.to_vec())?;
    let reducers = (Sum, Prod, Min, Max, MinLoc, MaxLoc);
    dev.parallel_reduce(
        "summary",
        0..x.len(),
        reducers,
        kernel!(|i| {
            let value = x[i];
            (value, value, value, value, value, value)
        }),
    )
}

fn integers_reduce_as_a_sequential_fold(dev: &Device) -> Result<()> {
    assert_eq!(summary(dev, &[-3i64, -1, -2])?, (-6, -6, -3, -1, Some((-3, 0)), Some((-1, 1))));
    // Odd factors keep the product from wrapping to zero.
    let values = Vec::from_iter(random_words(7).map(|word| word as i64 | 1).take(700));
    let sum = values.iter().fold(0i64, |sum, &value| sum.wrapping_add(value));
    let product = values.iter().fold(1i64, |product, &value| product.wrapping_mul(value));
    let located = || values.iter().copied().zip(0..);
    let (least, greatest) = (located().min().unwrap(), located().max().unwrap());
    let expected = (sum, product, least.0, greatest.0, Some(least), Some(greatest));
    assert_eq!(summary(dev, &values)?, expected);
    Ok(())
}

fn narrow_integers_wrap(dev: &Device) -> Result<()> {
    assert_eq!(summary(dev, &[200u8, 255, 3])?, (202, 168, 3, 255, Some((3, 2)), Some((255, 1))));
    // The identity of `MinLoc` has this value too.
    assert_eq!(summary(dev, &[u8::MAX; 2])?.4, Some((u8::MAX, 0)));
    Ok(())
}

fn extremes_ignore_nan(dev: &Device) -> Result<()> {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let mut sparse = [nan; 600];
    (sparse[33], sparse[290], sparse[598]) = (2.0, -1.0, 0.5);
    let expectations: [(&[f32], Summary<f32>); 4] = [
        (&[1.5, -2.0, 4.0], (3.5, -12.0, -2.0, 4.0, Some((-2.0, 1)), Some((4.0, 2)))),
        (&sparse, (nan, nan, -1.0, 2.0, Some((-1.0, 290)), Some((2.0, 33)))),
        (&[nan; 40], (nan, nan, infinity, -infinity, None, None)),
        (
            &[nan, infinity],
            (nan, nan, infinity, infinity, Some((infinity, 1)), Some((infinity, 1))),
        ),
    ];
    for (values, expected) in expectations {
        assert_same_bits(summary(dev, values)?, expected, values);
    }
    Ok(())
}

fn nothing_reduces_to_the_identity(dev: &Device) -> Result<()> {
    assert_eq!(summary::<i64>(dev, &[])?, (0, 1, i64::MAX, i64::MIN, None, None));
    assert_eq!(summary::<f32>(dev, &[])?, (0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, None, None));
    Ok(())
}

fn a_tie_goes_to_the_lowest_index(dev: &Device) -> Result<()> {
    assert_eq!(summary(dev, &[1i64; 20])?, (20, 1, 1, 1, Some((1, 0)), Some((1, 0))));
    // The earlier of each pair is in a later lane, which the tree joins from the right.
    let mut values = [0i64; 4200];
    (values[31], values[32], values[300], values[4096]) = (-5, -5, 5, 5);
    assert_eq!(summary(dev, &values)?, (0, 0, -5, 5, Some((-5, 31)), Some((5, 300))));
    Ok(())
}

fn a_tie_in_a_box_goes_to_the_first_in_row_major_order(dev: &Device) -> Result<()> {
    for layout in LAYOUTS {
        let mut u = View::<u32, 2>::zeros_with_layout(dev, "u", [20, 30], layout)?;
        u.slice_mut((4..5, 25..)).fill(9)?;
        u.slice_mut((10.., 2..3)).fill(9)?;
        let peak =
            dev.parallel_reduce("peak", [1..20, 2..30], MaxLoc, kernel!(|[i, j]| u[[i, j]]))?;
        assert_eq!(peak, Some((9, [4, 25])));
    }
    Ok(())
}

fn a_reduction_may_write(dev: &Device) -> Result<()> {
    let mut x = View::from_vec(dev, "x", [2, 600], vec![1u32; 1200])?;
    let totals = dev.parallel_reduce(
        "update",
        1..600,
        ((Min, Max), Sum),
        kernel!(|c| {
            x[[1, c]] += x[[0, c]] * c as u32;
            ((x[[1, c]] as f64, c as i16), x[[1, c]])
        }),
    )?;
    assert_eq!(totals, ((2.0, 599), (2..=600).sum()));
    assert_eq!(x.to_vec()?, Vec::from_iter([1; 600].into_iter().chain(1..=600)));
    Ok(())
}

fn too_many_bytes_at_once_are_an_error(dev: &Device) -> Result<()> {
    let three = (MinLoc, MinLoc, MinLoc);
    let launch = dev.parallel_reduce(
        "wide",
        0..1,
        (three, three, three),
        kernel!(|i| { ((i, i, i), (i, i, i), (i, i, i)) }),
    );
    assert_refused(launch, ErrorKind::Kernel, &["`wide`", "144 bytes", "128"]);
    Ok(())
}
