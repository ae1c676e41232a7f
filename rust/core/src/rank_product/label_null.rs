//! The default null: labels are permuted, and standardised scores are pooled over genes.
//!
//! Each pair of samples is ranked once, since a relabelling only chooses other pairs. The pairs
//! go through memory a tile at a time, and the labellings a round at a time.

use super::pairs::Pair;
use super::round::Round;
use super::scoring::{Scorer, standardise};
use super::tile::{RANKING_COST, Tile};
use super::{Sides, finish};
use crate::design::Design;
use crate::labellings::Labellings;
use crate::lanes::{Lanes, WIDTH};
use crate::memory::{Slab, room_for};
use crate::random::Seed;
use crate::{Error, Job, Result};

/// Past this, sums over pairs would leave their terms too few bits.
const MOST_PAIRS: usize = 1 << 26;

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

impl Limits {
    /// The pairs in a tile, and the labellings in a round. Tiles need room for a sum for each
    /// labelling, so they save memory only where the pairs are many more.
    fn sizes(self, strips: usize, pairs: usize, labellings: usize) -> (usize, usize) {
        let fitting = |bytes: usize| (bytes / (strips * size_of::<Lanes>())).max(1);
        let tile = fitting(self.tile).min(labellings.saturating_mul(2).clamp(512, 8192));
        (
            pairs.div_ceil(pairs.div_ceil(tile)),
            fitting(self.round).min(4096),
        )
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
    let pairs = listed_pairs(design)?;
    let (tile_pairs, round_size) = limits.sizes(strips, pairs.len(), labellings.count);
    let (earlier, last) = pairs.split_at((pairs.len() - 1) / tile_pairs * tile_pairs);
    let is_tiled = !earlier.is_empty();
    let rankings = if is_tiled {
        labellings.rounds(round_size).count()
    } else {
        1
    };
    job.expect(pairs.len() * strips * (RANKING_COST * rankings + labellings.count));

    let mut tile = Tile::new(design, tile_pairs, job)?;
    let mut scorers = Scorer::of_every_strip(design)?;
    let mut observed = None;
    for numbers in labellings.rounds(round_size) {
        let round = Round::new(design, labellings.members(numbers))?;
        let carried = is_tiled.then(|| Slab::new(strips * round.labellings()));
        let mut carried = carried.transpose()?;
        let carried = carried.as_mut().map_or(&mut [][..], Slab::lanes);
        let is_first = observed.is_none();
        for pairs in earlier.chunks(tile_pairs) {
            tile.fill(pairs, &mut scorers, is_first)?;
            tile.carry(&round, carried)?;
        }
        if is_first || is_tiled {
            tile.fill(last, &mut scorers, is_first)?;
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
        tile.count(&round, carried, &scorers, observed)?;
    }
    let observed = observed.expect("there is at least one round");
    Ok(finish(observed, tile.into_counts()))
}

fn listed_pairs(design: &Design) -> Result<Vec<Pair>> {
    if design.pair_count() > MOST_PAIRS {
        return Err(Error::Input(format!(
            "the rank product can compare at most {MOST_PAIRS} pairs of samples, not {}.",
            design.pair_count()
        )));
    }
    let mut pairs = room_for(design.pair_count())?;
    design.pairs().for_each(|pair| pairs.push(pair));
    Ok(pairs)
}
