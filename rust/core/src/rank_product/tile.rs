//! One tile of pairs: for each strip of sixteen genes, its entry for each pair.

use std::sync::Mutex;

use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::Observed;
use super::log_ranks::LogRanks;
use super::pair_sums::{PairSums, absorb};
use super::panels::Panels;
use super::scoring::{Scorer, score};
use crate::design::{Design, Pair};
use crate::lanes::{Lanes, WIDTH};
use crate::memory::Slab;
use crate::ranking::Ranker;
use crate::tally::Counts;
use crate::workers::share;
use crate::{Job, Result};

/// For the progress bar: ranking a pair costs about as much as this many additions of it.
pub const RANKING_COST: usize = 200;
/// Neighbouring pairs share a page of the tile, so one thread takes several.
const PAIRS_AT_ONCE: usize = 4;
const STRIPS_AT_ONCE: usize = 4;

pub struct Tile<'a> {
    design: &'a Design<'a>,
    job: &'a Job,
    logs: LogRanks,
    slab: Slab,
    strips: usize,
    pairs: usize,
}

impl<'a> Tile<'a> {
    pub fn new(design: &'a Design, most_pairs: usize, job: &'a Job) -> Result<Self> {
        let strips = design.genes.div_ceil(WIDTH);
        let (logs, slab) = (LogRanks::new(design.genes), Slab::new(strips * most_pairs)?);
        Ok(Self {
            design,
            job,
            logs,
            slab,
            strips,
            pairs: 0,
        })
    }

    /// Ranks `pairs`, and adds them to the scorers' sums where those are given.
    pub fn fill(&mut self, pairs: &[Pair], scorers: Option<&mut Vec<Scorer>>) -> Result<()> {
        let Self {
            design,
            job,
            strips,
            ..
        } = *self;
        self.pairs = pairs.len();
        let present = self.rank(pairs)?;
        let logs = present.iter().map(|&present| self.logs.for_pair(present));
        let pairs: Vec<_> = pairs.iter().copied().zip(logs).collect();
        let entries = self.slab.lanes()[..strips * pairs.len()].par_chunks_mut(pairs.len());
        let absorb = |entries, sums: &mut PairSums| {
            absorb(design, &pairs, entries, sums);
            job.advance(0)
        };
        match scorers {
            Some(scorers) => entries
                .zip(scorers)
                .try_for_each(|(entries, s)| absorb(entries, &mut s.sums)),
            None => entries.try_for_each(|entries| absorb(entries, &mut PairSums::new(design))),
        }
    }

    /// Stores each pair's doubled ranks, and returns the number of genes that each pair has.
    fn rank(&mut self, pairs: &[Pair]) -> Result<Vec<usize>> {
        let Self {
            design,
            job,
            strips,
            ..
        } = *self;
        let grid = ArrayViewMut2::from_shape((strips, pairs.len()), self.slab.lanes());
        let mut grid = grid.expect("the slab has room for the longest tile");
        let mut present = vec![0; pairs.len()];
        let work = grid.axis_chunks_iter_mut(Axis(1), PAIRS_AT_ONCE);
        let work = work
            .zip(pairs.chunks(PAIRS_AT_ONCE))
            .zip(present.chunks_mut(PAIRS_AT_ONCE));
        share(
            work,
            || Ranker::new(design.genes),
            |ranker, ((mut columns, pairs), present)| {
                for ((column, pair), present) in
                    columns.columns_mut().into_iter().zip(pairs).zip(present)
                {
                    let [first, second] =
                        [pair.first, pair.second].map(|s| design.samples[s as usize]);
                    let ranks = ranker.rank_excess(first, second);
                    store(bytemuck::cast_slice(ranks.doubled), column.into_iter());
                    *present = ranks.present;
                }
                job.advance(pairs.len() * strips * RANKING_COST)
            },
        )?;
        Ok(present)
    }

    /// Adds this tile's share to the sums that are `carried` to the last tile.
    pub fn carry(&mut self, panels: &Panels, carried: &mut [Lanes]) -> Result<()> {
        let Self {
            job, pairs, strips, ..
        } = *self;
        let labellings = carried.len() / strips;
        let work = self
            .slab
            .lanes()
            .par_chunks(pairs)
            .zip(carried.par_chunks_mut(labellings));
        work.try_for_each(|(entries, within)| {
            panels.add(entries, within);
            job.advance(pairs * labellings / 4)
        })
    }

    /// Completes each labelling's carried sum with this tile's share, scores it and counts it.
    pub fn count(
        &mut self,
        (panels, carried, members): (&Panels, &[Lanes], &[u16]),
        scorers: &[Scorer],
        observed: &[Observed; 2],
        counts: &mut Vec<[Counts; 2]>,
    ) -> Result<()> {
        let Self {
            design, job, pairs, ..
        } = *self;
        let (entries, labellings) = (&*self.slab.lanes(), members.len() / design.listed());
        // Counts pass from round to round, so that their memory does not grow.
        let spare = Mutex::new(std::mem::take(counts));
        let state = || {
            let earlier = spare.lock().ok().and_then(|mut spare| spare.pop());
            let fresh = || observed.each_ref().map(|side| side.tally.counts());
            (
                vec![Lanes::default(); labellings],
                [vec![], vec![]],
                earlier.unwrap_or_else(fresh),
            )
        };
        let work = scorers
            .chunks(STRIPS_AT_ONCE)
            .zip((0..).step_by(STRIPS_AT_ONCE));
        let states = share(work, state, |(within, scores, counts), (scorers, first)| {
            for (strip, scorer) in (first..).zip(scorers) {
                match carried.chunks(labellings).nth(strip) {
                    Some(carried) => within.copy_from_slice(carried),
                    None => within.fill(Lanes::default()),
                }
                panels.add(&entries[strip * pairs..][..pairs], within);
                score(scorer, design, members, within, scores);
                for ((side, scores), counts) in observed.iter().zip(&mut *scores).zip(&mut *counts)
                {
                    side.tally.add(scores.as_flattened(), counts);
                    scores.clear();
                }
            }
            job.advance(scorers.len() * pairs * labellings / 4)
        })?;
        counts.extend(spare.into_inner().unwrap_or_default());
        counts.extend(states.into_iter().map(|(_, _, counts)| counts));
        Ok(())
    }
}

fn store<'a>(ranks: &[i32], mut column: impl Iterator<Item = &'a mut Lanes>) {
    let (whole, rest) = ranks.as_chunks();
    for (ranks, entry) in whole.iter().zip(&mut column) {
        entry.0 = *ranks;
    }
    for entry in column {
        *entry = Lanes::default();
        entry.0[..rest.len()].copy_from_slice(rest);
    }
}
