//! `cdep._core.text`.

#[pyo3::pymodule]
pub mod text {
    use std::borrow::Cow;

    use cdep_core::text::{self, Column, Dialect, Fault, Wanted};
    use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

    type Texts<'a> = Vec<Cow<'a, str>>;

    /// The Python side's `cdep.io.grid.Span`.
    #[derive(FromPyObject)]
    struct Span {
        data: PyBackedBytes,
        start: usize,
        stop: usize,
        delimiter: char,
        multiline: bool,
    }

    impl Span {
        fn bytes(&self) -> &[u8] {
            self.data.get(self.start..self.stop).unwrap_or_default()
        }

        fn dialect(&self) -> Dialect {
            Dialect {
                delimiter: self.delimiter as u8,
                multiline: self.multiline,
            }
        }

        fn error(&self, fault: Fault) -> PyErr {
            PyValueError::new_err(match fault {
                Fault::Width { offset, cells } => (self.start + offset, cells, None),
                Fault::NotNumber {
                    offset,
                    column,
                    text,
                } => (self.start + offset, column, Some(text)),
            })
        }
    }

    #[pyfunction]
    fn order(
        py: Python<'_>,
        ids: Vec<PyBackedStr>,
    ) -> (Bound<'_, PyArray1<usize>>, Bound<'_, PyArray1<bool>>) {
        let ids: Vec<&str> = ids.iter().map(|id| &**id).collect();
        let (rows, starts) = py.detach(|| text::ids::order(&ids));
        (rows.into_pyarray(py), starts.into_pyarray(py))
    }

    #[pyfunction]
    fn hashes(py: Python<'_>, ids: Vec<PyBackedStr>) -> Bound<'_, PyArray1<u64>> {
        PyArray1::from_iter(py, ids.iter().map(|id| text::ids::hash(id)))
    }

    #[derive(FromPyObject)]
    enum Cells<'py> {
        Numbers(PyReadonlyArray1<'py, f64>),
        /// Each cell's place among the texts. A cell that has none is empty.
        Coded(PyReadonlyArray1<'py, isize>, Vec<PyBackedStr>),
    }

    impl Cells<'_> {
        fn column(&self) -> PyResult<Column<'_>> {
            Ok(match self {
                Self::Numbers(values) => Column::Numbers(values.as_slice()?),
                Self::Coded(codes, texts) => {
                    let text = |&code: &isize| texts.get(code as usize).map_or("", |text| &**text);
                    Column::Texts(codes.as_slice()?.iter().map(text).collect())
                }
            })
        }
    }

    #[pyfunction]
    fn lines(py: Python<'_>, cells: Vec<Cells<'_>>, rows: usize) -> PyResult<Vec<u8>> {
        let columns: Vec<_> = cells.iter().map(Cells::column).collect::<PyResult<_>>()?;
        Ok(py.detach(|| text::lines(&columns, rows)))
    }

    #[pyfunction]
    fn rows(py: Python<'_>, span: Span, most: usize) -> PyResult<Bound<'_, PyAny>> {
        let rows = text::rows(span.bytes(), span.dialect(), most).into_iter();
        let rows: Vec<(usize, Texts)> = rows.map(|row| (span.start + row.end, row.cells)).collect();
        rows.into_pyobject(py)
    }

    #[pyfunction]
    fn columns(
        py: Python<'_>,
        span: Span,
        texts: Vec<usize>,
        numbers: Vec<usize>,
        decimal_mark: char,
        widths: (usize, usize),
    ) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyArray2<f64>>)> {
        let wanted = Wanted {
            texts: &texts,
            numbers: &numbers,
            decimal_mark: decimal_mark as u8,
            least: widths.0,
            most: widths.1,
        };
        let table = py
            .detach(|| text::columns(span.bytes(), span.dialect(), &wanted))
            .map_err(|fault| span.error(fault))?;
        let values = table
            .numbers
            .into_pyarray(py)
            .reshape([table.rows, numbers.len()])?;
        Ok((table.texts.into_pyobject(py)?, values))
    }
}
