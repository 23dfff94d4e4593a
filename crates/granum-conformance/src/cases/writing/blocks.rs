//! Views of views: blocks of any extents, which come and go.

use granum::prelude::*;
use granum::{Blocks, BlocksIn, ErrorKind, Result};

use super::{fault_of, outside};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices, random_words};

pub const CASES: &[Case] = &[
    case!(blocks_come_and_go).in_sanitizer_subset(),
    case!(a_block_ends_at_its_own_extents),
    case!(a_refused_change_leaves_the_blocks_alone),
];

/// The extents and the elements of each block that is present.
pub type Model = Vec<Option<([usize; 2], Vec<u64>)>>;

pub fn contents(u: &Blocks<u64, 3>) -> Result<Model> {
    let of = |b| u.block(b).map(|block| Ok((block.extents(), block.to_vec()?))).transpose();
    (0..u.extents()[0]).map(of).collect()
}

/// Adds to each element a number made of its index.
pub fn mark(u: &mut Blocks<u64, 3>) -> Result<()> {
    let (dev, all) = (u.device().clone(), u.indices());
    let mark = kernel!(|[b, j, i]| {
        if u.contains([b, j, i]) {
            u[[b, j, i]] += (1 + 10_000 * b + 100 * j + i) as u64;
        }
    });
    dev.parallel_for("mark", all, mark)
}

fn blocks_come_and_go(dev: &Device) -> Result<()> {
    let mut u = Blocks::<u64, 3>::zeros(dev, "u", [Some([2, 3]), None, Some([0, 4])])?;
    let mut model: Model = vec![Some(([2, 3], vec![0; 6])), None, Some(([0, 4], vec![]))];
    for word in random_words(9).take(40) {
        let [b, rows, columns, ..] = word.to_le_bytes().map(|byte| usize::from(byte) % 7);
        model.resize(model.len().max(b + 1), None);
        if model[b].take().is_some() {
            u.remove([b])?;
        } else {
            u.insert([(b, [rows, columns])])?;
            model[b] = Some(([rows, columns], vec![0; rows * columns]));
        }
        mark(&mut u)?;
        for (b, block) in model.iter_mut().enumerate() {
            let Some((extents, elements)) = block else { continue };
            for ([j, i], element) in indices(*extents).zip(elements) {
                *element += (1 + 10_000 * b + 100 * j + i) as u64;
            }
        }
        assert_eq!(contents(&u)?, model);
    }
    Ok(())
}

#[derive(Views)]
struct Mesh {
    u: Blocks<u64, 3>,
}

#[portable]
fn cell(u: BlocksIn<u64, 3>, at: [i32; 3]) -> u64 {
    u[at]
}

#[portable]
impl MeshIn<'_> {
    fn cell_and_width(&self, at: [i32; 3]) -> u64 {
        cell(self.u, at) + self.u[[at[0], 0, ..]].len() as u64
    }
}

fn a_block_ends_at_its_own_extents(dev: &Device) -> Result<()> {
    let mut mesh = Mesh { u: Blocks::zeros(dev, "u", [Some([2, 3]), None, Some([4, 1])])? };
    mesh.u.block_mut(2).expect("it is present").fill(70)?;
    assert_eq!(mesh.u.extents(), [3, 4, 3]);
    let at = |index: [i32; 3]| {
        let one = index.map(|k| k..k + 1);
        dev.parallel_reduce("at", one, Sum, kernel!(|at: [i32; 3]| mesh.cell_and_width(at)))
    };
    assert_eq!([at([0, 1, 2])?, at([2, 0, 0])?, at([2, 3, 0])?], [3, 71, 71]);
    for (index, extents) in [
        ([0, 2, 0], "[3, 2, 3]"),
        ([0, 0, -1], "[3, 2, 3]"),
        ([1, 0, 0], "[3, 0, 0]"),
        ([2, 0, 1], "[3, 4, 1]"),
        ([3, 0, 0], "[3, 4, 3]"),
        ([-1, 0, 0], "[3, 4, 3]"),
    ] {
        assert_eq!(fault_of(dev, || at(index)), outside("at", &format!("{index:?}"), extents));
    }
    Ok(())
}

fn a_refused_change_leaves_the_blocks_alone(dev: &Device) -> Result<()> {
    let mut u = Blocks::<u64, 3>::zeros(dev, "u", [Some([2, 3]), None])?;
    mark(&mut u)?;
    let (before, invalid) = (contents(&u)?, ErrorKind::InvalidInput);
    assert_refused(u.insert([(1, [1, 1]), (0, [1, 1])]), invalid, &["`u`", "0 is there already"]);
    assert_refused(u.remove([0, 1]), invalid, &["`u`", "block 1 is absent"]);
    assert_refused(u.remove([2]), invalid, &["block 2 is absent"]);
    for huge in [(1, [1 << 40, 1 << 40]), (1, [1 << 31, 1 << 31]), (usize::MAX, [1, 1])] {
        assert_refused(u.insert([huge]), ErrorKind::OutOfMemory, &["`u`"]);
    }
    assert_eq!(contents(&u)?, before);
    assert_eq!(Blocks::<u64, 3>::zeros(dev, "u", [[1, 1]; 0])?.extents(), [0, 0, 0]);
    Ok(())
}
