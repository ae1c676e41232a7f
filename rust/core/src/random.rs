//! Random streams that depend on what they are for, never on the thread that draws them.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Labels,
    Genes,
    Terms,
    Deals,
    Cliques,
}

/// The user's seed, and the key of the study that it is applied to.
#[derive(Clone, Copy)]
pub struct Seed {
    pub seed: u64,
    pub key: u64,
}

pub(crate) struct Stream(Xoshiro256PlusPlus);

impl Seed {
    pub(crate) fn stream(self, purpose: Purpose, number: usize) -> Stream {
        let parts = [self.seed, self.key, purpose as u64, number as u64];
        let mix = |state: u64, part: u64| SplitMix64::seed_from_u64(state ^ part).next_u64();
        Stream(Xoshiro256PlusPlus::seed_from_u64(
            parts.into_iter().fold(0, mix),
        ))
    }
}

// Written here because `rand` does not promise that its shuffle keeps its output between versions.
impl Stream {
    /// Uniform on `0..bound`, to within `bound / 2^64`.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Moves a uniform random sample of `count` items to the front, in random order.
    pub fn choose<T>(&mut self, items: &mut [T], count: usize) {
        for place in 0..count {
            items.swap(place, place + self.below(items.len() - place));
        }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len());
    }
}
