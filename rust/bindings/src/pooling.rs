//! Pooling each gene's effects over studies.

#[pyo3::pymodule]
pub mod pooling {}
