//! Folds any number of samples into a few rows that keep the correlations between genes.
//!
//! Each sample's residuals are added, with a random sign, to one row: a count sketch (Charikar,
//! Chen and Farach-Colton 2002). Products of different samples then cancel on average.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use pulp::Simd;

const GAP: i8 = i8::MIN;
const TILE: usize = 128;
/// Residuals shorter than one step are the rounding of values that the design fits exactly.
const LEAST_SQUARE: f32 = 1.0;

type Tile = [f32; TILE];

/// What to take out of a study's samples, and where each goes.
pub struct Folding<'a> {
    /// Each sample's block, numbered from 0. Every block loses its mean.
    pub blocks: &'a [usize],
    /// Orthonormal rows over the samples, orthogonal to the blocks. They are projected out.
    pub basis: ArrayView2<'a, f32>,
    pub rows: &'a [usize],
    /// Each sample's sign, times the length that a gene's residuals are given.
    pub factors: &'a [f32],
}

/// Adds a study's `steps`, samples x genes, to the columns `places` of `sketch`.
#[pulp::with_simd(fold = pulp::Arch::new())]
#[inline(always)]
pub fn fold_with<S: Simd>(
    _simd: S,
    steps: ArrayView2<'_, i8>,
    folding: &Folding<'_>,
    places: &[usize],
    sketch: ArrayViewMut2<'_, f32>,
) {
    let mut sketch = sketch;
    let mut samples = vec![[0.0; TILE]; steps.nrows()];
    let mut blocks = vec![(0.0, [0.0; TILE]); folding.blocks.iter().max().map_or(0, |b| b + 1)];
    for &block in folding.blocks {
        blocks[block].0 += 1.0;
    }
    for (places, tile) in places
        .chunks(TILE)
        .zip(steps.axis_chunks_iter(Axis(1), TILE))
    {
        for (sample, steps) in samples.iter_mut().zip(tile.rows()) {
            let steps = steps.as_standard_layout();
            for (value, &step) in sample.iter_mut().zip(steps.as_slice().unwrap_or_default()) {
                *value = f32::from(if step == GAP { 0 } else { step });
            }
        }
        centre(&mut samples, folding.blocks, &mut blocks);
        project_out(&mut samples, folding.basis);
        let scales = inverse_lengths(&samples);
        let unbroken = places.windows(2).all(|pair| pair[1] == pair[0] + 1);
        for ((sample, &row), factor) in samples.iter().zip(folding.rows).zip(folding.factors) {
            let mut row = sketch.row_mut(row);
            let values = sample
                .iter()
                .zip(&scales)
                .map(|(v, scale)| factor * v * scale);
            if let Some(row) = row.as_slice_mut().filter(|_| unbroken) {
                let sums = row[places[0]..][..places.len()].iter_mut();
                sums.zip(values).for_each(|(sum, value)| *sum += value);
            } else {
                places
                    .iter()
                    .zip(values)
                    .for_each(|(&at, value)| row[at] += value);
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sum: &mut Tile, factor: f32, values: &Tile) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// `blocks` has each block's size, and room for its sums.
#[inline(always)]
fn centre(samples: &mut [Tile], block_of: &[usize], blocks: &mut [(f32, Tile)]) {
    for block in blocks.iter_mut() {
        block.1 = [0.0; TILE];
    }
    for (sample, &block) in samples.iter().zip(block_of) {
        add_scaled(&mut blocks[block].1, 1.0, sample);
    }
    for (sample, &block) in samples.iter_mut().zip(block_of) {
        add_scaled(sample, -1.0 / blocks[block].0, &blocks[block].1);
    }
}

#[inline(always)]
fn project_out(samples: &mut [Tile], basis: ArrayView2<f32>) {
    for direction in basis.rows() {
        let mut along = [0.0; TILE];
        for (sample, &part) in samples.iter().zip(direction) {
            add_scaled(&mut along, part, sample);
        }
        for (sample, &part) in samples.iter_mut().zip(direction) {
            add_scaled(sample, -part, &along);
        }
    }
}

#[inline(always)]
fn inverse_lengths(samples: &[Tile]) -> Tile {
    let mut squares = [0.0f32; TILE];
    for sample in samples {
        for (square, value) in squares.iter_mut().zip(sample) {
            *square += value * value;
        }
    }
    for square in &mut squares {
        let varies = *square >= LEAST_SQUARE;
        *square = if varies { 1.0 / square.sqrt() } else { 0.0 };
    }
    squares
}
