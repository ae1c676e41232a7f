//! Gene sets against a ranking.

#[pyo3::pymodule]
pub mod enrichment {}
