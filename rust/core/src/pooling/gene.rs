//! One gene's weighted mean and restricted likelihood, at every point of the grid.

use std::f32::consts::LN_2;

use super::floats::{Floats, ONES};
use super::tile::Tile;
use crate::lanes::WIDTH;

/// The grid, in units of a typical study's error: finest where most genes lie.
pub const TAUS: [f32; WIDTH] = [
    0.0, 0.2, 0.35, 0.5, 0.7, 0.9, 1.15, 1.5, 2.0, 2.7, 3.7, 5.2, 7.5, 11.0, 18.0, 32.0,
];
/// Many studies fix a gene's variance more finely than the grid can. So each point's variance
/// counts as this many degrees of freedom, and is averaged with the gene's own scatter.
const GRID_DF: f32 = 40.0;
/// The prior on the effect's scale has a class for each doubling of the effect.
pub const SIZES: usize = 8;
const SMALLEST_SIZE: f32 = 0.25;

#[inline(always)]
pub fn tau_squared() -> Floats {
    Floats(TAUS) * Floats(TAUS)
}

/// A study that has the gene.
pub struct Term {
    pub study: usize,
    pub value: f32,
    /// Within and between studies together.
    pub variance: Floats,
    pub weight: Floats,
}

#[derive(Clone, Copy)]
pub struct Gene<'a> {
    pub tile: &'a Tile,
    pub lane: usize,
    /// Each study's factor on tau squared.
    pub factors: &'a [f32],
}

impl Gene<'_> {
    #[inline(always)]
    pub fn studies(self) -> f32 {
        self.tile.studies.0[self.lane]
    }

    #[inline(always)]
    pub fn centre(self) -> f32 {
        self.tile.centre.0[self.lane]
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let doublings = (self.centre().abs() / SMALLEST_SIZE * 2.0) as u32;
        (doublings.max(1).ilog2() as usize).min(SIZES - 1)
    }

    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(Term)) {
        for (study, (row, &factor)) in self.tile.rows.iter().zip(self.factors).enumerate() {
            let within = row.variance.0[self.lane];
            if within > 0.0 {
                let variance = tau_squared() * factor + within;
                visit(Term {
                    study,
                    value: row.value.0[self.lane],
                    variance,
                    weight: ONES / variance,
                });
            }
        }
    }

    #[inline(always)]
    pub fn sums(self) -> Sums {
        let (mut sums, mut product) = (Sums::default(), ONES);
        self.for_each(
            #[inline(always)]
            |term| {
                sums.add(&term, 1.0);
                // Logarithms are dear, and one serves four studies.
                product = product * term.variance;
                if sums.studies % 4 == 0 {
                    (sums.logs, product) = (sums.logs + product.ln(), ONES);
                }
            },
        );
        sums.logs = sums.logs + product.ln();
        sums
    }
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub studies: i32,
    pub weight: Floats,
    pub values: Floats,
    squares: Floats,
    logs: Floats,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, term: &Term, sign: f32) {
        let weight = term.weight * sign;
        self.studies += sign as i32;
        self.weight = self.weight + weight;
        self.values = self.values + weight * term.value;
        self.squares = self.squares + weight * term.value * term.value;
    }

    #[inline(always)]
    pub fn without(&self, term: &Term) -> Self {
        let mut rest = *self;
        rest.add(term, -1.0);
        rest.weight = rest.weight.at_least(self.weight * f32::EPSILON);
        rest.logs = rest.logs - term.variance.ln();
        rest
    }

    #[inline(always)]
    pub fn fit(&self) -> Fit {
        let variance = ONES / self.weight;
        let mean = self.values * variance;
        let scatter = (self.squares - mean * self.values).at_least(0.0);
        Fit {
            mean,
            variance,
            scatter,
            df: (self.studies - 1) as f32,
            deviance: self.logs + self.weight.ln() + scatter,
        }
    }
}

pub struct Fit {
    /// Measured from the gene's centre.
    pub mean: Floats,
    pub variance: Floats,
    /// The weighted squares about the fit. At tau = 0 this is Cochran's Q.
    pub scatter: Floats,
    pub df: f32,
    /// Minus twice the restricted log likelihood, which does not involve the true mean.
    pub deviance: Floats,
}

impl Fit {
    /// The logarithm of likelihood times prior, less its largest value.
    #[inline(always)]
    pub fn log_posterior(&self, log_prior: Floats) -> Floats {
        let logs = log_prior - self.deviance * 0.5;
        logs - logs.largest()
    }

    /// The factor on the variances that the gene's own scatter asks for; see `GRID_DF`.
    #[inline(always)]
    pub fn stretch(&self) -> Floats {
        (self.scatter + GRID_DF) * (1.0 / (self.df + GRID_DF))
    }

    /// An estimate's variance, stretched, but never below the fixed effect's.
    #[inline(always)]
    pub fn stretched(&self, variance: Floats) -> Floats {
        (variance * self.stretch()).at_least(variance.0[0])
    }

    /// Minus the logarithm of the two-sided p-value, with the sign of the likelier direction.
    /// The p-value is the posterior mixture of the normal tails of the weighted mean.
    #[inline(always)]
    pub fn signed_depth(&self, centre: f32, log_prior: Floats) -> f32 {
        let logs = self.log_posterior(log_prior);
        let posterior = logs.exp();
        let z = (self.mean + centre) / self.stretched(self.variance).map(f32::sqrt);
        let sign = 1f32.copysign((posterior * z).sum());
        let (z, exponent) = (z * sign, z * z * -0.5);
        // The largest exponent is set aside, so that nothing underflows.
        let logs = logs + exponent.where_positive(z, 0.0);
        let (largest, tail) = (logs.largest(), z.map(f32::abs).scaled_tail());
        let tail = tail.where_positive(z, ONES - tail * exponent.exp());
        let rest = ((logs - largest).exp() * tail).sum() / posterior.sum();
        let log_p = libm::logf(rest) + largest;
        if log_p <= -LN_2 {
            return -sign * (log_p + LN_2);
        }
        sign * (libm::log1pf(-libm::expf(log_p).min(1.0 - f32::EPSILON)) + LN_2)
    }
}

/// The mean and variance of a mixture of normals.
#[inline(always)]
pub fn moments(posterior: Floats, means: Floats, variances: Floats) -> (f32, f32) {
    let mean = (posterior * means).sum();
    let apart = means - mean;
    (mean, (posterior * (variances + apart * apart)).sum())
}
