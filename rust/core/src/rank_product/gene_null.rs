//! RankProd 2's null: the genes are shuffled within each array, and every pair is ranked again.

use pulp::Simd;

use super::log_ranks::{Products, Scale};
use super::{Observed, Sides, finish};
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH};
use crate::memory::filled;
use crate::random::{Purpose, Seed, Stream};
use crate::ranking::Ranker;
use crate::vectors::arch;
use crate::workers::share;
use crate::{Job, Result};

pub fn against_shuffled_genes(
    design: &Design,
    permutations: usize,
    seed: Seed,
    job: &Job,
) -> Result<Sides> {
    job.expect((permutations + 1) * design.most_comparisons());
    let range = [0.0, (design.genes as f32).ln()];
    let mut ranker = Ranker::new(design.genes);
    let observed = mean_log_ranks(design, &design.samples, &mut ranker, job)?.map(|means| {
        let scores = singles(&means);
        Observed::new(means, scores, 1.0, range, permutations)
    });
    let state = || {
        let counts = observed.each_ref().map(|side| side.tally.counts());
        (Vec::new(), Ranker::new(design.genes), counts)
    };
    let states = share(0..permutations, state, |(copy, ranker, counts), number| {
        if copy.is_empty() {
            *copy = filled(0.0, design.samples.len() * design.genes)?;
        }
        let mut stream = seed.stream(Purpose::Genes, number);
        for (shuffled, original) in copy.chunks_mut(design.genes).zip(&design.samples) {
            shuffle(original, shuffled, &mut stream);
        }
        let samples: Vec<&[f64]> = copy.chunks(design.genes).collect();
        for (side, means) in mean_log_ranks(design, &samples, ranker, job)?
            .iter()
            .enumerate()
        {
            observed[side].tally.add(&singles(means), &mut counts[side]);
        }
        Ok(())
    })?;
    Ok(finish(
        observed,
        states.into_iter().map(|(.., counts)| counts),
    ))
}

fn singles(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// Gaps stay where they are, so that each gene keeps its number of pairs.
fn shuffle(original: &[f64], shuffled: &mut [f64], stream: &mut Stream) {
    shuffled.copy_from_slice(original);
    if !original.iter().fold(false, |any, v| any | v.is_nan()) {
        return stream.shuffle(shuffled);
    }
    let mut present: Vec<f64> = original.iter().copied().filter(|v| !v.is_nan()).collect();
    stream.shuffle(&mut present);
    let places = shuffled.iter_mut().filter(|value| !value.is_nan());
    places
        .zip(present)
        .for_each(|(place, value)| *place = value);
}

fn mean_log_ranks(
    design: &Design,
    samples: &[&[f64]],
    ranker: &mut Ranker,
    job: &Job,
) -> Result<[Vec<f64>; 2]> {
    let Design {
        genes, ref is_case, ..
    } = *design;
    let mut products = vec![Products::default(); genes.div_ceil(WIDTH)];
    for pair in design.pairs() {
        let (first, second) = (usize::from(pair.first), usize::from(pair.second));
        let (case, control) = match (is_case[first], is_case[second]) {
            (true, false) => (first, second),
            (false, true) => (second, first),
            _ => continue,
        };
        let ranks = ranker.rank_excess(samples[case], samples[control]);
        multiply(
            &mut products,
            ranks.strips,
            Scale::new(genes, ranks.present),
        );
        job.advance(1)?;
    }
    Ok([0, 1].map(|side| Products::mean_logs(products.iter(), side, genes)))
}

#[pulp::with_simd(multiply = arch())]
#[inline(always)]
fn multiply_with<S: Simd>(_: S, products: &mut [Products], ranks: &[Lanes], scale: Scale) {
    for (products, &doubled) in products.iter_mut().zip(ranks) {
        products.multiply(doubled, scale, true);
    }
}
