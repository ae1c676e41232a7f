//! RankProd 2's null: the genes are shuffled within each array, and every pair is ranked again.

use std::f64::consts::LN_2;

use pulp::Simd;

use super::{Observed, Sides, finish};
use crate::design::Design;
use crate::random::{Purpose, Seed, Stream};
use crate::ranking::{Ranker, Ranks};
use crate::vectors::arch;
use crate::workers::share;
use crate::{Job, Result};

pub fn against_shuffled_genes(
    design: &Design,
    permutations: usize,
    seed: Seed,
    job: &Job,
) -> Result<Sides> {
    job.expect((permutations + 1) * design.comparisons());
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
        let mut products = Products::new(*genes);
        for pair in self.design.pairs() {
            let (first, second) = (usize::from(pair.first), usize::from(pair.second));
            let (case, control) = match (is_case[first], is_case[second]) {
                (true, false) => (first, second),
                (false, true) => (second, first),
                _ => continue,
            };
            multiply(
                &mut products,
                &self
                    .ranker
                    .rank_excess(&self.samples[case], &self.samples[control]),
            );
            job.advance(1)?;
        }
        Ok([0, 1].map(|side| products.mean_logs(side)))
    }
}

/// Each gene's product of ranks, up and down, as a fraction and a power of two. Each pair is
/// used once here, and multiplying is quicker than looking up its logarithms.
struct Products {
    fractions: [Vec<f64>; 2],
    exponents: [Vec<i32>; 2],
    pairs: usize,
    gaps: Vec<u32>,
}

/// This many ranks, each under 2^22, cannot overflow a double.
const FACTORS: usize = 40;

impl Products {
    fn new(genes: usize) -> Self {
        let (fractions, exponents) = (
            [0, 1].map(|_| vec![1.0; genes]),
            [0, 1].map(|_| vec![0; genes]),
        );
        Self {
            fractions,
            exponents,
            pairs: 0,
            gaps: vec![0; genes],
        }
    }

    fn mean_logs(&self, side: usize) -> Vec<f64> {
        let genes = self.fractions[side]
            .iter()
            .zip(&self.exponents[side])
            .zip(&self.gaps);
        let mean = |((fraction, &exponent), &gaps): ((&f64, &i32), &u32)| {
            (fraction.ln() + f64::from(exponent) * LN_2) / (self.pairs - gaps as usize) as f64
        };
        genes.map(mean).collect()
    }
}

#[pulp::with_simd(multiply = arch())]
#[inline(always)]
fn multiply_with<S: Simd>(_: S, products: &mut Products, ranks: &Ranks<'_>) {
    let stretch = ranks.doubled.len() as f64 / ranks.present as f64 / 2.0;
    let mirror = (2 * ranks.present + 2) as f64;
    let [up, down] = &mut products.fractions;
    for ((up, down), &doubled) in up.iter_mut().zip(down).zip(ranks.doubled) {
        let doubled = f64::from(doubled as i32);
        *up *= if doubled == 0.0 {
            1.0
        } else {
            doubled * stretch
        };
        *down *= if doubled == 0.0 {
            1.0
        } else {
            (mirror - doubled) * stretch
        };
    }
    if ranks.present < ranks.doubled.len() {
        for (gaps, &doubled) in products.gaps.iter_mut().zip(ranks.doubled) {
            *gaps += u32::from(doubled == 0);
        }
    }
    products.pairs += 1;
    if products.pairs.is_multiple_of(FACTORS) {
        for (fractions, exponents) in products.fractions.iter_mut().zip(&mut products.exponents) {
            for (fraction, exponent) in fractions.iter_mut().zip(exponents) {
                let power = (fraction.to_bits() >> 52) - 1023;
                *exponent += power as i32;
                *fraction = f64::from_bits(fraction.to_bits() - (power << 52));
            }
        }
    }
}
