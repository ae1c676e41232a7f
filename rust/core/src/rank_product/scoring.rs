//! From sixteen genes' pair sums to the standardised score of any labelling.

use pulp::Simd;
use rayon::prelude::*;

use super::Observed;
use super::log_ranks::ONE;
use super::moments::{Calculator, Moments};
use super::pair_sums::{PairSums, bits_to_drop};
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH, each, sum_of};
use crate::presence::Presence;
use crate::vectors::arch;
use crate::workers::share;
use crate::{Job, Result};

pub type Scores = [f32; WIDTH];

/// Gathers the pair sums, and once they are whole and `standardise` has run, scores labellings.
pub struct Scorer {
    /// In the end its rows are what each sample adds, up and down, when a labelling lists it.
    pub sums: PairSums,
    presence: Option<Presence>,
    observed_pairs: Lanes,
    moments: Moments,
    /// The reciprocal of the shrunken standard deviation; NaN for a gene that is not tested.
    scale: [Scores; 2],
}

impl Scorer {
    pub fn new(design: &Design, start: usize) -> Self {
        let presence = Presence::of(design, start);
        let comparisons = design.comparisons() as i32;
        let observed_pairs = match &presence {
            Some(presence) => count_pairs(pulp::Scalar, presence, design, &design.observed),
            None => Lanes(each(|lane| {
                comparisons * i32::from(start + lane < design.genes)
            })),
        };
        let (sums, moments) = (PairSums::new(design), Moments::default());
        Self {
            sums,
            presence,
            observed_pairs,
            moments,
            scale: Default::default(),
        }
    }

    fn find_moments(&mut self, design: &Design, calculator: &mut Calculator) {
        self.moments = calculator.moments(&self.sums, |block| match &self.presence {
            Some(presence) => presence.by_block[block],
            None => Lanes([design.blocks[block].samples.len() as i32; WIDTH]),
        });
        for block in design.blocks.iter().filter(|block| !block.lists_cases()) {
            self.sums.rows[block.samples.clone()]
                .iter_mut()
                .for_each(|sides| sides.reverse());
        }
    }

    /// Draws each gene's variance toward the `typical` one, by Smyth's weights.
    fn shrink(&mut self, typical: [f32; 2], prior_df: f32) {
        let Moments { mean, variance, df } = &self.moments;
        for side in 0..2 {
            self.scale[side] = each(|i| {
                let shrunk =
                    (df[i] * variance[side][i] + prior_df * typical[side]) / (df[i] + prior_df);
                // A spread this small is rounding: the gene's ranks never change.
                let scale = if shrunk > 1e-10 * mean[i] * mean[i] {
                    1.0 / shrunk.sqrt()
                } else {
                    0.0
                };
                if self.observed_pairs.0[i] > 0 {
                    scale
                } else {
                    f32::NAN
                }
            });
        }
    }
}

/// Standardises every gene, and scores the real labelling, up and down.
pub fn standardise(
    design: &Design,
    scorers: &mut [Scorer],
    prior_df: f64,
    permutations: usize,
    job: &Job,
) -> Result<[Observed; 2]> {
    share(
        scorers.chunks_mut(8),
        || Calculator::new(design),
        |calculator, scorers| {
            scorers
                .iter_mut()
                .for_each(|scorer| scorer.find_moments(design, calculator));
            job.advance(0)
        },
    )?;
    let typical = both_sides(|side| median_variance(scorers, side));
    let parts = scorers.par_chunks_mut(256).map(|scorers| {
        let mut scores = [0, 1].map(|_| Vec::with_capacity(scorers.len()));
        for scorer in scorers {
            scorer.shrink(typical, prior_df as f32);
            // By the steps that score the null, so that an equal labelling gets an equal score.
            score(
                scorer,
                design,
                &design.observed,
                &[scorer.sums.observed_within],
                &mut scores,
            );
        }
        scores
    });
    let parts: Vec<[Vec<Scores>; 2]> = parts.collect();
    Ok(both_sides(|side| {
        let logs = scorers.iter().map(
            |Scorer {
                 sums,
                 observed_pairs,
                 ..
             }| {
                each(|i| sums.observed[side][i] as f64 / (ONE * f64::from(observed_pairs.0[i])))
            },
        );
        let mut logs = logs.collect::<Vec<_>>().into_flattened();
        logs.truncate(design.genes);
        let scores = parts.iter().map(|part| part[side].as_flattened());
        let mut scores = scores.collect::<Vec<_>>().concat();
        scores.truncate(design.genes);
        let unit = f64::from(typical[side]).sqrt() * f64::from(1 << bits_to_drop(design)) / ONE;
        Observed::new(logs, scores, unit, [-8.0, 8.0], permutations)
    }))
}

fn both_sides<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    rayon::join(|| work(0), || work(1)).into()
}

fn median_variance(scorers: &[Scorer], side: usize) -> f32 {
    // Variances are not negative, so their bits are in their order.
    let mut bits = Vec::with_capacity(scorers.len() * WIDTH);
    for scorer in scorers {
        let lanes = scorer.moments.variance[side]
            .iter()
            .zip(scorer.observed_pairs.0);
        bits.extend(
            lanes
                .filter(|(_, pairs)| *pairs > 0)
                .map(|(variance, _)| variance.abs().to_bits()),
        );
    }
    let count = bits.len();
    if count == 0 {
        return 0.0;
    }
    let (below, &mut middle, _) = bits.select_nth_unstable(count / 2);
    let lower = if count % 2 == 1 {
        middle
    } else {
        below.iter().copied().fold(0, u32::max)
    };
    (f32::from_bits(lower) + f32::from_bits(middle)) / 2.0
}

#[inline(always)]
fn count_pairs<S: Simd>(simd: S, presence: &Presence, design: &Design, labelling: &[u16]) -> Lanes {
    let mut pairs = Lanes::default();
    for block in 0..design.blocks.len() {
        let [listed, others] = presence.sizes(simd, design, block, labelling);
        pairs += listed * others;
    }
    pairs
}

/// Appends the score of each labelling in `members`, given the sum over the pairs `within` its listed samples.
#[pulp::with_simd(score = arch())]
#[inline(always)]
pub fn score_with<S: Simd>(
    simd: S,
    scorer: &Scorer,
    design: &Design<'_>,
    members: &[u16],
    within: &[Lanes],
    scores: &mut [Vec<Scores>; 2],
) {
    let centre = scorer.moments.mean;
    let mut per_pair = [1.0 / design.comparisons() as f32; WIDTH];
    for (labelling, &within) in members.chunks(design.listed()).zip(within) {
        if let Some(presence) = &scorer.presence {
            let pairs = count_pairs(simd, presence, design, labelling);
            per_pair = each(|lane| 1.0 / pairs.0[lane] as f32);
        }
        let listed = sum_of(simd, &scorer.sums.rows, labelling);
        for side in 0..2 {
            let (sum, scale) = (listed[side] - within, &scorer.scale[side]);
            scores[side].push(each(|i| {
                (sum.0[i] as f32 * per_pair[i] - centre[i]) * scale[i]
            }));
        }
    }
}
