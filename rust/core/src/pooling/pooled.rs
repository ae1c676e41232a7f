//! Each gene's pooled effect, given the prior.

use ndarray::Array2;

use super::floats::Floats;
use super::gene::{moments, tau_squared};
use super::prior::Prior;
use super::tile::{Estimates, Scale, tabulate};
use crate::lanes::WIDTH;
use crate::{Job, Result};

/// The rows are the effect, its standard error, tau squared, Cochran's Q, and I squared as a share.
pub fn effects(estimates: &Estimates, prior: &Prior, job: &Job) -> Result<Array2<f32>> {
    let log_prior = prior.logs(estimates)?;
    tabulate(
        estimates,
        (Scale::Effect, prior.typical),
        5,
        job,
        |tile, found| {
            let [mut mean, mut variance, mut tau2, mut q] = [Floats::from(f32::NAN); 4];
            for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 0.0) {
                let gene = prior.gene(tile, lane);
                let fit = gene.sums().fit();
                let posterior = fit.posterior(log_prior[gene.size()]);
                (mean.0[lane], variance.0[lane]) =
                    moments(posterior, fit.mean, fit.stretched(fit.variance));
                if fit.df > 0.0 {
                    let more = (fit.stretch() - 1.0) * fit.variance * gene.studies();
                    tau2.0[lane] = (posterior * (tau_squared() + more)).sum().max(0.0);
                    q.0[lane] = fit.scatter.0[0];
                }
            }
            // The typical variance within a study (Higgins and Thompson 2002), from sums over
            // pairs of studies, which do not cancel when one study has nearly all the weight.
            let [mut total, mut pairs] = [Floats::default(); 2];
            for row in &tile.rows {
                let weight = (Floats::from(1.0) / row.variance).where_positive(row.variance, 0.0);
                (pairs, total) = (pairs + weight * total, total + weight);
            }
            let within = (tile.studies - 1.0) * total / (pairs * 2.0);
            let [effect, error] = tile.as_measured(mean + tile.centre, variance);
            let unit = tile.unit.where_positive(tile.unit, f32::NAN);
            let [q, i2] = [q, tau2 / (tau2 + within)].map(|of| of.where_positive(unit, f32::NAN));
            found.copy_from_slice(&[effect, error, tau2 * unit * unit, q, i2]);
        },
    )
}

/// A row for each study: its share of the pooled effect, or NaN where it lacks the gene.
pub fn shares(estimates: &Estimates, prior: &Prior, job: &Job) -> Result<Array2<f32>> {
    let log_prior = prior.logs(estimates)?;
    tabulate(
        estimates,
        (Scale::Effect, prior.typical),
        estimates.studies(),
        job,
        |tile, found| {
            for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 0.0) {
                let gene = prior.gene(tile, lane);
                let fit = gene.sums().fit();
                let posterior = fit.posterior(log_prior[gene.size()]);
                gene.for_each(|term| {
                    found[term.study].0[lane] = (posterior * fit.variance * term.weight).sum();
                });
            }
        },
    )
}
