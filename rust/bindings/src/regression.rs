//! A regression for each gene.

#[pyo3::pymodule]
pub mod regression {
    use cdep_core::regression::{self as core, Table};
    use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;
    use pyo3::types::{IntoPyDict, PyDict};

    use crate::runtime::{Runtime, to_python};

    type Matrix<'py> = PyReadonlyArray2<'py, f64>;
    type Column<'py, T> = PyReadonlyArray1<'py, T>;
    type Field<Row> = (&'static str, fn(&Row) -> f64);

    fn table<'a>(
        values: &'a Matrix,
        covariates: &'a Matrix,
        blocks: &Column<isize>,
    ) -> PyResult<Table<'a>> {
        let blocks = blocks.as_array().to_vec();
        Table::new(values.as_array(), covariates.as_array(), &blocks).map_err(to_python)
    }

    fn columns<'py, Row>(
        py: Python<'py>,
        rows: &[Row],
        fields: &[Field<Row>],
    ) -> PyResult<Bound<'py, PyDict>> {
        let column =
            |&(name, get): &Field<Row>| (name, PyArray1::from_iter(py, rows.iter().map(get)));
        fields.iter().map(column).into_py_dict(py)
    }

    #[pyfunction]
    fn linear<'py>(
        py: Python<'py>,
        values: Matrix,
        outcome: Column<f64>,
        covariates: Matrix,
        blocks: Column<isize>,
        runtime: Runtime,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (table, outcome) = (
            table(&values, &covariates, &blocks)?,
            outcome.as_array().to_vec(),
        );
        let fits = runtime.run(py, |job| core::linear(&table, &outcome, job))?;
        let fields: [Field<core::Fit>; 6] = [
            ("fold_change", |fit| fit.coefficient),
            ("weight", |fit| fit.weight),
            ("residual_squares", |fit| fit.residual_squares),
            ("residual_df", |fit| fit.residual_df),
            ("mean", |fit| fit.mean),
            ("size", |fit| fit.size),
        ];
        columns(py, &fits, &fields)
    }

    #[pyfunction]
    fn adjusted<'py>(
        py: Python<'py>,
        values: Matrix,
        is_case: Column<bool>,
        covariates: Matrix,
        blocks: Column<isize>,
        runtime: Runtime,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (table, is_case) = (
            table(&values, &covariates, &blocks)?,
            is_case.as_array().to_vec(),
        );
        let values = runtime.run(py, |job| core::adjusted(&table, &is_case, job))?;
        Ok(values.into_pyarray(py))
    }

    #[pyfunction]
    fn cox<'py>(
        py: Python<'py>,
        values: Matrix,
        time: Column<f64>,
        event: Column<bool>,
        covariates: Matrix,
        blocks: Column<isize>,
        runtime: Runtime,
    ) -> PyResult<Bound<'py, PyDict>> {
        let table = table(&values, &covariates, &blocks)?;
        let (time, event) = (time.as_array().to_vec(), event.as_array().to_vec());
        let hazards = runtime.run(py, |job| core::cox(table, &time, &event, job))?;
        let fields: [Field<core::Hazard>; 4] = [
            ("coefficient", |hazard| hazard.coefficient),
            ("standard_error", |hazard| hazard.standard_error),
            ("likelihood_z", |hazard| hazard.likelihood_z),
            ("deviation", |hazard| hazard.deviation),
        ];
        columns(py, &hazards, &fields)
    }
}
