//! Selections of blocks, and exchanges between them.

use std::ops::Range;

use granum::prelude::*;
use granum::{Blocks, ErrorKind, Result};

use super::blocks::{contents, mark};
use crate::case::{Case, case};
use crate::cases::support::{assert_refused, indices, random_words};

pub const CASES: &[Case] = &[
    case!(one_kernel_fills_the_ghosts_of_all_blocks).in_sanitizer_subset(),
    case!(a_selection_lasts_until_a_block_is_removed),
    case!(boxes_are_refused_exactly_if_they_could_race),
];

/// A periodic grid of two by two blocks of unequal sizes, each with a ring of ghosts.
fn one_kernel_fills_the_ghosts_of_all_blocks(dev: &Device) -> Result<()> {
    let sides = [[3, 1], [2, 4]];
    let interior = |b: usize| [sides[0][b / 2], sides[1][b % 2]];
    let mut u = Blocks::<u64, 3>::zeros(dev, "u", (0..4).map(|b| interior(b).map(|n| n + 2)))?;
    mark(&mut u)?;
    let mut pairs = Vec::new();
    for [b, y, x] in indices([4, 3, 3]).filter(|&[_, y, x]| [y, x] != [1, 1]) {
        let neighbour = b ^ (2 * usize::from(y != 1)) ^ usize::from(x != 1);
        let (own, other) = (interior(b), interior(neighbour));
        let ghosts = |side: usize, n: usize| [0..1, 1..n + 1, n + 1..n + 2][side].clone();
        let donors = |side: usize, n: usize| [n..n + 1, 1..n + 1, 1..2][side].clone();
        let target = (b, [ghosts(y, own[0]), ghosts(x, own[1])]);
        pairs.push((target, (neighbour, [donors(y, other[0]), donors(x, other[1])])));
    }
    let (mut model, exchange) = (contents(&u)?, u.plan_exchange(pairs.clone())?);
    let (mut ghosts, donors) = u.split_mut(&exchange)?;
    let all = ghosts.indices();
    let fill = kernel!(|[s, j, i]| {
        if ghosts.contains([s, j, i]) {
            ghosts[[s, j, i]] = donors[[s, j, i]];
        }
    });
    dev.parallel_for("ghosts", all, fill)?;
    for ((b, [rows, columns]), (from, [j, i])) in pairs {
        let ([_, width], elements) = model[b].as_mut().expect("it is present");
        for [y, x] in indices([rows.len(), columns.len()]) {
            let marked = 1 + 10_000 * from + 100 * (j.start + y) + i.start + x;
            elements[(rows.start + y) * *width + columns.start + x] = marked as u64;
        }
    }
    assert_eq!(contents(&u)?, model);
    Ok(())
}

fn a_selection_lasts_until_a_block_is_removed(dev: &Device) -> Result<()> {
    let make = || Blocks::<u64, 2>::zeros(dev, "u", [[2], [3], [1]]);
    let mut u = make()?;
    let (selection, exchange) = (u.select([2, 0])?, u.plan_exchange([])?);
    // The arena grows and moves.
    u.insert([(5, [1000])])?;
    let mut graph = dev.record("numbering", || {
        let mut chosen = u.selected_mut(&selection)?;
        let number = kernel!(|s| {
            let block = &mut chosen[[s, ..]];
            for k in 0..block.len() {
                block[k] = (10 * s + k + 1) as u64;
            }
        });
        dev.parallel_for("number", 0..2, number)
    })?;
    dev.replay(&mut graph, &mut u)?;
    for (b, expected) in [(0, &[11, 12][..]), (1, &[0; 3]), (2, &[1])] {
        assert_eq!(u.block(b).expect("it is present").to_vec()?, expected);
    }
    let refused = |result, text| assert_refused(result, ErrorKind::InvalidInput, &["`u`", text]);
    refused(make()?.selected(&selection).map(drop), "of other blocks");
    u.remove([1])?;
    assert_refused(
        dev.replay(&mut graph, &mut u),
        ErrorKind::InvalidInput,
        &["record the graph again"],
    );
    refused(u.selected_mut(&selection).map(drop), "make it again");
    refused(u.split_mut(&exchange).map(drop), "make it again");
    refused(u.select([0, 1]).map(drop), "block 1 is absent");
    refused(u.select([0, 2, 0]).map(drop), "entry 0, [0..2], overlaps entry 2, [0..2], in block 0");
    Ok(())
}

fn boxes_are_refused_exactly_if_they_could_race(dev: &Device) -> Result<()> {
    let u = Blocks::<u64, 3>::zeros(dev, "u", [[6, 6]; 2])?;
    let mut boxes = random_words(10).map(|word| {
        let [b, j, i, h, w, ..] = word.to_le_bytes().map(usize::from);
        (b % 2, [j % 4..j % 4 + h % 4, i % 4..i % 4 + w % 4])
    });
    let mut verdicts = [0; 2];
    for _ in 0..200 {
        let pairs = Vec::from_iter((0..3).flat_map(|_| boxes.next().zip(boxes.next())));
        let could_race = indices([2, 6, 6]).any(|[b, j, i]| {
            let has = |(block, [rows, columns]): &(usize, [Range<usize>; 2])| {
                *block == b && rows.contains(&j) && columns.contains(&i)
            };
            let writers = pairs.iter().filter(|(target, _)| has(target)).count();
            writers + usize::from(pairs.iter().any(|(_, source)| has(source))) > 1
        });
        assert_eq!(u.plan_exchange(pairs.clone()).is_err(), could_race, "{pairs:?}");
        verdicts[usize::from(could_race)] += 1;
    }
    assert!(verdicts[0] > 20 && verdicts[1] > 20, "{verdicts:?}");
    let refused = |result, text| assert_refused(result, ErrorKind::InvalidInput, &["`u`", text]);
    let stray = "box [0..1, 5..7] is out of range for block 1 with extents [6, 6]";
    refused(u.select_boxes([(1, [0..1, 5..7])]).map(drop), stray);
    refused(u.plan_exchange([((0, [0..1, 0..2]), (1, [0..1, 5..7]))]).map(drop), stray);
    let clash = u.plan_exchange([((0, [0..2, 0..2]), (0, [1..3, 1..3]))]);
    refused(clash.map(drop), "target 0, [0..2, 0..2], overlaps source 0, [1..3, 1..3], in block 0");
    Ok(())
}
