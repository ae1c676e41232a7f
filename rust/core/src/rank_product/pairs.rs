//! Which samples the rank product compares.
//!
//! Every pair would take time quadratic in samples. So a large block is cut at random into
//! cliques, and only samples that share a clique are compared. The cut never sees the labels,
//! which are still permuted across the whole block, so the test stays exact.

use std::ops::Range;

use rayon::prelude::*;

use crate::design::{Block, Design};
use crate::random::{Purpose, Seed};

const LARGEST_CLIQUE: usize = 112;
/// A small group gets larger cliques, so that about this many case-control pairs remain.
const LEAST_COMPARISONS: usize = 2048;
const LEAST_CLIQUE: usize = 8;
/// Pairs come square by square, each of this many samples against as many others.
pub const SIDE: usize = 3;
/// The cut is part of the statistic, so it does not depend on the user's seed.
const FIXED: Seed = Seed { seed: 0, key: 0 };

#[derive(Clone, Copy)]
pub struct Pair {
    pub first: u16,
    pub second: u16,
    pub block: u16,
}

impl Design<'_> {
    /// Into how many parts to `split` the blocks, for time linear in samples.
    pub fn parts_needed(&self) -> usize {
        let largest = self.blocks.iter().map(|block| block.samples.len()).max();
        let comparisons: usize = self.blocks.iter().map(Block::comparisons).sum();
        let parts = largest.unwrap_or(0).div_ceil(LARGEST_CLIQUE);
        parts.min(comparisons / LEAST_COMPARISONS).max(1)
    }

    /// Cuts every block into as many cliques, so that the blocks keep their weights. Only a
    /// block too small for that gets fewer.
    pub fn split(mut self, parts: usize) -> Self {
        self.cliques.clear();
        for number in 0..self.blocks.len() {
            let samples = self.blocks[number].samples.clone();
            let parts = parts.min(samples.len() / LEAST_CLIQUE).max(1);
            if parts > 1 {
                self.mix(samples.clone());
            }
            let edge = |part: usize| samples.start + part * samples.len() / parts;
            self.blocks[number].cliques = self.cliques.len()..self.cliques.len() + parts;
            self.cliques
                .extend((0..parts).map(|part| edge(part)..edge(part + 1)));
        }
        self.list_observed();
        self
    }

    /// Puts samples in a random order that only their values decide. Unlike a hash, a weighted
    /// sum is not moved far by a value's last bit.
    fn mix(&mut self, samples: Range<usize>) {
        let mut stream = FIXED.stream(Purpose::Cliques, 0);
        let weight = |_| stream.below(1 << 30) as f64 / (1u64 << 52) as f64;
        let weights: Vec<f64> = (0..self.genes).map(weight).collect();
        let keyed = samples.clone().into_par_iter().map(|sample| {
            let values = self.samples[sample];
            let terms = values.iter().zip(&weights).map(|(a, b)| a * b);
            let key: f64 = terms.filter(|term| !term.is_nan()).sum();
            (key, values, self.is_case[sample])
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        stream.shuffle(&mut keyed);
        for (sample, (_, values, is_case)) in samples.zip(keyed) {
            (self.samples[sample], self.is_case[sample]) = (values, is_case);
        }
    }

    /// No labelling has more case-control pairs than this.
    pub(crate) fn most_comparisons(&self) -> usize {
        let of_block = |block: &Block| {
            let cliques = self.cliques[block.cliques.clone()].iter();
            let even: usize = cliques.map(|clique| clique.len().pow(2) / 4).sum();
            even.min(block.comparisons())
        };
        self.blocks.iter().map(of_block).sum()
    }

    pub(super) fn pair_count(&self) -> usize {
        let sizes = self.cliques.iter().map(Range::len);
        sizes.map(|size| size * (size - 1) / 2).sum()
    }

    /// Every two samples that share a clique, the earlier first.
    pub(super) fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.blocks.iter().zip(0..).flat_map(|(own, block)| {
            let cliques = self.cliques[own.cliques.clone()].iter();
            cliques.flat_map(pairs_of).map(move |(first, second)| Pair {
                first: first as u16,
                second: second as u16,
                block,
            })
        })
    }
}

fn pairs_of(clique: &Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    let end = clique.end;
    let sides = move |from: usize| {
        let starts = (from..end).step_by(SIDE);
        starts.map(move |start| start..end.min(start + SIDE))
    };
    let squares = sides(clique.start)
        .flat_map(move |left| sides(left.start).map(move |right| (left.clone(), right)));
    squares
        .flat_map(|(left, right)| left.flat_map(move |i| right.clone().map(move |j| (i, j))))
        .filter(|(first, second)| first < second)
}
