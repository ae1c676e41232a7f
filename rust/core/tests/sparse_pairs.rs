//! With sparse pairs the test is still exact: each labelling, taken as the real one, gets the
//! score that it has in every other's null.

use cdep_core::Job;
use cdep_core::design::Design;
use cdep_core::random::Seed;
use cdep_core::rank_product::{Limits, Sides, against_permuted_labels, against_shuffled_genes};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

const SEED: Seed = Seed { seed: 1, key: 2 };
const GENES: usize = 20;
/// A block that is cut in two, and a pair.
const LARGE: usize = 17;
const SAMPLES: usize = LARGE + 2;

/// Only the last strip has gaps.
fn values() -> Vec<f64> {
    let mut random = SplitMix64::seed_from_u64(0);
    let value = |place: usize| match random.next_u64() % 1000 {
        0..200 if place % GENES >= 16 => f64::NAN,
        number => number as f64,
    };
    (0..GENES * SAMPLES).map(value).collect()
}

fn design<'a>(values: &'a [f64], is_case: &[bool]) -> Design<'a> {
    let blocks: Vec<isize> = (0..SAMPLES).map(|s| (s >= LARGE).into()).collect();
    let design = Design::new(values, is_case, &blocks).unwrap().split(2);
    assert!(design.is_sparse());
    design
}

fn test(design: &Design, limits: Limits) -> Sides {
    against_permuted_labels(design, 1000, 0.0, SEED, limits, &Job::default()).unwrap()
}

/// Two samples of the large block, and one of the pair, are of one group.
fn labellings(group: bool) -> impl Iterator<Item = Vec<bool>> {
    let twos = (0..LARGE).flat_map(|a| (0..a).map(move |b| (a, b)));
    let threes = twos.flat_map(|(a, b)| [[a, b, LARGE], [a, b, LARGE + 1]]);
    threes.map(move |three| (0..SAMPLES).map(|s| three.contains(&s) == group).collect())
}

#[test]
fn scores_are_standard_and_p_is_their_pooled_share() {
    let values = values();
    for (group, side) in [(true, 0), (true, 1), (false, 0)] {
        let side_of = |is_case: Vec<bool>| {
            let sides = test(&design(&values, &is_case), Limits::default());
            sides.into_iter().nth(side).unwrap()
        };
        let all: Vec<_> = labellings(group).map(side_of).collect();
        for gene in 0..GENES {
            let scores = all.iter().map(|found| found.score[gene]);
            let scores = scores.filter(|score| !score.is_nan());
            let moment = |power| scores.clone().map(|s| s.powi(power)).sum::<f64>() / 272.0;
            assert!(moment(1).abs() < 1e-4 && (moment(2) - 1.0).abs() < 1e-4);
        }
        let null = all.iter().flat_map(|found| &found.score);
        let null: Vec<f64> = null.copied().filter(|score| !score.is_nan()).collect();
        let share = |limit: f64| {
            let count = null.iter().filter(|&&score| score <= limit).count();
            (count + 1) as f64 / (null.len() + 1) as f64
        };
        let whole = all
            .iter()
            .filter(|found| !found.p.iter().any(|p| p.is_nan()));
        assert!(whole.clone().count() > 100);
        for found in whole.step_by(20) {
            for (&p, &score) in found.p.iter().zip(&found.score) {
                assert!(share(score) <= p && p <= share(score + 1e-4));
            }
        }
    }
}

#[test]
fn both_nulls_any_tiles_and_any_order_of_samples_use_the_same_pairs() {
    let (values, mut is_case) = (values(), labellings(true).next().unwrap());
    is_case[5..11].fill(true);
    let logs = |[up, _]: Sides| up.log_rank_product;
    let usual = test(&design(&values, &is_case), Limits::default());

    let tiled = test(
        &design(&values, &is_case),
        Limits {
            tile: 2000,
            round: 9000,
        },
    );
    assert_eq!(tiled[1].p, usual[1].p);
    let shuffled = against_shuffled_genes(&design(&values, &is_case), 1, SEED, &Job::default());
    assert_eq!(logs(shuffled.unwrap()), usual[0].log_rank_product);

    let mut moved = values.clone();
    moved[..LARGE * GENES].rotate_left(4 * GENES);
    is_case[..LARGE].rotate_left(4);
    assert_eq!(
        test(&design(&moved, &is_case), Limits::default())[0].p,
        usual[0].p
    );
}

#[test]
fn the_pairs_grow_no_faster_than_the_samples() {
    let parts = |cases: usize, controls: usize| {
        let size = cases + controls;
        let is_case: Vec<bool> = (0..size).map(|sample| sample < cases).collect();
        let values = vec![0.0; size];
        Design::new(&values, &is_case, &vec![0; size])
            .unwrap()
            .parts_needed()
    };
    assert_eq!([parts(56, 56), parts(10, 300)], [1, 1]);
    assert_eq!([parts(500, 500), parts(5000, 5000)], [9, 90]);
    assert_eq!([parts(10, 1000), parts(10, 10_000)], [4, 48]);
}
