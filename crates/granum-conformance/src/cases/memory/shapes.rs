//! Strided, permuted and stepped views, mirrors, unfilled views and run-time ranks.

use granum::prelude::*;
use granum::{DualView, DynView, EachRow, ErrorKind, Executor, Result, SharedView, Space, Stepped};

use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices, random_words, reopen};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(stepped_and_permuted_parts_are_copied_between_any_two_spaces).in_sanitizer_subset(),
    case!(bad_steps_and_orders_of_axes_panic),
    case!(a_mirror_keeps_the_order_of_axes_and_has_no_gaps),
    case!(a_chosen_layout_survives_a_move),
    case!(an_unfilled_view_holds_valid_values),
    case!(one_kernel_serves_every_rank),
    case!(a_run_time_rank_is_checked),
    case!(the_host_gets_slices_and_rows_alike_on_every_device),
];

/// Copies seeded parts of a transposed view into parts of another, both with gaps.
fn check_parts(to: &impl Space, from: &impl Space) -> Result<()> {
    let mut source = View::zeros_with_layout(from, "source", [9, 9], [2, 20])?;
    deep_copy(&mut source, &View::from_vec(&Host, "numbers", [9, 9], (1..=81u32).collect())?)?;
    let (mut target, mut model) =
        (View::zeros_with_layout(to, "target", [9, 9], [30, 3])?, [0; 81]);
    for word in random_words(11).take(6) {
        let [a, b, c, d, p, q, r, s] = word.to_le_bytes().map(|byte| usize::from(byte) % 3);
        let extents = [2 + (word >> 4 & 1) as usize, 2 + (word >> 12 & 1) as usize];
        let part = |axis: usize, start, step| {
            Stepped(start..=start + (extents[axis] - 1) * (step + 1), step + 1)
        };
        let transposed = source.permuted([1, 0]);
        let from = transposed.slice((part(0, a, p), part(1, b, q)));
        deep_copy(&mut target.slice_mut((part(0, c, r), part(1, d, s))), &from)?;
        for [i, j] in indices(extents) {
            let value = 9 * (b + j * (q + 1)) + a + i * (p + 1) + 1;
            model[9 * (c + i * (r + 1)) + d + j * (s + 1)] = value as u32;
        }
        assert_eq!(target.to_vec()?, model, "{from:?} to {target:?}");
    }
    Ok(())
}

fn stepped_and_permuted_parts_are_copied_between_any_two_spaces(dev: &Device) -> Result<()> {
    check_parts(dev, dev)?;
    check_parts(dev, &dev.new_queue()?)?;
    check_parts(dev, &reopen(dev)?)?;
    check_parts(dev, &Host)?;
    check_parts(&Host, dev)
}

fn bad_steps_and_orders_of_axes_panic(dev: &Device) -> Result<()> {
    let mut a = View::<u32, 3>::zeros_with_layout(dev, "a", [2, 5, 7], Layout::RowMajor)?;
    assert_eq!(a.permuted_mut([2, 0, 1]).strides(), [1, 35, 7]);
    let part = a.slice((Stepped(.., usize::MAX), Stepped(5.., 2), Stepped(1..6, 2)));
    assert_eq!(part.extents(), [1, 0, 3]);
    for (text, expected) in [
        (panic_text(|| Ok(a.slice((0, 0, Stepped(.., 0))).len())), "step of zero"),
        (
            panic_text(|| Ok(a.slice((0, 0, Stepped(..8, 2))).len())),
            "Stepped(0..8, 2)] is out of range",
        ),
        (panic_text(|| Ok(a.permuted([0, 1, 1]).len())), "[0, 1, 1] is no order"),
        (panic_text(|| Ok(a.permuted([1, 2, 3]).len())), "[1, 2, 3] is no order"),
    ] {
        assert!(text.contains(expected) && text.contains("`a`"), "{text}");
    }
    Ok(())
}

fn a_mirror_keeps_the_order_of_axes_and_has_no_gaps(dev: &Device) -> Result<()> {
    let a = View::from_vec(dev, "a", [2, 3], vec![1u32, 2, 3, 4, 5, 6])?;
    let (mirror, mut copy) = (a.mirror(&Host)?, a.copy_to(&Host)?);
    assert_eq!(
        (mirror.label(), mirror.strides(), mirror.to_vec()?),
        ("a", a.strides(), vec![0; 6])
    );
    copy[[1, 0]] = 9;
    assert_eq!(copy.copy_to(dev)?.to_vec()?, [1, 2, 3, 9, 5, 6]);
    assert_eq!(a.to_vec()?, [1, 2, 3, 4, 5, 6]);
    let gapped = View::<u32, 3>::zeros_with_layout(dev, "gapped", [2, 3, 4], [10, 30, 2])?;
    assert_eq!(gapped.mirror(dev)?.strides(), [4, 8, 1]);
    Ok(())
}

