//! The default null: labels are permuted, and standardised scores are pooled over genes.
//!
//! Each pair of samples is ranked once, since a relabelling only chooses other pairs. The pairs
//! go through memory a tile at a time, and the labellings a round at a time.

use rayon::prelude::*;

use super::panels::Panels;
use super::scoring::{Scorer, standardise};
use super::tile::{RANKING_COST, Tile};
use super::{Sides, finish};
use crate::design::{Design, Labellings, Pair};
use crate::lanes::{Lanes, WIDTH};
use crate::memory::Slab;
use crate::random::Seed;
use crate::{Job, Result};

/// Bounds on memory, in bytes. They never change a result.
#[derive(Clone, Copy)]
pub struct Limits {
    pub tile: usize,
    pub round: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tile: 128 << 20,
            round: 384 << 20,
        }
    }
}

/// `prior_df` is how strongly each gene's variance is drawn toward the median gene's.
pub fn against_permuted_labels(
    design: &Design,
    permutations: usize,
    prior_df: f64,
    seed: Seed,
    limits: Limits,
    job: &Job,
) -> Result<Sides> {
    let labellings = Labellings::new(design, permutations.max(1), seed);
    let strips = design.genes.div_ceil(WIDTH);
    let fitting = |bytes: usize, most| (bytes / (strips * size_of::<Lanes>())).clamp(1, most);
    let pairs: Vec<Pair> = design.pairs().collect();
    let tile_pairs = pairs
        .len()
        .div_ceil(pairs.len().div_ceil(fitting(limits.tile, 8192)));
    let (earlier, last) = pairs.split_at((pairs.len() - 1) / tile_pairs * tile_pairs);
    let rounds = || labellings.rounds(fitting(limits.round, 4096));
    let rankings = if earlier.is_empty() {
        1
    } else {
        rounds().count()
    };
    job.expect(pairs.len() * strips * (RANKING_COST * rankings + labellings.count / 4));

    let mut tile = Tile::new(design, tile_pairs, job)?;
    let scorers = (0..strips)
        .into_par_iter()
        .map(|strip| Scorer::new(design, strip * WIDTH));
    let mut scorers: Vec<Scorer> = scorers.collect();
    let (mut observed, mut counts) = (None, Vec::new());
    for numbers in rounds() {
        let members = labellings.members(numbers.clone());
        let mut carried = (!earlier.is_empty())
            .then(|| Slab::new(strips * numbers.len()))
            .transpose()?;
        let carried = carried.as_mut().map_or(&mut [][..], Slab::lanes);
        // Only the first round gathers the pair sums; a later one only ranks the tiles again.
        let gathering = observed.is_none();
        for pairs in earlier.chunks(tile_pairs) {
            tile.fill(pairs, gathering.then_some(&mut scorers))?;
            tile.carry(&Panels::new(design, pairs, &members), carried)?;
        }
        if gathering || !earlier.is_empty() {
            tile.fill(last, gathering.then_some(&mut scorers))?;
        }
        let observed = match &observed {
            Some(observed) => observed,
            None => observed.insert(standardise(
                design,
                &mut scorers,
                prior_df,
                labellings.count,
                job,
            )?),
        };
        let round = (
            &Panels::new(design, last, &members),
            &*carried,
            &members[..],
        );
        tile.count(round, &scorers, observed, &mut counts)?;
    }
    Ok(finish(
        observed.expect("there is at least one round"),
        counts.into_iter(),
    ))
}
