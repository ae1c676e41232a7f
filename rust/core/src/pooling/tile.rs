//! Sixteen genes at a time, each study's estimate put in units of a typical study's error.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis};

use super::floats::{Floats, ONES, widely};
use crate::lanes::WIDTH;
use crate::{Error, Job, Result};

/// A p-value underflows beyond this score, and an infinite one would swamp every other study.
const LARGEST_SCORE: f32 = 38.0;
/// These keep the product of four variances, and any sum of squares, within single precision.
const WIDEST_RATIO: f32 = 1e8;
const LARGEST_EFFECT: f32 = 1e6;

#[derive(Clone, Copy)]
pub enum Scale {
    /// The score over the root of the information: free of the study's units, so used to test.
    Score,
    /// The effect as it was measured.
    Effect,
}

/// Studies x genes, NaN where a study lacks the gene.
#[derive(Clone, Copy)]
pub struct Estimates<'a> {
    pub effect: ArrayView2<'a, f32>,
    pub error: ArrayView2<'a, f32>,
    pub z: ArrayView2<'a, f32>,
    pub information: ArrayView2<'a, f32>,
}

impl Estimates<'_> {
    pub fn studies(&self) -> usize {
        self.effect.nrows()
    }

    pub fn genes(&self) -> usize {
        self.effect.ncols()
    }

    pub fn check(&self, studies: usize) -> Result<()> {
        let fits = |array: &ArrayView2<f32>| {
            array.dim() == (studies, self.genes()) && array.is_standard_layout()
        };
        let arrays = [self.effect, self.error, self.z, self.information].map(|array| fits(&array));
        match arrays {
            [true, true, true, true] => Ok(()),
            _ => Err(Error::Input(format!(
                "the estimates must be arrays of one shape, with a row for each of {studies} studies."
            ))),
        }
    }
}

/// One study's estimates. A variance of zero marks a gene that it lacks.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub value: Floats,
    pub variance: Floats,
}

#[derive(Default)]
pub struct Tile {
    /// Values are measured from `centre`, so that sums of squares lose no digits.
    pub rows: Vec<Row>,
    /// The fixed effect.
    pub centre: Floats,
    pub studies: Floats,
    /// Zero where no study gave an error; the values are then as measured.
    pub unit: Floats,
}

impl Tile {
    /// `typical` is the information of a typical study.
    pub fn load(&mut self, estimates: &Estimates, scale: Scale, typical: f32, start: usize) {
        self.rows.resize(estimates.studies(), Row::default());
        match scale {
            Scale::Score => self.load_scores(estimates, typical, start),
            Scale::Effect => self.load_effects(estimates, typical, start),
        }
        self.centre_rows();
    }

    fn centre_rows(&mut self) {
        widely!({
            let [mut total, mut sum, mut studies] = [Floats::default(); 3];
            for row in &self.rows {
                let weight = (ONES / row.variance).where_positive(row.variance, 0.0);
                (total, sum) = (total + weight, sum + weight * row.value);
                studies = studies + ONES.where_positive(row.variance, 0.0);
            }
            (self.centre, self.studies) = (sum / total, studies);
            for row in &mut self.rows {
                row.value = row.value - self.centre;
            }
        })
    }

    fn load_scores(&mut self, estimates: &Estimates, typical: f32, start: usize) {
        widely!({
            self.unit = ONES;
            for (study, row) in self.rows.iter_mut().enumerate() {
                let z = read(estimates.z, study, start);
                let information = read(estimates.information, study, start);
                let variance = bounded(Floats::from(typical) / information);
                let present = information.zip(z, |known, z| if z.is_nan() { 0.0 } else { known });
                *row = Row {
                    value: z.at_least(-LARGEST_SCORE).at_most(LARGEST_SCORE)
                        * variance.map(f32::sqrt),
                    variance: variance.where_positive(present, 0.0),
                };
            }
        })
    }

