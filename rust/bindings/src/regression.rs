//! A regression for each gene.

#[pyo3::pymodule]
pub mod regression {}
