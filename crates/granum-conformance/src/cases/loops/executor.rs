//! The host executor, beside a device. It has the device's threads, so the two share a pool.

use std::collections::BTreeSet;
use std::sync::Mutex;

use granum::prelude::*;
use granum::{EachChunk, EachRow, ErrorKind, Executor, Result};

use crate::case::{Case, case};
use crate::cases::support::{LAYOUTS, assert_refused, indices, random_reals};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(any_rust_runs_once_for_each_index),
    case!(each_iteration_gets_its_own_piece),
    case!(an_index_without_a_piece_is_an_error),
    case!(a_reduction_has_the_bits_of_the_device),
    case!(a_scan_has_the_bits_of_the_device),
    case!(a_scan_starts_from_the_identity_and_finishes_each_item_once),
    case!(the_first_panic_in_row_major_order_is_reported),
    case!(allocating_and_launching_inside_a_loop_completes),
];

fn any_rust_runs_once_for_each_index(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    let name: &(dyn Fn([i8; 2]) -> String + Sync) = &|at| format!("{at:?}");
    let expected = BTreeSet::from_iter((-4..4).flat_map(|i| (-4..5).map(move |j| name([i, j]))));
    let sides = || [-4..4, -4..5];
    for policy in [sides().team_size(1, 1), sides().tiled([3, 2]).dynamic_chunks(1)] {
        let seen = Mutex::new(BTreeSet::new());
        host.parallel_for("names", policy, |at| assert!(seen.lock().unwrap().insert(name(at))))?;
        assert_eq!(*seen.lock().unwrap(), expected);
    }
    Ok(())
}

fn each_iteration_gets_its_own_piece(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    let (mut names, mut flat) = (vec![String::new(); 7], [0; 20]);
    let mut table = View::<usize, 2, Host>::zeros(&Host, "table", [7, 5])?;
    let mut inner = table.slice_mut((.., 1..4));
    let parts = (&mut names, EachChunk(&mut flat, 3), EachRow(&mut inner));
    let lengths = host.parallel_reduce_mut("deal", 1..7, Sum, parts, |i, (name, chunk, row)| {
        *name = "x".repeat(i);
        chunk.fill(i);
        row.fill(i);
        [chunk.len(), row.len()]
    })?;
    assert_eq!(lengths, [17, 18]);
    assert_eq!(names, Vec::from_iter((0..7).map(|i| "x".repeat(i))));
    assert_eq!(flat, std::array::from_fn(|k| k / 3));
    assert_eq!(table.to_vec()?, Vec::from_iter((0..7).flat_map(|i| [0, i, i, i, 0])));

    for layout in LAYOUTS {
        let mut u = View::<usize, 2, Host>::zeros_with_layout(&Host, "u", [30, 40], layout)?;
        host.parallel_for_mut("number", [1..30, 0..39], &mut u, |[i, j], u| *u += 100 * i + j)?;
        let number = |[i, j]: [usize; 2]| if i > 0 && j < 39 { 100 * i + j } else { 0 };
        assert_eq!(u.to_vec()?, Vec::from_iter(indices([30, 40]).map(number)));
    }
    Ok(())
}

fn an_index_without_a_piece_is_an_error(dev: &Device) -> Result<()> {
    let (host, mut flat) = (Executor::new(dev.threads())?, [0; 7]);
    let mut u = View::<u8, 2, Host>::zeros_with_layout(&Host, "u", [3, 4], Layout::ColumnMajor)?;
    for (launch, reason) in [
        (host.parallel_for_mut("p", 0..8, &mut flat, |_, _| {}), "[8], beyond a slice of 7"),
        (host.parallel_for_mut("p", usize::MAX..=usize::MAX, &mut flat, |_, _| {}), "slice of 7"),
        (host.parallel_for_mut("p", 0..4, EachChunk(&mut flat, 3), |_, _| {}), "the 3 chunks"),
        (host.parallel_for_mut("p", 0..4, EachChunk(&mut flat, 0), |_, _| {}), "zero"),
        (host.parallel_for_mut("p", [0..3, 2..5], &mut u, |_, _| {}), "`u` with extents [3, 4]"),
        (host.parallel_for_mut("p", 0..3, EachRow(&mut u), |_, _| {}), "row-major"),
    ] {
        assert_refused(launch, ErrorKind::InvalidInput, &["`p`", reason]);
    }
    host.parallel_for_mut("nothing", 9..9, &mut flat, |_, _| unreachable!())
}

