//! A Markov chain under which all sets that score above a cut stay equally likely.
//!
//! A proposal marks one of the places at which the running score is above the cut, and moves many
//! genes so that it stays so. Each move then costs three sums, and no walk. A set with more such
//! places is proposed more often, which Metropolis's rule undoes.

use std::ops::Range;

use super::places::Places;
use super::{Extremes, Ranking};
use crate::random::Stream;

const LEAST_MOVES: usize = 8;

/// Places count from the end of the ranking that the tail is at, so every score is positive.
#[derive(Clone)]
pub(super) struct Member {
    pub score: f64,
    places: Vec<u32>,
}

pub(super) struct Breeder {
    ranking: Ranking,
    mirrored: bool,
    stream: Stream,
    taken: Places,
    heights: Vec<f64>,
}

impl Breeder {
    pub fn new(ranking: &Ranking, sign: f64, stream: Stream) -> Self {
        let (mut weights, mirrored) = (ranking.weights.clone(), sign < 0.0);
        if mirrored {
            weights.reverse();
        }
        Self {
            taken: Places::new(weights.len()),
            ranking: Ranking { weights },
            heights: Vec::new(),
            mirrored,
            stream,
        }
    }

    pub fn adopt(&self, mut places: Vec<u32>) -> Member {
        if self.mirrored {
            let last = self.ranking.len() as u32 - 1;
            places = places.iter().rev().map(|place| last - place).collect();
        }
        let score = self.ranking.extremes(&places).farther();
        Member { score, places }
    }

    /// Adds children, then their children, until there are `wanted` members.
    pub fn breed(&mut self, members: &mut Vec<Member>, cut: f64, wanted: usize) {
        let (mut marks, mut proposal, mut its_marks) = (Vec::new(), Vec::new(), Vec::new());
        for parent in 0..wanted.saturating_sub(members.len()) {
            let mut child = members[parent].clone();
            self.survey(&child.places, cut, &mut marks);
            for _ in 0..proposals(child.places.len()) {
                let choices = count(&marks);
                let mark = marks
                    .iter()
                    .cloned()
                    .flatten()
                    .nth(self.stream.below(choices));
                proposal.clone_from(&child.places);
                self.stir(&mut proposal, mark.unwrap_or_default(), cut);
                let score = self.survey(&proposal, cut, &mut its_marks);
                if score > cut && self.stream.below(count(&its_marks)) < choices {
                    std::mem::swap(&mut child.places, &mut proposal);
                    std::mem::swap(&mut marks, &mut its_marks);
                    child.score = score;
                }
            }
            members.push(child);
        }
    }

    /// A set's score. `marks` gets the stretches in which the running score is above the cut.
    fn survey(&mut self, places: &[u32], cut: f64, marks: &mut Vec<Range<u32>>) -> f64 {
        self.heights.resize(places.len(), 0.0);
        let score = record(&self.ranking, places, &mut self.heights).farther();
        let misses = (self.ranking.len() - places.len()) as f64;
        marks.clear();
        for (hit, height) in self.heights.iter().enumerate() {
            if *height > cut {
                let fallen = places[hit] + 1 + ((height - cut) * misses) as u32;
                marks.push(places[hit]..fallen.min(*places.get(hit + 1).unwrap_or(&fallen)));
            }
        }
        score
    }

    /// Moves genes, but never so that the running score at `mark` falls to the cut.
    #[inline(never)] // Inlined, its sums are kept on the stack.
    fn stir(&mut self, places: &mut Vec<u32>, mark: u32, cut: f64) {
        let (weights, size) = (&self.ranking.weights, places.len());
        let (genes, above) = (weights.len(), places.partition_point(|&at| at <= mark));
        let fall = 1.0 / (genes - size) as f64;
        let sum = |places| self.ranking.weight(places);
        let mut risen = sum(&places[..above]);
        let mut total = risen + sum(&places[above..]);
        let mut needed = cut + (mark as usize + 1 - above) as f64 * fall;
        for &place in places.iter() {
            self.taken.flip(place as usize);
        }
        for _ in 0..LEAST_MOVES + size / 2 {
            let (hit, to) = propose(&mut self.stream, places, genes);
            let from = places[hit] as usize;
            let [was_above, is_above] =
                [from, to].map(|at| [0.0, 1.0][usize::from(at <= mark as usize)]);
            let change = [
                is_above * weights[to] - was_above * weights[from],
                weights[to] - weights[from],
                (was_above - is_above) * fall,
            ];
            let holds = risen + change[0] > (total + change[1]) * (needed + change[2]);
            // Arithmetic, since no processor could predict a branch here.
            let made = usize::from(holds & !self.taken.holds(to));
            let (to, made) = ([from, to][made], [0.0, 1.0][made]);
            risen += made * change[0];
            total += made * change[1];
            needed += made * change[2];
            places[hit] = to as u32;
            self.taken.flip(from);
            self.taken.flip(to);
        }
        places.clear();
        self.taken.drain(|place| places.push(place as u32));
    }
}

/// A hit and its new place, from the bits of one draw. A move is as likely as its reverse.
#[inline(always)]
fn propose(stream: &mut Stream, places: &[u32], genes: usize) -> (usize, usize) {
    let dice = stream.below(1 << 63);
    let hit = ((dice & 0xFF_FFFF) * places.len()) >> 24;
    // Half the moves are short, since a gene near an end can make no others.
    let span = [genes, genes.div_ceil(8)][dice >> 62];
    let offset = ((dice >> 24 & 0xFFFF_FFFF) * (2 * span + 1)) >> 32;
    let from = places[hit] as usize;
    let to = (from + offset).wrapping_sub(span);
    (hit, if to < genes { to } else { from })
}

/// A walk that leaves the running score after each hit in `heights`.
#[inline(never)]
fn record(ranking: &Ranking, places: &[u32], heights: &mut [f64]) -> Extremes {
    Extremes::of(ranking.steps(places).zip(heights).map(|(step, height)| {
        *height = step.1;
        step
    }))
}

/// A small set's are cheap, and it needs more: a few genes must all find the very top.
fn proposals(size: usize) -> usize {
    2 + 100 / size.max(10)
}

fn count(marks: &[Range<u32>]) -> usize {
    marks.iter().map(ExactSizeIterator::len).sum()
}