fn a_chosen_layout_survives_a_move(dev: &Device) -> Result<()> {
    for strides in [[3, 1], [1, 2], [8, 2]] {
        let mut a = View::zeros_with_layout(&Host, "a", [2, 3], strides)?;
        a[[1, 1]] = 5u32;
        let a = a.move_to(dev)?;
        assert_eq!(a.strides(), strides);
        let a = a.move_to(&Host)?;
        assert_eq!((a.strides(), a.to_vec()?), (strides, vec![0, 0, 0, 0, 5, 0]));
    }
    Ok(())
}

fn an_unfilled_view_holds_valid_values(dev: &Device) -> Result<()> {
    let mut numbers = View::<u32, 1>::uninit(dev, "numbers", [64])?;
    numbers.slice_mut(..32).fill(u32::MAX)?;
    assert_eq!(numbers.to_vec()?[..32], [u32::MAX; 32]);
    drop(numbers);
    // Any other byte would be no `bool`.
    let flags = View::<(u8, [bool; 3]), 1>::uninit(dev, "flags", [64])?;
    assert_eq!(flags.to_vec()?, [(0, [false; 3]); 64]);
    Ok(())
}

fn one_kernel_serves_every_rank(dev: &Device) -> Result<()> {
    for shape in [&[][..], &[5], &[2, 3], &[3, 0, 2], &[2, 1, 3, 2], &[2, 1, 2, 1, 1, 3, 1, 2]] {
        let len = shape.iter().product();
        let source = DynView::from_vec(dev, "source", shape, Vec::from_iter(0..len))?;
        let mut target = DynView::<usize>::zeros(dev, "target", shape)?;
        assert_eq!((target.rank(), target.shape(), target.len()), (shape.len(), shape, len));

        let mut padded = target.padded_mut();
        let whole = padded.extents().map(|extent| 0..extent);
        dev.parallel_for("first", whole, kernel!(|at: [usize; 8]| padded[at] = 1000 * at[0]))?;
        dev.parallel_for("sum", 0..len, kernel!(|k| target[k] += source[k]))?;
        let inner: usize = shape.iter().skip(1).product();
        assert_eq!(target.to_vec()?, Vec::from_iter((0..len).map(|k| 1000 * (k / inner) + k)));
    }
    Ok(())
}

fn a_run_time_rank_is_checked(dev: &Device) -> Result<()> {
    let mut a = DynView::from_vec(dev, "a", &[2, 3], vec![1u32, 2, 3, 4, 5, 6])?;
    a.as_rank_mut::<2>()?.slice_mut((1, ..2)).fill(9)?;
    assert_eq!(a.as_rank::<2>()?.permuted([1, 0]).to_vec()?, [1, 9, 2, 9, 3, 6]);
    assert_eq!(a.padded().extents(), [2, 3, 1, 1, 1, 1, 1, 1]);

    let invalid = ErrorKind::InvalidInput;
    assert_refused(a.as_rank::<3>(), invalid, &["`a`", "[2, 3]", "rank 2, not 3"]);
    assert_refused(DynView::<u8>::zeros(dev, "b", &[1; 9]), invalid, &["`b`", "eight axes"]);
    assert_refused(DynView::from_vec(dev, "b", &[2, 2], vec![1u8]), invalid, &["`b`", "[2, 2]"]);
    assert_refused(DynView::<u8>::zeros(dev, "b", &[1 << 40; 2]), ErrorKind::OutOfMemory, &["`b`"]);
    Ok(())
}

fn the_host_gets_slices_and_rows_alike_on_every_device(dev: &Device) -> Result<()> {
    let executor = Executor::new(1)?;
    let has_slices = |view: &mut ViewRef<u32, 2, Host>| {
        let has_rows = executor.parallel_for_mut("rows", 0..2, EachRow(view), |_: usize, _| {});
        let verdicts = [
            has_rows.is_ok(),
            view.slice((0, ..)).as_slice().is_some(),
            view.as_mut_slice().is_some(),
        ];
        assert_eq!(verdicts, [view.as_slice().is_some(); 3], "{view:?}");
        verdicts[0]
    };
    let default = View::from_vec(dev, "default", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    let stated = View::zeros_with_layout(dev, "stated", [2, 3], Layout::RowMajor)?;
    let transposed = || default.permuted([1, 0]).copy_to(dev);

    assert!(!has_slices(&mut default.mirror(&Host)?));
    assert!(!has_slices(&mut transposed()?.copy_to(&Host)?));
    assert!(!has_slices(DualView::zeros(dev, "dual", [2, 3])?.host_mut()?));
    assert!(!has_slices(&mut SharedView::zeros(dev, "shared", [2, 3])?.host_mut()?));

    assert!(has_slices(&mut stated.mirror(&Host)?));
    assert!(has_slices(DualView::new(stated)?.host_mut()?));
    assert!(has_slices(&mut View::zeros(&Host, "host", [2, 3])?.copy_to(dev)?.copy_to(&Host)?));
    assert_eq!(default.slice((1, ..)).copy_to(&Host)?.as_slice(), Some(&[4, 5, 6][..]));
    assert_eq!(transposed()?.move_to(&Host)?.as_slice(), Some(&[1, 4, 2, 5, 3, 6][..]));
    assert!(has_slices(&mut default.move_to(&Host)?));
    Ok(())
}
