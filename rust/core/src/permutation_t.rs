//! One-sided permutation p-values for the t statistic, each gene against its own null.
//!
//! Values are centred within blocks and put in fixed point. The pooled t then rises with the sum
//! over the cases, divided by the root of the contrast's weight where gaps make that vary.

use pulp::Simd;
use rayon::prelude::*;

use crate::contrast::{Group, load, or_zero};
use crate::design::Design;
use crate::labellings::Labellings;
use crate::lanes::{Lanes, WIDTH, each, sum_of};
use crate::presence::Presence;
use crate::random::Seed;
use crate::vectors::arch;
use crate::{Error, Job, Result};

const ROUND: usize = 16384;
/// Statistics closer than this, relative to their size, are equal but for rounding.
const SLACK: f64 = 2e-6;

#[derive(Clone, Copy, PartialEq)]
pub enum Variance {
    Pooled,
    Welch,
}

/// For each gene: how many labellings gave a t at least, and at most, the real one, and how
/// many gave a t at all. None do for a gene whose real t is undefined.
pub struct Exceedances {
    pub counts: Vec<[u32; 3]>,
    pub enumerated: bool,
}

pub fn permutation_t(
    design: &Design,
    variance: Variance,
    permutations: usize,
    seed: Seed,
    job: &Job,
) -> Result<Exceedances> {
    if variance == Variance::Welch && design.blocks.len() > 1 {
        return Err(Error::Input(
            "Welch's t has no form for blocks; use the pooled t.".into(),
        ));
    }
    let labellings = Labellings::new(design, permutations, seed);
    let mut counts = vec![[0; 3]; design.genes];
    job.expect(design.genes * labellings.count);
    for numbers in labellings.rounds(ROUND) {
        let members = labellings.members(numbers.clone());
        counts
            .par_chunks_mut(WIDTH)
            .enumerate()
            .try_for_each(|(strip, counts)| {
                let strip = Strip::new(design, strip * WIDTH, variance);
                let found = count(&strip, &design.observed, &members);
                for (lane, counts) in counts.iter_mut().enumerate() {
                    *counts = [0, 1, 2].map(|kind| counts[kind] + found[kind].0[lane] as u32);
                }
                job.advance(counts.len() * numbers.len())
            })?;
    }
    Ok(Exceedances {
        counts,
        enumerated: labellings.enumerated,
    })
}

/// Sixteen genes in fixed point.
struct Strip<'a> {
    design: &'a Design<'a>,
    variance: Variance,
    presence: Option<Presence>,
    /// Negated in a block whose labellings list the controls.
    values: Vec<Lanes>,
    /// For Welch's t: squares, in units such that each gene's sum to 2^30.
    squares: Vec<Lanes>,
    /// The sum of the squares of `values`.
    total_squares: [f64; WIDTH],
}

const UNITS: f64 = (1 << 30) as f64;

impl<'a> Strip<'a> {
    fn new(design: &'a Design, start: usize, variance: Variance) -> Self {
        let mut centred = Vec::with_capacity(design.samples.len());
        for block in &design.blocks {
            let samples = &design.samples[block.samples.clone()];
            let mean = Group::of(samples.iter().copied(), start).mean;
            let sign = if block.lists_cases() { 1.0 } else { -1.0 };
            let values = samples.iter().map(|sample| load(sample, start));
            centred.extend(values.map(|values| each(|i| sign * or_zero(values[i] - mean[i]))));
        }
        let sum = |of: fn(f64) -> f64| each(|i| centred.iter().map(|v| of(v[i])).sum::<f64>());
        let scale = sum(f64::abs).map(|size| UNITS / size);
        let total = sum(|value| value * value);
        let fixed = |value: f64| (value + 0.5f64.copysign(value)) as i32;
        let values = centred
            .iter()
            .map(|v| Lanes(each(|i| fixed(v[i] * scale[i]))))
            .collect();
        let squares = centred.iter().filter(|_| variance == Variance::Welch);
        let squares = squares.map(|v| Lanes(each(|i| fixed(v[i] * v[i] * UNITS / total[i]))));
        let total_squares = each(|i| or_zero(total[i] * scale[i] * scale[i]));
        let presence = Presence::of(design, start);
        Self {
            design,
            variance,
            presence,
            values,
            squares: squares.collect(),
            total_squares,
        }
    }

