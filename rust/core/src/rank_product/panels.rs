//! For each labelling, the pairs whose samples it both lists.
//!
//! The pairs are cut into panels that fit the first-level cache, and every labelling takes its
//! share of one panel before the next is touched.

use pulp::Simd;
use rayon::prelude::*;

use crate::design::{Design, Pair};
use crate::lanes::{Lanes, sum_of};
use crate::vectors::arch;

const CACHED_PAIRS: usize = 400;
/// Where a labelling would pick fewer than this from a panel, a longer panel is quicker.
const LEAST_PICKS: usize = 40;

/// Labellings stand in order of their number of picks, so that the loop's end is predictable.
struct Panel {
    picks: Vec<u16>,
    /// Each labelling's number, and how many of `picks` are its own.
    shares: Vec<(u32, u32)>,
}

pub struct Panels {
    length: usize,
    panels: Vec<Panel>,
}

impl Panels {
    /// `members` holds the labellings, one after another.
    pub fn new(design: &Design, pairs: &[Pair], members: &[u16]) -> Self {
        let ordered_pairs = |size: usize| size * (size - 1);
        let all: usize = design
            .blocks
            .iter()
            .map(|b| ordered_pairs(b.samples.len()))
            .sum();
        let picked: usize = design
            .blocks
            .iter()
            .map(|b| ordered_pairs(b.members.len()))
            .sum();
        let longest = (LEAST_PICKS * all / picked.max(1)).clamp(CACHED_PAIRS, 1 << 16);
        let length = pairs.len().div_ceil(pairs.len().div_ceil(longest));
        let panels = pairs
            .par_chunks(length)
            .map(|pairs| Panel::new(design, pairs, members));
        Self {
            length,
            panels: if picked == 0 {
                vec![]
            } else {
                panels.collect()
            },
        }
    }

    /// Adds each labelling's picks from `tile` to its entry in `sums`.
    pub fn add(&self, tile: &[Lanes], sums: &mut [Lanes]) {
        for (panel, table) in self.panels.iter().zip(tile.chunks(self.length)) {
            add_panel(panel, table, sums);
        }
    }
}

impl Panel {
    fn new(design: &Design, pairs: &[Pair], members: &[u16]) -> Self {
        let (mut picks, mut spans) = (Vec::new(), Vec::new());
        let mut is_listed = vec![false; design.samples.len()];
        let mut own = vec![0; pairs.len() + 1];
        let runs: Vec<&[Pair]> = pairs.chunk_by(|a, b| a.first == b.first).collect();
        for labelling in members.chunks(design.listed()) {
            is_listed.fill(false);
            labelling
                .iter()
                .for_each(|&sample| is_listed[usize::from(sample)] = true);
            let (mut count, mut start) = (0, 0);
            for run in &runs {
                if is_listed[usize::from(run[0].first)] {
                    let seconds = &is_listed[usize::from(run[0].second)..][..run.len()];
                    for (place, &is_picked) in (start..).zip(seconds) {
                        own[count] = place as u16;
                        count += usize::from(is_picked);
                    }
                }
                start += run.len();
            }
            spans.push((spans.len() as u32, picks.len()..picks.len() + count));
            picks.extend_from_slice(&own[..count]);
        }
        spans.retain(|(_, span)| !span.is_empty());
        spans.sort_by_key(|(_, span)| span.len());
        let ordered: Vec<&[u16]> = spans.iter().map(|(_, span)| &picks[span.clone()]).collect();
        let shares = spans
            .iter()
            .map(|(number, span)| (*number, span.len() as u32))
            .collect();
        Self {
            picks: ordered.concat(),
            shares,
        }
    }
}

#[pulp::with_simd(add_panel = arch())]
#[inline(always)]
fn add_panel_with<S: Simd>(simd: S, panel: &Panel, table: &[Lanes], sums: &mut [Lanes]) {
    let mut picks = &panel.picks[..];
    for &(number, count) in &panel.shares {
        let own;
        (own, picks) = picks.split_at(count as usize);
        sums[number as usize] += sum_of(simd, table, own);
    }
}
