//! The forms of writing that the race rule accepts.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, indices};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(an_index_may_have_a_fixed_offset),
    case!(a_signed_index_may_start_below_zero),
    case!(a_guard_keeps_a_write_from_passing_the_end).in_sanitizer_subset(),
    case!(indices_may_stand_on_any_axes),
    case!(a_helper_writes_through_its_own_piece).in_sanitizer_subset(),
    case!(a_read_view_is_sliced_along_any_axis),
    case!(read_views_are_held_in_arrays_and_options),
    case!(one_half_of_a_split_view_is_written_from_the_other),
    case!(an_offset_keeps_its_types),
    case!(an_offset_with_two_values_is_a_fault),
    case!(a_borrowed_slice_may_be_borrowed_again),
];

fn an_index_may_have_a_fixed_offset(dev: &Device) -> Result<()> {
    let mut after = View::<usize, 1>::zeros(dev, "after", [7])?;
    let mut next = View::<usize, 1>::zeros(dev, "next", [7])?;
    let mut before = View::<usize, 1>::zeros(dev, "before", [7])?;
    let n = 3;
    dev.parallel_for(
        "offsets",
        2..4,
        kernel!(|i| {
            after[n + i] = i;
            after[i + n] *= 10;
            let k = i + 1;
            next[k] = k;
            next[i + 1] += after[n + i];
            before[i - (n - 1)] = i;
        }),
    )?;
    assert_eq!(after.to_vec()?, [0, 0, 0, 0, 0, 20, 30]);
    assert_eq!(next.to_vec()?, [0, 0, 0, 23, 34, 0, 0]);
    assert_eq!(before.to_vec()?, [2, 3, 0, 0, 0, 0, 0]);
    Ok(())
}

fn a_signed_index_may_start_below_zero(dev: &Device) -> Result<()> {
    let table = View::from_vec(dev, "table", [4], vec![10, 20, 30, 40])?;
    let mut y = View::<i32, 1>::zeros(dev, "y", [6])?;
    dev.parallel_for("signed", -3..2, kernel!(|i: i32| y[i + 4] = i * table[i.abs() as u8]))?;
    assert_eq!(y.to_vec()?, [0, -120, -60, -20, 0, 20]);
    Ok(())
}

fn a_guard_keeps_a_write_from_passing_the_end(dev: &Device) -> Result<()> {
    let mut whole = View::<u8, 1>::zeros(dev, "whole", [8])?;
    let mut y = whole.slice_mut(..5);
    dev.parallel_for(
        "guarded",
        0..300,
        kernel!(|i| {
            if i < y.len() {
                y[i] = 1 + i as u8;
            }
        }),
    )?;
    assert_eq!(whole.to_vec()?, [1, 2, 3, 4, 5, 0, 0, 0]);
    Ok(())
}

