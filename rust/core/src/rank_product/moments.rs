//! A gene's exact mean and variance of the log rank product over all labellings.
//!
//! Knowing them before any labelling is scored means that the null never has to be stored.
//!
//! In a block of n samples, write L(i, j) + L(j, i) as mu + a(i) + a(j) + e(i, j), where a and
//! each row of e sum to zero, and let d(i) be `forward` less `backward`. With k cases and m
//! controls, the sum over case-control pairs is k m mu / 2, plus the sum over the cases of
//! ((m - k) a + d) / 2, less the sum of e within the cases. The last two are uncorrelated, and
//! their variances are those of sampling without replacement.
//!
//! With sparse pairs, the gene's mean is first taken from every L. A pair that is not compared
//! then counts as zero, and the same holds.

use pulp::Simd;

use super::pair_sums::PairSums;
use crate::design::{Block, Design};
use crate::lanes::{Lanes, WIDTH, each};
use crate::presence::Presence;
use crate::vectors::arch;

type Doubles = [f64; WIDTH];

/// For sixteen genes, in the units of the pair sums. The mean is the same in both directions.
#[derive(Default)]
pub struct Moments {
    pub mean: [f32; WIDTH],
    pub variance: [[f32; WIDTH]; 2],
    /// The samples that measured the gene, less one for each block.
    pub df: [f32; WIDTH],
    /// One over the usual number of case-control pairs, where that weighs their centred sum.
    /// Otherwise each labelling's own number does.
    pub per_pair: Option<[f32; WIDTH]>,
}

/// The sums of squares of each gene's decomposition in one block.
pub struct Parts {
    pub mu: Doubles,
    aa: Doubles,
    ad: Doubles,
    dd: Doubles,
    ee: Doubles,
}

/// Sums over a block's samples of `both`, which is `forward` plus `backward`, and of d.
#[derive(Default)]
pub struct Totals {
    both: Doubles,
    both_squared: Doubles,
    both_d: Doubles,
    d_squared: Doubles,
}

impl Totals {
    /// Each of a sample's rows first loses its `excess`.
    #[inline(always)]
    pub fn add(&mut self, sums: &PairSums, sample: usize, excess: Doubles) {
        let [forward, backward] = [&sums.rows[0][sample].0, &sums.rows[1][sample].0];
        for i in 0..WIDTH {
            let (forward, backward) = (f64::from(forward[i]), f64::from(backward[i]));
            let (both, d) = (forward + backward - 2.0 * excess[i], forward - backward);
            self.both[i] += both;
            self.both_squared[i] += both * both;
            self.both_d[i] += both * d;
            self.d_squared[i] += d * d;
        }
    }

    /// `squares` is the sum over pairs of (L(i, j) + L(j, i)) squared, and `size` is n.
    #[inline(always)]
    pub fn parts(self, squares: Doubles, size: Doubles) -> Parts {
        let mu = each(|i| self.both[i] / (size[i] * (size[i] - 1.0)));
        let per_row = each(|i| f64::from(size[i] > 2.0) / (size[i] - 2.0).max(1.0));
        let explained =
            each(|i| (self.both_squared[i] - self.both[i] * mu[i] * (size[i] - 1.0)) * per_row[i]);
        Parts {
            mu,
            aa: each(|i| explained[i] * per_row[i]),
            ad: each(|i| self.both_d[i] * per_row[i]),
            dd: self.d_squared,
            ee: each(|i| squares[i] - self.both[i] * mu[i] / 2.0 - explained[i]),
        }
    }
}

/// The weights of the parts, for some number of cases and controls.
#[derive(Clone, Copy)]
pub struct Split {
    excess: f64,
    /// The chance that one given sample is a case and another a control.
    linear: f64,
    quadratic: f64,
}

impl Split {
    pub fn new(cases: usize, size: usize) -> Self {
        let (n, k, m) = (size as f64, cases as f64, (size - cases) as f64);
        let linear = k * m / (n * (n - 1.0));
        Self {
            excess: m - k,
            linear,
            quadratic: linear * (k - 1.0) * (m - 1.0) / ((n - 2.0) * (n - 3.0)).max(1.0),
        }
    }

