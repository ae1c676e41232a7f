//! Every vector path that this processor has gives the same bytes.
//!
//! The digest is printed, so that processors can be compared as well.

use std::hash::{DefaultHasher, Hash, Hasher};

use cdep_core::contrast::contrast;
use cdep_core::design::Design;
use cdep_core::permutation_t::{Variance, permutation_t};
use cdep_core::random::Seed;
use cdep_core::rank_product::{Limits, against_permuted_labels, against_shuffled_genes};
use cdep_core::shuffle::Scores;
use cdep_core::{Job, vectors};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

const SEED: Seed = Seed { seed: 1, key: 2 };
const GENES: usize = 150;
const SAMPLES: usize = 26;

/// A third of the samples are rounded, and the later genes have gaps.
fn values() -> Vec<f64> {
    let mut random = SplitMix64::seed_from_u64(0);
    let value = |place: usize| match (random.next_u64() >> 11, place / GENES % 3) {
        (bits, _) if place % GENES > 100 && bits % 7 == 0 => f64::NAN,
        (bits, 0) => (bits % 9) as f64,
        (bits, _) => bits as f64 / 1e15,
    };
    (0..GENES * SAMPLES).map(value).collect()
}

fn results(values: &[f64]) -> Vec<f64> {
    let (job, mut all) = (&Job::default(), vec![]);
    let is_case: Vec<bool> = (0..SAMPLES).map(|sample| sample < 11).collect();
    let design = || Design::new(values, &is_case, &[0; SAMPLES]).unwrap();
    for design in [design(), design().split(3)] {
        let labels = against_permuted_labels(&design, 500, 3.0, SEED, Limits::default(), job);
        let genes = against_shuffled_genes(&design, 2, SEED, job);
        for side in [labels, genes].into_iter().flat_map(Result::unwrap) {
            all.extend([side.log_rank_product, side.score, side.p, side.rates.fdr].concat());
        }
    }
    for variance in [Variance::Pooled, Variance::Welch] {
        let found = permutation_t(&design(), variance, 200, SEED, job).unwrap();
        all.extend(found.counts.as_flattened().iter().map(|&n| f64::from(n)));
    }
    let fit = contrast(&design());
    all.extend([fit.fold_change, fit.residual_squares].concat());

    let mut scores = Scores::new(&[[0.0; 2]; GENES], &[[1.0; 2]; GENES], 0).unwrap();
    let genes: Vec<isize> = (0..GENES as isize).collect();
    for sample in values.chunks(GENES) {
        let terms: Vec<_> = sample.iter().map(|&v| [v as f32, -v as f32]).collect();
        scores.add_study(&genes, &terms, &[0; GENES]).unwrap();
    }
    for null in scores.shuffle(&[], 100, job).unwrap() {
        all.extend([null.scores, null.exceeding].concat());
    }
    all
}

#[test]
fn every_path_gives_the_same_bytes() {
    let values = values();
    let digests = vectors::PATHS.iter().enumerate().map(|(number, path)| {
        vectors::choose(number);
        let mut digest = DefaultHasher::new();
        for value in results(&values) {
            // Processors differ in the sign that they give a NaN.
            (!value.is_nan())
                .then_some(value.to_bits())
                .hash(&mut digest);
        }
        println!("{:016x} {:.6}", digest.finish(), format!("{path:?}"));
        digest.finish()
    });
    let digests: Vec<u64> = digests.collect();
    assert!(digests.iter().all(|&digest| digest == digests[0]));
}
