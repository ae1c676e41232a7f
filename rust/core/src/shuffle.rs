//! The null of a score that is a sum of one term from each study: would the studies agree this
//! well if each one's terms were dealt at random among the genes that it measured?
//!
//! The terms of one stratum of one study are a deck, which is shuffled once. For a batch of
//! permutations, each gene is given a different place in the deck, and takes the terms that follow
//! it, one for each permutation. Every permutation is then a uniform shuffle, and a gene's whole
//! batch is a few vector additions, however the studies' genes interleave.

use std::ops::Range;

use pulp::Simd;

use crate::memory::{filled, room_for};
use crate::random::{Purpose, Seed, Stream};
use crate::tally::{Counts, Tally};
use crate::vectors::arch;
use crate::workers::share;
use crate::{Error, Job, Result};

const BATCH: usize = 32;
/// A thread sums this many genes at a time, so its memory does not grow with them.
const STRETCH: usize = 4096;

/// Up, then down.
type Term = [f32; 2];

/// One gene's sums in a batch of permutations.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sums([Term; BATCH]);

/// A gene's score is `(offset + its terms) * scale`; greater is stronger.
pub struct Scores<'a> {
    offsets: &'a [Term],
    scales: &'a [Term],
    observed: Vec<Term>,
    decks: Vec<Deck>,
    seed: u64,
}

pub struct Null {
    pub scores: Vec<f64>,
    /// For each gene, and then each probe, the null scores at or above it.
    pub exceeding: Vec<f64>,
    pub size: f64,
}

impl<'a> Scores<'a> {
    /// A gene with a NaN scale lends its terms to the shuffle, but is not tested.
    pub fn new(offsets: &'a [Term], scales: &'a [Term], seed: u64) -> Result<Self> {
        if offsets.is_empty() || offsets.len() != scales.len() {
            return Err(Error::Input("offsets and scales differ in shape.".into()));
        }
        Ok(Self {
            offsets,
            scales,
            observed: offsets.to_vec(),
            decks: vec![],
            seed,
        })
    }

    /// A term moves only among the genes of its own stratum. A NaN term is left out.
    pub fn add_study(&mut self, genes: &[isize], terms: &[Term], strata: &[u8]) -> Result<()> {
        let is_known = |&gene: &isize| (gene as usize) < self.offsets.len();
        if terms.len() != genes.len() || strata.len() != genes.len() || !genes.iter().all(is_known)
        {
            return Err(Error::Input(
                "a study's genes, terms and strata do not fit.".into(),
            ));
        }
        let mut by_stratum = vec![Vec::new(); 256];
        for ((&gene, &term), &stratum) in genes.iter().zip(terms).zip(strata) {
            if !term[0].is_nan() {
                by_stratum[usize::from(stratum)].push((gene as usize, term));
                add(&mut self.observed[gene as usize], &term);
            }
        }
        for mut cards in by_stratum.into_iter().filter(|cards| !cards.is_empty()) {
            cards.sort_by_key(|&(gene, _)| gene);
            let seed = Seed {
                seed: self.seed,
                key: self.decks.len() as u64,
            };
            self.decks.push(Deck::new(&cards, seed)?);
        }
        Ok(())
    }

    /// `probes` are further scores to count the null against, for each direction.
    pub fn shuffle(&self, probes: &[Term], permutations: usize, job: &Job) -> Result<[Null; 2]> {
        let genes = self.offsets.len();
        let tallies = [0, 1].map(|side| self.tally(side, probes, permutations));
        let stretches = (0..genes)
            .step_by(STRETCH)
            .map(|start| start..genes.min(start + STRETCH));
        let work = stretches.flat_map(|genes| {
            (0..permutations)
                .step_by(BATCH)
                .map(move |first| (genes.clone(), first))
        });
        job.expect(genes * permutations);
        let state = || (Vec::new(), tallies.each_ref().map(Tally::counts));
        let states = share(work, state, |(sums, counts), (genes, first)| {
            let batch = BATCH.min(permutations - first);
            sums.clear();
            sums.extend(
                self.offsets[genes.clone()]
                    .iter()
                    .map(|&offset| Sums([offset; BATCH])),
            );
            for deck in &self.decks {
                deck.deal(&genes, first, sums);
            }
            count(sums, &self.scales[genes.clone()], batch, &tallies, counts);
            job.advance(genes.len() * batch)
        })?;
        let (up, down): (Vec<_>, Vec<_>) =
            states.into_iter().map(|(_, [up, down])| (up, down)).unzip();
        Ok([(0, up), (1, down)].map(|(side, counts)| {
            let (exceeding, size) = tallies[side].finish(counts.into_iter());
            let scores = self
                .scores(side)
                .map(|score| f64::from(score) + 0.0)
                .collect();
            Null {
                scores,
                exceeding,
                size,
            }
        }))
    }

    fn scores(&self, side: usize) -> impl Iterator<Item = f32> {
        let genes = self.observed.iter().zip(self.scales);
        genes.map(move |(sum, scale)| sum[side] * scale[side])
    }

