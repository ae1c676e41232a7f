//! Learning the grid's weights, and each study's factor on tau, from many genes.

use rayon::prelude::*;

use super::floats::{Floats, ONES, widely};
use super::gene::{Gene, SIZES, TAUS, tau_squared};
use super::moderator::Moderator;
use super::score::Contrary;
use super::tile::{Estimates, Scale, Tile};
use crate::lanes::{WIDTH, each};
use crate::{Error, Job, Result};

/// Each round reads about this many genes at most, and takes so many steps of EM from where the
/// last one stopped. All but the last also improve the studies' factors.
const ROUNDS: [(usize, usize); 4] = [(1500, 40), (1500, 20), (3000, 20), (usize::MAX, 8)];
const STEPS_AFRESH: usize = 100;
const STEPS_FOR_FEW: usize = 50_000;
/// A study's tau stays within this factor of the typical study's.
const WIDEST: f32 = 3.0;
/// Made-up evidence that a study is typical, for one that shares few genes.
const TYPICAL_GENES: f32 = 5.0;
/// The made-up genes have half their say beside this many real ones.
const FADING_GENES: f32 = 200.0;
const FIRST_CONTRARY_SHARE: f32 = 0.1;
const TILES_A_TASK: usize = 16;

pub struct Prior {
    /// The information of a typical study.
    pub typical: f32,
    /// Each study's factor on tau squared.
    pub factors: Vec<f32>,
    /// The grid's weights: one row, or on the effect's scale one for each size of effect.
    pub weights: Vec<[f32; WIDTH]>,
    /// These two serve the test alone. A variance is at least `inflation` times the fixed effect's.
    pub contrary: Option<Contrary>,
    pub inflation: f32,
}

impl Prior {
    /// The logarithms of the weights, for each size.
    pub(super) fn logs(&self, estimates: &Estimates) -> Result<[Floats; SIZES]> {
        estimates.check(self.factors.len())?;
        if (self.contrary).is_some_and(|contrary| contrary.study >= self.factors.len()) {
            return Err(Error::Input(
                "the contrary study is not among the studies.".into(),
            ));
        }
        let last = (self.weights.len().checked_sub(1))
            .ok_or_else(|| Error::Input("the prior has no weights.".into()))?;
        Ok(std::array::from_fn(|size| {
            Floats(self.weights[size.min(last)]).ln()
        }))
    }

    #[inline(always)]
    pub(super) fn gene<'a>(&'a self, tile: &'a Tile, lane: usize) -> Gene<'a> {
        let factors = &self.factors;
        Gene {
            tile,
            lane,
            factors,
        }
    }

    #[inline(always)]
    fn class(&self, gene: Gene) -> usize {
        gene.size().min(self.weights.len() - 1)
    }

    /// At each tau, on one scale: if all studies are as usual, and if the contrary one strays.
    fn likelihoods(&self, gene: Gene) -> [Floats; 2] {
        let sums = gene.sums();
        let usual = sums.fit();
        let Some(strayed) = self.contrary.and_then(|it| it.fit(gene, &sums)) else {
            return [usual.posterior(Floats::default()), Floats::default()];
        };
        widely!({
            let (usual, strayed) = (usual.deviance * -0.5, strayed.deviance * -0.5);
            let largest = usual.at_least(strayed).largest();
            [(usual - largest).exp(), (strayed - largest).exp()]
        })
    }
}

/// About four made-up genes with a heavy-tailed tau. They are the whole prior when genes are
/// few, and keep any tau from being ruled out when they are many. They fade fast,
/// since what is left of them puts a floor under the strongest genes' p-values.
#[inline(always)]
fn made_up_genes() -> Floats {
    ONES / (Floats(TAUS) + 2.0)
}

/// With a `moderator`, the prior is for the tau that it leaves unexplained.
pub fn fit(
    estimates: &Estimates,
    (scale, typical): (Scale, f32),
    moderator: Option<&Moderator>,
    job: &Job,
) -> Result<Prior> {
    let studies = moderator.map_or(estimates.studies(), Moderator::studies);
    estimates.check(studies)?;
    let classes = match scale {
        Scale::Score => 1,
        Scale::Effect => SIZES,
    };
    let mut prior = Prior {
        typical,
        factors: vec![1.0; studies],
        weights: vec![made_up_genes().shares().0; classes],
        contrary: None,
        inflation: 1.0,
    };
    for (round, (most, steps)) in ROUNDS.into_iter().enumerate() {
        let stride = estimates.genes().div_ceil(most).max(1);
        let tiles = (0..estimates.genes()).step_by(WIDTH);
        let starts: Vec<_> = tiles.skip(round % stride).step_by(stride).collect();
        let sample = Sample {
            estimates,
            scale,
            starts: &starts,
            job,
        };
        let last = round + 1 == ROUNDS.len();
        let (moderator, mut steps) = (moderator.filter(|_| last), steps);
        let parts = sample.likelihoods(&prior, moderator)?;
        if moderator.is_some() {
            prior.weights.fill(made_up_genes().shares().0);
            steps = STEPS_AFRESH;
        }
        (prior.weights.par_iter_mut().enumerate()).for_each(|(class, weights)| {
            let likelihoods: Vec<_> = parts.iter().flat_map(|part| &part[class]).collect();
            *weights = maximise(Floats(*weights), &likelihoods, steps).0;
        });
        if !last && studies > 2 {
            prior.factors = sample.better_factors(&prior)?;
            if let Scale::Score = scale {
                prior.contrary = sample.better_contrary(&prior)?;
            }
        }
    }
    Ok(prior)
}

