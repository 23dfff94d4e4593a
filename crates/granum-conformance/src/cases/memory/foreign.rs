//! Views of memory that something else owns.

use granum::prelude::*;
use granum::{Error, ErrorKind, Result, Space};

use super::{LEN, add, constant};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices};
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(a_slice_is_wrapped_with_any_strides).in_sanitizer_subset(),
    case!(the_scope_waits_for_its_work_however_it_ends),
    case!(bad_strides_and_short_slices_are_errors),
    case!(a_raw_pointer_leads_to_the_same_memory).in_sanitizer_subset(),
];

fn check_wrapping(space: &impl Space, strides: [usize; 2]) -> Result<()> {
    let mut elements = Vec::from_iter(0..30u32);
    let at = |[i, j]: [usize; 2]| i * strides[0] + j * strides[1];
    let seen = View::wrap(space, "read", [3, 4], strides, &elements, |view| view.to_vec())?;
    assert_eq!(seen, Vec::from_iter(indices([3, 4]).map(|index| at(index) as u32)));

    let mut expected = elements.clone();
    indices([3, 4]).zip(100..).for_each(|(index, value)| expected[at(index)] = value);
    let source = View::from_vec(&Host, "source", [3, 4], Vec::from_iter(100..112))?;
    View::wrap_mut(space, "written", [3, 4], strides, &mut elements, |view| {
        deep_copy(view, &source)
    })?;
    assert_eq!(elements, expected, "strides {strides:?}");
    Ok(())
}

fn a_slice_is_wrapped_with_any_strides(dev: &Device) -> Result<()> {
    for strides in [[4, 1], [1, 3], [7, 1], [1, 8], [9, 2]] {
        check_wrapping(dev, strides)?;
        check_wrapping(&Host, strides)?;
    }
    let by_columns =
        View::wrap(dev, "v", [2, 2], Layout::ColumnMajor, &[1u32, 2, 3, 4], |v| v.to_vec());
    assert_eq!(by_columns?, [1, 3, 2, 4]);
    View::<u32, 2>::wrap_mut(dev, "empty", [0, 5], Layout::RowMajor, &mut [], |view| view.fill(1))
}

fn the_scope_waits_for_its_work_however_it_ends(dev: &Device) -> Result<()> {
    let (queue, mut elements) = (dev.new_queue()?, [1u32; LEN]);
    let mut add_to_slice = |x: &ViewRef<u32, 1>, end: Result<()>| {
        View::wrap_mut(dev, "y", [LEN], [1], &mut elements, |y| add(&queue, y, x).and(end))?;
        Ok(elements)
    };
    let twos = constant(dev, 2)?;
    let own_error = Err(Error::new(ErrorKind::Io, "its own"));
    assert_refused(add_to_slice(&twos, own_error), ErrorKind::Io, &["its own"]);
    assert_eq!(add_to_slice(&twos, Ok(()))?, [5; LEN]);
    let text = panic_text(|| add_to_slice(&constant(dev, 1000)?, Ok(())));
    assert!(text.starts_with("kernel `add`: index [1000]"), "{text}");

    let (mut y, mut input) = (constant(dev, 0)?, vec![3; LEN]);
    View::wrap(dev, "x", [LEN], [1], &input, |x| add(&queue, &mut y, x))?;
    input.fill(9);
    assert_eq!(y.to_vec()?, [3; LEN]);
    Ok(())
}

fn bad_strides_and_short_slices_are_errors(dev: &Device) -> Result<()> {
    let wrap = |strides: [usize; 2]| View::wrap(dev, "v", [3, 4], strides, &[0u32; 12], |_| Ok(()));
    for strides in [[0, 1], [1, 1], [3, 1], [1, 2], [4, 0]] {
        let parts = ["`v`", "[3, 4]", &format!("{strides:?} overlap")];
        assert_refused(wrap(strides), ErrorKind::InvalidInput, &parts);
    }
    assert_refused(wrap([5, 1]), ErrorKind::InvalidInput, &["`v`", "span 14", "has 12"]);
    assert_refused(wrap([usize::MAX / 2 + 1, 1]), ErrorKind::OutOfMemory, &["`v`", "strides"]);
    // SAFETY: the pointer is refused.
    let null = unsafe { View::<u32, 1>::from_raw_parts(dev, "v", [1], [1], std::ptr::null_mut()) };
    assert_refused(null, ErrorKind::InvalidInput, &["`v`", "null"]);
    Ok(())
}

fn a_raw_pointer_leads_to_the_same_memory(dev: &Device) -> Result<()> {
    let (twos, mut owner) = (constant(dev, 2)?, constant(dev, 1)?);
    add(dev, &mut owner, &twos)?;
    let (raw, first) = owner.as_raw_mut()?;
    // SAFETY: this is all of `owner`, which is idle, and is not used until the alias has gone.
    let mut alias = unsafe { View::from_raw_parts(dev, "alias", [LEN], Layout::RowMajor, raw) }?;
    add(dev, &mut alias, &twos)?;
    drop(alias);
    assert_eq!((first, owner.to_vec()?), (0, vec![5; LEN]));

    let (start, first) = owner.slice(7..).as_raw()?;
    assert_eq!(start.wrapping_add(first), raw.wrapping_add(7).cast_const());

    let mut elements = vec![1u32, 2, 3, 4];
    // SAFETY: the vector holds the span, and is not used until the view has gone.
    let view = unsafe { View::from_raw_parts(&Host, "odd", [2], [2], elements.as_mut_ptr()) }?;
    let mut moved = view.move_to(dev)?;
    elements.fill(0);
    assert_eq!(moved.to_vec()?, [1, 3]);
    moved.resize([1])
}
