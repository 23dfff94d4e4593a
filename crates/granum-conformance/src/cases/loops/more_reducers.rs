//! The bitwise and logical reducers, and those that users define.

use granum::prelude::*;
use granum::{All, Any, BitwiseAnd, BitwiseOr, BitwiseXor, CustomReducer, Result};

use crate::case::{Case, case};

pub const CASES: &[Case] =
    &[case!(bits_and_truths_combine), case!(a_custom_reducer_joins_structs_and_finishes)];

fn bits_and_truths_combine(dev: &Device) -> Result<()> {
    let x = View::from_vec(dev, "x", [3], vec![14i16, 7, 6])?;
    let over = |range| {
        let reducers = (BitwiseAnd, BitwiseOr, BitwiseXor, All, Any);
        dev.parallel_reduce(
            "bits",
            range,
            reducers,
            kernel!(|i| (x[i], x[i], x[i], x[i] > 6, x[i] > 7)),
        )
    };
    assert_eq!(over(0..3)?, (6, 15, 15, false, true));
    assert_eq!(over(1..2)?, (7, 7, 7, true, false));
    assert_eq!(over(0..0)?, (-1, 0, 0, true, false));
    Ok(())
}

#[derive(Clone, Copy, Portable, Element)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

struct Area;

#[portable]
impl CustomReducer for Area {
    type Value = Bounds;
    type Output = f32;

    fn identity() -> Bounds {
        Bounds { low: [f32::INFINITY; 2], high: [f32::NEG_INFINITY; 2] }
    }

    fn join(mut left: Bounds, right: Bounds) -> Bounds {
        for axis in 0..2 {
            left.low[axis] = left.low[axis].min(right.low[axis]);
            left.high[axis] = left.high[axis].max(right.high[axis]);
        }
        left
    }

    fn finish(Bounds { low, high }: Bounds) -> f32 {
        (high[0] - low[0]) * (high[1] - low[1])
    }
}

fn a_custom_reducer_joins_structs_and_finishes(dev: &Device) -> Result<()> {
    let corners = kernel!(|i| {
        let point = [i as f32 + 5.0, (i % 7) as f32 - 9.0];
        (Bounds { low: point, high: point }, 1)
    });
    assert_eq!(dev.parallel_reduce("area", 0..3001, (Area, Sum), corners)?, (3000.0 * 6.0, 3001));
    Ok(())
}
