//! Gaps, as the permutation kernels need them.

use pulp::Simd;

use crate::contrast::load;
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH, sum_of};

/// Which samples measured sixteen genes.
pub struct Presence {
    pub by_sample: Vec<Lanes>,
    pub by_clique: Vec<Lanes>,
}

impl Presence {
    /// `None` where there is no gap.
    pub fn of(design: &Design, start: usize) -> Option<Self> {
        let span = start..design.genes.min(start + WIDTH);
        let has_gap = |sample: &&[f64]| {
            sample[span.clone()]
                .iter()
                .fold(false, |a, v| a | v.is_nan())
        };
        if !design.samples.iter().any(has_gap) {
            return None;
        }
        let present = |sample: &&[f64]| Lanes(load(sample, start).map(|v| i32::from(!v.is_nan())));
        let by_sample: Vec<Lanes> = design.samples.iter().map(present).collect();
        let by_clique = design.cliques.iter().map(|clique| {
            by_sample[clique.clone()]
                .iter()
                .fold(Lanes::default(), |sum, &one| sum + one)
        });
        Some(Self {
            by_clique: by_clique.collect(),
            by_sample,
        })
    }

    /// How many of one clique's `listed` samples measured each gene, and how many of its others.
    #[inline(always)]
    pub fn sizes<S: Simd>(&self, simd: S, clique: usize, listed: &[u16]) -> [Lanes; 2] {
        let listed = sum_of(simd, &self.by_sample, listed);
        [listed, self.by_clique[clique] - listed]
    }
}
