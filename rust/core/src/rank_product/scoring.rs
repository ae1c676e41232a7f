//! From sixteen genes' pair sums to the standardised score of any labelling.

use pulp::Simd;
use rayon::prelude::*;

use super::Observed;
use super::gaps::Calculator;
use super::log_ranks::{ONE, Products};
use super::moments::{Moments, of_centred_sum};
use super::pair_sums::{PairSums, bits_to_drop};
use super::round::Round;
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH, each, sum_of};
use crate::memory::room_for;
use crate::presence::Presence;
use crate::vectors::arch;
use crate::workers::share;
use crate::{Job, Result};

/// Fewer strips are not worth another thread's while, for the lightest steps.
const AT_ONCE: usize = 256;

pub type Scores = [f32; WIDTH];

/// Gathers the pair sums, and once they are whole and `standardise` has run, scores labellings.
#[derive(Default)]
pub struct Scorer {
    /// In the end its rows are what each sample adds, up and down, when a labelling lists it.
    pub sums: PairSums,
    presence: Option<Presence>,
    moments: Moments,
    /// The reciprocal of the shrunken standard deviation; NaN for a gene that is not tested.
    scale: [Scores; 2],
}

impl Scorer {
    pub fn of_every_strip(design: &Design) -> Result<Vec<Self>> {
        let strips = design.genes.div_ceil(WIDTH);
        let mut scorers = room_for(strips)?;
        let blank = (0..strips).into_par_iter().with_min_len(AT_ONCE);
        scorers.par_extend(blank.map(|_| Self::default()));
        let numbered = scorers.par_iter_mut().with_min_len(8).enumerate();
        numbered.try_for_each(|(strip, scorer)| {
            scorer.presence = Presence::of(design, strip * WIDTH);
            scorer.sums.make_room(design)
        })?;
        Ok(scorers)
    }

    fn find_moments(&mut self, design: &Design, calculator: &mut Calculator) {
        self.moments = match &self.presence {
            Some(presence) if !design.is_sparse() => {
                calculator.moments(&self.sums, &presence.by_clique)
            }
            presence => of_centred_sum(design, presence.as_ref(), &self.sums),
        };
        let [up, down] = &mut self.sums.rows;
        for block in design.blocks.iter().filter(|block| !block.lists_cases()) {
            up[block.samples.clone()].swap_with_slice(&mut down[block.samples.clone()]);
        }
    }

    /// By the steps that score the null, so that an equal labelling gets an equal score.
    fn score_observed(&self, design: &Design, real: &Round) -> [Scores; 2] {
        let [up, down] =
            self.sums.rows.each_ref().map(|rows| {
                [sum_of(pulp::Scalar, rows, &design.observed) + self.sums.observed_within]
            });
        let mut scores = [[Scores::default()]; 2];
        score(
            self,
            real,
            [&up, &down],
            scores.each_mut().map(|side| &mut side[..]),
        );
        scores.map(|[side]| side)
    }

    /// Draws each gene's variance toward the `typical` one, by Smyth's weights.
    fn shrink(&mut self, typical: [f32; 2], prior_df: f32) {
        let Moments {
            mean, variance, df, ..
        } = &self.moments;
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
                if self.sums.observed.pairs.0[i] > 0 {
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
    let real = Round::new(design, design.observed.clone())?;
    let scores = scorers.par_iter_mut().with_min_len(AT_ONCE).map(|scorer| {
        scorer.shrink(typical, prior_df as f32);
        scorer.score_observed(design, &real)
    });
    let scores: Vec<[Scores; 2]> = scores.collect();
    Ok(both_sides(|side| {
        let products = scorers.iter().map(|scorer| &scorer.sums.observed);
        let logs = Products::mean_logs(products, side, design.genes);
        let scores = scores.iter().map(|sides| sides[side]);
        let mut scores = scores.collect::<Vec<_>>().into_flattened();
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
            .zip(scorer.sums.observed.pairs.0);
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

/// Writes each labelling's scores, up and down, given its sums over case-control pairs.
#[pulp::with_simd(score = arch())]
#[inline(always)]
pub fn score_with<S: Simd>(
    simd: S,
    scorer: &Scorer,
    round: &Round<'_>,
    sums: [&[Lanes]; 2],
    scores: [&mut [Scores]; 2],
) {
    let (centre, [up, down]) = (scorer.moments.mean, scores);
    let scale = scorer.scale;
    for (number, (up, down)) in up.iter_mut().zip(down).enumerate() {
        let pairs = match &scorer.presence {
            Some(presence) => round.measured(simd, presence, number),
            None => Lanes([round.comparisons[number]; WIDTH]),
        };
        let pairs = each(|i| pairs.0[i] as f32);
        // A labelling that gives a gene no pair gives it no score.
        let per_pair = match scorer.moments.per_pair {
            Some(usual) => each(|i| if pairs[i] > 0.0 { usual[i] } else { f32::NAN }),
            None => each(|i| 1.0 / pairs[i]),
        };
        for (side, scores) in [up, down].into_iter().enumerate() {
            let sum = &sums[side][number].0;
            *scores =
                each(|i| (sum[i] as f32 - centre[i] * pairs[i]) * per_pair[i] * scale[side][i]);
        }
    }
}
