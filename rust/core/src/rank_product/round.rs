//! Some labellings, in the forms that scoring needs.

use pulp::Simd;

use super::pairs::Pair;
use super::panels::{Listings, Panels, Term};
use crate::Result;
use crate::design::Design;
use crate::lanes::Lanes;
use crate::memory::filled;
use crate::presence::Presence;

pub struct Round<'a> {
    design: &'a Design<'a>,
    listings: Listings,
    /// The labellings, one after another, each in the order of the cliques.
    members: Vec<u16>,
    /// For each labelling, how many of each clique's samples it lists.
    sizes: Vec<u16>,
    /// Each labelling's case-control pairs.
    pub comparisons: Vec<i32>,
}

impl<'a> Round<'a> {
    pub fn new(design: &'a Design, mut members: Vec<u16>) -> Result<Self> {
        let labellings = members.len() / design.listed();
        let zeros = filled(0, design.samples.len() * labellings)?;
        let listings = Listings::from_shape_vec((design.samples.len(), labellings), zeros);
        let mut listings = listings.expect("the shape gave the length");
        let (mut sizes, mut comparisons) = (vec![], vec![0; labellings]);
        for (number, labelling) in members.chunks_mut(design.listed()).enumerate() {
            for &sample in &*labelling {
                listings[(sample.into(), number)] = 1;
            }
            let mut sorted = labelling.iter_mut();
            for clique in &design.cliques {
                let listed = clique.clone().filter(|&s| listings[(s, number)] == 1);
                let size = listed
                    .zip(&mut sorted)
                    .map(|(sample, place)| *place = sample as u16)
                    .count();
                sizes.push(size as u16);
                comparisons[number] += (size * (clique.len() - size)) as i32;
            }
        }
        Ok(Self {
            design,
            listings,
            members,
            sizes,
            comparisons,
        })
    }

    pub fn labellings(&self) -> usize {
        self.comparisons.len()
    }

    /// For summing over the pairs within each labelling's listed samples.
    pub fn pair_panels(&self, pairs: &[Pair]) -> Panels {
        let terms: Vec<Term> = pairs.iter().map(|pair| [pair.first, pair.second]).collect();
        let are_picks_rare = 5 * self.design.listed() < self.design.samples.len();
        Panels::new(&terms, &self.listings, are_picks_rare)
    }

    /// For summing over the listed samples themselves.
    pub fn sample_panels(&self) -> Panels {
        let samples = 0..self.design.samples.len() as u16;
        let terms: Vec<Term> = samples.map(|sample| [sample; 2]).collect();
        Panels::new(&terms, &self.listings, false)
    }

    /// One labelling's case-control pairs that measured each gene.
    #[inline(always)]
    pub fn measured<S: Simd>(&self, simd: S, presence: &Presence, number: usize) -> Lanes {
        let cliques = self.design.cliques.len();
        let mut members = &self.members[number * self.design.listed()..];
        let mut pairs = Lanes::default();
        for (clique, &size) in self.sizes[number * cliques..][..cliques].iter().enumerate() {
            let own;
            (own, members) = members.split_at(size.into());
            let [listed, others] = presence.sizes(simd, clique, own);
            pairs += listed * others;
        }
        pairs
    }
}

#[test]
fn panels_give_each_labelling_the_plain_sum() {
    use crate::labellings::Labellings;
    use crate::random::Seed;

    for (size, cases, blocks, parts) in [(41, 20, 1, 1), (70, 9, 1, 1), (67, 40, 3, 2)] {
        let (values, seed) = (vec![0.0; size], Seed { seed: 0, key: 0 });
        let is_case: Vec<bool> = (0..size).map(|sample| sample < cases).collect();
        let blocks: Vec<isize> = (0..size as isize).map(|sample| sample % blocks).collect();
        let design = Design::new(&values, &is_case, &blocks)
            .unwrap()
            .split(parts);
        let members = Labellings::new(&design, 200, seed).members(0..200);
        let round = Round::new(&design, members.clone()).unwrap();
        // A tile may start anywhere.
        let pairs: Vec<Pair> = design.pairs().skip(5).collect();
        let terms: Vec<Lanes> = (0..pairs.len() as i32)
            .map(|n| Lanes([n * n + 1; _]))
            .collect();
        let [mut within, mut own] = [0, 1].map(|_| vec![Lanes::default(); 200]);
        round
            .pair_panels(&pairs)
            .add(&terms, &mut Default::default(), &mut within);
        round
            .sample_panels()
            .add(&terms, &mut Default::default(), &mut own);
        for (number, listed) in members.chunks(design.listed()).enumerate() {
            let is_within =
                |pair: &Pair| listed.contains(&pair.first) && listed.contains(&pair.second);
            let picked = pairs.iter().zip(&terms).filter(|(pair, _)| is_within(pair));
            assert_eq!(within[number].0[7], picked.map(|(_, term)| term.0[7]).sum());
            assert_eq!(
                own[number].0[7],
                listed.iter().map(|&s| terms[usize::from(s)].0[7]).sum()
            );
        }
    }
}
