//! For each gene, least squares for cases against controls, with a mean for each block.

use pulp::Simd;

use crate::design::Design;
use crate::lanes::{WIDTH, each};
use crate::vectors::arch;

/// One entry a gene. The fold change's variance is the residual variance divided by `weight`.
#[derive(Default)]
pub struct Contrast {
    pub fold_change: Vec<f64>,
    pub weight: Vec<f64>,
    pub residual_squares: Vec<f64>,
    pub residual_df: Vec<f64>,
    pub mean: Vec<f64>,
    pub cases: Vec<f64>,
    pub controls: Vec<f64>,
}

type Doubles = [f64; WIDTH];

/// Sixteen genes of one sample, from gene `start`; past the last gene there are gaps.
#[inline(always)]
pub(crate) fn load(sample: &[f64], start: usize) -> Doubles {
    let rest = &sample[start..];
    match rest.first_chunk() {
        Some(whole) => *whole,
        None => each(|lane| rest.get(lane).copied().unwrap_or(f64::NAN)),
    }
}

#[inline(always)]
pub(crate) fn or_zero(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// The size, mean and sum of squared deviations of some samples.
#[derive(Default)]
pub(crate) struct Group {
    pub size: Doubles,
    pub mean: Doubles,
    pub squares: Doubles,
}

impl Group {
    #[inline(always)]
    pub fn of<'a>(samples: impl Iterator<Item = &'a [f64]> + Clone, start: usize) -> Self {
        // Summing around one of its own values gives a constant gene exactly no variance.
        let mut origin = [f64::NAN; WIDTH];
        let (mut size, mut sum, mut squares) = ([0.0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
        for sample in samples {
            let values = load(sample, start);
            origin = each(|i| {
                if origin[i].is_nan() {
                    values[i]
                } else {
                    origin[i]
                }
            });
            let offsets = each(|i| or_zero(values[i] - origin[i]));
            size = each(|i| size[i] + if values[i].is_nan() { 0.0 } else { 1.0 });
            sum = each(|i| sum[i] + offsets[i]);
            squares = each(|i| squares[i] + offsets[i] * offsets[i]);
        }
        let shift = each(|i| or_zero(sum[i] / size[i]));
        let mean = each(|i| or_zero(origin[i]) + shift[i]);
        Self {
            size,
            mean,
            squares: each(|i| squares[i] - sum[i] * shift[i]),
        }
    }
}

#[pulp::with_simd(contrast = arch())]
#[inline(always)]
pub fn contrast_with<S: Simd>(_: S, design: &Design<'_>) -> Contrast {
    let mut result = Contrast::default();
    for start in (0..design.genes).step_by(WIDTH) {
        let [mut weight, mut change, mut squares, mut df] = [[0.0; WIDTH]; 4];
        let [mut total, mut cases, mut controls] = [[0.0; WIDTH]; 3];
        for block in &design.blocks {
            let members = |is_case| {
                let samples = block
                    .samples
                    .clone()
                    .filter(move |&s| design.is_case[s] == is_case);
                samples.map(|sample| design.samples[sample])
            };
            let (case, control) = (
                Group::of(members(true), start),
                Group::of(members(false), start),
            );
            for i in 0..WIDTH {
                let size = case.size[i] + control.size[i];
                let own_weight = or_zero(case.size[i] * control.size[i] / size);
                // A running weighted mean of the blocks' differences, and their scatter about it.
                let surprise = case.mean[i] - control.mean[i] - change[i];
                let share = or_zero(own_weight / (weight[i] + own_weight));
                squares[i] += case.squares[i] + control.squares[i];
                squares[i] += weight[i] * share * surprise * surprise;
                change[i] += share * surprise;
                weight[i] += own_weight;
                df[i] += (size - 1.0).max(0.0);
                total[i] += case.size[i] * case.mean[i] + control.size[i] * control.mean[i];
                cases[i] += case.size[i];
                controls[i] += control.size[i];
            }
        }
        let width = WIDTH.min(design.genes - start);
        let estimable = |i: usize| weight[i] > 0.0;
        let columns = [
            (
                &mut result.fold_change,
                each(|i| if estimable(i) { change[i] } else { f64::NAN }),
            ),
            (&mut result.weight, weight),
            (&mut result.residual_squares, squares),
            (
                &mut result.residual_df,
                each(|i| df[i] - f64::from(estimable(i))),
            ),
            (
                &mut result.mean,
                each(|i| total[i] / (cases[i] + controls[i])),
            ),
            (&mut result.cases, cases),
            (&mut result.controls, controls),
        ];
        for (column, lanes) in columns {
            column.reserve_exact(design.genes - start);
            column.extend_from_slice(&lanes[..width]);
        }
    }
    result
}
