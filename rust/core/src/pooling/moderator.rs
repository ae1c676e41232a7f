//! Meta-regression: whether a gene's effect differs between subgroups, or follows a number.

use ndarray::Array2;

use super::floats::{Floats, ONES};
use super::gene::{Fit, Gene, moments};
use super::prior::Prior;
use super::tile::{Estimates, Scale, tabulate};
use crate::lanes::WIDTH;
use crate::{Job, Result};

/// An entry for each study.
pub enum Moderator {
    /// Numbered from zero.
    Subgroups(Vec<u16>),
    Slope(Vec<f32>),
}

/// A subgroup's mean, or the slope. Without weight, the gene's studies say nothing of it.
#[derive(Clone, Copy, Default)]
struct Coefficient {
    weight: Floats,
    values: Floats,
}

pub(super) struct Regression {
    coefficients: Vec<Coefficient>,
    /// The squares that the moderator explains, and their degrees of freedom.
    explained: Floats,
    df: u32,
    pub residual: Fit,
}

impl Moderator {
    pub fn studies(&self) -> usize {
        match self {
            Self::Subgroups(subgroups) => subgroups.len(),
            Self::Slope(numbers) => numbers.len(),
        }
    }

    fn coefficients(&self) -> usize {
        match self {
            Self::Subgroups(subgroups) => subgroups.iter().max().map_or(0, |&n| usize::from(n) + 1),
            Self::Slope(_) => 1,
        }
    }

    pub(super) fn regress(&self, gene: Gene) -> Regression {
        let mut fit = gene.sums().fit();
        let mut coefficients = vec![Coefficient::default(); self.coefficients()];
        let (mut explained, mut df) = (Floats::default(), 0);
        match self {
            Self::Subgroups(subgroups) => {
                gene.for_each(|term| {
                    let own = &mut coefficients[usize::from(subgroups[term.study])];
                    own.weight = own.weight + term.weight;
                    own.values = own.values + term.weight * (term.value + gene.centre());
                });
                for own in coefficients.iter().filter(|own| own.weight.0[0] > 0.0) {
                    let apart = own.values / own.weight - gene.centre() - fit.mean;
                    (explained, df) = (explained + own.weight * apart * apart, df + 1);
                    fit.deviance = fit.deviance + own.weight.ln();
                }
                // The subgroups' means take the place of the one mean.
                (fit.deviance, df) = (fit.deviance + fit.variance.ln(), df - 1);
            }
            Self::Slope(numbers) => {
                // Measured from one of the gene's own studies, equal numbers have no spread at all.
                let (mut first, mut total) = (None, Floats::default());
                let mut number =
                    |study: usize| numbers[study] - *first.get_or_insert(numbers[study]);
                gene.for_each(|term| total = total + term.weight * number(term.study));
                let own = &mut coefficients[0];
                gene.for_each(|term| {
                    let apart = total * fit.variance - number(term.study);
                    own.weight = own.weight + term.weight * apart * apart;
                    own.values = own.values + term.weight * apart * (fit.mean - term.value);
                });
                if own.weight.0[0] > 0.0 {
                    (explained, df) = (own.values * own.values / own.weight, 1);
                    fit.deviance = fit.deviance + own.weight.ln();
                }
            }
        }
        fit.scatter = (fit.scatter - explained).at_least(0.0);
        (fit.deviance, fit.df) = (fit.deviance - explained, fit.df - df as f32);
        Regression {
            coefficients,
            explained,
            df,
            residual: fit,
        }
    }
}

/// The first row is the logarithm of the p-value; each coefficient then has one for its estimate
/// and one for its standard error. A test needs a study to spare, from which to judge tau.
pub fn moderate(
    estimates: &Estimates,
    moderator: &Moderator,
    prior: &Prior,
    job: &Job,
) -> Result<Array2<f32>> {
    estimates.check(moderator.studies())?;
    let log_prior = prior.logs(estimates)?;
    tabulate(
        estimates,
        (Scale::Effect, prior.typical),
        1 + 2 * moderator.coefficients(),
        job,
        |tile, found| {
            let (log_p, rest) = found.split_at_mut(1);
            let pairs = rest.as_chunks_mut::<2>().0;
            for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 0.0) {
                let gene = prior.gene(tile, lane);
                let regression = moderator.regress(gene);
                let fit = &regression.residual;
                let posterior = fit.posterior(log_prior[gene.size()]);
                for (own, [mean, variance]) in regression.coefficients.iter().zip(&mut *pairs) {
                    if own.weight.0[0] > 0.0 {
                        let variances = fit.stretched(ONES / own.weight);
                        (mean.0[lane], variance.0[lane]) =
                            moments(posterior, own.values / own.weight, variances);
                    }
                }
                if regression.df > 0 && fit.df > 0.0 && tile.unit.0[lane] > 0.0 {
                    log_p[0].0[lane] = regression.log_p(posterior);
                }
            }
            for pair in pairs {
                *pair = tile.as_measured(pair[0], pair[1]);
            }
        },
    )
}

impl Regression {
    fn log_p(&self, posterior: Floats) -> f32 {
        let fit = &self.residual;
        let statistics = self.explained * fit.variance / fit.stretched(fit.variance);
        let tails = (statistics.0.iter().zip(posterior.0))
            .map(|(&squares, share)| f64::from(share) * chi_square_tail(squares.into(), self.df));
        libm::log(tails.sum::<f64>().min(1.0)) as f32
    }
}

/// Two more degrees of freedom add one Poisson term.
fn chi_square_tail(squares: f64, df: u32) -> f64 {
    let half = (squares / 2.0).max(f64::MIN_POSITIVE);
    let term = |df: u32| {
        let shape = f64::from(df) / 2.0;
        libm::exp(shape * libm::log(half) - half - libm::lgamma(shape + 1.0))
    };
    let odd = f64::from(df % 2) * libm::erfc(half.sqrt());
    odd + (df % 2..df).step_by(2).map(term).sum::<f64>()
}