fn a_reduction_has_the_bits_of_the_device(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    let values = Vec::from_iter(random_reals(6).take(5000));
    let x = View::from_vec(dev, "x", [5000], values.clone())?;
    for end in [0, 12, 700, 5000] {
        let reducers = (Sum, MaxLoc);
        let expected = dev.parallel_reduce("sum", 3..end, reducers, kernel!(|i| (x[i], x[i])))?;
        let pair = |i: usize| (values[i], values[i]);
        assert_eq!(host.parallel_reduce("sum", 3..end, reducers, pair)?, expected);
        let chunked = (3..end).dynamic_chunks(50);
        assert_eq!(host.parallel_reduce("sum", chunked, reducers, pair)?, expected);
    }
    let cancelling = |i: usize| if i < 5000 { values[i] } else { -values[i - 5000] };
    assert_eq!(host.exact_sum("exact", 0..9999, cancelling)?.value::<f64>(), values[4999]);
    Ok(())
}

fn a_scan_has_the_bits_of_the_device(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    for n in [0, 5, 9000] {
        let mut pairs = Vec::from_iter(random_reals(7).take(n).map(|value| (value, 0.0)));
        let x = View::from_vec(dev, "x", [n], pairs.clone())?;
        let mut totals = View::<f64, 1>::zeros(dev, "totals", [n])?;
        let running = kernel!(|i, scan| totals[i] = scan.inclusive(x[i].0));
        let expected = dev.parallel_scan("sums", 0..n, Sum, running)?;
        let keep = |_, pair: &mut (f64, f64), (_, with_own)| pair.1 = with_own;
        let total = host.parallel_scan("sums", 0..n, Sum, &mut pairs, |_, pair| pair.0, keep)?;
        assert_eq!(total, expected);
        assert_eq!(Vec::from_iter(pairs.iter().map(|pair| pair.1)), totals.to_vec()?);
    }
    Ok(())
}

fn a_scan_starts_from_the_identity_and_finishes_each_item_once(dev: &Device) -> Result<()> {
    let (host, mut seen) = (Executor::new(dev.threads())?, vec![Vec::new(); 200_000]);
    let (value, keep) = (|i| -(i as i32), |_, seen: &mut Vec<_>, totals| seen.push(totals));
    let least = host.parallel_scan("least", 0..200_000, Min, &mut seen, |i, _| value(i), keep)?;
    assert_eq!(least, -199_999);
    for (i, seen) in seen.into_iter().enumerate() {
        assert_eq!(seen, [(if i == 0 { i32::MAX } else { value(i - 1) }, value(i))]);
    }
    Ok(())
}

fn the_first_panic_in_row_major_order_is_reported(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    let check = |at @ [i, j]: [usize; 2]| assert!(i * j < 100, "at {at:?}");
    let mut u = View::<u8, 2, Host>::zeros_with_layout(&Host, "u", [40; 2], Layout::ColumnMajor)?;
    let sides = || [0..40, 0..40];
    for policy in [sides().team_size(1, 1), sides().tiled([20, 4]).dynamic_chunks(1)] {
        let texts = [
            panic_text(|| host.parallel_for("check", policy, check)),
            panic_text(|| host.parallel_for_mut("check", policy, &mut u, |at, _| check(at))),
            panic_text(|| host.parallel_reduce("check", policy, Sum, |at| (check(at), 1).1)),
        ];
        assert_eq!(texts, ["kernel `check`: at [3, 34]"; 3]);
    }
    Ok(())
}

fn allocating_and_launching_inside_a_loop_completes(dev: &Device) -> Result<()> {
    let host = Executor::new(dev.threads())?;
    let nested = |i: usize| -> Result<usize> {
        // An allocation of this size asks for the threads too.
        let large = View::<u8, 1>::zeros(dev, "large", [4 << 20])?;
        let x = View::from_vec(dev, "x", [100], vec![i; 100])?;
        let on_device = dev.parallel_reduce("inner", 0..100, Sum, kernel!(|k| x[k]))?;
        let on_host = host.parallel_reduce("inner", 0..100, Sum, |k: usize| 1 + k / large.len())?;
        Ok(on_device + on_host)
    };
    let total = host.parallel_reduce("outer", 0..6, Sum, |i| nested(i).unwrap())?;
    let mut each = [0; 6];
    host.parallel_for_mut("outer", 0..6, &mut each, |i, own| *own = nested(i).unwrap())?;
    assert_eq!((total, each), (2100, [100, 200, 300, 400, 500, 600]));
    Ok(())
}
