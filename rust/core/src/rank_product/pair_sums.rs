//! What sixteen genes keep from the ranking of every pair of samples.
//!
//! With L(i, j) the log rank of sample i's excess over sample j, and A the cases, the sum over
//! all case-control pairs is the sum over A of `forward`, less L(i, j) + L(j, i) for each two
//! samples within A. The same with `backward` gives the other direction.

use std::f64::consts::LN_2;

use pulp::Simd;

use super::log_ranks::PairLogs;
use crate::design::{Design, Pair};
use crate::lanes::{Lanes, WIDTH, each};
use crate::vectors::arch;

pub struct PairSums {
    /// For each sample i, `forward`, the sum over j of L(i, j), and `backward`, that of L(j, i).
    /// They fit, because a sample has no more partners than its block has case-control pairs.
    pub rows: Vec<[Lanes; 2]>,
    /// For each block, the sum over its pairs of (L(i, j) + L(j, i)) squared.
    pub squares: Vec<[f64; WIDTH]>,
    /// The real labelling's sums, up and down, at full precision.
    pub observed: [[i64; WIDTH]; 2],
    /// The real labelling's sum over the pairs within its listed samples.
    pub observed_within: Lanes,
}

/// How many bits the logs must lose for a sum over all case-control pairs to fit in a lane.
pub fn bits_to_drop(design: &Design) -> u32 {
    let log_genes = f64::from(design.genes.ilog2() + 1) * LN_2;
    let largest = (design.comparisons().max(2) as f64 * log_genes / 16.0).ceil() as usize;
    largest.next_power_of_two().ilog2()
}

impl PairSums {
    pub fn new(design: &Design) -> Self {
        Self {
            rows: vec![Default::default(); design.samples.len()],
            squares: vec![[0.0; WIDTH]; design.blocks.len()],
            observed: [[0; WIDTH]; 2],
            observed_within: Lanes::default(),
        }
    }
}

#[inline(always)]
fn add(sums: &mut [i64; WIDTH], logs: Lanes) {
    *sums = each(|lane| sums[lane] + i64::from(logs.0[lane]));
}

/// Replaces each pair's doubled ranks in `tile` by L(i, j) + L(j, i), and adds it to `sums`.
#[pulp::with_simd(absorb = arch())]
#[inline(always)]
pub fn absorb_with<S: Simd>(
    _: S,
    design: &Design<'_>,
    pairs: &[(Pair, PairLogs<'_>)],
    tile: &mut [Lanes],
    sums: &mut PairSums,
) {
    let dropped = bits_to_drop(design);
    let half = (1 << dropped) >> 1;
    for ((pair, logs), entry) in pairs.iter().zip(tile) {
        let (first, second) = (usize::from(pair.first), usize::from(pair.second));
        let (mut forward, mut backward) = (Lanes::default(), Lanes::default());
        for lane in 0..WIDTH {
            [forward.0[lane], backward.0[lane]] = logs.both_ways(entry.0[lane] as u32);
        }
        if design.is_case[first] != design.is_case[second] {
            let forward_side = usize::from(design.is_case[second]);
            add(&mut sums.observed[forward_side], forward);
            add(&mut sums.observed[1 - forward_side], backward);
        }
        let forward = Lanes(each(|lane| (forward.0[lane] + half) >> dropped));
        let backward = Lanes(each(|lane| (backward.0[lane] + half) >> dropped));
        sums.rows[first][0] += forward;
        sums.rows[first][1] += backward;
        sums.rows[second][0] += backward;
        sums.rows[second][1] += forward;
        let both = forward + backward;
        let squares = &mut sums.squares[usize::from(pair.block)];
        *squares = each(|lane| squares[lane] + f64::from(both.0[lane]) * f64::from(both.0[lane]));
        let listed = design.blocks[usize::from(pair.block)].lists_cases();
        if design.is_case[first] == listed && design.is_case[second] == listed {
            sums.observed_within += both;
        }
        *entry = both;
    }
}
