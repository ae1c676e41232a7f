//! Gene sets against a ranking.

#[pyo3::pymodule]
pub mod enrichment {
    use cdep_core::enrichment::{Ranking, residuals};
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
    use pyo3::prelude::*;

    use crate::runtime::{Runtime, to_python};

    type Column<'py, T> = Bound<'py, PyArray1<T>>;

    #[pyfunction]
    fn scores<'py>(
        py: Python<'py>,
        values: PyReadonlyArray1<f64>,
        places: PyReadonlyArray1<u32>,
        sizes: Vec<usize>,
    ) -> PyResult<(Column<'py, f64>, Vec<[usize; 2]>)> {
        let ranking = Ranking::new(values.as_slice()?).map_err(to_python)?;
        let mut rest = places.as_slice()?;
        let sets = sizes.iter().map_while(|&size| rest.split_off(..size));
        let score = |set| (ranking.extremes(set).farther(), ranking.leading_edges(set));
        let (scores, edges): (Vec<_>, _) = sets.map(score).unzip();
        Ok((scores.into_pyarray(py), edges))
    }

    #[pyfunction]
    fn steps(values: PyReadonlyArray1<f64>, places: Vec<u32>) -> PyResult<Vec<(f64, f64)>> {
        let ranking = Ranking::new(values.as_slice()?).map_err(to_python)?;
        Ok(ranking.steps(&places).collect())
    }

    #[pyfunction]
    fn chances<'py>(
        py: Python<'py>,
        values: PyReadonlyArray1<f64>,
        sets: Vec<(usize, f64)>,
        permutations: usize,
        seed: u64,
        runtime: Runtime,
    ) -> PyResult<(Column<'py, f64>, Column<'py, f64>)> {
        let ranking = Ranking::new(values.as_slice()?).map_err(to_python)?;
        let found = runtime.run(py, |job| {
            cdep_core::enrichment::chances(&ranking, &sets, permutations, seed, job)
        })?;
        let (p, typical): (Vec<_>, Vec<_>) = found.iter().map(|one| (one.p, one.typical)).unzip();
        Ok((p.into_pyarray(py), typical.into_pyarray(py)))
    }

    #[pyfunction]
    fn fold_residuals(
        steps: PyReadonlyArray2<i8>,
        blocks: Vec<usize>,
        basis: PyReadonlyArray2<f32>,
        rows: Vec<usize>,
        factors: Vec<f32>,
        places: PyReadonlyArray1<usize>,
        mut sketch: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let folding = residuals::Folding {
            blocks: &blocks,
            basis: basis.as_array(),
            rows: &rows,
            factors: &factors,
        };
        let places = places.as_slice()?;
        residuals::fold(steps.as_array(), &folding, places, sketch.as_array_mut());
        Ok(())
    }
}
