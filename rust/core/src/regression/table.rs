//! A study as the regressions see it: samples grouped by block, and genes eight at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::wide::{GENES, ONE, Wide, ZERO, sum};
use crate::{Error, Job, Result};

/// The genes that a thread takes at once.
pub(super) const TASK: usize = 32 * GENES;

pub struct Table<'a> {
    values: &'a [f64],
    pub(super) genes: usize,
    covariates: Array2<f64>,
    /// The samples in the order of every column here, in which each block is a range.
    pub(super) order: Vec<usize>,
    pub(super) blocks: Vec<Range<usize>>,
}

/// Eight genes, with an entry for each sample.
pub(super) struct Batch {
    /// Less the block's mean, and zero at a gap.
    pub values: Vec<Wide>,
    /// One, or zero at a gap.
    pub present: Vec<Wide>,
    pub complete: bool,
    pub block_means: Vec<Wide>,
}

impl<'a> Table<'a> {
    /// `values` is samples x genes, with NaN for a gap, and `covariates` has a row for each sample.
    pub fn new(
        values: ArrayView2<'a, f64>,
        covariates: ArrayView2<f64>,
        block_of: &[isize],
    ) -> Result<Self> {
        let mut order: Vec<usize> = (0..block_of.len()).collect();
        order.sort_by_key(|&sample| block_of[sample]);
        let blocks = runs(&order, 0, |a, b| block_of[a] == block_of[b]);
        let not_in_rows = || Error::Input("values must be C-contiguous.".into());
        let table = Self {
            values: values.to_slice().ok_or_else(not_in_rows)?,
            genes: values.ncols(),
            covariates: covariates.to_owned(),
            order,
            blocks,
        };
        table.require_one_each("values", values.nrows())?;
        table.require_one_each("covariates", covariates.nrows())?;
        require_finite("covariates", covariates)?;
        Ok(table)
    }

    pub(super) fn require_one_each(&self, name: &str, rows: usize) -> Result<()> {
        let samples = self.order.len();
        if rows == samples {
            return Ok(());
        }
        Err(Error::Input(format!(
            "there are {samples} samples, but {rows} rows of {name}."
        )))
    }

    /// What `task` gives for each gene, when it is called on ranges of them.
    pub(super) fn for_genes<T: Send>(
        &self,
        job: &Job,
        task: impl Fn(Range<usize>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        job.expect(self.genes);
        let starts = (0..self.genes).into_par_iter().step_by(TASK);
        let parts = starts.map(|start| task(start..self.genes.min(start + TASK)));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Eight genes of zeros, without gaps.
    pub(super) fn blank(&self) -> Batch {
        Batch {
            values: vec![ZERO; self.order.len()],
            present: vec![ONE; self.order.len()],
            complete: true,
            block_means: vec![ZERO; self.blocks.len()],
        }
    }

    /// Fills `batch` from gene `start`, and returns how many of its lanes are genes.
    #[inline(always)]
    pub(super) fn load(&self, start: usize, batch: &mut Batch) -> usize {
        let width = GENES.min(self.genes - start);
        for (place, &sample) in self.order.iter().enumerate() {
            let (row, mut values) = (&self.values[sample * self.genes + start..][..width], ZERO);
            match row.first_chunk() {
                Some(whole) => values.0 = *whole,
                None => values.0[..width].copy_from_slice(row),
            }
            batch.present[place] = Wide::all(f64::INFINITY).exceeds(values.map(f64::abs));
            batch.values[place] = values;
        }
        batch.complete = sum(&batch.present) == Wide::all(self.order.len() as f64);
        for (block, mean) in self.blocks.iter().zip(&mut batch.block_means) {
            let values = &mut batch.values[block.clone()];
            *mean = centre(values, &batch.present[block.clone()]);
        }
        width
    }

    /// A number for each sample, made like a batch's values: centred on the samples `present`.
    #[inline(always)]
    pub(super) fn column(&self, value: impl Fn(usize) -> f64, present: &[Wide]) -> Vec<Wide> {
        let mut column: Vec<_> = self.order.iter().map(|&s| Wide::all(value(s))).collect();
        for block in &self.blocks {
            centre(&mut column[block.clone()], &present[block.clone()]);
        }
        column
    }

    #[inline(always)]
    pub(super) fn covariate_columns(&self, present: &[Wide]) -> Vec<Vec<Wide>> {
        let mut columns = vec![];
        for covariate in self.covariates.columns() {
            columns.push(self.column(|sample| covariate[sample], present));
        }
        columns
    }
}

/// Subtracts the mean, and returns it.
#[inline(always)]
fn centre(values: &mut [Wide], present: &[Wide]) -> Wide {
    // Measured from one of its own values, a constant becomes exactly zero.
    let (mut origin, mut total) = (ZERO, ZERO);
    for (&value, &here) in values.iter().zip(present) {
        origin = here.choose(value, origin);
    }
    for (value, &here) in values.iter_mut().zip(present) {
        *value = here.choose(*value - origin, ZERO);
        total += *value;
    }
    let shift = total.over(sum(present));
    for (value, &here) in values.iter_mut().zip(present) {
        *value -= here * shift;
    }
    origin + shift
}

/// The stretches of `samples` that are `alike`, as places counted from `start`.
pub(super) fn runs(
    samples: &[usize],
    mut start: usize,
    alike: impl Fn(usize, usize) -> bool,
) -> Vec<Range<usize>> {
    let place = |run: &[usize]| {
        start += run.len();
        start - run.len()..start
    };
    samples.chunk_by(|&a, &b| alike(a, b)).map(place).collect()
}

pub(super) fn require_finite<'a>(
    name: &str,
    numbers: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    if numbers.into_iter().all(|number| number.is_finite()) {
        return Ok(());
    }
    Err(Error::Input(format!(
        "the {name} must be finite numbers. Leave out the samples that lack one."
    )))
}
