//! The kernels against slow, obvious versions, on seeded random input.

use cdep_core::design::Design;
use cdep_core::permutation_t::{Variance, permutation_t};
use cdep_core::random::Seed;
use cdep_core::rank_product::{Limits, Sides, against_permuted_labels, against_shuffled_genes};
use cdep_core::ranking::Ranker;
use cdep_core::shuffle::Scores;
use cdep_core::{Error, Job, contained, fdr, memory};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SEED: Seed = Seed { seed: 1, key: 2 };

/// Smooth values, ties, near ties, extremes and gaps.
fn value() -> impl Strategy<Value = f64> {
    prop_oneof![
        8 => -3.0..3.0,
        4 => (-3..3).prop_map(f64::from),
        3 => (0..40u64).prop_map(|steps| f64::from_bits(1f64.to_bits() + steps)),
        1 => prop::sample::select(vec![-0.0, 1e308, -1e308, 5e-324, f64::NAN, f64::NAN]),
    ]
}

#[derive(Debug)]
struct Study {
    values: Vec<f64>,
    is_case: Vec<bool>,
    blocks: Vec<isize>,
}

impl Study {
    fn design(&self) -> Design<'_> {
        Design::new(&self.values, &self.is_case, &self.blocks).unwrap()
    }

    fn sample(&self, number: usize) -> &[f64] {
        self.values
            .chunks(self.values.len() / self.is_case.len())
            .nth(number)
            .unwrap()
    }

    fn labels_null(&self, permutations: usize, limits: Limits) -> Sides {
        against_permuted_labels(
            &self.design(),
            permutations,
            0.0,
            SEED,
            limits,
            &Job::default(),
        )
        .unwrap()
    }

    fn slow_log_rank_products(&self, is_case: &[bool]) -> Vec<f64> {
        let genes = self.sample(0).len();
        let mut sums = vec![(0.0, 0.0); genes];
        for case in (0..is_case.len()).filter(|&i| is_case[i]) {
            for control in
                (0..is_case.len()).filter(|&j| !is_case[j] && self.blocks[j] == self.blocks[case])
            {
                let pairs = self.sample(control).iter().zip(self.sample(case));
                let ranks = slow_doubled_ranks(&pairs.map(|(a, b)| a - b).collect::<Vec<_>>());
                let stretch = genes as f64 / ranks.iter().filter(|&&rank| rank > 0).count() as f64;
                for (sum, &rank) in sums.iter_mut().zip(&ranks).filter(|(_, rank)| **rank > 0) {
                    *sum = (sum.0 + (f64::from(rank) / 2.0 * stretch).ln(), sum.1 + 1.0);
                }
            }
        }
        sums.iter().map(|(sum, pairs)| sum / pairs).collect()
    }

    fn labellings(&self) -> Vec<Vec<bool>> {
        let cases = |labels: &[bool]| {
            [0, 1].map(|block| {
                labels
                    .iter()
                    .zip(&self.blocks)
                    .filter(|&(&l, &b)| l && b == block)
                    .count()
            })
        };
        let size = self.is_case.len();
        let all =
            (0..1u32 << size).map(|bits| (0..size).map(|i| bits >> i & 1 == 1).collect::<Vec<_>>());
        all.filter(|labels| cases(labels) == cases(&self.is_case))
            .collect()
    }
}

fn study() -> impl Strategy<Value = Study> {
    (2..40usize, vec((any::<bool>(), 0..2isize), 1..6)).prop_flat_map(|(genes, mut samples)| {
        samples.extend([(true, 0), (false, 0)]);
        vec(value(), genes * samples.len()).prop_map(move |values| {
            let (is_case, blocks) = samples.iter().copied().unzip();
            Study {
                values,
                is_case,
                blocks,
            }
        })
    })
}

fn slow_doubled_ranks(values: &[f64]) -> Vec<u32> {
    let count = |value: f64| {
        values
            .iter()
            .map(|&v| u32::from(v < value) + u32::from(v <= value))
            .sum::<u32>()
    };
    values
        .iter()
        .map(|&value| if value.is_nan() { 0 } else { count(value) + 1 })
        .collect()
}

fn close(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan())
}

