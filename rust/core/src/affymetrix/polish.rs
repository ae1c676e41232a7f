//! Tukey's median polish of one probe set: log intensity = probe effect + array effect + error.

use pulp::Simd;

use super::medians::{Lines, Medians, median};
use crate::vectors::arch;

/// The stopping rule of R's `medpolish`, on which RMA's values depend.
const MOST_SWEEPS: usize = 10;
const TOLERANCE: f64 = 0.01;

/// `residuals` is probes x arrays, and is used up. `expression` gets one value an array.
#[pulp::with_simd(polish = arch())]
#[inline(always)]
pub fn polish_with<S: Simd>(
    _: S,
    residuals: &mut [f64],
    medians: &mut Medians<'_>,
    expression: &mut [f64],
) {
    let arrays = expression.len();
    let probes = residuals.len() / arrays;
    let rows = Lines {
        length: arrays,
        line_step: arrays,
        item_step: 1,
    };
    let columns = Lines {
        length: probes,
        line_step: 1,
        item_step: arrays,
    };
    let (mut probe_effects, mut row_medians) = (vec![0.0; probes], vec![0.0; probes]);
    let (mut column_medians, mut column_errors) = (vec![0.0; arrays], vec![0.0; arrays]);
    let mut last_error = 0.0;
    expression.fill(0.0);
    for _ in 0..MOST_SWEEPS {
        medians.find(residuals, rows, &mut row_medians);
        add(&mut probe_effects, &row_medians);
        for (row, median) in residuals.chunks_exact_mut(arrays).zip(&row_medians) {
            row.iter_mut().for_each(|residual| *residual -= median);
        }
        medians.find(residuals, columns, &mut column_medians);
        add(expression, &column_medians);
        let error = sweep_columns(residuals, &column_medians, &mut column_errors);
        if error == 0.0 || (error - last_error).abs() < TOLERANCE * error {
            break;
        }
        last_error = error;
    }
    let overall = median(&mut probe_effects);
    expression.iter_mut().for_each(|value| *value += overall);
}

#[inline(always)]
fn add(effects: &mut [f64], steps: &[f64]) {
    for (effect, step) in effects.iter_mut().zip(steps) {
        *effect += step;
    }
}

/// Subtracts each column's median, and returns the sum of absolute residuals, in any unit.
#[inline(always)]
fn sweep_columns(residuals: &mut [f64], medians: &[f64], errors: &mut [f64]) -> f64 {
    errors.fill(0.0);
    for row in residuals.chunks_exact_mut(medians.len()) {
        for ((residual, median), error) in row.iter_mut().zip(medians).zip(&mut *errors) {
            *residual -= median;
            *error += residual.abs();
        }
    }
    // In fixed point, so that the order of the arrays cannot change when the polish stops.
    let fixed = errors
        .iter()
        .map(|error| (error * (1u64 << 36) as f64) as u64);
    fixed.fold(0, u64::saturating_add) as f64
}
