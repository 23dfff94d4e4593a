//! What a kernel takes from the code around it.

use granum::Result;
use granum::prelude::*;

use super::shapes::{Point, Shape, Side, shape_of};
use crate::case::{Case, case};

pub const CASES: &[Case] = &[
    case!(every_scalar_arrives_intact),
    case!(structs_enums_and_arrays_arrive_intact).in_sanitizer_subset(),
    case!(a_field_is_captured_without_its_struct),
    case!(names_from_a_macro_stay_apart_from_the_callers),
];

fn every_scalar_arrives_intact(dev: &Device) -> Result<()> {
    let signed = (i8::MIN, -2i16, i32::MIN, i64::MIN, -5isize);
    let others = (u8::MAX, u16::MAX, u32::MAX, u64::MAX, -1e-40f32, 5e-324f64, true);
    let mut copies = View::zeros(dev, "copies", [1])?;
    let typed: &mut View<(_, _, i64), 1> = &mut copies;
    dev.parallel_for(
        "scalars",
        0..1,
        kernel!(|i| {
            typed[i] = (signed, others, signed.0 as i64 + signed.1 as i64 + others.2 as i64);
        }),
    )?;
    assert_eq!(copies.to_vec()?, [(signed, others, (1 << 32) - 131)]);
    Ok(())
}

#[derive(Clone, Copy, Portable)]
struct Scene {
    side: Side,
    shapes: [Shape; 3],
    origin: Option<Point>,
    weights: [[i16; 10]; 2],
}

fn structs_enums_and_arrays_arrive_intact(dev: &Device) -> Result<()> {
    let mut seen = View::<[i64; 5], 1>::zeros(dev, "seen", [3])?;
    let weights = [std::array::from_fn(|k| k as i16), std::array::from_fn(|k| -(k as i16))];
    let rounds: [(_, _, Result<u8, i64>, _); 2] = [
        (
            Side::Left,
            Some(Point::new(8, 9)),
            Ok(1),
            [[0, -3, 9, 0, 1], [16, -3, 9, -4, 1], [10, -3, 9, 8, 1]],
        ),
        (
            Side::Right,
            None,
            Err(-6),
            [[0, 300, 0, 0, -6], [16, 300, 0, -4, -6], [10, 300, 0, 8, -6]],
        ),
    ];
    for (side, origin, outcome, expected) in rounds {
        let scene = &Scene { side, shapes: [3, 4, 5].map(shape_of), origin, weights };
        dev.parallel_for(
            "scene",
            0..3,
            kernel!(|i| {
                let whole = *scene;
                let y = if let Some(origin) = scene.origin { origin.y } else { 0 };
                let code = match outcome {
                    Ok(code) => code as i64,
                    Err(code) => code,
                };
                let weight = scene.weights[i % 2][4 * i] as i64;
                seen[i] = [whole.shapes[i].area(), scene.side as i64, y, weight, code];
            }),
        )?;
        assert_eq!(seen.to_vec()?, expected);
    }
    Ok(())
}

fn a_field_is_captured_without_its_struct(dev: &Device) -> Result<()> {
    struct Settings {
        name: String,
        limits: (Vec<u8>, u32),
    }
    let settings = Settings { name: "fields".into(), limits: (vec![0; 4], 7) };
    let items = 0..settings.limits.0.len();
    assert_eq!(
        dev.parallel_reduce(&settings.name, items, Sum, kernel!(|_| settings.limits.1))?,
        28
    );
    Ok(())
}

fn names_from_a_macro_stay_apart_from_the_callers(dev: &Device) -> Result<()> {
    macro_rules! tabulate {
        ($view:ident, |$index:ident| $value:expr) => {{
            let scale = 1000;
            dev.parallel_for(
                "hygiene",
                0..3,
                kernel!(|$index| {
                    let (i, offset) = (7, 100);
                    $view[$index] = scale + offset + i + 2 * $value;
                }),
            )
        }};
    }
    let (scale, offset) = (10, 1);
    let mut table = View::<usize, 1>::zeros(dev, "table", [3])?;
    tabulate!(table, |i| scale * i + offset)?;
    assert_eq!(table.to_vec()?, [1109, 1129, 1149]);
    Ok(())
}