/// EM for the weights of a mixture. Few genes are cheap, and get more steps.
fn maximise(mut weights: Floats, likelihoods: &[&Floats], steps: usize) -> Floats {
    let genes = likelihoods.len();
    let steps = (STEPS_FOR_FEW / genes.max(1)).min(50).max(steps);
    let made_up = made_up_genes() / (1.0 + (genes as f32 / FADING_GENES).powi(2));
    // With genes in the lanes, no step sums across a vector. Spare lanes are zero.
    let turned = |genes: &[&Floats]| -> [Floats; WIDTH] {
        each(|tau| Floats::each(|lane| genes.get(lane).map_or(0.0, |gene| gene.0[tau])))
    };
    let tiles: Vec<_> = likelihoods.chunks(WIDTH).map(turned).collect();
    for _ in 0..steps {
        let mut pulls = [Floats::default(); WIDTH];
        for tile in &tiles {
            widely!({
                let mut total = Floats::default();
                for (&likelihood, &weight) in tile.iter().zip(&weights.0) {
                    total = total + likelihood * weight;
                }
                let inverse = (ONES / total).where_positive(total, 0.0);
                for (pull, &likelihood) in pulls.iter_mut().zip(tile) {
                    *pull = *pull + likelihood * inverse;
                }
            });
        }
        weights = (weights * Floats::each(|tau| pulls[tau].sum()) + made_up).shares();
    }
    weights
}

struct Sample<'a, 'b> {
    estimates: &'a Estimates<'b>,
    scale: Scale,
    starts: &'a [usize],
    job: &'a Job,
}

impl Sample<'_, '_> {
    /// Visits the genes that two studies have. The parts do not depend on the threads.
    fn parts<Part: Clone + Send + Sync>(
        &self,
        prior: &Prior,
        empty: Part,
        visit: impl Fn(&mut Part, Gene) + Sync,
    ) -> Result<Vec<Part>> {
        self.job.expect(self.starts.len());
        let task = |starts: &[usize]| {
            let (mut tile, mut part) = (Tile::default(), empty.clone());
            for &start in starts {
                tile.load(self.estimates, self.scale, prior.typical, start);
                for lane in (0..WIDTH).filter(|&lane| tile.studies.0[lane] > 1.0) {
                    visit(&mut part, prior.gene(&tile, lane));
                }
            }
            self.job.advance(starts.len()).map(|()| part)
        };
        self.starts.par_chunks(TILES_A_TASK).map(task).collect()
    }

    /// In parts, and within a part by class.
    fn likelihoods(
        &self,
        prior: &Prior,
        moderator: Option<&Moderator>,
    ) -> Result<Vec<Vec<Vec<Floats>>>> {
        let classes = prior.weights.len();
        self.parts(prior, vec![Vec::new(); classes], |part, gene| {
            let likelihood = match moderator {
                None => {
                    let [usual, contrary] = prior.likelihoods(gene);
                    Some(usual + contrary)
                }
                Some(moderator) => {
                    let fit = moderator.regress(gene).residual;
                    (fit.df > 0.0).then(|| fit.posterior(Floats::default()))
                }
            };
            part[prior.class(gene)].extend(likelihood);
        })
    }

    /// The study with the largest factor is chosen once; each later round takes a step of EM.
    fn better_contrary(&self, prior: &Prior) -> Result<Option<Contrary>> {
        let Some(Contrary { study, .. }) = prior.contrary else {
            let factors = prior.factors.iter().enumerate();
            let widest = factors.max_by(|one, other| one.1.total_cmp(other.1));
            let share = FIRST_CONTRARY_SHARE;
            return Ok(widest.map(|(study, _)| Contrary { study, share }));
        };
        let weights = Floats(prior.weights[0]);
        let parts = self.parts(prior, [0.0; 2], |[strayed, genes], gene| {
            let [usual, contrary] = prior.likelihoods(gene).map(|of| (of * weights).sum());
            *strayed += contrary / (usual + contrary);
            *genes += f32::from(contrary > 0.0);
        })?;
        let total = |side: usize| parts.iter().map(|part| part[side]).sum::<f32>();
        let share = (total(0) + FIRST_CONTRARY_SHARE) / (total(1) + 1.0);
        Ok(Some(Contrary { study, share }))
    }

    /// A fixed-point step on the likelihood: how far each study strays, over how far it should.
    fn better_factors(&self, prior: &Prior) -> Result<Vec<f32>> {
        let log_prior = prior.logs(self.estimates)?;
        let parts = self.parts(
            prior,
            vec![[Floats::default(); 2]; prior.factors.len()],
            |part, gene| {
                let fit = gene.sums().fit();
                let posterior = fit.posterior(log_prior[gene.size()]);
                let between = posterior * tau_squared();
                widely!({
                    gene.for_each(
                        #[inline(always)]
                        |term| {
                            let [found, expected] = &mut part[term.study];
                            let (share, apart) = (between * term.weight, fit.mean - term.value);
                            // One wild value counts for no more than five standard errors.
                            *found = *found + share * (term.weight * apart * apart).at_most(25.0);
                            *expected = *expected + share * (ONES - term.weight * fit.variance);
                        },
                    )
                });
            },
        )?;
        let improved = |(study, &factor): (usize, &f32)| {
            let total = |side: usize| -> f32 {
                let sums = parts.iter().map(|part| part[study][side].sum());
                sums.sum::<f32>() * factor + TYPICAL_GENES
            };
            libm::logf(factor * total(0) / total(1))
        };
        let logs: Vec<_> = prior.factors.iter().enumerate().map(improved).collect();
        let mean = logs.iter().sum::<f32>() / logs.len() as f32;
        let bounded = |log: &f32| libm::expf(log - mean).clamp(WIDEST.powi(-2), WIDEST.powi(2));
        Ok(logs.iter().map(bounded).collect())
    }
}
