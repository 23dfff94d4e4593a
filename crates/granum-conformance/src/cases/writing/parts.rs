//! Reshaped views, and disjoint parts of one view.

use granum::prelude::*;
use granum::{ErrorKind, Result};

use super::view_of;
use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, indices, random_words};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_reshape_keeps_the_row_major_order),
    case!(a_reshape_is_refused_alike_on_every_device),
    case!(a_kernel_writes_some_parts_and_reads_others).in_sanitizer_subset(),
    case!(parts_that_overlap_or_stray_are_refused),
];

fn a_reshape_keeps_the_row_major_order(dev: &Device) -> Result<()> {
    let mut model = Vec::from_iter(random_words(6).take(48));
    let mut u = view_of(dev, [4, 6, 2], Layout::RowMajor, &model)?;
    assert_eq!(u.reshape([3, 16])?.slice((1, ..)).to_vec()?, model[16..32]);
    // Rows 1 and 2 of one component lie evenly, two elements apart.
    let mut part = u.slice_mut((1..3, .., 1));
    let mut pairs = part.reshape_mut([3, 4])?;
    dev.parallel_for("mark", [0..3, 0..4], kernel!(|[i, j]| pairs[[i, j]] = (10 * i + j) as u64))?;
    indices([3, 4]).for_each(|[i, j]| model[13 + 2 * (4 * i + j)] = (10 * i + j) as u64);
    assert_eq!(u.reshape([48])?.to_vec()?, model);

    // A column has no gaps on a GPU, and has them on a CPU.
    let any_layout = View::from_vec(dev, "u", [24, 2], model.clone())?;
    let column = any_layout.slice((.., 1..2));
    let expected = Vec::from_iter((6..12).map(|i| model[2 * i + 1]));
    assert_eq!(column.reshape([4, 6])?.slice((1, ..)).to_vec()?, expected);
    assert_eq!(any_layout.slice((..0, ..)).reshape([5, 0, 3])?.extents(), [5, 0, 3]);
    assert_eq!(any_layout.slice((3..4, 1..)).reshape([1])?.to_vec()?, [model[7]]);
    Ok(())
}

fn a_reshape_is_refused_alike_on_every_device(dev: &Device) -> Result<()> {
    let refused = |result, text| assert_refused(result, ErrorKind::InvalidInput, &["`u`", text]);
    let stated = |layout| View::<u8, 2>::zeros_with_layout(dev, "u", [4, 6], layout);
    let (rows, columns) = (stated(Layout::RowMajor)?, stated(Layout::ColumnMajor)?);
    refused(View::<u8, 2>::zeros(dev, "u", [4, 6])?.reshape([24]).map(drop), "device's default");
    refused(View::from_vec(dev, "u", [2, 2], vec![0u8; 4])?.reshape([4]).map(drop), "default");
    refused(columns.reshape([24]).map(drop), "not evenly spaced");
    refused(rows.slice((.., ..3)).reshape([12]).map(drop), "not evenly spaced");
    refused(rows.reshape([5, 5]).map(drop), "to [5, 5]: the number of elements differs");
    refused(rows.reshape([(1 << 63) + 12, 2]).map(drop), "the number of elements differs");
    Ok(())
}

fn a_kernel_writes_some_parts_and_reads_others(dev: &Device) -> Result<()> {
    let mix = |a: &mut ViewRef<u64, 2>, b: &mut ViewRef<u64, 2>, from: &ViewRef<u64, 2>| {
        let [rows, columns] = a.extents();
        let mix = kernel!(|[i, j]| (a[[i, j]], b[[i, j]]) = (from[[i, j]], !from[[i, j]]));
        dev.parallel_for("mix", [0..rows, 0..columns], mix)
    };
    for layout in LAYOUTS {
        let mut model = Vec::from_iter(random_words(7).take(6 * 3 * 5));
        let mut u = view_of(dev, [6, 3, 5], layout, &model)?;
        let mut mirror = |a: usize, b: usize, from: usize| {
            (model[a], model[b]) = (model[from], !model[from]);
        };
        let at = |i, c, j| (3 * i + c) * 5 + j;

        let [mut rho, mx, mut e] = u.components_mut(1);
        mix(&mut e, &mut rho, &mx)?;
        indices([6, 5]).for_each(|[i, j]| mirror(at(i, 2, j), at(i, 0, j), at(i, 1, j)));

        let [mut high, interior, mut low, none] = rho.parts_mut(0, [5..6, 1..5, 0..1, 3..3]);
        assert_eq!(none.extents(), [0, 5]);
        mix(&mut low, &mut high, &interior)?;
        (0..5).for_each(|j| mirror(at(0, 0, j), at(5, 0, j), at(1, 0, j)));

        let [mut a, mut b, c] = e.boxes_mut([[0..2, 3..5], [2..4, 2..4], [1..4, 0..2]]);
        mix(&mut a, &mut b, &c)?;
        indices([2, 2])
            .for_each(|[i, j]| mirror(at(i, 2, 3 + j), at(2 + i, 2, 2 + j), at(1 + i, 2, j)));

        assert_eq!(u.to_vec()?, model);
        let [_, middle, _] = u.components(1);
        assert_eq!(middle.to_vec()?, u.slice((.., 1, ..)).to_vec()?);
    }
    Ok(())
}

fn parts_that_overlap_or_stray_are_refused(dev: &Device) -> Result<()> {
    let mut u = View::<u8, 2>::zeros(dev, "u", [4, 6])?;
    let view = format!("{u:?}");
    let mut split = |axis, ranges: [_; 3]| panic_text(|| Ok(u.parts_mut(axis, ranges).len()));
    let overlap = format!("parts [0..4, 0..3] and [0..4, 2..4] of {view} overlap");
    assert_eq!(split(1, [0..3, 4..6, 2..4]), overlap);
    let stray = format!("part [3..5, 0..6] is out of range for {view}");
    assert_eq!(split(0, [0..1, 1..2, 3..5]), stray);
    assert!(split(0, [0..1, 1..2, std::ops::Range { start: 4, end: 3 }]).contains("out of range"));
    assert_eq!(split(2, [0..1, 1..2, 2..3]), format!("{view} has no axis 2"));
    let text = panic_text(|| Ok(u.components_mut::<5, 1>(0).len()));
    assert_eq!(text, format!("axis 0 of {view} does not have 5 components"));
    Ok(())
}