    /// Scores are negated, because the tally counts downward.
    fn tally(&self, side: usize, probes: &[Term], permutations: usize) -> Tally {
        let largest = self.scores(side).map(f32::abs).fold(0.0, f32::max);
        let thresholds = self
            .scores(side)
            .chain(probes.iter().map(|probe| probe[side]));
        let size = self.offsets.len().saturating_mul(permutations);
        Tally::new(thresholds.map(|score| -score), 2e-6 * largest, size)
    }
}

/// Ten bytes for each gene that it has, and nothing for the others.
struct Deck {
    /// Shuffled, and followed by its own beginning, so that a batch never has to wrap around.
    terms: Vec<Term>,
    /// The genes in order, each counted from the start of its stretch.
    genes: Vec<u16>,
    /// For each stretch up to its last, how many of the genes lie before it.
    before: Vec<u32>,
    seed: Seed,
}

impl Deck {
    /// `cards` are genes in order, with their terms.
    fn new(cards: &[(usize, Term)], seed: Seed) -> Result<Self> {
        let mut terms = filled([0.0; 2], cards.len() + BATCH)?;
        terms
            .iter_mut()
            .zip(cards)
            .for_each(|(term, card)| *term = card.1);
        seed.stream(Purpose::Terms, 0)
            .shuffle(&mut terms[..cards.len()]);
        (0..BATCH).for_each(|place| terms[cards.len() + place] = terms[place]);
        let mut genes = room_for(cards.len())?;
        genes.extend(cards.iter().map(|(gene, _)| (gene % STRETCH) as u16));
        let before = |stretch| cards.partition_point(|(gene, _)| gene / STRETCH < stretch) as u32;
        let before = (0..cards[cards.len() - 1].0 / STRETCH + 2)
            .map(before)
            .collect();
        Ok(Self {
            terms,
            genes,
            before,
            seed,
        })
    }

    /// Adds the batch that starts at permutation `first` to the sums of one stretch of genes.
    fn deal(&self, stretch: &Range<usize>, first: usize, sums: &mut [Sums]) {
        let own = match self.before.get(stretch.start / STRETCH..) {
            Some(&[start, end, ..]) if start < end => start as usize..end as usize,
            _ => return,
        };
        let (size, mut stream) = (self.genes.len(), self.seed.stream(Purpose::Deals, first));
        if size < BATCH {
            return self.deal_singly(own, &mut stream, sums);
        }
        let step = loop {
            match stream.below(size) {
                step if common_factor(size, step) == 1 => break step,
                _ => {}
            }
        };
        let place = (stream.below(size) + own.start * step) % size;
        add_runs(&self.terms, [place, step], &self.genes[own], sums);
    }

    /// The rotations of a small deck would repeat within a batch, so it is shuffled each time.
    fn deal_singly(&self, own: Range<usize>, stream: &mut Stream, sums: &mut [Sums]) {
        let mut terms = self.terms[..self.genes.len()].to_vec();
        for permutation in 0..BATCH {
            stream.shuffle(&mut terms);
            for (&gene, term) in self.genes[own.clone()].iter().zip(&terms[own.clone()]) {
                add(&mut sums[usize::from(gene)].0[permutation], term);
            }
        }
    }
}

fn common_factor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_factor(b, a % b) }
}

#[inline(always)]
fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Each gene takes the run of terms at its place, which is a `step` after the last gene's.
#[pulp::with_simd(add_runs = arch())]
#[inline(always)]
fn add_runs_with<S: Simd>(
    _: S,
    terms: &[Term],
    walk: [usize; 2],
    genes: &[u16],
    sums: &mut [Sums],
) {
    let ([mut place, step], size) = (walk, terms.len() - BATCH);
    for &gene in genes {
        let run = terms[place..][..BATCH].as_flattened();
        add(sums[usize::from(gene)].0.as_flattened_mut(), run);
        place = (place + step).min((place + step).wrapping_sub(size));
    }
}

#[pulp::with_simd(count = arch())]
#[inline(always)]
fn count_with<S: Simd>(
    _: S,
    sums: &[Sums],
    scales: &[Term],
    batch: usize,
    tallies: &[Tally; 2],
    counts: &mut [Counts; 2],
) {
    const GENES: usize = 32;
    // NaN is no part of the null, so it fills out a short batch.
    let signs: [f32; BATCH] = std::array::from_fn(|i| if i < batch { -1.0 } else { f32::NAN });
    let mut negated = [[[0.0; BATCH]; GENES]; 2];
    for (sums, scales) in sums.chunks(GENES).zip(scales.chunks(GENES)) {
        for (gene, (sums, scale)) in sums.iter().zip(scales).enumerate() {
            for (i, (sum, sign)) in sums.0.iter().zip(signs).enumerate() {
                negated[0][gene][i] = sum[0] * scale[0] * sign;
                negated[1][gene][i] = sum[1] * scale[1] * sign;
            }
        }
        for ((tally, counts), negated) in tallies.iter().zip(&mut *counts).zip(&negated) {
            tally.add(negated[..sums.len()].as_flattened(), counts);
        }
    }
}
