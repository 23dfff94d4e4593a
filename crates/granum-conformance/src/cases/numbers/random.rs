//! Random numbers.

use granum::prelude::*;
use granum::random::{Philox, Stream, fill_random};
use granum::{Complex, Result};

use crate::case::{Case, case};
use crate::cases::support::LAYOUTS;
use crate::panics::panic_text;

pub const CASES: &[Case] = &[
    case!(philox_gives_its_published_answers),
    case!(a_few_draws_are_those_of_the_host),
    case!(a_million_draws_are_those_of_the_host_and_well_spread).too_large_to_simulate(),
    case!(no_two_items_get_the_same_seven).too_large_to_simulate(),
    case!(a_fill_does_not_depend_on_the_layout),
];

/// The known-answer vectors of Random123, by D. E. Shaw Research.
fn philox_gives_its_published_answers(dev: &Device) -> Result<()> {
    let given = vec![
        [0; 3],
        [u64::MAX; 3],
        [0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88],
    ];
    let given = View::from_vec(dev, "given", [3], given)?;
    let mut blocks = View::<[u32; 4], 1>::zeros(dev, "blocks", [3])?;
    dev.parallel_for(
        "answers",
        0..3,
        kernel!(|i| blocks[i] = Philox::new(given[i][0]).block(given[i][1], given[i][2])),
    )?;
    let answers = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    assert_eq!(blocks.to_vec()?, answers);

    let (random, mut stream) = (Philox::new(5), Philox::new(5).stream(9));
    assert_eq!(
        [(); 8].map(|()| stream.next_u32())[..],
        [random.block(9, 0), random.block(9, 1)].concat()
    );
    Ok(())
}

type Draws = (f32, (f64, f64), i8, u32, u64, f32, f64);

/// Three quarters of a word's range: taking a remainder would make its first third twice as likely.
const UNEVEN: u32 = 3 << 30;

#[portable]
fn draws(stream: &mut Stream) -> Draws {
    (
        stream.uniform(),
        stream.normal_pair(),
        stream.between(-128, 127),
        stream.between(0, UNEVEN),
        stream.between(0, u64::from(UNEVEN) << 32),
        stream.between(1.0, 1.0 + 2.0 * f32::EPSILON),
        stream.between(f64::MIN, f64::MAX),
    )
}

fn drawn(dev: &Device, n: usize) -> Result<Vec<Draws>> {
    let (random, mut all) = (Philox::new(11), View::<Draws, 1>::zeros(dev, "all", [n])?);
    dev.parallel_for("draws", 0..n, kernel!(|i| all[i] = draws(&mut random.split(3).stream(i))))?;
    let all = all.to_vec()?;
    for (i, &own) in all.iter().enumerate() {
        assert_eq!(own, draws(&mut random.split(3).stream(i)), "stream {i}");
        assert!(
            own.0 < 1.0 && own.2 < 127 && own.3 < UNEVEN && own.5 <= 1.0 + f32::EPSILON,
            "{own:?}"
        );
    }
    assert_ne!(all[0], draws(&mut random.split(4).stream(0)));
    Ok(all)
}

fn a_few_draws_are_those_of_the_host(dev: &Device) -> Result<()> {
    drawn(dev, 100).map(drop)
}

fn a_million_draws_are_those_of_the_host_and_well_spread(dev: &Device) -> Result<()> {
    let all = drawn(dev, 1_000_000)?;
    let check = |what: &str, expected: f64, deviation: f64, value: fn(&Draws) -> f64| {
        let mean = all.iter().map(value).sum::<f64>() / 1e6;
        assert!((mean - expected).abs() < 4.0 * deviation / 1e3, "{what}: {mean}");
    };
    check("uniform", 0.5, 0.29, |draws| draws.0.into());
    check("normal", 0.0, 1.0, |draws| draws.1.0);
    check("its variance", 1.0, 1.42, |draws| draws.1.1.powi(2));
    check("its fourth moment", 3.0, 9.8, |draws| draws.1.0.powi(4));
    check("the product of a pair", 0.0, 1.0, |draws| draws.1.0 * draws.1.1);
    check("bytes", -1.0, 74.0, |draws| draws.2.into());
    check("low words", 1.0 / 3.0, 0.48, |draws| (draws.3 < UNEVEN / 3).into());
    check("every third word", 1.0 / 3.0, 0.48, |draws| (draws.3 % 3 == 0).into());
    check("low long words", 1.0 / 3.0, 0.48, |draws| (draws.4 < 1 << 62).into());
    check("all floats", 0.0, 0.58, |draws| draws.6 / f64::MAX);
    check("their size", 0.5, 0.29, |draws| draws.6.abs() / f64::MAX);
    Ok(())
}

fn no_two_items_get_the_same_seven(dev: &Device) -> Result<()> {
    let (random, mut sevens) =
        (Philox::new(0), View::<[f32; 7], 2>::zeros(dev, "sevens", [2000, 512])?);
    dev.parallel_for(
        "sevens",
        [0..2000, 0..512],
        kernel!(|[i, j]| {
            let mut stream = random.split(i).stream(j);
            for k in 0..7 {
                sevens[[i, j]][k] = stream.uniform();
            }
        }),
    )?;
    let mut sevens: Vec<_> =
        sevens.to_vec()?.into_iter().map(|seven| seven.map(f32::to_bits)).collect();
    sevens.sort_unstable();
    assert!(sevens.is_sorted_by(|a, b| a < b));
    assert!(sevens.as_flattened().iter().all(|&bits| bits < 1f32.to_bits()));
    Ok(())
}

fn a_fill_does_not_depend_on_the_layout(dev: &Device) -> Result<()> {
    let (random, low, high) = (Philox::new(2), Complex::new(-1.0f64, 5.0), Complex::new(1.0, 6.0));
    let expected: Vec<_> =
        (0..15).map(|position| random.stream(position).between(low, high)).collect();
    assert!(expected.iter().all(|z| z.re.abs() <= 1.0 && z.im.floor() == 5.0));
    for layout in LAYOUTS {
        let mut z = View::zeros_with_layout(dev, "z", [3, 5], layout)?;
        fill_random(dev, &mut z, random, low, high)?;
        assert_eq!(z.to_vec()?, expected);
        let text =
            panic_text(|| fill_random(dev, &mut z, random, high, low).and_then(|()| dev.fence()));
        assert_eq!(text, "kernel `fill_random`: a random draw needs `low < high`");
    }
    Ok(())
}
