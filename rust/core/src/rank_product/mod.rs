//! The rank product (Breitling 2004), under two nulls.

mod gaps;
mod gene_null;
mod label_null;
mod log_ranks;
mod moments;
mod pair_sums;
mod pairs;
mod panels;
mod round;
mod scoring;
mod tile;

pub use gene_null::against_shuffled_genes;
pub use label_null::{Limits, against_permuted_labels};

use crate::fdr::{self, Rates};
use crate::tally::{Counts, Tally};

/// Scores closer than this are equal but for the rounding of the logarithms.
const SLACK: f32 = 2e-5;

/// One direction. A gene that no case-control pair measured has NaN throughout.
pub struct Side {
    pub log_rank_product: Vec<f64>,
    /// What is compared with the pooled null; less is stronger.
    pub score: Vec<f64>,
    pub p: Vec<f64>,
    pub rates: Rates,
    /// The log rank product that one unit of score stands for, in the median gene.
    pub unit: f64,
    /// The null's distribution function at evenly spaced scores, for pooling studies.
    pub null_range: [f64; 2],
    pub null_shares: Vec<f64>,
}

/// Up, then down.
pub type Sides = [Side; 2];

/// A side whose null is still being counted.
struct Observed {
    log_rank_product: Vec<f64>,
    score: Vec<f32>,
    unit: f64,
    null_range: [f32; 2],
    tally: Tally,
}

impl Observed {
    /// The null's distribution is also recorded over `range`, widened to take in every score.
    fn new(
        log_rank_product: Vec<f64>,
        score: Vec<f32>,
        unit: f64,
        range: [f32; 2],
        permutations: usize,
    ) -> Self {
        let least = score.iter().copied().fold(range[0], f32::min);
        let most = score.iter().copied().fold(range[1], f32::max);
        let null_size = score.len().saturating_mul(permutations);
        let steps = (null_size / 64).clamp(128, 2048);
        let grid = (0..=steps).map(|step| least + (most - least) * step as f32 / steps as f32);
        let tally = Tally::new(score.iter().copied().chain(grid), SLACK, null_size);
        Self {
            log_rank_product,
            score,
            unit,
            null_range: [least, most],
            tally,
        }
    }

    fn finish(self, counts: Vec<Counts>) -> Side {
        let (mut p, total) = self.tally.finish(counts.into_iter());
        let null_shares = p
            .drain(self.score.len()..)
            .map(|count| count / total)
            .collect();
        p.iter_mut()
            .for_each(|count| *count = (*count + 1.0) / (total + 1.0));
        let score: Vec<f64> = self.score.into_iter().map(f64::from).collect();
        let (rates, null_range) = (fdr::rates(&p, &score), self.null_range.map(f64::from));
        let Self {
            log_rank_product,
            unit,
            ..
        } = self;
        Side {
            log_rank_product,
            score,
            p,
            rates,
            unit,
            null_range,
            null_shares,
        }
    }
}

fn finish([up, down]: [Observed; 2], counts: impl Iterator<Item = [Counts; 2]>) -> Sides {
    let (up_counts, down_counts) = counts.map(|[up, down]| (up, down)).unzip();
    rayon::join(|| up.finish(up_counts), || down.finish(down_counts)).into()
}
