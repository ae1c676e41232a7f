//! For every labelling at once, the sum of the terms whose samples it lists.
//!
//! A patch is the terms among six samples. Those can be labelled in only 64 ways, so each way's
//! sum is tabulated once, and a labelling picks one entry instead of adding up to nine terms.
//! A panel is the patches whose tables fit the first-level cache. Every labelling takes its share
//! of one panel before the next is touched. All of this is planned once, and serves every gene.

use std::ops::Range;

use pulp::Simd;
use rayon::prelude::*;

use super::pairs::SIDE;
use crate::lanes::{Lanes, WIDTH};
use crate::vectors::arch;

const PATCH: usize = 2 * SIDE;
/// A row has a fixed number of picks, so that its loop needs no branch. Entry 0 is zero.
const ROW: usize = 8;
/// The patches in a panel where one group is so small that most patches give no pick.
const LONG_PANEL: usize = 32;
/// An entry is known by where its numbers start, so a pick needs no arithmetic and no check.
const SHIFT: u32 = WIDTH.ilog2();

/// Room for one panel's entries: a patch has fewer than 128.
type Room = [Lanes; (LONG_PANEL << 7) + 1];

pub struct Table(Box<Room>);

impl Default for Table {
    fn default() -> Self {
        Self(bytemuck::zeroed_box())
    }
}

/// The two samples of a pair, the earlier first; or one sample twice, for a term of its own.
pub type Term = [u16; 2];

/// For each sample, 1 for each labelling that lists it.
pub type Listings = ndarray::Array2<u8>;

pub struct Panels(Vec<Panel>);

/// Its table is zero, its terms, and then its sums, each of two earlier entries.
struct Panel {
    terms: Range<usize>,
    sums: Vec<[u16; 2]>,
    rows: Vec<Row>,
}

/// Some of one labelling's picks, four to a word, since loads are what limit the speed.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Row {
    labelling: u16,
    picks: [u64; ROW / 4],
}

impl Panels {
    pub fn new(terms: &[Term], listings: &Listings, are_picks_rare: bool) -> Self {
        let length = if are_picks_rare { LONG_PANEL } else { ROW };
        let patches = patches(terms);
        let panels = patches
            .par_chunks(length)
            .map(|patches| Panel::new(terms, patches, listings));
        Self(panels.filter(|panel| !panel.rows.is_empty()).collect())
    }

    /// Adds each labelling's share of `terms` to its entry in `sums`.
    pub fn add(&self, terms: &[Lanes], table: &mut Table, sums: &mut [Lanes]) {
        for panel in &self.0 {
            add_panel(panel, &terms[panel.terms.clone()], &mut table.0, sums);
        }
    }
}

#[derive(Default)]
struct Patch {
    terms: Range<usize>,
    samples: Vec<u16>,
}

/// Runs of terms, each as long as its samples allow.
fn patches(terms: &[Term]) -> Vec<Patch> {
    let mut patches = vec![Patch::default()];
    for (place, term) in terms.iter().enumerate() {
        let term = &term[..1 + usize::from(term[0] != term[1])];
        let known = &patches[patches.len() - 1].samples;
        if known.len() + term.iter().filter(|s| !known.contains(s)).count() > PATCH {
            patches.push(Patch {
                terms: place..place,
                samples: Vec::with_capacity(PATCH),
            });
        }
        let patch = patches.last_mut().expect("there is a first patch");
        patch.terms.end += 1;
        for &sample in term {
            if let Err(place) = patch.samples.binary_search(&sample) {
                patch.samples.insert(place, sample);
            }
        }
    }
    patches
}

