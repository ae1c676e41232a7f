//! Counts the null scores at or below each observed score, without keeping them.

use pulp::Simd;

use crate::lanes::{by_eights, nearest_whole};
use crate::vectors::arch;

/// A larger null is counted in bins between the least and the greatest threshold. A null score in
/// a threshold's own bin counts against it, so a count is never too small.
const MOST_EXACT: usize = 1 << 16;
const BINS: usize = 1 << 16;
const BATCH: usize = 256;

/// Even bins. The last but one is past every threshold, and the last holds NaN.
#[derive(Clone, Copy)]
struct Bins {
    least: f32,
    per_unit: f32,
    count: usize,
}

/// The distinct thresholds in order, and for each bin how many lie in earlier bins.
struct Exact {
    sorted: Vec<f32>,
    earlier: Vec<u32>,
}

pub struct Tally {
    thresholds: Vec<f32>,
    bins: Bins,
    exact: Option<Exact>,
}

/// One thread's counts, by bin or, where they are exact, by the next threshold. NaN comes last.
pub struct Counts {
    /// The last eight bits of each count, which fit the first-level cache.
    recent: Vec<u8>,
    /// The rest, once any count has needed more.
    earlier: Vec<u64>,
}

impl Tally {
    /// A null score up to `slack` above a threshold is its equal but for rounding, and counts.
    pub fn new(thresholds: impl Iterator<Item = f32>, slack: f32, null_size: usize) -> Self {
        let thresholds: Vec<f32> = thresholds.map(|threshold| threshold + slack).collect();
        let finite = thresholds
            .iter()
            .copied()
            .filter(|threshold| threshold.is_finite());
        let least = finite.clone().fold(f32::MAX, f32::min);
        let range = (finite.clone().fold(f32::MIN, f32::max) - least).max(1e-6);
        let is_exact = null_size <= MOST_EXACT;
        let count = if is_exact {
            (8 * thresholds.len() + 8).min(BINS)
        } else {
            BINS
        };
        let bins = Bins {
            least,
            per_unit: (count - 4) as f32 / range,
            count,
        };
        let exact = is_exact.then(|| Exact::new(finite.collect(), bins));
        Self {
            thresholds,
            bins,
            exact,
        }
    }

    fn locate(&self, scores: &[f32], places: &mut [u32]) {
        find_bins(self.bins, scores, places);
        if let Some(Exact { sorted, earlier }) = &self.exact {
            for (place, &score) in places.iter_mut().zip(scores) {
                let mut next = earlier[*place as usize] as usize;
                // Two steps are nearly always enough, and need no branch.
                next += usize::from(sorted[next] < score);
                next += usize::from(sorted[next] < score);
                while sorted[next] < score {
                    next += 1;
                }
                *place = next as u32;
            }
        }
    }

    fn places(&self) -> usize {
        let exact = self.exact.as_ref();
        exact.map_or(self.bins.count, |exact| exact.sorted.len())
    }

    pub fn counts(&self) -> Counts {
        Counts {
            recent: vec![0; self.places()],
            earlier: Vec::new(),
        }
    }

    /// NaN scores are no part of the null.
    #[inline(never)]
    pub fn add(&self, scores: &[f32], counts: &mut Counts) {
        let mut bins = [0; BATCH];
        for batch in scores.chunks(BATCH) {
            self.locate(batch, &mut bins);
            counts.add(&mut bins[..batch.len()]);
        }
    }

    /// For each threshold the null scores at or below it, and the size of the null.
    pub fn finish(&self, parts: impl Iterator<Item = Counts>) -> (Vec<f64>, f64) {
        let mut cumulative = vec![0u64; self.places()];
        for part in parts {
            cumulative
                .iter_mut()
                .zip(part.recent)
                .for_each(|(sum, n)| *sum += u64::from(n));
            cumulative
                .iter_mut()
                .zip(part.earlier)
                .for_each(|(sum, n)| *sum += n);
        }
        for bin in 1..cumulative.len() {
            cumulative[bin] += cumulative[bin - 1];
        }
        let mut bins = vec![0; self.thresholds.len()];
        self.locate(&self.thresholds, &mut bins);
        let last = cumulative.len() - 1;
        let count = |bin| {
            if bin == last {
                f64::NAN
            } else {
                cumulative[bin] as f64
            }
        };
        (
            bins.iter().map(|&bin| count(bin as usize)).collect(),
            cumulative[last - 1] as f64,
        )
    }
}

impl Exact {
    fn new(mut sorted: Vec<f32>, bins: Bins) -> Self {
        sorted.sort_unstable_by(f32::total_cmp);
        sorted.dedup();
        let (mut places, mut earlier) = (vec![0; sorted.len()], vec![0; bins.count]);
        find_bins(bins, &sorted, &mut places);
        places
            .iter()
            .for_each(|&bin| earlier[bin as usize + 1] += 1);
        for bin in 1..bins.count {
            earlier[bin] += earlier[bin - 1];
        }
        // These end every search, and are the places of scores past all thresholds and of NaN.
        sorted.extend([f32::INFINITY; 2]);
        earlier[bins.count - 1] += 1;
        Self { sorted, earlier }
    }
}

impl Counts {
    fn add(&mut self, places: &mut [u32]) {
        let (recent, earlier) = (&mut self.recent[..], &mut self.earlier);
        let length = recent.len();
        by_eights(places, |&mut place| {
            let count = &mut recent[place as usize];
            *count = count.wrapping_add(1);
            if *count == 0 {
                carry(earlier, length, place);
            }
        });
    }
}

#[cold]
#[inline(never)]
fn carry(earlier: &mut Vec<u64>, length: usize, place: u32) {
    earlier.resize(length, 0);
    earlier[place as usize] += 1 << u8::BITS;
}

#[pulp::with_simd(find_bins = arch())]
#[inline(always)]
fn find_bins_with<S: Simd>(_: S, bins: Bins, scores: &[f32], places: &mut [u32]) {
    let (past, last) = ((bins.count - 2) as f32, (bins.count - 1) as f32);
    for (place, &score) in places.iter_mut().zip(scores) {
        let position = ((score - bins.least) * bins.per_unit).clamp(0.0, past);
        *place = nearest_whole(if position.is_nan() { last } else { position });
    }
}
