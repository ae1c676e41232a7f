//! The moments over every pair where a gene has gaps. Its number of cases, and so of pairs, then
//! varies with the labelling.

use super::moments::{Moments, Parts, Split, Totals};
use super::pair_sums::PairSums;
use crate::design::{Block, Design};
use crate::lanes::{Lanes, WIDTH};

/// The labellings that give a gene one number of pairs: their chance, and the expectations of
/// the sum and its squares (up and down) over them.
#[derive(Clone, Copy, Default)]
struct Outcome {
    chance: f64,
    sum: f64,
    squares: [f64; 2],
}

impl Outcome {
    #[inline(always)]
    fn add_product(&mut self, a: Self, b: Self) {
        self.chance += a.chance * b.chance;
        self.sum += a.sum * b.chance + b.sum * a.chance;
        for side in 0..2 {
            self.squares[side] +=
                a.squares[side] * b.chance + b.squares[side] * a.chance + 2.0 * a.sum * b.sum;
        }
    }
}

/// One number of cases among the samples of a block that measured a gene.
struct Share {
    pairs: usize,
    chance: f64,
    split: Split,
}

impl Share {
    /// The number of cases is hypergeometric. Shares stand in order of their pairs.
    fn all(block: &Block, size: usize) -> Vec<Self> {
        let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
        let log_ways =
            |n: usize, k: usize| log_factorial(n) - log_factorial(k) - log_factorial(n - k);
        let all = block.samples.len();
        let shares =
            (block.cases.saturating_sub(all - size)..=block.cases.min(size)).map(|cases| {
                let ways = log_ways(size, cases) + log_ways(all - size, block.cases - cases);
                Self {
                    pairs: cases * (size - cases),
                    chance: libm::exp(ways - log_ways(all, block.cases)),
                    split: Split::new(cases, size),
                }
            });
        let mut shares: Vec<Self> = shares.filter(|share| share.chance > 1e-12).collect();
        shares.sort_by_key(|share| share.pairs);
        shares
    }

    #[inline(always)]
    fn outcome(&self, parts: &Parts, lane: usize) -> Outcome {
        let mean = self.pairs as f64 * parts.mu[lane] / 2.0;
        let variance = self.split.variance(parts, lane);
        Outcome {
            chance: self.chance,
            sum: self.chance * mean,
            squares: variance.map(|variance| self.chance * (variance + mean * mean)),
        }
    }
}

/// Buffers for one thread.
pub struct Calculator<'a> {
    design: &'a Design<'a>,
    /// By block and by the number of its samples that measured the gene; filled on first use.
    shares: Vec<Vec<Vec<Share>>>,
    parts: Vec<Parts>,
    /// By number of pairs, counted from the least possible.
    so_far: Vec<Outcome>,
    next: Vec<Outcome>,
}

impl<'a> Calculator<'a> {
    pub fn new(design: &'a Design) -> Self {
        let unfilled = |block: &Block| (0..=block.samples.len()).map(|_| vec![]).collect();
        let shares = design.blocks.iter().map(unfilled).collect();
        Self {
            design,
            shares,
            parts: vec![],
            so_far: vec![],
            next: vec![],
        }
    }

    /// `sizes` is how many of each block's samples measured each gene. A sample without the gene
    /// has zero in every sum, so it needs no special care.
    pub fn moments(&mut self, sums: &PairSums, sizes: &[Lanes]) -> Moments {
        self.parts.clear();
        for (number, block) in self.design.blocks.iter().enumerate() {
            let mut totals = Totals::default();
            for sample in block.samples.clone() {
                totals.add(sums, sample, [0.0; WIDTH]);
            }
            let size = sizes[number].0.map(f64::from);
            self.parts.push(totals.parts(sums.squares[number], size));
        }
        let mut moments = Moments::default();
        for lane in 0..WIDTH {
            self.so_far.clear();
            self.so_far.push(Outcome {
                chance: 1.0,
                ..Outcome::default()
            });
            let mut least_pairs = 0;
            for (block, size) in sizes.iter().enumerate() {
                let size = size.0[lane] as usize;
                if size >= 2 {
                    least_pairs += self.join_block(block, size, lane);
                    moments.df[lane] += (size - 1) as f32;
                }
            }
            let total = self.per_pair(least_pairs);
            let share = 1.0 / total.chance;
            let mean = total.sum * share;
            moments.mean[lane] = mean as f32;
            for (variance, squares) in moments.variance.iter_mut().zip(total.squares) {
                variance[lane] = (squares * share - mean * mean).max(0.0) as f32;
            }
        }
        moments
    }

    /// Joins a block's outcomes to the earlier blocks', and returns its least number of pairs.
    #[inline(always)]
    fn join_block(&mut self, block: usize, size: usize, lane: usize) -> usize {
        let shares = &mut self.shares[block][size];
        if shares.is_empty() {
            *shares = Share::all(&self.design.blocks[block], size);
        }
        let (least, most) = (shares[0].pairs, shares[shares.len() - 1].pairs);
        self.next.clear();
        self.next
            .resize(self.so_far.len() + most - least, Outcome::default());
        for share in shares.iter() {
            let outcome = share.outcome(&self.parts[block], lane);
            for (next, &earlier) in self.next[share.pairs - least..]
                .iter_mut()
                .zip(&self.so_far)
            {
                next.add_product(earlier, outcome);
            }
        }
        std::mem::swap(&mut self.so_far, &mut self.next);
        least
    }

    /// The expectations of the mean over pairs, over the labellings that give the gene a pair.
    #[inline(always)]
    fn per_pair(&self, least_pairs: usize) -> Outcome {
        let mut total = Outcome::default();
        for (pairs, outcome) in (least_pairs..)
            .zip(&self.so_far)
            .filter(|(pairs, _)| *pairs > 0)
        {
            let share = 1.0 / pairs as f64;
            total.chance += outcome.chance;
            total.sum += outcome.sum * share;
            total.squares[0] += outcome.squares[0] * share * share;
            total.squares[1] += outcome.squares[1] * share * share;
        }
        total
    }
}