    /// The correlation of the values with the labels, times a constant of the gene.
    #[inline(always)]
    fn pooled_with_gaps<S: Simd>(
        &self,
        simd: S,
        presence: &Presence,
        labelling: &[u16],
    ) -> [f32; WIDTH] {
        let mut weight = [0.0; WIDTH];
        for (number, block) in self.design.blocks.iter().enumerate() {
            let [k, m] = presence.sizes(simd, number, &labelling[block.members.clone()]);
            weight =
                each(|i| weight[i] + (k.0[i] * m.0[i]) as f32 / (k.0[i] + m.0[i]).max(1) as f32);
        }
        let sum = sum_of(simd, &self.values, labelling);
        each(|i| {
            if weight[i] > 0.0 {
                sum.0[i] as f32 / weight[i].sqrt()
            } else {
                f32::NAN
            }
        })
    }

    /// Welch's t squared, with its sign.
    #[inline(always)]
    fn welch<S: Simd>(&self, simd: S, labelling: &[u16]) -> [f64; WIDTH] {
        let [listed, others] = match &self.presence {
            Some(presence) => presence.sizes(simd, 0, labelling),
            None => [labelling.len(), self.values.len() - labelling.len()]
                .map(|size| Lanes([size as i32; WIDTH])),
        };
        let (sum, squares) = (
            sum_of(simd, &self.values, labelling),
            sum_of(simd, &self.squares, labelling),
        );
        each(|i| {
            let (k, m) = (f64::from(listed.0[i]), f64::from(others.0[i]));
            let (sum, total) = (f64::from(sum.0[i]), self.total_squares[i]);
            let own = f64::from(squares.0[i]) * (total / UNITS);
            // The squared difference and its variance, both times (k m)^2 (k - 1) (m - 1).
            let variance = (k * own - sum * sum) * m * m * (m - 1.0)
                + (m * (total - own) - sum * sum) * k * k * (k - 1.0);
            let difference = sum * sum.abs() * (k + m) * (k + m) * (k - 1.0) * (m - 1.0);
            let least = 1e-7 * difference.abs() + 1.0;
            let t = difference / if variance > least { variance } else { least };
            if (k > 1.0) & (m > 1.0) { t } else { f64::NAN }
        })
    }
}

#[pulp::with_simd(count = arch())]
#[inline(always)]
fn count_with<S: Simd>(
    simd: S,
    strip: &Strip<'_>,
    observed: &[u16],
    members: &[u16],
) -> [Lanes; 3] {
    // Each listed value was rounded by up to half a unit, in the real sum and in the other.
    let rounding = observed.len() as i32;
    match (strip.variance, &strip.presence) {
        (Variance::Pooled, None) => {
            let real = sum_of(simd, &strip.values, observed).0;
            let bounds = [-rounding, rounding].map(|by| each(|i| real[i] + by));
            let sums = members.chunks(observed.len());
            compare(
                bounds,
                sums.map(
                    #[inline(always)]
                    |labelling| sum_of(simd, &strip.values, labelling).0,
                ),
            )
        }
        (Variance::Pooled, Some(presence)) => {
            let real = strip.pooled_with_gaps(simd, presence, observed);
            let slack = |i: usize| 2.0 * rounding as f32 + real[i].abs() * SLACK as f32;
            let bounds = [-1.0, 1.0].map(|sign| each(|i| real[i] + sign * slack(i)));
            let null = members.chunks(observed.len());
            compare(
                bounds,
                null.map(
                    #[inline(always)]
                    |labelling| strip.pooled_with_gaps(simd, presence, labelling),
                ),
            )
        }
        (Variance::Welch, _) => {
            let real = strip.welch(simd, observed);
            let slack = |i: usize| SLACK * real[i].abs() + 1e-10;
            let bounds = [-1.0, 1.0].map(|sign| each(|i| real[i] + sign * slack(i)));
            let null = members.chunks(observed.len());
            compare(
                bounds,
                null.map(
                    #[inline(always)]
                    |labelling| strip.welch(simd, labelling),
                ),
            )
        }
    }
}

#[inline(always)]
fn compare<T: PartialOrd + Copy>(
    [low, high]: [[T; WIDTH]; 2],
    null: impl Iterator<Item = [T; WIDTH]>,
) -> [Lanes; 3] {
    let [mut at_least, mut at_most, mut defined] = [Lanes::default(); 3];
    for statistic in null {
        let above = each(|i| i32::from(statistic[i] >= low[i]));
        let below = each(|i| i32::from(statistic[i] <= high[i]));
        at_least += Lanes(above);
        at_most += Lanes(below);
        defined += Lanes(each(|i| above[i] | below[i]));
    }
    [at_least, at_most, defined]
}
