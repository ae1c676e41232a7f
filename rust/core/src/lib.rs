//! The numeric kernels of cdep. Each runs on the caller's rayon pool, and gives the same
//! bytes at any thread count.

pub mod affymetrix;
pub mod contrast;
pub mod design;
pub mod enrichment;
pub mod fdr;
mod job;
mod labellings;
mod lanes;
pub mod memory;
pub mod permutation_t;
pub mod pooling;
mod presence;
pub mod random;
pub mod rank_product;
pub mod ranking;
pub mod regression;
pub mod shuffle;
pub mod special;
mod tally;
pub mod text;
pub mod vectors;
mod workers;

pub use job::{Error, Job, Result, contained};
