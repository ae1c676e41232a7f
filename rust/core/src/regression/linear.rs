//! For each gene, least squares on covariates and an outcome, with a mean for each block.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, Axis};
use pulp::Simd;
use rayon::prelude::*;

use super::table::{Batch, TASK, Table, require_finite};
use super::wide::{GENES, ONE, Wide, ZERO, add_multiple, dot, sum};
use crate::{Job, Result};

/// A column is aliased when those before it leave less than this share of its squares.
const ALIASED: Wide = Wide::all(1e-14);
/// A part of a gene's squares that is below this share of them is rounding error.
const ROUNDING: Wide = Wide::all(1e-26);

/// The variance of the outcome's coefficient is the residual variance divided by `weight`.
pub struct Fit<T = f64> {
    /// NaN where the outcome cannot be told from the covariates and blocks.
    pub coefficient: T,
    pub weight: T,
    pub residual_squares: T,
    pub residual_df: T,
    pub mean: T,
    pub size: T,
}

/// The model's columns on the samples that are present, made orthogonal in turn (Gram-Schmidt).
struct Basis {
    /// Each column, the outcome last, and its squares. An aliased column has none.
    axes: Vec<(Vec<Wide>, Wide)>,
    block_sizes: Vec<Wide>,
    residual_df: Wide,
    /// The outcome given the blocks alone.
    outcome: Vec<Wide>,
}

impl Basis {
    #[inline(always)]
    fn new(table: &Table, outcome: &[f64], present: &[Wide]) -> Self {
        let mut basis = Self {
            axes: vec![],
            block_sizes: vec![],
            residual_df: ZERO,
            outcome: table.column(|sample| outcome[sample], present),
        };
        for block in &table.blocks {
            let size = sum(&present[block.clone()]);
            basis.block_sizes.push(size);
            basis.residual_df += size - size.exceeds(ZERO);
        }
        let mut columns = table.covariate_columns(present);
        columns.push(basis.outcome.clone());
        for mut column in columns {
            let before = dot(&column, &column);
            basis.remove_from(&mut column);
            let squares = dot(&column, &column);
            let kept = squares.exceeds(before * ALIASED);
            basis.residual_df -= kept;
            basis.axes.push((column, squares * kept));
        }
        basis
    }

    /// Leaves the residuals in `column`, and returns the last axis's coefficient.
    #[inline(always)]
    fn remove_from(&self, column: &mut [Wide]) -> Wide {
        let mut coefficient = ZERO;
        for (axis, squares) in &self.axes {
            coefficient = dot(axis, column).over(*squares);
            add_multiple(column, ZERO - coefficient, axis);
        }
        coefficient
    }

    /// Leaves the residuals in `batch`.
    #[inline(always)]
    fn fit(&self, batch: &mut Batch) -> Fit<Wide> {
        let rounding = dot(&batch.values, &batch.values) * ROUNDING;
        let coefficient = self.remove_from(&mut batch.values);
        let weight = self.axes.last().map_or(ZERO, |axis| axis.1);
        let changed = (coefficient * coefficient * weight).exceeds(rounding);
        let (squares, size) = (dot(&batch.values, &batch.values), sum(&self.block_sizes));
        Fit {
            coefficient: weight.choose(changed.choose(coefficient, ZERO), Wide::all(f64::NAN)),
            weight,
            residual_squares: squares * squares.exceeds(rounding),
            residual_df: self.residual_df,
            mean: dot(&batch.block_means, &self.block_sizes) / size,
            size,
        }
    }
}

struct Model<'a> {
    table: &'a Table<'a>,
    outcome: &'a [f64],
    /// Shared by all genes without gaps.
    complete: Basis,
    job: &'a Job,
}

impl<'a> Model<'a> {
    fn new(table: &'a Table<'a>, outcome: &'a [f64], job: &'a Job) -> Result<Self> {
        table.require_one_each("the outcome", outcome.len())?;
        require_finite("outcomes", outcome)?;
        let complete = Basis::new(table, outcome, &table.blank().present);
        Ok(Self {
            table,
            outcome,
            complete,
            job,
        })
    }

    #[inline(always)]
    fn basis_with_gaps(&self, batch: &Batch) -> Option<Basis> {
        if batch.complete {
            return None;
        }
        Some(Basis::new(self.table, self.outcome, &batch.present))
    }
}

pub fn linear(table: &Table, outcome: &[f64], job: &Job) -> Result<Vec<Fit>> {
    let model = Model::new(table, outcome, job)?;
    table.for_genes(job, |genes| fit_genes(&model, genes))
}

