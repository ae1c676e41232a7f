//! A study as the kernels see it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Error, Result};

pub const MOST_SAMPLES: usize = 32_000;
pub const MOST_GENES: usize = 4_000_000;

/// Samples that may swap labels.
pub(crate) struct Block {
    pub samples: Range<usize>,
    pub cases: usize,
    /// Where this block's members stand in a labelling.
    pub members: Range<usize>,
    pub cliques: Range<usize>,
}

impl Block {
    /// A labelling lists the smaller group only, which makes for the fewest additions.
    pub fn lists_cases(&self) -> bool {
        self.members.len() == self.cases
    }

    /// Its cases times its controls.
    pub fn comparisons(&self) -> usize {
        self.cases * (self.samples.len() - self.cases)
    }
}

/// Samples are grouped by block. A block that lacks either group says nothing, and is left out.
pub struct Design<'a> {
    pub(crate) genes: usize,
    pub(crate) samples: Vec<&'a [f64]>,
    pub(crate) is_case: Vec<bool>,
    pub(crate) blocks: Vec<Block>,
    /// Runs of samples that are compared with each other: the blocks, until `split` cuts them.
    pub(crate) cliques: Vec<Range<usize>>,
    /// The labelling that the study really has.
    pub(crate) observed: Vec<u16>,
}

impl<'a> Design<'a> {
    /// `values` is samples x genes, with NaN for a gap.
    pub fn new(values: &'a [f64], is_case: &[bool], block_of: &[isize]) -> Result<Self> {
        let genes = values.len().checked_div(is_case.len()).unwrap_or(0);
        if genes == 0 || genes * is_case.len() != values.len() || block_of.len() != is_case.len() {
            return Err(Error::Input(
                "values, labels and blocks differ in shape.".into(),
            ));
        }
        if is_case.len() > MOST_SAMPLES || genes > MOST_GENES {
            return Err(Error::Input(format!(
                "a study may have at most {MOST_SAMPLES} samples and {MOST_GENES} genes."
            )));
        }
        let mut by_block = BTreeMap::<isize, Vec<usize>>::new();
        for (sample, &block) in block_of.iter().enumerate() {
            by_block.entry(block).or_default().push(sample);
        }
        let mut design = Self {
            genes,
            samples: vec![],
            is_case: vec![],
            blocks: vec![],
            cliques: vec![],
            observed: vec![],
        };
        for samples in by_block.values() {
            let cases = samples.iter().filter(|&&sample| is_case[sample]).count();
            let smaller = cases.min(samples.len() - cases);
            if smaller > 0 {
                let (start, listed) = (design.samples.len(), design.listed());
                design
                    .samples
                    .extend(samples.iter().map(|s| &values[s * genes..][..genes]));
                design
                    .is_case
                    .extend(samples.iter().map(|&sample| is_case[sample]));
                let (samples, members) = (start..design.samples.len(), listed..listed + smaller);
                let cliques = design.cliques.len()..design.cliques.len() + 1;
                design.cliques.push(samples.clone());
                design.blocks.push(Block {
                    samples,
                    cases,
                    members,
                    cliques,
                });
            }
        }
        design.list_observed();
        if design.blocks.is_empty() {
            return Err(Error::Input(
                "no block holds both a case and a control.".into(),
            ));
        }
        Ok(design)
    }

    pub(crate) fn list_observed(&mut self) {
        let listed = self.blocks.iter().flat_map(|block| {
            let samples = block.samples.clone();
            samples.filter(|&sample| self.is_case[sample] == block.lists_cases())
        });
        self.observed = listed.map(|sample| sample as u16).collect();
    }

    /// The length of a labelling.
    pub(crate) fn listed(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.members.end)
    }

    /// Whether some samples that share a block are not compared.
    pub fn is_sparse(&self) -> bool {
        self.cliques.len() > self.blocks.len()
    }
}
