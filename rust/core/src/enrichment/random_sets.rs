//! The scores of random sets. One draw serves sixteen sizes: a smaller set is its first genes.

use pulp::Simd;
use rayon::prelude::*;

use super::Ranking;
use super::places::Places;
use crate::lanes::{WIDTH, each};
use crate::random::{Purpose, Seed};
use crate::{Job, Result};

const DRAWS_A_TASK: usize = 250;

pub(super) struct RandomSets<'a> {
    pub ranking: &'a Ranking,
    pub sizes: &'a [usize],
    seed: Seed,
    /// For each sixteen sizes, each draw's scores.
    scores: Vec<Vec<[f32; WIDTH]>>,
}

impl<'a> RandomSets<'a> {
    /// `sizes` ascend.
    pub fn draw(
        ranking: &'a Ranking,
        sizes: &'a [usize],
        draws: usize,
        seed: u64,
        job: &Job,
    ) -> Result<Self> {
        let seed = Seed { seed, key: 0 };
        let mut scores = vec![vec![[0.0; WIDTH]; draws]; sizes.len().div_ceil(WIDTH)];
        for (sizes, scores) in sizes.chunks(WIDTH).zip(&mut scores) {
            let lanes = each(|lane| sizes[lane.min(sizes.len() - 1)]);
            let tasks = scores.par_chunks_mut(DRAWS_A_TASK).enumerate();
            tasks.try_for_each(|(task, scores)| {
                let mut urn = Urn::new(ranking, seed);
                for (score, draw) in scores.iter_mut().zip(task * DRAWS_A_TASK..) {
                    *score = nested_scores(urn.draw(draw, lanes[WIDTH - 1]), &lanes, ranking.len());
                }
                job.advance(sizes.len() * scores.len())
            })?;
        }
        Ok(Self {
            ranking,
            sizes,
            seed,
            scores,
        })
    }

    /// Each draw's score at one of the sizes.
    pub fn scores(&self, place: usize) -> impl ExactSizeIterator<Item = f64> {
        let scores = self.scores[place / WIDTH].iter();
        scores.map(move |lanes| f64::from(lanes[place % WIDTH]))
    }

    /// The sets behind some of those scores, drawn again.
    pub fn sets(&self, place: usize, draws: impl Iterator<Item = usize>) -> Vec<Vec<u32>> {
        let mut urn = Urn::new(self.ranking, self.seed);
        let set = |draw| {
            let hits = urn.draw(draw, self.sizes[place]);
            hits.iter().map(|hit| hit.place as u32).collect()
        };
        draws.map(set).collect()
    }
}

struct Hit {
    place: f32,
    weight: f32,
    /// How many genes were drawn before this one.
    turn: f32,
}

struct Urn<'a> {
    ranking: &'a Ranking,
    seed: Seed,
    taken: Places,
    turns: Vec<f32>,
    hits: Vec<Hit>,
}

impl<'a> Urn<'a> {
    fn new(ranking: &'a Ranking, seed: Seed) -> Self {
        Self {
            ranking,
            seed,
            taken: Places::new(ranking.len()),
            turns: vec![0.0; ranking.len()],
            hits: Vec::new(),
        }
    }

    /// Distinct genes in the order of the ranking.
    fn draw(&mut self, number: usize, size: usize) -> &[Hit] {
        let mut stream = self.seed.stream(Purpose::Genes, number);
        let mut turn = 0;
        while turn < size {
            let place = stream.below(self.turns.len());
            if !self.taken.holds(place) {
                self.taken.flip(place);
                self.turns[place] = turn as f32;
                turn += 1;
            }
        }
        self.hits.clear();
        self.taken.drain(|place| {
            self.hits.push(Hit {
                place: place as f32,
                weight: self.ranking.weights[place] as f32,
                turn: self.turns[place],
            });
        });
        &self.hits
    }
}

/// `Ranking::extremes` for each size at once. A hit that a smaller set lacks is one of its misses.
#[pulp::with_simd(nested_scores = pulp::Arch::new())]
#[inline(always)]
fn nested_scores_with<S: Simd>(
    _simd: S,
    hits: &[Hit],
    sizes: &[usize; WIDTH],
    genes: usize,
) -> [f32; WIDTH] {
    let fall = each(|lane| 1.0 / (genes - sizes[lane]) as f32);
    let sizes = each(|lane| sizes[lane] as f32);
    let if_held = |hit: &Hit, lane: usize, value| if hit.turn < sizes[lane] { value } else { 0.0 };
    let [mut total, mut risen, mut high, mut low] = [[0.0f32; WIDTH]; 4];
    for hit in hits {
        total = each(|lane| total[lane] + if_held(hit, lane, hit.weight));
    }
    let rise = each(|lane| 1.0 / total[lane]);
    for hit in hits {
        // Every gene is charged a fall, and a hit gets it back.
        let before = each(|lane| risen[lane] - hit.place * fall[lane]);
        let step = each(|lane| hit.weight * rise[lane] + fall[lane]);
        risen = each(|lane| risen[lane] + if_held(hit, lane, step[lane]));
        let after = each(|lane| risen[lane] - (hit.place + 1.0) * fall[lane]);
        high = each(|at| {
            if after[at] > high[at] {
                after[at]
            } else {
                high[at]
            }
        });
        low = each(|at| {
            if before[at] < low[at] {
                before[at]
            } else {
                low[at]
            }
        });
    }
    each(|at| {
        if high[at] >= -low[at] {
            high[at]
        } else {
            low[at]
        }
    })
}
