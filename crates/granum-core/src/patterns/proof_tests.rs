//! The bounds proof sees through the maps that load no extents, so their loops have no checks.

use crate::language::arguments::Arguments;
use crate::language::capture::Capture;
use crate::launch::program::{Program, describe_for};
use crate::{Device, IndexList, Kernel, LoopIndex, OffsetView, Result, View, kernel};

/// `bounds` has the first and the last index on each axis.
fn is_proved<I: LoopIndex, K: Kernel<I>>(bounds: &[(i128, i128)], kernel: K) -> bool {
    let mut arguments = Arguments::default();
    kernel.captures().flatten(I::RANK, &mut arguments);
    let proof = &Program::find("test", describe_for::<I, K>).unwrap().analysis.proof;
    proof.is_complete() && proof.holds(&arguments.words, bounds)
}

#[test]
fn a_stencil_over_lower_bounds() -> Result<()> {
    let dev = Device::new("serial")?;
    let u = OffsetView::<f64, 2>::zeros(&dev, "u", [-1..9, -3..4])?;
    let mut v = OffsetView::<f64, 2>::zeros(&dev, "v", [0..8, -2..3])?;
    let mut check = |bounds: [_; 2]| {
        is_proved(&bounds, kernel!(|[i, j]: [i32; 2]| v[[i, j]] = u[[i - 1, j]] + u[[i, j + 2]]))
    };
    assert!(check([(0, 7), (-2, 1)]));
    assert!(!check([(0, 7), (-2, 2)]));
    assert!(!check([(-1, 7), (-2, 1)]));
    Ok(())
}

#[test]
fn whole_tiles() -> Result<()> {
    let mut u = View::<f64, 2>::zeros(&Device::new("serial")?, "u", [8, 7])?;
    let mut tiles = u.tiles_mut([4, 3]);
    let mut check = |last| {
        let bounds = [(0, 1), (0, last), (0, 3), (0, 2)];
        is_proved(&bounds, kernel!(|[ti, tj, r, c]| tiles[[ti, tj, r, c]] = 1.0))
    };
    assert!(check(1));
    assert!(!check(2));
    Ok(())
}

#[test]
fn a_list() -> Result<()> {
    let dev = Device::new("serial")?;
    let list = IndexList::new(&*View::from_vec(&dev, "list", [2], vec![4u32, 1])?, 5)?;
    let mut u = View::<f64, 1>::zeros(&dev, "u", [5])?;
    let mut picked = u.picked_mut(&list);
    let mut check = |last| is_proved(&[(0, last)], kernel!(|i| picked[i] = 1.0));
    assert!(check(1));
    assert!(!check(2));
    Ok(())
}