    /// Of the sum over case-control pairs, up and down.
    #[inline(always)]
    pub fn variance(self, parts: &Parts, i: usize) -> [f64; 2] {
        let of_samples = self.excess * self.excess * parts.aa[i] + parts.dd[i];
        let even = self.linear * of_samples / 4.0 + self.quadratic * parts.ee[i];
        let odd = self.linear * self.excess * parts.ad[i] / 2.0;
        [even + odd, even - odd]
    }
}

/// One strip of genes in one block.
struct Strip<'a> {
    design: &'a Design<'a>,
    presence: Option<&'a Presence>,
    block: &'a Block,
    split: Split,
    samples: Doubles,
    pairs: Doubles,
    /// Of L(i, j) + L(j, i) over its pairs.
    total: Doubles,
}

impl<'a> Strip<'a> {
    #[inline(always)]
    fn new(
        design: &'a Design,
        presence: Option<&'a Presence>,
        block: &'a Block,
        sums: &PairSums,
    ) -> Self {
        let mut strip = Self {
            design,
            presence,
            block,
            split: Split::new(block.cases, block.samples.len()),
            samples: [0.0; WIDTH],
            pairs: [0.0; WIDTH],
            total: [0.0; WIDTH],
        };
        for clique in block.cliques.clone() {
            let size = strip.size(clique);
            strip.samples = each(|i| strip.samples[i] + size[i]);
            strip.pairs = each(|i| strip.pairs[i] + size[i] * (size[i] - 1.0) / 2.0);
        }
        for forward in &sums.rows[0][block.samples.clone()] {
            strip.total = each(|i| strip.total[i] + f64::from(forward.0[i]));
        }
        strip
    }

    /// How many of a clique's samples measured each gene.
    #[inline(always)]
    fn size(&self, clique: usize) -> Doubles {
        match self.presence {
            Some(presence) => each(|i| f64::from(presence.by_clique[clique].0[i])),
            None => [self.design.cliques[clique].len() as f64; WIDTH],
        }
    }

    /// The decomposition of L less `mean`.
    #[inline(always)]
    fn centred(&self, sums: &PairSums, squares: Doubles, mean: Doubles) -> Parts {
        let mut totals = Totals::default();
        for clique in self.block.cliques.clone() {
            let size = self.size(clique);
            for sample in self.design.cliques[clique].clone() {
                let has = self
                    .presence
                    .map_or(Lanes([1; WIDTH]), |p| p.by_sample[sample]);
                let excess = each(|i| f64::from(has.0[i]) * (size[i] - 1.0) * mean[i]);
                totals.add(sums, sample, excess);
            }
        }
        let squares =
            each(|i| squares[i] - 4.0 * mean[i] * (self.total[i] - mean[i] * self.pairs[i]));
        totals.parts(squares, [self.block.samples.len() as f64; WIDTH])
    }
}

/// The moments of the centred sum. With every pair and no gap, those are the mean's too.
#[pulp::with_simd(of_centred_sum = arch())]
#[inline(always)]
pub fn of_centred_sum_with<S: Simd>(
    _: S,
    design: &Design<'_>,
    presence: Option<&Presence>,
    sums: &PairSums,
) -> Moments {
    let [mut total, mut pairs, mut df] = [[0.0; WIDTH]; 3];
    for block in &design.blocks {
        let strip = Strip::new(design, presence, block, sums);
        total = each(|i| total[i] + strip.split.linear * strip.total[i]);
        pairs = each(|i| pairs[i] + 2.0 * strip.split.linear * strip.pairs[i]);
        df = each(|i| df[i] + (strip.samples[i] - 1.0).max(0.0));
    }
    let mean = each(|i| total[i] / pairs[i]);
    let [mut up, mut down] = [[0.0; WIDTH]; 2];
    for (block, &squares) in design.blocks.iter().zip(&sums.squares) {
        let strip = Strip::new(design, presence, block, sums);
        let parts = strip.centred(sums, squares, mean);
        up = each(|i| up[i] + strip.split.variance(&parts, i)[0]);
        down = each(|i| down[i] + strip.split.variance(&parts, i)[1]);
    }
    let per_pair = each(|i| 1.0 / (pairs[i] * pairs[i]));
    Moments {
        mean: each(|i| mean[i] as f32),
        variance: [
            each(|i| (up[i] * per_pair[i]).max(0.0) as f32),
            each(|i| (down[i] * per_pair[i]).max(0.0) as f32),
        ],
        df: each(|i| df[i] as f32),
        per_pair: Some(each(|i| (1.0 / pairs[i]) as f32)),
    }
}
