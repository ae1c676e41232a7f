//! The test: a mixture, over tau, of the normal tails of the weighted mean.

use std::f32::consts::{FRAC_PI_2, LN_2};

use ndarray::Array2;

use super::floats::{Floats, ONES, widely};
use super::gene::{Fit, Gene, Sums};
use super::prior::Prior;
use super::tile::{Estimates, Scale, tabulate};
use crate::lanes::WIDTH;
use crate::{Job, Result};

/// A contrary estimate strays as a Cauchy variable, with this many times its usual spread.
const CONTRARY_SCALE: f32 = 3.0;

/// The study that strays most, and the share of genes for which it is no guide to the others.
/// Were every study excused so, changes that a few share by chance would be called.
#[derive(Clone, Copy)]
pub struct Contrary {
    pub study: usize,
    pub share: f32,
}

impl Contrary {
    /// The fit without the study, whose deviance includes its straying and the odds against that.
    /// Of two studies, neither is the contrary one.
    pub(super) fn fit(self, gene: Gene, sums: &Sums) -> Option<Fit> {
        widely!({
            let term = gene.term(self.study).filter(|_| sums.studies > 2)?;
            let mut fit = sums.without(&term).fit();
            let (apart, scale2) = (
                fit.mean - term.value,
                term.variance * CONTRARY_SCALE.powi(2),
            );
            let thinning = (apart * apart / scale2 + 1.0) * ((1.0 - self.share) / self.share);
            // Deviances leave out the normal density's constant, so the Cauchy's is relative to it.
            let rarity = thinning * (scale2 * FRAC_PI_2).map(f32::sqrt);
            fit.deviance = fit.deviance + rarity.ln() * 2.0;
            Some(fit)
        })
    }
}

/// One row: each gene's signed normal score, or NaN without two studies.
pub fn scores(estimates: &Estimates, prior: &Prior, job: &Job) -> Result<Array2<f32>> {
    let [log_prior, ..] = prior.logs(estimates)?;
    tabulate(
        estimates,
        (Scale::Score, prior.typical),
        1,
        job,
        |tile, found| {
            for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 1.0) {
                let gene = prior.gene(tile, lane);
                let test = Test::of(gene, prior, log_prior);
                found[0].0[lane] = test.depth(&gene.sums(), prior.contrary);
            }
            found[0] = found[0].normal_score();
        },
    )
}

/// A row for each study: the scores without it. Its terms are subtracted from the gene's sums.
pub fn scores_without_each(estimates: &Estimates, prior: &Prior, job: &Job) -> Result<Array2<f32>> {
    let [log_prior, ..] = prior.logs(estimates)?;
    tabulate(
        estimates,
        (Scale::Score, prior.typical),
        estimates.studies(),
        job,
        |tile, found| {
            for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 1.0) {
                let gene = prior.gene(tile, lane);
                let (test, sums) = (Test::of(gene, prior, log_prior), gene.sums());
                let with_all = test.depth(&sums, prior.contrary);
                for (study, row) in found.iter_mut().enumerate() {
                    let contrary = prior.contrary.filter(|contrary| contrary.study != study);
                    row.0[lane] = match gene.term(study) {
                        None => with_all,
                        Some(_) if sums.studies == 2 => f32::NAN,
                        Some(term) => test.depth(&sums.without(&term), contrary),
                    };
                }
            }
            for row in found {
                *row = row.normal_score();
            }
        },
    )
}

struct Test<'a> {
    gene: Gene<'a>,
    log_prior: Floats,
    inflation: f32,
}

impl<'a> Test<'a> {
    #[inline(always)]
    fn of(gene: Gene<'a>, prior: &Prior, log_prior: Floats) -> Self {
        Self {
            gene,
            log_prior,
            inflation: prior.inflation,
        }
    }

    /// Minus the logarithm of the two-sided p-value, with the sign of the likelier direction.
    fn depth(&self, sums: &Sums, contrary: Option<Contrary>) -> f32 {
        let usual = self.branch(&sums.fit());
        match contrary.and_then(|it| it.fit(self.gene, sums)) {
            Some(strayed) => depth(&mut [usual, self.branch(&strayed)]),
            None => depth(&mut [usual]),
        }
    }

    fn branch(&self, fit: &Fit) -> Branch {
        widely!({
            let variance =
                (fit.variance * fit.stretch()).at_least(fit.variance.0[0] * self.inflation);
            Branch {
                logs: self.log_prior - fit.deviance * 0.5,
                z: (fit.mean + self.gene.centre()) / variance.map(f32::sqrt),
            }
        })
    }
}

/// At each tau, the logarithm of the unscaled posterior, and the weighted mean's score.
struct Branch {
    logs: Floats,
    z: Floats,
}

fn depth(branches: &mut [Branch]) -> f32 {
    widely!({
        let likeliest = largest(branches);
        let [mut total, mut lean, mut tails] = [Floats::default(); 3];
        for branch in &*branches {
            let posterior = (branch.logs - likeliest).exp();
            (total, lean) = (total + posterior, lean + posterior * branch.z);
        }
        let sign = 1f32.copysign(lean.sum());
        // The tails' exponents join the logarithms, so that nothing underflows.
        for Branch { logs, z } in &mut *branches {
            *z = *z * sign;
            *logs = *logs - likeliest + (*z * *z * -0.5).where_positive(*z, 0.0);
        }
        let set_aside = largest(branches);
        for &Branch { logs, z } in &*branches {
            let mut tail = z.map(f32::abs).scaled_tail();
            if (z * -1.0).largest() >= 0.0 {
                tail = tail.where_positive(z, ONES - tail * (z * z * -0.5).exp());
            }
            tails = tails + (logs - set_aside).exp() * tail;
        }
        let log_p = libm::logf(tails.sum() / total.sum()) + set_aside;
        if log_p <= -LN_2 {
            return -sign * (log_p + LN_2);
        }
        sign * (libm::log1pf(-libm::expf(log_p).min(1.0 - f32::EPSILON)) + LN_2)
    })
}

#[inline(always)]
fn largest(branches: &[Branch]) -> f32 {
    let mut logs = branches[0].logs;
    for branch in &branches[1..] {
        logs = logs.at_least(branch.logs);
    }
    logs.largest()
}
