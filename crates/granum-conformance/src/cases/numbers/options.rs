//! The methods of `Option`, `Result` and `bool`.

use granum::prelude::*;

use crate::case::{Case, case};
use crate::cases::support::{all_pairs, compare_with_rust};

pub const CASES: &[Case] = &[case!(have_the_methods_of_std)];

fn have_the_methods_of_std(dev: &Device) -> granum::Result<()> {
    compare_with_rust!(
        dev,
        all_pairs(&[-3, 0, 2, 5]),
        fn methods((x, y): (i32, i32)) -> ([i32; 17], [bool; 6]) {
            // The closures that divide would fail if they ran when they must not.
            let (a, b) = ((x != 0).then(|| 60 / x), (y > 0).then_some(y));
            let result: Result<i32, i32> = b.ok_or(y - 1);
            let values = [
                a.unwrap_or(-1),
                a.unwrap_or_else(|| 7 / (1 - x.abs().min(1))),
                a.map(|a| a / x).unwrap_or(-1),
                a.map_or(-2, |a| a + y),
                a.and(b).unwrap_or(-1),
                a.and_then(|a| a.checked_div(y)).unwrap_or(-1),
                a.or(b).unwrap_or(-1),
                a.or_else(|| y.checked_neg()).unwrap(),
                a.filter(|a| *a > 12).unwrap_or(-1),
                a.zip(b).map_or(-1, |(a, b)| a - b),
                result.ok().unwrap_or(-9),
                result.err().unwrap_or(-9),
                result.unwrap_or(-9),
                result.map(|value| 60 / value).unwrap_or_else(|error| error * 2),
                result.map_err(|error| error < -1).unwrap_or_else(|error| error.into()),
                result
                    .and_then(|value| value.checked_rem(x).ok_or(8))
                    .unwrap_or_else(|error| error),
                if result.is_ok() { result.unwrap() } else { 0 },
            ];
            let tests = [
                a.is_some(),
                a.is_none(),
                a.is_some_and(|a| a > 0),
                a.is_none_or(|a| a > 0),
                result.is_ok(),
                result.is_err(),
            ];
            (values, tests)
        }
    )
}