fn indices_may_stand_on_any_axes(dev: &Device) -> Result<()> {
    for layout in LAYOUTS {
        let mut u = View::<usize, 3>::zeros_with_layout(dev, "u", [5, 2, 4], layout)?;
        dev.parallel_for(
            "permuted",
            [0..3, 0..5],
            kernel!(|[i, j]| {
                for v in 0..u.extent(1) {
                    u[[j, v, i + 1]] = 100 * j + 10 * v + i + 1;
                }
                u[[j, 0, i + 1]] += u[[j, 1, i + 1]];
            }),
        )?;
        let expected = indices([5, 2, 4]).map(|index| match index {
            [_, _, 0] => 0,
            [j, 0, k] => 200 * j + 10 + 2 * k,
            [j, _, k] => 100 * j + 10 + k,
        });
        assert_eq!(u.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[portable]
fn add_to(target: &mut (u8, i32), amount: i32) {
    target.0 += 1;
    target.1 += amount;
}

#[portable]
fn accumulate(column: &mut Out<i32, 1>) {
    for k in 1..column.len() {
        column[k] += column[k - 1];
    }
}

#[portable]
fn accumulate_rows(plane: &mut Out<i32, 2>) {
    for row in 0..plane.extent(0) {
        accumulate(&mut plane[[row, ..]]);
    }
}

#[portable]
fn total(line: In<i32, 1>) -> i32 {
    let mut total = 0;
    for k in 0..line.len() {
        total += line[k];
    }
    total
}

fn a_helper_writes_through_its_own_piece(dev: &Device) -> Result<()> {
    let mut columns = View::from_vec(dev, "columns", [3, 2], vec![1, 2, 3, 4, 5, 6])?;
    let mut planes = View::from_vec(dev, "planes", [2, 2, 3], (1..=12).collect())?;
    let mut totals = View::from_vec(dev, "totals", [2], vec![(0, 100), (5, 200)])?;
    dev.parallel_for(
        "pieces",
        0..2,
        kernel!(|i| {
            accumulate(&mut columns[[.., i]]);
            accumulate_rows(&mut planes[[.., i, ..]]);
            add_to(&mut totals[i], total(columns[[.., i]]));
            let own = &mut totals[i].1;
            *own = -*own;
        }),
    )?;
    assert_eq!(columns.to_vec()?, [1, 2, 4, 6, 9, 12]);
    assert_eq!(planes.to_vec()?, [1, 3, 6, 4, 9, 15, 7, 15, 24, 10, 21, 33]);
    assert_eq!(totals.to_vec()?, [(1, -114), (6, -220)]);
    Ok(())
}

fn a_read_view_is_sliced_along_any_axis(dev: &Device) -> Result<()> {
    let value = |[i, j, k]: [usize; 3]| (100 * i + 10 * j + k) as i32;
    let u = View::from_vec(dev, "u", [2, 3, 4], indices([2, 3, 4]).map(value).collect())?;
    let other = View::from_vec(dev, "other", [2], vec![-1, -2])?;
    let mut sums = View::<[i32; 5], 1>::zeros(dev, "sums", [2])?;
    dev.parallel_for(
        "slices",
        0..2,
        kernel!(|i| {
            let plane = u[[.., i + 1, ..]];
            let chosen = if i == 0 { other } else { plane[[1, ..]] };
            let along = total(u[[i, .., 3]]);
            sums[i] =
                [along, total(plane[[.., 2]]), plane[[1, 3]], plane.len() as i32, total(chosen)];
        }),
    )?;
    assert_eq!(sums.to_vec()?, [[39, 124, 113, 8, -3], [339, 144, 123, 8, 486]]);
    Ok(())
}

fn read_views_are_held_in_arrays_and_options(dev: &Device) -> Result<()> {
    let short = View::from_vec(dev, "short", [1], vec![5])?;
    let long = View::from_vec(dev, "long", [3], vec![10, 20, 30])?;
    let mut sums = View::<[i32; 2], 1>::zeros(dev, "sums", [3])?;
    dev.parallel_for(
        "handles",
        0..3,
        kernel!(|i| {
            let all = [short, long, short];
            let mut longest = None;
            for k in 0..i {
                if all[k].len() > longest.map(|view: In<i32, 1>| view.len()).unwrap_or(0) {
                    longest = Some(all[k]);
                }
            }
            sums[i] = [total(all[i]), if let Some(view) = longest { view[0] } else { -1 }];
        }),
    )?;
    assert_eq!(sums.to_vec()?, [[5, -1], [60, 5], [5, 10]]);
    Ok(())
}

fn one_half_of_a_split_view_is_written_from_the_other(dev: &Device) -> Result<()> {
    for (axis, expected) in [(0, [1, 2, 3, 4, 40, 30, 20, 10]), (1, [1, 2, 60, 50, 5, 6, 20, 10])] {
        let mut u = View::from_vec(dev, "u", [2, 4], (1..=8).collect::<Vec<i32>>())?;
        let middle = u.extent(axis) / 2;
        let (inside, mut ghosts) = u.split_at_mut(axis, middle);
        let [rows, columns] = ghosts.extents();
        dev.parallel_for(
            "mirror",
            [0..rows, 0..columns],
            kernel!(|[i, j]| {
                ghosts[[i, j]] = 10 * inside[[rows - 1 - i, columns - 1 - j]];
            }),
        )?;
        assert_eq!(u.to_vec()?, expected);
    }
    Ok(())
}

fn an_offset_keeps_its_types(dev: &Device) -> Result<()> {
    let mut y = View::<u8, 1>::zeros(dev, "y", [6])?;
    let n = 5;
    let write = kernel!(|i| {
        let three: u32 = !0 >> 30;
        let is_odd = n % 2 == 1;
        y[i + three as usize + is_odd as usize] = 1;
    });
    dev.parallel_for("typed", 1..2, write)?;
    assert_eq!(y.to_vec()?, [0, 0, 0, 0, 0, 1]);
    Ok(())
}

fn an_offset_with_two_values_is_a_fault(dev: &Device) -> Result<()> {
    #[derive(Views)]
    struct Margin {
        width: usize,
    }

    impl Margin {
        fn cells(&self) -> usize {
            self.width
        }
    }

    #[portable]
    impl MarginIn<'_> {
        fn cells(&self) -> usize {
            self.width - 1
        }
    }

    let (margin, mut y) = (Margin { width: 2 }, View::<u8, 1>::zeros(dev, "y", [4])?);
    let text = panic_text(|| {
        dev.parallel_for("shift", 0..1, kernel!(|i| y[i + margin.cells()] = 1))?;
        dev.fence()
    });
    assert!(text.starts_with("kernel `shift`: the offset of a written index"), "{text}");
    Ok(())
}

fn a_borrowed_slice_may_be_borrowed_again(dev: &Device) -> Result<()> {
    #[portable]
    fn mark(column: &mut Out<u8, 1>) {
        column[1] = 7;
    }

    let mut u = View::<u8, 2>::zeros(dev, "u", [2, 2])?;
    let twice = kernel!(|i| {
        let mut column = &mut u[[.., i]];
        mark(&mut column);
    });
    dev.parallel_for("twice", 0..2, twice)?;
    assert_eq!(u.to_vec()?, [0, 0, 7, 7]);
    Ok(())
}
