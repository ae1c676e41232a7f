//! One tile of pairs: for each strip of sixteen genes, its entry for each pair.

use ndarray::{ArrayView1, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::Observed;
use super::log_ranks::Scale;
use super::pair_sums::{absorb, bits_to_drop};
use super::pairs::Pair;
use super::panels::{Panels, Table};
use super::round::Round;
use super::scoring::{Scorer, Scores, score};
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH};
use crate::memory::Slab;
use crate::ranking::Ranker;
use crate::tally::Counts;
use crate::workers::Crew;
use crate::{Job, Result};

/// For the progress bar: ranking a pair costs about as much as this many labellings' use of it.
pub const RANKING_COST: usize = 1200;
/// Neighbouring pairs share a page of the tile, so one thread takes several.
const PAIRS_AT_ONCE: usize = 4;
/// A thread takes strips until it has this many pairs times labellings.
const LEAST_SHARE: usize = 10_000;

pub struct Tile<'a> {
    design: &'a Design<'a>,
    job: &'a Job,
    slab: Slab,
    strips: usize,
    pairs: &'a [Pair],
    rankers: Crew<Ranker>,
    tables: Crew<Table>,
    counters: Crew<Counter>,
}

/// One thread's counts of the null, and its buffers.
struct Counter {
    table: Table,
    sums: [Vec<Lanes>; 2],
    scores: [Vec<Scores>; 2],
    counts: [Counts; 2],
}

impl<'a> Tile<'a> {
    pub fn new(design: &'a Design, most_pairs: usize, job: &'a Job) -> Result<Self> {
        let strips = design.genes.div_ceil(WIDTH);
        Ok(Self {
            design,
            job,
            slab: Slab::new(strips * most_pairs)?,
            strips,
            pairs: &[],
            rankers: Crew::default(),
            tables: Crew::default(),
            counters: Crew::default(),
        })
    }

    /// Ranks `pairs`, and where `is_first_time`, adds them to the scorers' sums.
    pub fn fill(
        &mut self,
        pairs: &'a [Pair],
        scorers: &mut [Scorer],
        is_first_time: bool,
    ) -> Result<()> {
        self.pairs = pairs;
        let (design, job, scaled) = (self.design, self.job, self.rank()?);
        let dropped = bits_to_drop(design);
        let strips = self.slab.lanes().par_chunks_mut(pairs.len()).zip(scorers);
        strips.try_for_each(|(entries, scorer)| {
            let sums = is_first_time.then_some(&mut scorer.sums);
            absorb(design, dropped, &scaled, entries, sums);
            job.advance(0)
        })
    }

    /// Stores each pair's doubled ranks.
    fn rank(&mut self) -> Result<Vec<(Pair, Scale)>> {
        let Self {
            design,
            job,
            strips,
            pairs,
            ..
        } = *self;
        let grid = ArrayViewMut2::from_shape((strips, pairs.len()), self.slab.lanes());
        let mut grid = grid.expect("the slab has room for the longest tile");
        let mut scaled: Vec<_> = pairs.iter().map(|&pair| (pair, Scale::default())).collect();
        let work = grid.axis_chunks_iter_mut(Axis(1), PAIRS_AT_ONCE);
        let work = work.zip(scaled.chunks_mut(PAIRS_AT_ONCE));
        let ranker = || Ranker::new(design.genes);
        self.rankers
            .share(work, ranker, |ranker, (mut columns, scaled)| {
                for (column, (pair, scale)) in columns.columns_mut().into_iter().zip(&mut *scaled) {
                    let [first, second] =
                        [pair.first, pair.second].map(|s| design.samples[usize::from(s)]);
                    let ranks = ranker.rank_excess(first, second);
                    ArrayView1::from(ranks.strips).assign_to(column);
                    *scale = Scale::new(design.genes, ranks.present);
                }
                job.advance(scaled.len() * strips * RANKING_COST)
            })?;
        Ok(scaled)
    }

    /// Adds this tile's share to the sums that are `carried` to the last tile.
    pub fn carry(&mut self, round: &Round, carried: &mut [Lanes]) -> Result<()> {
        let (job, panels) = (self.job, round.pair_panels(self.pairs));
        let entries = self.slab.lanes().chunks(self.pairs.len());
        let work = entries.zip(carried.chunks_mut(round.labellings()));
        self.tables
            .share(work, Table::default, |table, (entries, within)| {
                panels.add(entries, table, within);
                job.advance(entries.len() * within.len())
            })
    }

    /// Completes each labelling's carried sum with this tile's share, scores it and counts it.
    pub fn count(
        &mut self,
        round: &Round,
        carried: &[Lanes],
        scorers: &[Scorer],
        observed: &[Observed; 2],
    ) -> Result<()> {
        let (job, labellings) = (self.job, round.labellings());
        let (within, listed) =
            rayon::join(|| round.pair_panels(self.pairs), || round.sample_panels());
        let counter = || Counter {
            table: Table::default(),
            sums: Default::default(),
            scores: Default::default(),
            counts: observed.each_ref().map(|side| side.tally.counts()),
        };
        let (entries, pairs) = (&*self.slab.lanes(), self.pairs.len());
        let at_once = 1 + LEAST_SHARE / (pairs * labellings);
        let work = scorers.chunks(at_once).zip((0..).step_by(at_once));
        self.counters
            .share(work, counter, |counter, (scorers, first)| {
                for (strip, scorer) in (first..).zip(scorers) {
                    let sums = &mut counter.sums[0];
                    sums.clear();
                    sums.extend_from_slice(
                        carried.chunks(labellings).nth(strip).unwrap_or_default(),
                    );
                    sums.resize(labellings, Lanes::default());
                    within.add(&entries[strip * pairs..][..pairs], &mut counter.table, sums);
                    counter.count(scorer, round, &listed, observed);
                }
                job.advance(scorers.len() * pairs * labellings)
            })
    }

    pub fn into_counts(self) -> impl Iterator<Item = [Counts; 2]> {
        self.counters.into_states().map(|counter| counter.counts)
    }
}

impl Counter {
    /// Its first sums must hold each labelling's share of the pairs within its listed samples.
    fn count(&mut self, scorer: &Scorer, round: &Round, listed: &Panels, observed: &[Observed; 2]) {
        let [up, down] = &mut self.sums;
        down.clone_from(up);
        for side in 0..2 {
            listed.add(
                &scorer.sums.rows[side],
                &mut self.table,
                &mut self.sums[side],
            );
            self.scores[side].resize(round.labellings(), Scores::default());
        }
        let sums = self.sums.each_ref().map(Vec::as_slice);
        score(
            scorer,
            round,
            sums,
            self.scores.each_mut().map(Vec::as_mut_slice),
        );
        for ((side, scores), counts) in observed.iter().zip(&self.scores).zip(&mut self.counts) {
            side.tally.add(scores.as_flattened(), counts);
        }
    }
}
