//! Shared and mutable references, and closures.

use std::mem;

use granum::Result;
use granum::prelude::*;

use super::shapes::Point;
use crate::case::{Case, case};
use crate::cases::support::compare_with_rust;

pub const CASES: &[Case] = &[
    case!(a_mutable_reference_writes_its_target),
    case!(shared_references_are_chosen_at_run_time),
    case!(a_mutable_reference_passes_for_a_shared_one),
    case!(closures_borrow_their_surroundings),
    case!(a_helper_may_return_a_mutable_borrow_as_shared),
];

#[portable]
fn slot(row: &mut [i64; 3], k: usize) -> &mut i64 {
    &mut row[k % 3]
}

#[portable]
fn transfer((from, to): (&mut i64, &mut i64)) {
    *to += *from;
    *from = 0;
}

fn a_mutable_reference_writes_its_target(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn borrows(n: i64) -> ([i64; 3], [Point; 2], [i64; 3]) {
            let mut row = [n, 10, 20];
            let mut k = n as usize % 3;
            // The reference stays where it was made when the index moves on.
            let element = &mut row[k];
            k += 1;
            *element += 100;
            let again = &mut *element;
            *again *= 2;
            *slot(&mut row, k) -= 7;
            let [first, _, last] = &mut row;
            mem::swap(first, last);

            let mut points = [Point::new(n, 1), Point::new(2, n)];
            let shifted = points[k % 2].shift(5);
            let point = &mut points[0];
            point.shift(point.y);
            *point.y_mut() *= 3;
            let Point { x, y } = point;
            transfer((x, y));
            let mut spare = Point::ORIGIN;
            mem::swap(&mut spare, &mut points[k % 2]);
            points[1 - k % 2].x += spare.y;

            let temporary = &mut (n + 1);
            *temporary += 1;
            (row, points, [shifted, *temporary, Point::new(n, n).shift(2)])
        }
    )
}

#[portable]
fn further<'a>(a: &'a Point, b: &'a Point) -> &'a Point {
    if a.x > b.x { a } else { b }
}

fn shared_references_are_chosen_at_run_time(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn shared(n: i64) -> [i64; 5] {
            let (a, b) = (Point::new(n, 1), Point::new(3, 2));
            let row = [4, n, 2];
            let mut greatest = &row[0];
            for item in &row {
                if item > greatest {
                    greatest = item;
                }
            }
            let twice = &&a;
            let found = if n > 2 { Some(&b) } else { None };
            let through_option = found.map(|point| point.y).unwrap_or(0);
            [further(&a, &b).y, *greatest, twice.x + (**twice).y, greatest + &n, through_option]
        }
    )
}

fn a_mutable_reference_passes_for_a_shared_one(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn coerced(n: i64) -> [i64; 2] {
            let (a, b) = (&mut Point::new(n, 1), &mut Point::new(3, 2));
            let mut chosen: &Point = a;
            if n % 2 == 0 {
                chosen = b;
            }
            [chosen.y, further(a, b).y]
        }
    )
}

#[portable]
fn twice(change: impl Fn(i64) -> i64, start: i64) -> i64 {
    change(change(start))
}

#[portable]
fn each_below<F: FnMut(i64)>(end: i64, mut visit: F) {
    for k in 0..end {
        visit(k);
    }
}

fn closures_borrow_their_surroundings(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn closures(n: i64) -> [i64; 7] {
            let offset = n * 10;
            let add = |x: i64| x + offset;
            let offset = -1;
            let capped = |(x, cap): (i64, i64)| -> i64 {
                if x > cap {
                    return cap;
                }
                add(x)
            };
            let mut calls = 0;
            let mut next = || {
                calls += 1;
                calls
            };
            let digits = next() * 10 + next();
            let mut total = 0;
            each_below(n, |row| each_below(row, |column| total += row * column));
            let double = |target: &mut i64| *target *= 2;
            double(&mut calls);
            [
                add(offset),
                capped((n, 3)),
                digits,
                calls,
                total,
                twice(add, 1),
                twice(|x| twice(&add, x), n),
            ]
        }
    )
}

fn a_helper_may_return_a_mutable_borrow_as_shared(dev: &Device) -> Result<()> {
    #[portable]
    fn bumped(value: &mut usize) -> &usize {
        *value += 10;
        value
    }

    let choose = kernel!(|i| {
        let (mut own, other) = (i, 100);
        let mut chosen = bumped(&mut own);
        if i == 1 {
            chosen = &other;
        }
        *chosen
    });
    assert_eq!(dev.parallel_reduce("choose", 0..3, Sum, choose)?, 10 + 100 + 12);
    Ok(())
}
