//! The kernels that take one study.

use cdep_core::design::Design;
use cdep_core::permutation_t::Variance;
use cdep_core::random::Seed;
use cdep_core::rank_product::{Limits, against_permuted_labels, against_shuffled_genes};
use numpy::ndarray::{Array2, arr0};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::runtime::{Runtime, briefly, to_python};

/// The Python side's `cdep.Study`.
#[derive(FromPyObject)]
pub struct Study<'py> {
    values: PyReadonlyArray2<'py, f64>,
    is_case: PyReadonlyArray1<'py, bool>,
    blocks: PyReadonlyArray1<'py, isize>,
    key: u64,
}

impl Study<'_> {
    fn design(&self) -> PyResult<Design<'_>> {
        let (is_case, blocks) = (self.is_case.as_slice()?, self.blocks.as_slice()?);
        Design::new(self.values.as_slice()?, is_case, blocks).map_err(to_python)
    }
}

#[pyfunction]
pub fn contrast<'py>(py: Python<'py>, study: Study) -> PyResult<Bound<'py, PyDict>> {
    let design = study.design()?;
    let found = briefly(py, || Ok(cdep_core::contrast::contrast(&design)))?;
    let columns = [
        ("fold_change", found.fold_change),
        ("weight", found.weight),
        ("residual_squares", found.residual_squares),
        ("residual_df", found.residual_df),
        ("mean", found.mean),
        ("cases", found.cases),
        ("controls", found.controls),
    ];
    columns
        .map(|(name, column)| (name, column.into_pyarray(py)))
        .into_py_dict(py)
}

/// Each array but `all_pairs` has a row for up and a row for down. Without `prior_df`, genes are shuffled.
#[pyfunction]
pub fn rank_product<'py>(
    py: Python<'py>,
    study: Study,
    permutations: usize,
    prior_df: Option<f64>,
    all_pairs: bool,
    seed: u64,
    runtime: Runtime,
) -> PyResult<Bound<'py, PyDict>> {
    let (design, seed) = (
        study.design()?,
        Seed {
            seed,
            key: study.key,
        },
    );
    let parts = if all_pairs { 1 } else { design.parts_needed() };
    let (is_sparse, [up, down]) = runtime.run(py, |job| {
        let design = design.split(parts);
        let sides = match prior_df {
            Some(df) => {
                against_permuted_labels(&design, permutations, df, seed, Limits::default(), job)
            }
            None => against_shuffled_genes(&design, permutations, seed, job),
        };
        Ok((design.is_sparse(), sides?))
    })?;
    let arrays = [
        (
            "log_rank_product",
            up.log_rank_product,
            down.log_rank_product,
        ),
        ("score", up.score, down.score),
        ("p", up.p, down.p),
        ("pfp", up.rates.pfp, down.rates.pfp),
        ("fdr", up.rates.fdr, down.rates.fdr),
        ("unit", vec![up.unit], vec![down.unit]),
        (
            "null_range",
            up.null_range.to_vec(),
            down.null_range.to_vec(),
        ),
        ("null_shares", up.null_shares, down.null_shares),
    ];
    let arrays = arrays.map(|(name, up, down)| (name, both_sides(py, &up, &down)));
    let arrays = arrays.into_py_dict(py)?;
    arrays.set_item("all_pairs", arr0(!is_sparse).into_pyarray(py))?;
    Ok(arrays)
}

pub fn both_sides<'py>(py: Python<'py>, up: &[f64], down: &[f64]) -> Bound<'py, PyArray2<f64>> {
    let rows = Array2::from_shape_vec((2, down.len()), [up, down].concat());
    rows.expect("both sides have one length").into_pyarray(py)
}

#[pyfunction]
pub fn permutation_t<'py>(
    py: Python<'py>,
    study: Study,
    welch: bool,
    permutations: usize,
    seed: u64,
    runtime: Runtime,
) -> PyResult<(Bound<'py, PyArray2<u32>>, bool)> {
    let (design, seed) = (
        study.design()?,
        Seed {
            seed,
            key: study.key,
        },
    );
    let variance = if welch {
        Variance::Welch
    } else {
        Variance::Pooled
    };
    let found = runtime.run(py, |job| {
        cdep_core::permutation_t::permutation_t(&design, variance, permutations, seed, job)
    })?;
    Ok((
        Array2::from(found.counts).into_pyarray(py),
        found.enumerated,
    ))
}
