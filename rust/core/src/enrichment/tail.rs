//! Small p-values by subset simulation (Au and Beck 2001), which Korotkevich et al. (2021)
//! brought to gene sets.
//!
//! The best quarter of a sample of random sets is bred, by a Markov chain that never lets a score
//! fall to the cut, into a sample of all sets above the cut. Each round goes four times as far.

use super::LEAST_P;
use super::breeding::Breeder;
use super::random_sets::RandomSets;
use crate::random::{Purpose, Seed};
use crate::{Job, Result};

const DRAWS_A_PARENT: usize = 200;
const FAMILY: usize = 4;
/// Scores this close are equal but for rounding.
const ROUNDING: f64 = 1e-5;
/// Past `LEAST_P`, since a set may be interpolated from a larger size.
const DEEPEST: f64 = LEAST_P * 1e-20;

/// The scores of one sign at one size, as distances from zero.
pub(super) struct Tail {
    pub typical: f64,
    rounds: Vec<Round>,
}

/// A sample of the scores above `cut`, greatest first, and the share of all scores that lie there.
struct Round {
    cut: f64,
    share: f64,
    scores: Vec<f64>,
}

impl Tail {
    /// Follows the tail until it is well sampled at `reach`.
    pub fn follow(
        random: &RandomSets,
        place: usize,
        sign: f64,
        reach: f64,
        seed: Seed,
        job: &Job,
    ) -> Result<Self> {
        let signed = || random.scores(place).map(|score| sign * score);
        let first = Round::new(0.0, 1.0, signed().filter(|&score| score > 0.0));
        // Where no random set has this sign, the set at hand is the only one known.
        let typical = match first.scores.len() {
            0 => reach,
            count => first.scores.iter().sum::<f64>() / count as f64,
        };
        let (draws, mut rounds) = (signed().len(), vec![first]);
        let parents = draws / DRAWS_A_PARENT;
        let mut breeder = Breeder::new(random.ranking, sign, seed.stream(Purpose::Terms, 0));
        let mut members = Vec::new();
        while let Some((cut, share)) = rounds[rounds.len() - 1].next(parents, reach) {
            if members.is_empty() {
                let best = signed().enumerate().filter(|draw| draw.1 > cut);
                let sets = random.sets(place, best.map(|draw| draw.0));
                members.extend(sets.into_iter().map(|places| breeder.adopt(places)));
            }
            members.retain(|member| member.score > cut);
            breeder.breed(&mut members, cut, FAMILY * parents);
            rounds.push(Round::new(cut, share, members.iter().map(|m| m.score)));
            job.advance(0)?;
        }
        job.advance(draws)?;
        Ok(Self { typical, rounds })
    }

    /// The share of scores at or beyond `score`, counting the set at hand among them.
    pub fn beyond(&self, score: f64) -> f64 {
        let least = score - ROUNDING;
        let round = &self.rounds[self.rounds[1..].partition_point(|round| round.cut < least)];
        let count = round.scores.partition_point(|&other| other >= least);
        round.share * (count + 1) as f64 / (round.scores.len() + 1) as f64
    }
}

impl Round {
    fn new(cut: f64, share: f64, scores: impl Iterator<Item = f64>) -> Self {
        let mut scores: Vec<f64> = scores.collect();
        // Positive numbers are in the order of their bits.
        scores.sort_unstable_by_key(|score| std::cmp::Reverse(score.to_bits()));
        Self { cut, share, scores }
    }

    /// The next round's cut and share, if one is needed. Ties can leave fewer above the cut than
    /// `parents`; where they would leave none, the cut goes below the tie.
    fn next(&self, parents: usize, reach: f64) -> Option<(f64, f64)> {
        let below_best = |score: &&f64| **score + ROUNDING < self.scores[0];
        let cut = self.scores.iter().skip(parents).find(below_best)? + ROUNDING;
        let above = self.scores.partition_point(|&score| score > cut);
        let share = self.share * above as f64 / self.scores.len() as f64;
        (cut < reach - ROUNDING && share > DEEPEST).then_some((cut, share))
    }
}
