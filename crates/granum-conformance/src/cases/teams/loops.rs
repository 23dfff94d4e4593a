//! Inner loops at thread and vector level, and the sequential code between them.

use granum::prelude::*;
use granum::{Result, Team};

use super::SIZES;
use crate::case::{Case, case};
use crate::cases::support::{assert_same_bits, random_reals};

pub const CASES: &[Case] = &[
    case!(a_team_sum_is_stored_per_team).in_sanitizer_subset(),
    case!(nothing_gives_the_identity),
    case!(reductions_have_one_order_at_any_size).in_sanitizer_subset(),
    case!(an_effect_of_the_team_happens_once).in_sanitizer_subset(),
    case!(a_league_may_be_a_box_and_be_reduced),
    case!(threads_that_differ_at_the_end_of_a_branch_stay_apart),
    case!(helpers_run_loops_and_control_flow_surrounds_them),
];

fn a_team_sum_is_stored_per_team(dev: &Device) -> Result<()> {
    let mut sums = View::<u32, 1>::zeros(dev, "sums", [5])?;
    for teams in [0, 4] {
        dev.parallel_for(
            "sums",
            0..teams,
            kernel!(|t, team| sums[t] = team.reduce(1..=32, Sum, |j| j)),
        )?;
    }
    assert_eq!(sums.to_vec()?, [528, 528, 528, 528, 0]);
    Ok(())
}

fn nothing_gives_the_identity(dev: &Device) -> Result<()> {
    for (teams, expected) in [(0, (0, 1)), (3, (3, 8))] {
        let totals = dev.parallel_reduce(
            "nothing",
            0..teams,
            (Sum, Prod),
            kernel!(|t, team| {
                let (sum, product) = team.reduce(t..0, (Sum, Prod), |j| (j, j));
                let scanned = team.scan([0..2, t..t], Prod, |[_, j], scan| _ = scan.exclusive(j));
                (sum + 1, product + scanned)
            }),
        )?;
        assert_eq!(totals, expected);
    }
    Ok(())
}

/// The order that the manual states.
fn in_lanes(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut lanes = [0.0; 32];
    values.into_iter().enumerate().for_each(|(k, value)| lanes[k % 32] += value);
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
    }
    lanes[0]
}

fn reductions_have_one_order_at_any_size(dev: &Device) -> Result<()> {
    let given: Vec<_> = random_reals(1).take(400).collect();
    let x = View::from_vec(dev, "x", [400], given.clone())?;
    let lens = [0, 1, 31, 33, 150];
    let lengths = View::from_vec(dev, "lengths", [5], lens.to_vec())?;
    let expected = lens.map(|len: usize| {
        let rows = (0..len).map(|row| in_lanes((0..row % 40).map(|k| given[row + k])));
        (in_lanes(given[..len].iter().copied()), in_lanes(rows))
    });
    for (threads, lanes) in SIZES {
        let mut sums = View::<(f64, f64), 1>::zeros(dev, "sums", [5])?;
        dev.parallel_for(
            "order",
            (0..5).team_size(threads, lanes),
            kernel!(|t, team| {
                let flat = team.reduce(0..lengths[t], Sum, |j| x[j]);
                let nested = team.reduce(0..lengths[t], Sum, |row| {
                    team.reduce(0..row % 40, Sum, |k| x[row + k])
                });
                sums[t] = (flat, nested);
            }),
        )?;
        assert_same_bits(sums.to_vec()?, expected.to_vec(), (threads, lanes));
    }
    Ok(())
}

fn an_effect_of_the_team_happens_once(dev: &Device) -> Result<()> {
    let (teams, n) = (3, 40);
    for (threads, lanes) in SIZES {
        let mut counts = View::<usize, 1>::zeros(dev, "counts", [3])?;
        let mut rows = View::<usize, 3>::zeros(dev, "rows", [teams, n, 6])?;
        let mut tickets = View::<usize, 2>::zeros(dev, "tickets", [teams, n])?;
        let count = counts.atomic();
        dev.parallel_for(
            "effects",
            (0..teams).team_size(threads, lanes),
            kernel!(|t, team| {
                let ticket = count[0].fetch_add(1);
                rows[[t, 0, 0]] += 100;
                let raised = rows[[t, 0, 0]];
                team.for_each(0..n, |j| {
                    tickets[[t, j]] = ticket;
                    count[1].fetch_add(1);
                    rows[[t, j, 5]] += 7;
                    let seven = rows[[t, j, 5]];
                    team.for_each(0..6, |k| {
                        rows[[t, j, k]] += raised + seven + k;
                        count[2].fetch_add(1);
                    });
                    rows[[t, j, 0]] += rows[[t, j, 5]];
                });
                rows[[t, 0, 1]] = rows[[t, n - 1, 0]];
            }),
        )?;
        assert_eq!(counts.to_vec()?, [teams, teams * n, teams * n * 6]);
        let mut expected = [226, 108, 109, 110, 111, 119].repeat(n);
        (expected[0], expected[1]) = (326, 226);
        assert_eq!(rows.to_vec()?, expected.repeat(teams));
        let mut tickets = tickets.to_vec()?;
        assert!(tickets.chunks(n).all(|team| team.iter().all(|&ticket| ticket == team[0])));
        tickets.sort();
        assert_eq!(tickets, [[0; 40], [1; 40], [2; 40]].concat());
    }
    Ok(())
}

