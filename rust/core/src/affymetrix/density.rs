//! The mode of a kernel density estimate.
//!
//! RMA's values depend on where the grid puts that mode, so the grid is that of R's
//! `density(x, kernel = "epanechnikov", n = 2^14)` before R 4.4.

use pulp::Simd;

use super::tally::Level;
use crate::vectors::arch;

const POINTS: usize = 1 << 14;
const LAST: f64 = (POINTS - 1) as f64;

/// `None` unless there are two or more levels.
pub fn mode(levels: &[Level]) -> Option<f64> {
    let [least, .., greatest] = levels else {
        return None;
    };
    let bandwidth = bandwidth(levels);
    let (low, high) = (
        least.value - 7.0 * bandwidth,
        greatest.value + 7.0 * bandwidth,
    );
    let step = (high - low) / LAST;
    let lag = 2.0 * (high - low) / (2 * POINTS - 1) as f64;
    let half_width = 5f64.sqrt() * bandwidth / lag;
    if !half_width.is_normal() {
        return None;
    }
    let density = smoothed(&binned(levels, low, step), half_width);

    // The estimate is read off a second, narrower grid.
    let (from, to) = (low + 4.0 * bandwidth, high - 4.0 * bandwidth);
    let mut peak = (0.0, from);
    for point in 0..POINTS {
        let value = from + (to - from) * (point as f64 / LAST);
        let (bin, share) = bin_of(value, low, step);
        let height = density[bin] + (density[bin + 1] - density[bin]) * share;
        if height > peak.0 {
            peak = (height, value);
        }
    }
    Some(peak.1)
}

/// The number of probes, and the sum of `term` over them.
pub fn total(levels: &[Level], term: impl Fn(f64) -> f64) -> (f64, f64) {
    levels.iter().fold((0.0, 0.0), |(probes, sum), level| {
        let count = f64::from(level.count);
        (probes + count, sum + count * term(level.value))
    })
}

/// Silverman's rule of thumb.
fn bandwidth(levels: &[Level]) -> f64 {
    let (probes, sum) = total(levels, |value| value);
    let mean = sum / probes;
    let deviation = (total(levels, |value| (value - mean).powi(2)).1 / (probes - 1.0)).sqrt();
    let quantile = |share: f64| {
        let rank = share * (probes - 1.0);
        let (below, above) = (ranked(levels, rank.floor()), ranked(levels, rank.ceil()));
        below + (above - below) * rank.fract()
    };
    let spread = match quantile(0.75) - quantile(0.25) {
        0.0 => deviation,
        range => deviation.min(range / 1.34),
    };
    0.9 * spread * probes.powf(-0.2)
}

/// The value that has `rank` probes before it.
fn ranked(levels: &[Level], rank: f64) -> f64 {
    let (rank, mut passed) = (rank as u32, 0);
    let holds_rank = |level: &&Level| {
        passed += level.count;
        passed > rank
    };
    levels
        .iter()
        .find(holds_rank)
        .map_or(0.0, |level| level.value)
}

/// The grid point at or below `value`, and how far `value` is toward the next.
fn bin_of(value: f64, low: f64, step: f64) -> (usize, f64) {
    let position = (value - low) / step;
    let bin = (position as u32).min(POINTS as u32 - 2);
    (bin as usize, position - f64::from(bin))
}

fn binned(levels: &[Level], low: f64, step: f64) -> Vec<f64> {
    let mut masses = vec![0.0; POINTS];
    for level in levels {
        let (bin, share) = bin_of(level.value, low, step);
        masses[bin] += f64::from(level.count) * (1.0 - share);
        masses[bin + 1] += f64::from(level.count) * share;
    }
    masses
}

/// The kernel is short and most bins are empty, so this beats a Fourier transform.
#[pulp::with_simd(smoothed = arch())]
#[inline(always)]
fn smoothed_with<S: Simd>(_: S, masses: &[f64], half_width: f64) -> Vec<f64> {
    let reach = (half_width as usize).min(POINTS);
    let weight = |place: usize| 1.0 - (place.abs_diff(reach) as f64 / half_width).powi(2);
    let kernel: Vec<f64> = (0..=2 * reach).map(weight).collect();
    let mut padded = vec![0.0; POINTS + 2 * reach];
    for (bin, &mass) in masses.iter().enumerate() {
        if mass != 0.0 {
            for (height, weight) in padded[bin..].iter_mut().zip(&kernel) {
                *height += mass * weight;
            }
        }
    }
    padded.split_off(reach)
}
