//! The ways to relabel a study's samples inside their blocks.

use std::ops::Range;

use crate::design::{Block, Design};
use crate::random::{Purpose, Seed};

/// The most samples that one round's labellings may list between them.
const MOST_LISTED: usize = 1 << 24;

/// Every labelling where there are no more than were asked for; otherwise a random sample.
pub(crate) struct Labellings<'a> {
    design: &'a Design<'a>,
    seed: Seed,
    pub count: usize,
    pub enumerated: bool,
}

impl<'a> Labellings<'a> {
    pub fn new(design: &'a Design, permutations: usize, seed: Seed) -> Self {
        let ways = |block: &Block| binomial(block.samples.len(), block.members.len());
        let possible = design
            .blocks
            .iter()
            .map(ways)
            .fold(1, usize::saturating_mul);
        let (count, enumerated) = (possible.min(permutations), possible <= permutations);
        Self {
            design,
            seed,
            count,
            enumerated,
        }
    }

    /// The labellings' numbers in pieces of at most `most`, so that memory does not grow with them.
    pub fn rounds(&self, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.count;
        let most = most.min(MOST_LISTED / self.design.listed());
        (0..count)
            .step_by(most)
            .map(move |start| start..count.min(start + most))
    }

    /// The labellings with these numbers, one after another.
    pub fn members(&self, numbers: Range<usize>) -> Vec<u16> {
        let mut members = Vec::with_capacity(numbers.len() * self.design.listed());
        let mut pool = Vec::new();
        for number in numbers {
            let (mut stream, mut rest) = (self.seed.stream(Purpose::Labels, number), number);
            for block in &self.design.blocks {
                let count = block.members.len();
                pool.clear();
                pool.extend(block.samples.clone().map(|sample| sample as u16));
                if self.enumerated {
                    let ways = binomial(pool.len(), count);
                    push_combination(&pool, count, rest % ways, &mut members);
                    rest /= ways;
                } else {
                    stream.choose(&mut pool, count);
                    members.extend_from_slice(&pool[..count]);
                }
            }
        }
        members
    }
}

/// Saturates, which is enough to tell that there are too many to list.
fn binomial(size: usize, count: usize) -> usize {
    let step = |ways: usize, i: usize| Some(ways.checked_mul(size - i)? / (i + 1));
    (0..count.min(size - count))
        .try_fold(1, step)
        .unwrap_or(usize::MAX)
}

/// Appends the choice of `count` from `pool` that stands at `number` in dictionary order.
fn push_combination(pool: &[u16], mut count: usize, mut number: usize, members: &mut Vec<u16>) {
    for (place, &sample) in pool.iter().enumerate() {
        if count == 0 {
            break;
        }
        let starting_here = binomial(pool.len() - place - 1, count - 1);
        if number < starting_here {
            members.push(sample);
            count -= 1;
        } else {
            number -= starting_here;
        }
    }
}