fn a_league_may_be_a_box_and_be_reduced(dev: &Device) -> Result<()> {
    let value = |[a, b]: [i32; 2], [r, c]: [i32; 2]| (r - a).pow(2) + (c - b).pow(2) + a * b;
    let mut places = View::<[i32; 2], 2>::zeros(dev, "places", [3, 4])?;
    for last in [-2, 2] {
        let (total, least) = dev.parallel_reduce(
            "league",
            [-1..last, 0..4],
            (Sum, MinLoc),
            kernel!(|[a, b]: [i32; 2], team| {
                let (sum, least) = team.reduce([-3..=3, -2..=5], (Sum, MinLoc), |[r, c]| {
                    let value = (r - a) * (r - a) + (c - b) * (c - b) + a * b;
                    (value, value)
                });
                let (value, place) = least.unwrap();
                places[[a + 1, b]] = place;
                (sum, value)
            }),
        )?;
        let league = (-1..last).flat_map(|a| (0..4).map(move |b| [a, b]));
        let inner = |team| (-3..=3).flat_map(move |r| (-2..=5).map(move |c| value(team, [r, c])));
        assert_eq!(total, league.clone().flat_map(inner).sum::<i32>());
        assert_eq!(least, (last == 2).then_some((-3, [-1, 3])));
        assert!(places.to_vec()?.starts_with(&league.collect::<Vec<_>>()));
    }
    Ok(())
}

/// Halves `row` until its sum is below `bound`, and says how often.
#[portable]
fn shrink(team: Team, row: &mut Out<f32, 1>, bound: f32) -> u32 {
    let mut rounds = 0;
    loop {
        if team.reduce(0..row.len(), Sum, |j| row[j]) < bound {
            return rounds;
        }
        team.for_each(0..row.len(), |j| halve(&mut row[j]));
        rounds += 1;
    }
}

#[portable]
fn halve(value: &mut f32) {
    *value *= 0.5;
}

fn helpers_run_loops_and_control_flow_surrounds_them(dev: &Device) -> Result<()> {
    let given = [1.0, 2.0, 4.0, 64.0].map(|value| [value; 50]).concat();
    let mut a = View::from_vec(dev, "a", [4, 50], given)?;
    let mut rounds = View::<u32, 1>::zeros(dev, "rounds", [4])?;
    dev.parallel_for(
        "shrink",
        0..4,
        kernel!(|t, team| {
            if t == 2 {
                return;
            }
            rounds[t] = shrink(team, &mut a[[t, ..]], 60.0);
        }),
    )?;
    assert_eq!(rounds.to_vec()?, [0, 1, 0, 6]);
    assert_eq!(a.to_vec()?, [1.0, 1.0, 4.0, 1.0].map(|value| [value; 50]).concat());
    Ok(())
}

/// PoCL would let the first thread decide for all, if the printer gave it plain barriers.
fn threads_that_differ_at_the_end_of_a_branch_stay_apart(dev: &Device) -> Result<()> {
    let mut counts = View::<u32, 1>::zeros(dev, "counts", [3])?;
    let count = counts.atomic();
    dev.parallel_for(
        "branches",
        (0..6).team_size(8, 1),
        kernel!(|t, team| {
            if t == 5 {
                return;
            }
            if t % 2 == 0 {
                let sum = team.reduce(0..8, Sum, |j| j);
                count[0].fetch_add(sum);
            } else if team.reduce(0..8, Max, |j| j + t) > 8 {
                team.for_each(0..3, |_| _ = count[1].fetch_add(1));
                return;
            }
            count[2].fetch_add(1);
        }),
    )?;
    assert_eq!(counts.to_vec()?, [3 * 28, 3, 4]);
    Ok(())
}
