//! What sixteen genes keep from the ranking of the pairs of samples.
//!
//! With L(i, j) the log rank of sample i's excess over sample j, and A the cases, the sum over
//! all case-control pairs is the sum over A of `forward`, less L(i, j) + L(j, i) for each pair
//! within A. The same with `backward` gives the other direction.

use pulp::Simd;

use super::log_ranks::{Products, Scale};
use super::pairs::Pair;
use crate::Result;
use crate::design::Design;
use crate::lanes::{Lanes, WIDTH, each};
use crate::memory::filled;
use crate::vectors::arch;

#[derive(Default)]
pub struct PairSums {
    /// For each sample i, `forward`, the sum over j of L(i, j); then `backward`, that of L(j, i).
    /// They fit, because a sample has no more partners than a labelling can have pairs.
    pub rows: [Vec<Lanes>; 2],
    /// For each block, the sum over its pairs of (L(i, j) + L(j, i)) squared.
    pub squares: Vec<[f64; WIDTH]>,
    /// The real labelling's ranks, at full precision.
    pub observed: Products,
    /// The real labelling's sum over the pairs within its listed samples, negated.
    pub observed_within: Lanes,
}

/// How many bits the logs must lose for a sum over all case-control pairs to fit in a lane.
pub fn bits_to_drop(design: &Design) -> u32 {
    let doublings = design.most_comparisons() * (design.genes.ilog2() as usize + 1);
    (doublings >> 8).checked_ilog2().map_or(0, |bits| bits + 1)
}

impl PairSums {
    pub fn make_room(&mut self, design: &Design) -> Result<()> {
        let row = || filled(Lanes::default(), design.samples.len());
        self.rows = [row()?, row()?];
        self.squares = filled([0.0; WIDTH], design.blocks.len())?;
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, design: &Design, pair: Pair, [forward, backward]: [Lanes; 2]) {
        let (first, second) = (usize::from(pair.first), usize::from(pair.second));
        self.rows[0][first] += forward;
        self.rows[1][first] += backward;
        self.rows[0][second] += backward;
        self.rows[1][second] += forward;
        let both = forward + backward;
        let squares = &mut self.squares[usize::from(pair.block)];
        *squares = each(|lane| squares[lane] + f64::from(both.0[lane]) * f64::from(both.0[lane]));
        let listed = design.blocks[usize::from(pair.block)].lists_cases();
        if design.is_case[first] == listed && design.is_case[second] == listed {
            self.observed_within = self.observed_within - both;
        }
    }
}

/// Replaces each pair's doubled ranks in `tile` by -L(i, j) - L(j, i), and adds it to `sums`.
#[pulp::with_simd(absorb = arch())]
#[inline(always)]
pub fn absorb_with<S: Simd>(
    _: S,
    design: &Design<'_>,
    dropped: u32,
    pairs: &[(Pair, Scale)],
    tile: &mut [Lanes],
    sums: Option<&mut PairSums>,
) {
    let (half, mut sums) = ((1 << dropped) >> 1, sums);
    for (&(pair, scale), entry) in pairs.iter().zip(tile) {
        let [forward, backward] = scale.logs(*entry);
        let forward = Lanes(each(|lane| (forward.0[lane] + half) >> dropped));
        let backward = Lanes(each(|lane| (backward.0[lane] + half) >> dropped));
        if let Some(sums) = &mut sums {
            sums.add(design, pair, [forward, backward]);
            let is_up = design.is_case[usize::from(pair.first)];
            if is_up != design.is_case[usize::from(pair.second)] {
                sums.observed.multiply(*entry, scale, is_up);
            }
        }
        *entry = Lanes::default() - forward - backward;
    }
}
