//! Views that change their extents.

use granum::Result;
use granum::prelude::*;

use crate::case::{Case, case};

pub const CASES: &[Case] = &[case!(the_common_corner_stays_and_the_rest_is_zero)];

fn the_common_corner_stays_and_the_rest_is_zero(dev: &Device) -> Result<()> {
    let mut a = View::from_vec(dev, "a", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
    a.resize([3, 2])?;
    assert_eq!((a.label(), a.to_vec()?), ("a", vec![1, 2, 4, 5, 0, 0]));
    assert!(a.resize([usize::MAX, 2]).is_err());

    let mut a = a.move_to(&Host)?;
    a.resize([1, 3])?;
    assert_eq!(a.as_slice(), Some(&[1, 2, 0][..]));
    a.resize([0, 3])?;
    assert!(a.is_empty());
    Ok(())
}
