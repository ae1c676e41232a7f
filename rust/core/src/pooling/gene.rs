//! One gene's weighted mean and restricted likelihood, at every point of the grid.

use super::floats::{Floats, ONES, widely};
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
    pub fn term(self, study: usize) -> Option<Term> {
        let row = &self.tile.rows[study];
        let within = row.variance.0[self.lane];
        if within <= 0.0 {
            return None;
        }
        let variance = tau_squared() * self.factors[study] + within;
        Some(Term {
            study,
            value: row.value.0[self.lane],
            variance,
            weight: ONES / variance,
        })
    }

    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(Term)) {
        for study in 0..self.factors.len() {
            if let Some(term) = self.term(study) {
                visit(term);
            }
        }
    }

    pub fn sums(self) -> Sums {
        widely!({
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
        })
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

    pub fn without(&self, term: &Term) -> Self {
        widely!({
            let mut rest = *self;
            rest.add(term, -1.0);
            rest.weight = rest.weight.at_least(self.weight * f32::EPSILON);
            rest.logs = rest.logs - term.variance.ln();
            rest
        })
    }

    pub fn fit(&self) -> Fit {
        widely!({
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
        })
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
    pub fn posterior(&self, log_prior: Floats) -> Floats {
        widely!({
            let logs = log_prior - self.deviance * 0.5;
            (logs - logs.largest()).exp().shares()
        })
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
}

/// The mean and variance of a mixture of normals.
pub fn moments(posterior: Floats, means: Floats, variances: Floats) -> (f32, f32) {
    widely!({
        let mean = (posterior * means).sum();
        let apart = means - mean;
        (mean, (posterior * (variances + apart * apart)).sum())
    })
}