impl Panel {
    fn new(terms: &[Term], patches: &[Patch], listings: &Listings) -> Self {
        let mut panel = Self {
            terms: patches[0].terms.start..patches[patches.len() - 1].terms.end,
            sums: vec![],
            rows: vec![],
        };
        let labellings = listings.ncols();
        let mut picks = vec![(0, [0; LONG_PANEL + 1]); labellings];
        let mut subsets = vec![0u8; labellings];
        for patch in patches {
            subsets.fill(0);
            for &sample in patch.samples.iter().rev() {
                let listed = listings.row(sample.into());
                let listed = listed.as_slice().expect("rows are contiguous");
                for (subset, listed) in subsets.iter_mut().zip(listed) {
                    *subset = *subset << 1 | listed;
                }
            }
            let mut entries = Entries::new(terms, patch, &mut panel);
            for (&subset, (count, own)) in subsets.iter().zip(&mut picks) {
                own[*count] = entries.among(subset.into()) << SHIFT;
                *count += usize::from(own[*count] != 0);
            }
        }
        for (labelling, (count, own)) in (0..).zip(&picks) {
            let rows = &own.as_chunks::<ROW>().0[..usize::div_ceil(*count, ROW)];
            let picks = rows.iter().map(|&row| bytemuck::cast(row));
            panel
                .rows
                .extend(picks.map(|picks| Row { labelling, picks }));
        }
        panel
    }

    fn entry_for_sum(&mut self, a: u16, b: u16) -> u16 {
        if a == 0 || b == 0 {
            return a | b;
        }
        self.sums.push([a << SHIFT, b << SHIFT]);
        (self.terms.len() + self.sums.len()) as u16
    }
}

/// The entries of one patch, each made when a labelling first needs it. A subset of the patch's
/// samples has a bit for each.
struct Entries<'a> {
    panel: &'a mut Panel,
    /// For each sample, those that share a term with it and are no later.
    partners: [usize; PATCH],
    stars: [[Option<u16>; 1 << PATCH]; PATCH],
    subsets: [Option<u16>; 1 << PATCH],
}

impl<'a> Entries<'a> {
    fn new(terms: &[Term], patch: &Patch, panel: &'a mut Panel) -> Self {
        let mut nothing = [None; 1 << PATCH];
        nothing[0] = Some(0);
        let (mut partners, mut stars) = ([0; PATCH], [nothing; PATCH]);
        for place in patch.terms.clone() {
            let [first, second] =
                terms[place].map(|sample| patch.samples.partition_point(|&other| other < sample));
            partners[second] |= 1 << first;
            stars[second][1 << first] = Some((1 + place - panel.terms.start) as u16);
        }
        Self {
            panel,
            partners,
            stars,
            subsets: nothing,
        }
    }

    /// The sum of the terms within a subset.
    #[inline(always)]
    fn among(&mut self, subset: usize) -> u16 {
        self.subsets[subset].unwrap_or_else(|| self.make(subset))
    }

    #[cold]
    fn make(&mut self, subset: usize) -> u16 {
        let last = subset.ilog2() as usize;
        let earlier = self.among(subset ^ 1 << last);
        let own = self.star(last, subset & self.partners[last]);
        *self.subsets[subset].insert(self.panel.entry_for_sum(earlier, own))
    }

    /// The sum of the terms between one sample and some of its partners.
    fn star(&mut self, sample: usize, partners: usize) -> u16 {
        self.stars[sample][partners].unwrap_or_else(|| {
            let last = 1 << partners.ilog2();
            let (earlier, own) = (self.star(sample, partners ^ last), self.star(sample, last));
            *self.stars[sample][partners].insert(self.panel.entry_for_sum(earlier, own))
        })
    }
}

/// The vectors are spelt out: left to itself, the compiler made this three times slower.
#[pulp::with_simd(add_panel = arch())]
#[inline(always)]
fn add_panel_with<S: Simd>(
    simd: S,
    panel: &Panel,
    terms: &[Lanes],
    table: &mut Room,
    sums: &mut [Lanes],
) {
    table[1..][..terms.len()].copy_from_slice(terms);
    for (place, &[a, b]) in (1 + terms.len()..).zip(&panel.sums) {
        let mut sum = entry(table, a);
        sum.add_in(simd, &entry(table, b));
        table[place] = sum;
    }
    for &Row { labelling, picks } in &panel.rows {
        let own = &mut sums[usize::from(labelling)];
        let mut sum = *own;
        for word in picks {
            for shift in [0, 16, 32, 48] {
                sum.add_in(simd, &entry(table, (word >> shift) as u16));
            }
        }
        *own = sum;
    }
}

#[inline(always)]
fn entry(table: &Room, pick: u16) -> Lanes {
    let numbers: &[i32] = bytemuck::cast_slice(table);
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&numbers[pick.into()..][..WIDTH]))
}
