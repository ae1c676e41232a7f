//! Gene sets against a ranking: the running score of Subramanian et al. (2005), its null over
//! random sets, and the sketch of residuals from which a run learns how genes are correlated.

mod breeding;
mod places;
mod random_sets;
pub mod residuals;
mod tail;
mod walk;

use rayon::prelude::*;

use crate::random::Seed;
use crate::{Error, Job, Result};
use random_sets::RandomSets;
use tail::Tail;
pub use walk::{Extremes, Ranking};

/// A smaller p-value is reported as this one.
const LEAST_P: f64 = 1e-50;

/// What random sets say of one set's score.
pub struct Chance {
    /// Among random sets whose scores have its sign, the share that are as far from zero.
    pub p: f64,
    /// Their mean distance from zero.
    pub typical: f64,
}

/// Compares each set's signed score with those of random sets of its size.
///
/// Only some sizes are simulated. For a given score, log p is nearly linear in the size, so the
/// sizes between them are interpolated, and the time does not grow with the number of sets.
pub fn chances(
    ranking: &Ranking,
    sets: &[(usize, f64)],
    permutations: usize,
    seed: u64,
    job: &Job,
) -> Result<Vec<Chance>> {
    if sets.iter().any(|set| set.0 == 0 || set.0 >= ranking.len()) {
        return Err(Error::Input(
            "a gene set must hold some of the ranked genes, and not all.".into(),
        ));
    }
    let sizes = simulated_sizes(sets.iter().map(|set| set.0).collect());
    let neighbours = |size: usize| {
        let above = sizes.partition_point(|&other| other < size);
        [above - usize::from(sizes[above] > size), above]
    };
    let side = |score: f64| usize::from(score < 0.0);
    let mut farthest = vec![[0.0f64; 2]; sizes.len()];
    for &(size, score) in sets {
        for place in neighbours(size) {
            let known = &mut farthest[place][side(score)];
            *known = known.max(score.abs());
        }
    }
    job.expect(2 * sizes.len() * permutations);
    let random = RandomSets::draw(ranking, &sizes, permutations, seed, job)?;
    let tails = (0..2 * sizes.len())
        .into_par_iter()
        .with_max_len(1)
        .map(|task| {
            let (place, side) = (task / 2, task % 2);
            let key = (2 * sizes[place] + side) as u64;
            let (sign, reach) = ([1.0, -1.0][side], farthest[place][side]);
            Tail::follow(&random, place, sign, reach, Seed { seed, key }, job)
        })
        .collect::<Result<Vec<Tail>>>()?;
    let chance = |&(size, score): &(usize, f64)| {
        let [below, above] = neighbours(size);
        let way = (size - sizes[below]) as f64 / (sizes[above] - sizes[below]).max(1) as f64;
        let [from, to] = [below, above].map(|place| &tails[2 * place + side(score)]);
        let between = |from: f64, to: f64| from * libm::pow(to / from, way);
        Chance {
            p: between(from.beyond(score.abs()), to.beyond(score.abs())).max(LEAST_P),
            typical: between(from.typical, to.typical),
        }
    };
    Ok(sets.iter().map(chance).collect())
}

/// Few enough of `sizes` that each of the others lies between two that differ by at most half.
fn simulated_sizes(mut sizes: Vec<usize>) -> Vec<usize> {
    sizes.sort_unstable();
    sizes.dedup();
    let mut kept: Vec<usize> = Vec::new();
    for (place, &size) in sizes.iter().enumerate() {
        let bridged = kept.last().zip(sizes.get(place + 1));
        if bridged.is_none_or(|(last, next)| 2 * next > 3 * last) {
            kept.push(size);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_is_simulated_or_closely_bracketed() {
        let kept = simulated_sizes((1..=500).chain([2000, 15]).collect());
        assert_eq!((kept[0], kept[kept.len() - 1]), (1, 2000));
        assert!(kept.len() < 30);
        for pair in kept[..kept.len() - 1].windows(2) {
            assert!(pair[1] == pair[0] + 1 || 2 * pair[1] <= 3 * pair[0]);
        }
    }
}
