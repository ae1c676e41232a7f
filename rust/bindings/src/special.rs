//! `cdep._core.special`.

#[pyo3::pymodule]
pub mod special {
    use cdep_core::special;
    use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyReadonlyArray1, PyReadonlyArrayDyn};
    use pyo3::prelude::*;

    type Given<'py> = PyReadonlyArrayDyn<'py, f64>;
    type Found<'py> = Bound<'py, PyArrayDyn<f64>>;

    fn each(values: Given<'_>, function: fn(f64) -> f64) -> Found<'_> {
        let (py, view) = (values.py(), values.as_array());
        py.detach(|| view.mapv(function)).into_pyarray(py)
    }

    #[pyfunction]
    fn normal_tail(z: Given<'_>) -> Found<'_> {
        each(z, special::normal_tail)
    }

    #[pyfunction]
    fn normal_score(tail: Given<'_>) -> Found<'_> {
        each(tail, special::normal_score)
    }

    #[pyfunction]
    fn log_gamma(x: Given<'_>) -> Found<'_> {
        each(x, special::log_gamma)
    }

    #[pyfunction]
    fn polygammas(x: f64) -> (f64, f64, f64) {
        special::polygammas(x).into()
    }

    #[pyfunction]
    fn chi_square_tails<'py>(
        squares: PyReadonlyArray1<'py, f64>,
        df: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, pairs) = (df.py(), squares.as_slice()?.iter().zip(df.as_slice()?));
        let tails = pairs.map(|(&squares, &df)| special::chi_square_tail(squares, df));
        Ok(py.detach(|| tails.collect::<Vec<_>>()).into_pyarray(py))
    }

    #[pyfunction]
    fn student_tails<'py>(
        t: PyReadonlyArray1<'py, f64>,
        df: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, t, df) = (t.py(), t.as_slice()?, df.as_slice()?);
        Ok(py.detach(|| special::student_tails(t, df)).into_pyarray(py))
    }
}