    /// A gene's unit follows the geometric mean of its spread within the studies. An error that
    /// is zero or unknown is not believed, and comes from that spread; an infinite one has no say.
    fn load_effects(&mut self, estimates: &Estimates, typical: f32, start: usize) {
        widely!({
            let [mut logs, mut known] = [Floats::default(); 2];
            for (study, row) in self.rows.iter_mut().enumerate() {
                let effect = read(estimates.effect, study, start);
                let error = read(estimates.error, study, start);
                let information = read(estimates.information, study, start);
                let present = effect.zip(error, |effect, error| {
                    f32::from(effect.is_finite() & !error.is_infinite())
                }) * information;
                let variance = bounded(Floats::from(typical) / information);
                *row = Row {
                    value: effect,
                    variance: variance.where_positive(present, 0.0),
                };
                let spread = (error / variance.map(f32::sqrt)).where_positive(present, 0.0);
                logs = logs + spread.ln().where_positive(spread, 0.0);
                known = known + ONES.where_positive(spread, 0.0);
            }
            let half = logs / known * 0.5;
            let root = (half.map(f32::abs) * -1.0).exp();
            let root = (ONES / root).where_positive(half, root);
            self.unit = (root * root).where_positive(known, 0.0);
            let per_unit = (ONES / self.unit).where_positive(known, 1.0);
            for (study, row) in self.rows.iter_mut().enumerate() {
                let error = read(estimates.error, study, start) * per_unit;
                let variance = bounded(error * error).where_positive(error, row.variance);
                let value = (row.value * per_unit).at_least(-LARGEST_EFFECT);
                *row = Row {
                    value: value.at_most(LARGEST_EFFECT),
                    variance: variance.where_positive(row.variance, 0.0),
                };
            }
        })
    }

    /// An estimate and its variance, back in the studies' units as an effect and its error.
    pub fn as_measured(&self, estimate: Floats, variance: Floats) -> [Floats; 2] {
        [
            estimate * self.unit.where_positive(self.unit, 1.0),
            variance.map(f32::sqrt) * self.unit.where_positive(self.unit, f32::NAN),
        ]
    }
}

#[inline(always)]
fn bounded(variance: Floats) -> Floats {
    variance.at_least(1.0 / WIDEST_RATIO).at_most(WIDEST_RATIO)
}

#[inline(always)]
fn read(array: ArrayView2<f32>, study: usize, start: usize) -> Floats {
    let genes = array.ncols();
    let rest = &array.to_slice().unwrap_or_default()[study * genes..][start..genes];
    match rest.first_chunk() {
        Some(&whole) => Floats(whole),
        None => Floats::each(|lane| rest.get(lane).copied().unwrap_or(f32::NAN)),
    }
}

/// Results x genes. `work` fills a vector for each result, which starts as NaN, from each tile.
pub fn tabulate(
    estimates: &Estimates,
    (scale, typical): (Scale, f32),
    results: usize,
    job: &Job,
    work: impl Fn(&Tile, &mut [Floats]) + Sync,
) -> Result<Array2<f32>> {
    const GENES_A_TASK: usize = 8 * WIDTH;
    let mut table = Array2::zeros((results, estimates.genes()));
    job.expect(estimates.genes());
    let tasks = table.axis_chunks_iter_mut(Axis(1), GENES_A_TASK);
    let task = |(number, mut part): (usize, ndarray::ArrayViewMut2<f32>)| {
        let (mut tile, mut found) = (Tile::default(), vec![Floats::default(); results]);
        for offset in (0..part.ncols()).step_by(WIDTH) {
            found.fill(f32::NAN.into());
            tile.load(estimates, scale, typical, number * GENES_A_TASK + offset);
            work(&tile, &mut found);
            for (row, found) in part.rows_mut().into_iter().zip(&found) {
                let slots = &mut row.into_slice().unwrap_or_default()[offset..];
                (slots.iter_mut().zip(found.0)).for_each(|(slot, value)| *slot = value);
            }
        }
        job.advance(part.ncols())
    };
    tasks.into_par_iter().enumerate().try_for_each(task)?;
    Ok(table)
}
