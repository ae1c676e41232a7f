//! For each gene, Cox's proportional hazards model with covariates, and blocks as strata.

use std::ops::Range;

use pulp::Simd;

use super::partial_likelihood::{Likelihood, Point, RiskSets};
use super::table::{Batch, Table};
use super::wide::{GENES, ONE, Wide, ZERO, dot, sum};
use crate::{Job, Result};

const MOST_STEPS: usize = 60;
/// Newton's method squares the error, so after a step this short (in squared standard errors)
/// nothing is left. The search also ends here when a coefficient is heading for infinity.
const LAST_STEP: Wide = Wide::all(1e-8);
const ARRIVED: Wide = Wide::all(1e-16);
/// A fall in the log likelihood that may be rounding error.
const ROUNDING: Wide = Wide::all(1e-9);
/// A step changes no log risk by more than this, plus the size that log risks have already.
const LONGEST_STEP: Wide = Wide::all(5.0);
/// Where the likelihood has no maximum, Wald's z falls far below this share of the likelihood's.
const UNBOUNDED: f64 = 0.02;

/// All NaN for a gene that is constant among those at risk, or aliased with the covariates.
pub struct Hazard {
    /// Where the likelihood has no maximum, this is Newton's first step (Peto's estimate), and its
    /// error is that which gives `likelihood_z`.
    pub coefficient: f64,
    pub standard_error: f64,
    /// The signed root of the likelihood ratio statistic, which exists even without a maximum.
    pub likelihood_z: f64,
    /// The standard deviation of the gene within blocks.
    pub deviation: f64,
}

pub fn cox(mut table: Table, time: &[f64], event: &[bool], job: &Job) -> Result<Vec<Hazard>> {
    let sets = RiskSets::new(&mut table, time, event)?;
    let present = table.blank().present;
    let complete = Baseline::new(&table, &sets, &present);
    table.for_genes(job, |genes| fit_genes(&table, &sets, &complete, genes, job))
}

/// The model without the gene, on the samples that have it.
#[derive(Clone)]
struct Baseline {
    columns: Vec<Vec<Wide>>,
    coefficients: Vec<Wide>,
}

impl Baseline {
    #[inline(always)]
    fn new(table: &Table, sets: &RiskSets, present: &[Wide]) -> Self {
        let columns = table.covariate_columns(present);
        let mut coefficients = vec![ZERO; columns.len()];
        let mut likelihood = Likelihood::new(sets, present, &columns);
        let start = likelihood.at(&coefficients);
        climb(&mut likelihood, &mut coefficients, start);
        Self {
            columns,
            coefficients,
        }
    }
}

#[pulp::with_simd(fit_genes = pulp::Arch::new())]
#[inline(always)]
fn fit_genes_with<S: Simd>(
    _simd: S,
    table: &Table<'_>,
    sets: &RiskSets,
    complete: &Baseline,
    genes: Range<usize>,
    job: &Job,
) -> Result<Vec<Hazard>> {
    let (mut batch, mut hazards) = (table.blank(), Vec::with_capacity(genes.len()));
    for first in genes.step_by(GENES) {
        let width = table.load(first, &mut batch);
        let mut model = if batch.complete {
            complete.clone()
        } else {
            Baseline::new(table, sets, &batch.present)
        };
        model.columns.push(batch.values.clone());
        model.coefficients.push(ZERO);
        let mut likelihood = Likelihood::new(sets, &batch.present, &model.columns);
        let start = likelihood.at(&model.coefficients);
        let top = climb(&mut likelihood, &mut model.coefficients, start.clone());
        let coefficient = model.coefficients[model.columns.len() - 1];
        let deviation = deviation(table, &batch);
        let of_lane =
            |lane: usize| hazard(coefficient.0[lane], deviation.0[lane], &start, &top, lane);
        hazards.extend((0..width).map(of_lane));
        job.advance(width)?;
    }
    Ok(hazards)
}

fn hazard(coefficient: f64, deviation: f64, start: &Point, top: &Point, lane: usize) -> Hazard {
    let estimable = start.information.0[lane] > 0.0;
    let checked = |value: f64| if estimable { value } else { f64::NAN };
    let gain = (top.log_likelihood - start.log_likelihood).0[lane].max(0.0);
    let likelihood_z = (2.0 * gain).sqrt().copysign(coefficient);
    let mut estimate = (coefficient, top.information.0[lane].sqrt().recip());
    if (estimate.0 / estimate.1).abs() < UNBOUNDED * likelihood_z.abs() {
        let first_step = start.step[start.step.len() - 1].0[lane].copysign(coefficient);
        estimate = (first_step, first_step / likelihood_z);
    }
    Hazard {
        coefficient: checked(estimate.0),
        standard_error: checked(estimate.1),
        likelihood_z: checked(likelihood_z),
        deviation: checked(deviation),
    }
}

#[inline(always)]
fn deviation(table: &Table, batch: &Batch) -> Wide {
    let mut df = ZERO;
    for block in &table.blocks {
        let size = sum(&batch.present[block.clone()]);
        df += size - size.exceeds(ZERO);
    }
    dot(&batch.values, &batch.values).over(df).map(f64::sqrt)
}

/// Newton's method from `best`, halving any step that goes downhill. Each gene stops on its own.
#[inline(always)]
fn climb(likelihood: &mut Likelihood, coefficients: &mut [Wide], mut best: Point) -> Point {
    let mut extents = vec![ZERO; coefficients.len()];
    for (extent, column) in extents.iter_mut().zip(likelihood.columns) {
        for &value in column {
            *extent = extent.zip(value, |most, value| most.max(value.abs()));
        }
    }
    let (mut moving, mut share) = (best.distance.exceeds(ARRIVED), ONE);
    let mut trial = coefficients.to_vec();
    for _ in 0..MOST_STEPS {
        if moving == ZERO {
            break;
        }
        // One outlier can make a full step overshoot a hundredfold.
        let allowed = (LONGEST_STEP + reach(coefficients, &extents)) / reach(&best.step, &extents);
        share = share.zip(allowed, f64::min);
        for (j, slot) in trial.iter_mut().enumerate() {
            *slot = coefficients[j] + share * best.step[j];
        }
        let found = likelihood.at(&trial);
        let taken = moving * (found.log_likelihood + ROUNDING).exceeds(best.log_likelihood);
        let goes_on = best.distance.exceeds(LAST_STEP) * found.distance.exceeds(ARRIVED);
        moving = taken.choose(goes_on, moving);
        share = taken.choose(ONE, share * Wide::all(0.5));
        for (j, coefficient) in coefficients.iter_mut().enumerate() {
            *coefficient = taken.choose(trial[j], *coefficient);
            best.step[j] = taken.choose(found.step[j], best.step[j]);
        }
        best.log_likelihood = taken.choose(found.log_likelihood, best.log_likelihood);
        best.distance = taken.choose(found.distance, best.distance);
        best.information = taken.choose(found.information, best.information);
    }
    // A gene that puts the events in their exact order climbs until its risks are cut off.
    best.information = moving.choose(ZERO, best.information);
    best
}

/// A bound on the log risks that these coefficients give.
#[inline(always)]
fn reach(coefficients: &[Wide], extents: &[Wide]) -> Wide {
    let mut total = ZERO;
    for (&coefficient, &extent) in coefficients.iter().zip(extents) {
        total += coefficient.map(f64::abs) * extent;
    }
    total
}
