//! RankProd 2's null: the genes are shuffled within each array, and every pair is ranked again.

use pulp::Simd;

use super::log_ranks::{Products, Scale};
use super::{Observed, Sides, finish};
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH};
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
    let observed = Arrays::new(design).mean_log_ranks(job)?.map(|means| {
        let scores = singles(&means);
        Observed::new(means, scores, 1.0, range, permutations)
    });
    let state = || {
        (
            Arrays::new(design),
            observed.each_ref().map(|side| side.tally.counts()),
        )
    };
    let states = share(0..permutations, state, |(arrays, counts), number| {
        arrays.shuffle(&mut seed.stream(Purpose::Genes, number));
        for (side, means) in arrays.mean_log_ranks(job)?.iter().enumerate() {
            observed[side].tally.add(&singles(means), &mut counts[side]);
        }
        Ok(())
    })?;
    Ok(finish(
        observed,
        states.into_iter().map(|(_, counts)| counts),
    ))
}

fn singles(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// One thread's copy of the study.
struct Arrays<'a> {
    design: &'a Design<'a>,
    samples: Vec<Vec<f64>>,
    ranker: Ranker,
}

impl<'a> Arrays<'a> {
    fn new(design: &'a Design) -> Self {
        let samples = design
            .samples
            .iter()
            .map(|sample| sample.to_vec())
            .collect();
        Self {
            design,
            samples,
            ranker: Ranker::new(design.genes),
        }
    }

    /// Gaps stay where they are, so that each gene keeps its number of pairs.
    fn shuffle(&mut self, stream: &mut Stream) {
        for (shuffled, original) in self.samples.iter_mut().zip(&self.design.samples) {
            shuffled.copy_from_slice(original);
            if !original
                .iter()
                .fold(false, |any, value| any | value.is_nan())
            {
                stream.shuffle(shuffled);
                continue;
            }
            let mut present: Vec<f64> = original.iter().copied().filter(|v| !v.is_nan()).collect();
            stream.shuffle(&mut present);
            let places = shuffled.iter_mut().filter(|value| !value.is_nan());
            places
                .zip(present)
                .for_each(|(place, value)| *place = value);
        }
    }

    fn mean_log_ranks(&mut self, job: &Job) -> Result<[Vec<f64>; 2]> {
        let Design { genes, is_case, .. } = self.design;
        let mut products = vec![Products::default(); genes.div_ceil(WIDTH)];
        for pair in self.design.pairs() {
            let (first, second) = (usize::from(pair.first), usize::from(pair.second));
            let [case, control] = match (is_case[first], is_case[second]) {
                (true, false) => [first, second],
                (false, true) => [second, first],
                _ => continue,
            }
            .map(|sample| &self.samples[sample]);
            let ranks = self.ranker.rank_excess(case, control);
            multiply(
                &mut products,
                ranks.strips,
                Scale::new(*genes, ranks.present),
            );
            job.advance(1)?;
        }
        Ok([0, 1].map(|side| Products::mean_logs(products.iter(), side, *genes)))
    }
}

#[pulp::with_simd(multiply = arch())]
#[inline(always)]
fn multiply_with<S: Simd>(_: S, products: &mut [Products], ranks: &[Lanes], scale: Scale) {
    for (products, &doubled) in products.iter_mut().zip(ranks) {
        products.multiply(doubled, scale, true);
    }
}