fn bits(sides: &Sides) -> Vec<u64> {
    sides
        .iter()
        .flat_map(|side| side.p.iter().chain(&side.score))
        .map(|v| v.to_bits())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn ranks_are_exact_when_a_ranker_is_reused(values in vec(value(), 0..600)) {
        let mut ranker = Ranker::new(values.len());
        let huge: Vec<f64> = values.iter().map(|value| value * -1e308).collect();
        for values in [&values, &huge] {
            prop_assert_eq!(ranker.rank(values).doubled, slow_doubled_ranks(values));
        }
    }

    #[test]
    fn both_nulls_report_the_slow_rank_product(study in study()) {
        let shuffled = against_shuffled_genes(&study.design(), 2, SEED, &Job::default()).unwrap();
        let reversed: Vec<bool> = study.is_case.iter().map(|is_case| !is_case).collect();
        for sides in [study.labels_null(5, Limits::default()), shuffled] {
            for (side, labels) in sides.iter().zip([&study.is_case, &reversed]) {
                for (&found, slow) in side.log_rank_product.iter().zip(study.slow_log_rank_products(labels)) {
                    // Logs are kept to 2^-27.
                    prop_assert!(close(found, slow, 1e-7), "{found} {slow}");
                }
            }
        }
    }

    #[test]
    fn scores_use_the_moments_over_all_labellings(study in study()) {
        let null: Vec<_> = study.labellings().iter().map(|l| study.slow_log_rank_products(l)).collect();
        let [up, _] = study.labels_null(1, Limits::default());
        for (gene, (&score, observed)) in up.score.iter().zip(up.log_rank_product).enumerate() {
            let logs: Vec<f64> = null.iter().map(|logs| logs[gene]).filter(|log| !log.is_nan()).collect();
            let mean = logs.iter().sum::<f64>() / logs.len() as f64;
            let spread = (logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / logs.len() as f64).sqrt();
            // Scores are single precision.
            prop_assert!(close(score * spread, observed - mean, 1e-5), "{score} {spread} {observed} {mean}");
        }
    }

    #[test]
    fn tiles_rounds_and_threads_change_nothing(study in study(), tile in 1..900usize, round in 1..900usize) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let pieces = pool.install(|| study.labels_null(12, Limits { tile, round }));
        prop_assert_eq!(bits(&pieces), bits(&study.labels_null(12, Limits::default())));
    }

    #[test]
    fn permutation_t_enumerates_the_sums_over_cases(mut study in study()) {
        study.values.iter_mut().for_each(|v| *v = if v.abs() < 9.0 { v.round() } else { 0.0 });
        let found = permutation_t(&study.design(), Variance::Pooled, 999, SEED, &Job::default()).unwrap();
        prop_assert!(found.enumerated);
        for (gene, counts) in found.counts.iter().enumerate() {
            let sum = |labels: &[bool]| (0..labels.len()).filter(|&i| labels[i]).map(|i| study.sample(i)[gene]).sum::<f64>();
            let (real, null) = (sum(&study.is_case), study.labellings());
            let count = |keep: fn(&f64, &f64) -> bool| null.iter().filter(|l| keep(&sum(l), &real)).count() as u32;
            prop_assert_eq!(*counts, [count(f64::ge), count(f64::le), null.len() as u32]);
        }
    }

    #[test]
    fn fdr_is_the_envelope_of_p_times_genes_over_rank(p in vec(value().prop_map(|v| (v.abs() / 3.0).clamp(0.0, 1.0)), 0..60)) {
        let at_most = |limit: f64| p.iter().filter(|&&other| other <= limit).count() as f64;
        for (&own, found) in p.iter().zip(fdr::rates(&p, &p).fdr) {
            let later = p.iter().filter(|&&other| other >= own);
            let slow = later.map(|&other| (other * at_most(1.0) / at_most(other)).min(1.0)).fold(f64::NAN, f64::min);
            prop_assert!(close(found, slow, 1e-12));
        }
    }
}

#[test]
fn shuffled_calls_overlap_as_often_as_chance_says() {
    // One study calls a tenth of 1,000 genes; the other measures 400 of them and calls a quarter.
    let mut scores = Scores::new(&[[0.0; 2]; 1000], &[[1.0; 2]; 1000], 0).unwrap();
    let mut add = |genes: Vec<isize>, is_called: fn(isize) -> bool| {
        let terms: Vec<_> = genes
            .iter()
            .map(|&gene| [f32::from(is_called(gene)); 2])
            .collect();
        scores
            .add_study(&genes, &terms, &vec![0; genes.len()])
            .unwrap();
    };
    add((0..1000).collect(), |gene| gene % 10 == 0);
    add((0..1000).filter(|gene| gene % 5 < 2).collect(), |gene| {
        gene < 250
    });
    let [up, _] = scores.shuffle(&[[2.0; 2]], 4000, &Job::default()).unwrap();
    assert_eq!(up.size, 4e6);
    // The standard error of this mean is about 0.05.
    assert!(close(up.exceeding[1000] / 4000.0, 400.0 * 0.1 * 0.25, 0.2));
}

#[test]
fn a_cancelled_job_stops() {
    let (values, job) = ([1.0, 2.0, 4.0, 3.0], Job::default());
    let design = Design::new(&values, &[true, false], &[0, 0]).unwrap();
    job.cancel();
    let outcome = against_permuted_labels(&design, 10, 0.0, SEED, Limits::default(), &job);
    assert_eq!(outcome.err(), Some(Error::Interrupted));
}

#[test]
fn shapes_that_do_not_fit_are_errors() {
    assert!(Design::new(&[], &[], &[]).is_err());
    assert!(Design::new(&[1.0; 5], &[true, false], &[0, 0]).is_err());
    assert!(Design::new(&[1.0; 4], &[true, false], &[0, 1]).is_err());
}

#[test]
fn a_panic_on_any_thread_is_an_error_and_the_pool_lives_on() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    let third = |items: &[u8]| {
        pool.install(|| contained(|| Ok(rayon::broadcast(|own| items[own.index()])[2])))
    };
    assert!(
        matches!(third(&[1, 2]), Err(Error::Panic(message)) if message.contains("out of bounds"))
    );
    assert_eq!(third(&[1, 2, 3]), Ok(3));
}

#[test]
fn too_much_memory_is_an_error() {
    assert_eq!(memory::filled(0u8, 1 << 60), Err(Error::Memory(1 << 60)));
}
