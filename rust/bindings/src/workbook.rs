//! `cdep._core.workbook`: columns to the cells of an xlsx file.

use cdep_core::Job;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use crate::runtime::Runtime;

#[derive(FromPyObject)]
pub enum Value {
    Text(PyBackedStr),
    Flag(bool),
    Number(f64),
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// Each cell's place among the values. A cell that has none is empty.
    Coded(PyReadonlyArray1<'py, isize>, Vec<Value>),
}

enum Column<'a> {
    Numbers(&'a [f64]),
    Coded(&'a [isize], &'a [Value]),
}

type Columns<C> = Vec<(String, C)>;

/// Each sheet is its name, its number of rows, and its columns with their headings.
#[pyfunction]
pub fn workbook(
    py: Python<'_>,
    sheets: Vec<(String, u32, Columns<Cells<'_>>)>,
    runtime: Runtime,
) -> PyResult<Vec<u8>> {
    let failed = |error: XlsxError| PyOSError::new_err(error.to_string());
    let mut book = Workbook::new();
    // The format requires a date. A fixed one keeps the bytes the same for the same results.
    let created = ExcelDateTime::from_ymd(1980, 1, 1).map_err(failed)?;
    book.set_properties(&DocProperties::new().set_creation_datetime(&created));
    for (name, rows, cells) in &sheets {
        let columns = cells
            .iter()
            .map(|(name, cells)| Ok((name.clone(), column(cells)?)));
        let columns = columns.collect::<PyResult<_>>()?;
        let sheet = book.add_worksheet_with_constant_memory().map_err(failed)?;
        sheet.set_name(name).map_err(failed)?;
        let filled = runtime.run(py, |job| Ok(fill(sheet, *rows, &columns, job)))?;
        filled.map_err(failed)?;
    }
    py.detach(|| book.save_to_buffer()).map_err(failed)
}

fn column<'a>(cells: &'a Cells) -> PyResult<Column<'a>> {
    Ok(match cells {
        Cells::Numbers(values) => Column::Numbers(values.as_slice()?),
        Cells::Coded(codes, values) => Column::Coded(codes.as_slice()?, values),
    })
}

fn fill(
    sheet: &mut Worksheet,
    rows: u32,
    columns: &Columns<Column>,
    job: &Job,
) -> Result<(), XlsxError> {
    let bold = Format::new().set_bold();
    for (place, (heading, _)) in (0..).zip(columns) {
        sheet.set_column_width(place, (heading.chars().count() + 4).max(12) as f64)?;
        sheet.write_string_with_format(0, place, heading, &bold)?;
    }
    // A spreadsheet has no infinity, which a normal test has for its degrees of freedom.
    sheet
        .set_infinity_value("inf")
        .set_neg_infinity_value("-inf");
    sheet.set_freeze_panes(1, 1)?;
    sheet.autofilter(0, 0, rows, columns.len().saturating_sub(1) as u16)?;
    job.expect(rows as usize);
    for row in (1..=rows).take_while(|_| job.advance(1).is_ok()) {
        let at = row as usize - 1;
        for (place, (_, column)) in (0..).zip(columns) {
            let value = match column {
                Column::Numbers(values) => Some(&Value::Number(values[at])),
                Column::Coded(codes, values) => values.get(codes[at] as usize),
            };
            match value {
                Some(Value::Text(text)) => sheet.write_string(row, place, &**text)?,
                Some(&Value::Flag(flag)) => sheet.write_boolean(row, place, flag)?,
                Some(&Value::Number(x)) if !x.is_nan() => sheet.write_number(row, place, x)?,
                _ => continue,
            };
        }
    }
    Ok(())
}
