//! The extension module `cdep._core`: array conversion around the kernels, and nothing else.

mod affymetrix;
mod enrichment;
mod meta;
mod per_study;
mod pooling;
mod regression;
mod runtime;
mod special;
mod text;
mod workbook;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        affymetrix::affymetrix,
        enrichment::enrichment,
        meta::{false_discovery, shuffle},
        per_study::{contrast, permutation_t, rank_product},
        pooling::pooling,
        regression::regression,
        special::special,
        text::text,
        workbook::workbook,
    };
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
