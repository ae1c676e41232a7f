//! Spreads values about evenly over some buckets, in their order.

use pulp::Simd;

use crate::lanes::nearest_whole;
use crate::vectors::arch;

const PROBES: usize = 127;

/// A bell-shaped distribution function. Only speed depends on how well it fits.
#[derive(Clone, Copy)]
pub struct Bell {
    centre: f64,
    per_width: f64,
}

impl Bell {
    /// From a sample of the values.
    pub fn fit(length: usize, value: impl Fn(usize) -> f64) -> Self {
        let (mut probes, mut count) = ([0.0; PROBES], 0);
        let sample = (0..length).step_by((length / PROBES).max(12)).map(value);
        for (probe, value) in probes.iter_mut().zip(sample.filter(|v| v.is_finite())) {
            (*probe, count) = (value, count + 1);
        }
        let probes = &probes[..count.max(1)];
        let centre = mean(probes, |probe| probe).clamp(-1e300, 1e300);
        let width = 1.4 * mean(probes, |probe| (probe - centre).abs());
        Self {
            centre,
            per_width: 1.0 / width.clamp(1e-300, 1e300),
        }
    }

    /// Gives each of `from` less `amounts` a bucket below `gap`, or `gap` itself for NaN.
    pub fn place(self, [from, amounts]: [&[f64]; 2], gap: usize, buckets: &mut [u32]) {
        place(self, from, amounts, gap, buckets);
    }
}

fn mean(values: &[f64], of: impl Fn(f64) -> f64) -> f64 {
    let share = 1.0 / values.len() as f64;
    values.iter().map(|&value| of(value) * share).sum()
}

/// Every step keeps order, even after rounding.
#[pulp::with_simd(place = arch())]
#[inline(always)]
fn place_with<S: Simd>(
    _: S,
    bell: Bell,
    from: &[f64],
    amounts: &[f64],
    gap: usize,
    buckets: &mut [u32],
) {
    // In one loop with the doubles, the singles would fill only half of each vector.
    for ((bucket, from), amount) in buckets.iter_mut().zip(from).zip(amounts) {
        *bucket = (((from - amount - bell.centre) * bell.per_width) as f32).to_bits();
    }
    let (half, gap) = ((gap - 1) as f32 / 2.0, gap as f32);
    for bucket in buckets {
        let distance = f32::from_bits(*bucket);
        let tail = half / (1.0 + distance.abs() + distance * distance);
        let position = half + (half - tail).copysign(distance);
        *bucket = nearest_whole(if position < gap { position } else { gap });
    }
}
