//! Locals, assignment, and the order in which expressions are evaluated.

use granum::Result;
use granum::prelude::*;

use super::shapes::{Point, note};
use crate::case::{Case, case};
use crate::cases::support::compare_with_rust;

pub const CASES: &[Case] = &[
    case!(let_binds_shadows_and_defers),
    case!(assignment_destructures),
    case!(operands_are_evaluated_in_rusts_order),
    case!(an_overloaded_compound_assignment_evaluates_its_right_side_first),
];

fn let_binds_shadows_and_defers(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        -3..12,
        fn bindings(n: i64) -> [i64; 12] {
            let x = n + 1;
            let x = x * 2;
            let inner = {
                let x = x as f64 * 0.25;
                x as i64
            };
            let mut counter: i64 = x;
            let before = counter;
            counter += 5;
            let (chosen, mut pair);
            if n < 0 {
                chosen = -n;
                pair = (1, [2, 3]);
            } else {
                pair = (n, [n, n]);
                chosen = 100;
            }
            pair.1[1] += 1;
            let (mut total, mut previous) = (0, 0);
            for k in 0..n {
                let step;
                match k % 2 {
                    0 => step = k,
                    _ => step = previous * 2,
                }
                let mut fresh = 1;
                fresh += step;
                (total, previous) = (total + fresh, step);
            }
            let _ = note(&mut counter, 7);
            let whole @ (first, _) = (n, x);
            // These are keywords or built-ins of the device languages.
            let (int, kernel, r#loop, sqrt, größe) = (n, 2, 3, 4, 5);
            let words = int + kernel * r#loop + sqrt * größe;
            [
                x, inner, before, counter, chosen, pair.0, pair.1[0], pair.1[1], total, whole.1,
                first, words,
            ]
        }
    )
}

fn assignment_destructures(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..6,
        fn assignments(n: i64) -> ([i64; 6], [i64; 3], Point) {
            let (mut a, mut b, mut c) = (n, n + 10, n + 20);
            (a, b, c) = (b, c, a);
            [a, _, b] = [b, c, a + 1];
            let mut row = [1, 2, 3];
            row = [row[2], row[0], row[1]];
            let k = n as usize % 3;
            (row[k], row[0]) = (row[0], row[k]);
            let mut point = Point::new(a, b);
            point = Point { x: point.y, y: point.x };
            (point.x, (c, _)) = (c, (point.x, 9));
            let (late, later, last);
            (late, [later, last]) = (a + b, [row[1], c]);
            ([a, b, c, late, later, last], row, point)
        }
    )
}

fn operands_are_evaluated_in_rusts_order(dev: &Device) -> Result<()> {
    compare_with_rust!(
        dev,
        0..4,
        fn order(n: i64) -> ([i64; 9], [i64; 4], [Point; 2]) {
            let mut logs = [0; 9];
            let sum = note(&mut logs[0], 1) + note(&mut logs[0], 2) * note(&mut logs[0], 3);
            let literal = Point { y: note(&mut logs[1], 1), x: note(&mut logs[1], 2) };
            let called = Point::new(note(&mut logs[2], 1), note(&mut logs[2], 2));
            let mut row = [0; 4];
            row[note(&mut logs[3], 1) as usize] = note(&mut logs[3], 2);
            // Here too the right side comes first.
            row[note(&mut logs[4], 1) as usize] += note(&mut logs[4], 2);
            let points =
                [literal, note(&mut logs[5], 1) * called + note(&mut logs[5], 2) * literal];
            let is_odd = n % 2 == 1;
            if (is_odd && note(&mut logs[6], 1) > n) || note(&mut logs[6], 2) > n {
                note(&mut logs[6], 3);
            }
            for _ in note(&mut logs[7], 1)..note(&mut logs[7], 3) {
                note(&mut logs[7], 9);
            }
            let repeated = [note(&mut logs[8], 4); 3];
            let mut x = n;
            row[0] = x + {
                x += 10;
                x
            } * x;
            x += {
                x *= 2;
                1
            };
            (row[2], row[3]) = (x, sum + repeated[2]);
            (logs, row, points)
        }
    )
}

/// The one exception to Rust's order, which would evaluate the place first.
fn an_overloaded_compound_assignment_evaluates_its_right_side_first(dev: &Device) -> Result<()> {
    let outcome = dev.parallel_reduce(
        "overloaded",
        0..1,
        (Sum, Sum),
        kernel!(|_| {
            let (mut log, mut points) = (0, [Point::new(5, 0); 2]);
            points[note(&mut log, 1) as usize] += Point::new(note(&mut log, 2), 0);
            (log, points[1].x)
        }),
    )?;
    assert_eq!(outcome, (21, 7));
    Ok(())
}
