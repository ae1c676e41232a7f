//! The kernels that take per-study results.

use cdep_core::shuffle::Scores;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use crate::per_study::both_sides;
use crate::runtime::{Runtime, briefly, to_python};

type Rows<'py> = Bound<'py, PyArray2<f64>>;
type StudyTerms<'py> = (
    PyReadonlyArray1<'py, isize>,
    PyReadonlyArray2<'py, f32>,
    PyReadonlyArray1<'py, u8>,
);

#[pyfunction]
pub fn false_discovery<'py>(
    py: Python<'py>,
    p: PyReadonlyArray1<f64>,
    scores: PyReadonlyArray1<f64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (p, scores) = (p.as_slice()?, scores.as_slice()?);
    if p.len() != scores.len() || p.len() > cdep_core::design::MOST_GENES {
        return Err(PyValueError::new_err(
            "p-values and scores differ in length, or are too many",
        ));
    }
    let rates = briefly(py, || Ok(cdep_core::fdr::rates(p, scores)))?;
    Ok(rates.fdr.into_pyarray(py))
}

/// Each study is its genes' positions, their terms and their strata. The last axis of each float
/// array is up and down. Returns the scores, the null scores that reach each of them and then each
/// probe, and the size of the null.
#[pyfunction]
pub fn shuffle<'py>(
    py: Python<'py>,
    studies: Bound<'py, PyIterator>,
    offsets_scales_probes: [PyReadonlyArray2<f32>; 3],
    permutations: usize,
    seed: u64,
    runtime: Runtime,
) -> PyResult<(Rows<'py>, Rows<'py>, f64)> {
    let [offsets, scales, probes] = offsets_scales_probes.each_ref().map(sided);
    let mut scores = Scores::new(offsets?, scales?, seed).map_err(to_python)?;
    for study in studies {
        let (genes, terms, strata): StudyTerms = study?.extract()?;
        let (genes, terms, strata) = (genes.as_slice()?, sided(&terms)?, strata.as_slice()?);
        briefly(py, || scores.add_study(genes, terms, strata))?;
    }
    let probes = probes?;
    let [up, down] = runtime.run(py, |job| scores.shuffle(probes, permutations, job))?;
    let exceeding = both_sides(py, &up.exceeding, &down.exceeding);
    Ok((both_sides(py, &up.scores, &down.scores), exceeding, up.size))
}

fn sided<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<&'a [[f32; 2]]> {
    Ok(array.as_slice()?.as_chunks().0)
}
