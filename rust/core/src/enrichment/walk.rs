//! The running score: down the ranking, it rises at a set's genes and falls at the others.

use crate::{Error, Result};

/// Beside the greatest weight, which is 1. A set whose weights are all zero rises in equal steps.
const LEAST_WEIGHT: f64 = 1e-25;
/// Places are exact in single precision up to here.
const MOST_GENES: usize = 1 << 24;

/// Each gene's weight, from the top of the ranking to the bottom.
pub struct Ranking {
    pub(super) weights: Vec<f64>,
}

/// How high and how low a set's running score goes.
#[derive(Clone, Copy, Default)]
pub struct Extremes {
    pub high: f64,
    pub low: f64,
}

impl Extremes {
    pub(super) fn of(steps: impl Iterator<Item = (f64, f64)>) -> Self {
        steps.fold(Self::default(), |Self { high, low }, (before, after)| {
            Self {
                high: if after > high { after } else { high },
                low: if before < low { before } else { low },
            }
        })
    }

    /// The enrichment score.
    pub fn farther(self) -> f64 {
        if self.high >= -self.low {
            self.high
        } else {
            self.low
        }
    }
}

impl Ranking {
    pub fn new(values: &[f64]) -> Result<Self> {
        if values.len() > MOST_GENES {
            let limit = format!("a ranking may have at most {MOST_GENES} genes.");
            return Err(Error::Input(limit));
        }
        let greatest = values.iter().fold(f64::MIN_POSITIVE, |a, b| a.max(b.abs()));
        let weight = |value: &f64| (value.abs() / greatest).max(LEAST_WEIGHT);
        let weights = values.iter().map(weight).collect();
        Ok(Self { weights })
    }

    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    /// In four sums, so that an addition need not wait for the last.
    #[inline(never)]
    pub(super) fn weight(&self, places: &[u32]) -> f64 {
        let weight = |&place: &u32| self.weights[place as usize];
        let (fours, rest) = places.as_chunks::<4>();
        let mut sums = [rest.iter().map(weight).sum(), 0.0, 0.0, 0.0];
        for four in fours {
            sums = std::array::from_fn(|at| sums[at] + weight(&four[at]));
        }
        sums.iter().sum()
    }

    /// The running score just before and just after each of a set's `places`, which ascend.
    #[inline(always)]
    pub fn steps(&self, places: &[u32]) -> impl Iterator<Item = (f64, f64)> {
        let weight = |&place: &u32| self.weights[place as usize];
        let rise = 1.0 / self.weight(places);
        let fall = 1.0 / (self.len() - places.len()) as f64;
        let mut risen = 0.0;
        places.iter().zip(0..).map(move |(place, hits)| {
            let fallen = f64::from(place - hits) * fall;
            let before = risen - fallen;
            risen += weight(place) * rise;
            (before, risen - fallen)
        })
    }

    pub fn extremes(&self, places: &[u32]) -> Extremes {
        Extremes::of(self.steps(places))
    }

    /// How many of the set's genes stand at or above its peak, and at or below its trough.
    pub fn leading_edges(&self, places: &[u32]) -> [usize; 2] {
        let Extremes { high, low } = self.extremes(places);
        let peak = self.steps(places).position(|step| step.1 == high);
        let trough = self.steps(places).position(|step| step.0 == low);
        [
            peak.map_or(0, |hit| hit + 1),
            trough.map_or(0, |hit| places.len() - hit),
        ]
    }
}