#[pulp::with_simd(fit_genes = pulp::Arch::new())]
#[inline(always)]
fn fit_genes_with<S: Simd>(_simd: S, model: &Model<'_>, genes: Range<usize>) -> Result<Vec<Fit>> {
    let (mut batch, mut fits) = (model.table.blank(), Vec::with_capacity(genes.len()));
    for start in genes.step_by(GENES) {
        let width = model.table.load(start, &mut batch);
        let own = model.basis_with_gaps(&batch);
        let fit = own.as_ref().unwrap_or(&model.complete).fit(&mut batch);
        fits.extend((0..width).map(|lane| Fit {
            coefficient: fit.coefficient.0[lane],
            weight: fit.weight.0[lane],
            residual_squares: fit.residual_squares.0[lane],
            residual_df: fit.residual_df.0[lane],
            mean: fit.mean.0[lane],
            size: fit.size.0[lane],
        }));
        model.job.advance(width)?;
    }
    Ok(fits)
}

/// Values whose plain two-group t has the p-value of the t adjusted for the covariates, so that
/// their labels can be permuted as if there were no covariates.
///
/// Merely subtracting the covariates' part would leave a difference between the groups that is
/// noisier than any permuted one, wherever a covariate follows the groups. So each gene is rebuilt
/// from its block means, its residuals, and the adjusted difference shrunk to the plain one's
/// standard error. A gene whose adjusted t does not exist becomes all gaps.
pub fn adjusted(table: &Table, is_case: &[bool], job: &Job) -> Result<Array2<f64>> {
    let outcome: Vec<f64> = is_case.iter().copied().map(f64::from).collect();
    let model = Model::new(table, &outcome, job)?;
    let mut values = Array2::zeros((is_case.len(), table.genes));
    job.expect(table.genes);
    let parts = values.axis_chunks_iter_mut(Axis(1), TASK).into_par_iter();
    let adjust = |(task, part)| adjust_genes(&model, task * TASK, part);
    parts.enumerate().try_for_each(adjust)?;
    Ok(values)
}

#[pulp::with_simd(adjust_genes = pulp::Arch::new())]
#[inline(always)]
fn adjust_genes_with<S: Simd>(
    _simd: S,
    model: &Model<'_>,
    first: usize,
    target: ArrayViewMut2<'_, f64>,
) -> Result<()> {
    let (table, mut target) = (model.table, target);
    let mut batch = table.blank();
    for (index, mut part) in target.axis_chunks_iter_mut(Axis(1), GENES).enumerate() {
        let width = table.load(first + index * GENES, &mut batch);
        let own = model.basis_with_gaps(&batch);
        rebuild(model, own.as_ref().unwrap_or(&model.complete), &mut batch);
        for (&sample, values) in table.order.iter().zip(&batch.values) {
            let pairs = part.row_mut(sample).into_iter().zip(values.0);
            pairs.for_each(|(slot, value)| *slot = value);
        }
        model.job.advance(width)?;
    }
    Ok(())
}

#[inline(always)]
fn rebuild(model: &Model, basis: &Basis, batch: &mut Batch) {
    let (fit, blocks) = (basis.fit(batch), &model.table.blocks);
    // The plain t sees only the blocks that hold both groups.
    let (mut plain_squares, mut plain_df) = (ZERO, ZERO - ONE);
    for (block, &size) in blocks.iter().zip(&basis.block_sizes) {
        if model.complete.outcome[block.start] != ZERO {
            plain_squares += dot(&batch.values[block.clone()], &batch.values[block.clone()]);
            plain_df += size - size.exceeds(ZERO);
        }
    }
    let variance = fit.residual_squares / fit.residual_df;
    let stretch = (variance * plain_df).over(plain_squares).map(f64::sqrt);
    let t_squared = fit.coefficient * fit.coefficient * fit.weight / variance;
    let mut gain = fit.weight / dot(&basis.outcome, &basis.outcome);
    for lane in 0..GENES {
        gain.0[lane] *=
            t_squared_ratio(t_squared.0[lane], fit.residual_df.0[lane], plain_df.0[lane]);
    }
    let gap = Wide::all(f64::NAN);
    let difference = fit
        .residual_df
        .choose(fit.coefficient * gain.map(f64::sqrt), gap);
    for (block, &mean) in blocks.iter().zip(&batch.block_means) {
        for place in block.clone() {
            let value = mean + stretch * batch.values[place] + difference * basis.outcome[place];
            batch.values[place] = batch.present[place].choose(value, gap);
        }
    }
}

/// By what t squared must be multiplied to keep its p-value on `new_df` degrees of freedom. Both
/// are matched to a normal score by Wallace's (1959) formula.
fn t_squared_ratio(t_squared: f64, df: f64, new_df: f64) -> f64 {
    if df == new_df || new_df < 1.0 || !t_squared.is_normal() {
        return 1.0;
    }
    let factor = |df: f64| df * ((8.0 * df + 1.0) / (8.0 * df + 3.0)).powi(2);
    let z_squared = factor(df) * libm::log1p(t_squared / df);
    // Fewer degrees of freedom could otherwise ask for a t beyond any float.
    new_df * libm::expm1((z_squared / factor(new_df)).min(20.0)) / t_squared
}
