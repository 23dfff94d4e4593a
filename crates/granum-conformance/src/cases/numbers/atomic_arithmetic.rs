//! The atomic products, quotients, remainders and shifts.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(of_32_bits_lose_no_update),
    case!(of_64_bits_lose_no_update),
    case!(a_division_by_zero_is_a_fault),
];

const ITEMS: usize = 600;

/// Updates of one cell commute, so that their order does not show. Item 0 also has cell 0 to itself.
macro_rules! cases {
    ($($name:ident $signed:ident $unsigned:ident $float:ident),*) => {$(
        fn $name(dev: &Device) -> Result<()> {
            let mut signed = View::from_vec(dev, "signed", [3], vec![-100, 1, $signed::MIN])?;
            let mut unsigned = View::from_vec(dev, "unsigned", [4], vec![!99, !0, !0, 1 as $unsigned])?;
            let mut floats = View::from_vec(dev, "floats", [3], vec![-7.5, 3.0, 3.0 as $float])?;
            let mut olds = View::<([$signed; 5], [$unsigned; 5], [$float; 3]), 1>::zeros(dev, "olds", [1])?;
            let (s, u, f) = (signed.atomic(), unsigned.atomic(), floats.atomic());
            dev.parallel_for("arithmetic", 0..ITEMS, kernel!(|i| {
                let is_rare = i % 30 == 0;
                s[1].fetch_mul(2 * i as $signed + 1);
                s[2].fetch_shr(is_rare.into());
                u[1].fetch_div(if is_rare { 2 } else { 1 });
                u[2].fetch_rem(1 << (20 + i % 10));
                u[3].fetch_shl(is_rare.into());
                f[1].fetch_mul(if is_rare { -2.0 } else { 1.0 });
                f[2].fetch_div(if is_rare { 2.0 } else { -1.0 });
                if i == 0 {
                    let (s, u, f) = (&s[0], &u[0], &f[0]);
                    olds[i] = (
                        [s.fetch_div(3), s.fetch_rem(20), s.fetch_mul(5), s.fetch_shr(1), s.fetch_shl(66)],
                        [u.fetch_div(2), u.fetch_shr(65), u.fetch_rem(16), u.fetch_shl(2), u.fetch_mul(!0)],
                        [f.fetch_rem(2.0), f.fetch_mul(3.0), f.fetch_div(0.0)],
                    );
                }
            }))?;
            let product = (0..ITEMS as $signed).fold(1, |product: $signed, k| product.wrapping_mul(2 * k + 1));
            assert_eq!(signed.to_vec()?, [-132, product, $signed::MIN >> 20]);
            assert_eq!(unsigned.to_vec()?, [!27, !0 >> 20, (1 << 20) - 1, 1 << 20]);
            assert_eq!(floats.to_vec()?, [$float::NEG_INFINITY, 3.0 * 1048576.0, 3.0 / 1048576.0]);
            let expected = ([-100, -33, -13, -65, -33], [!99, !99 >> 1, !99 >> 2, 7, 28], [-7.5, -1.5, -4.5]);
            assert_eq!(olds.to_vec()?, [expected]);
            Ok(())
        }
    )*};
}

cases!(of_32_bits_lose_no_update i32 u32 f32, of_64_bits_lose_no_update i64 u64 f64);

fn a_division_by_zero_is_a_fault(dev: &Device) -> Result<()> {
    for (divisor, takes_remainder, text) in [
        (0, false, "attempt to divide by zero"),
        (0, true, "attempt to calculate the remainder with a divisor of zero"),
        (-1, false, "attempt to divide with overflow"),
    ] {
        let mut cells = View::from_vec(dev, "cells", [1], vec![i32::MIN])?;
        let cells = cells.atomic();
        let divide = || {
            dev.parallel_for(
                "divide",
                0..1,
                kernel!(|i| {
                    if takes_remainder {
                        cells[i].fetch_rem(divisor)
                    } else {
                        cells[i].fetch_div(divisor)
                    };
                }),
            )?;
            dev.fence()
        };
        assert_eq!(panic_text(divide), format!("kernel `divide`: {text}"));
    }
    Ok(())
}
