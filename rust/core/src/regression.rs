//! A regression for each gene: least squares, and Cox's model for survival.

mod cox;
mod linear;
mod partial_likelihood;
mod table;
mod wide;

pub use cox::{Hazard, cox};
pub use linear::{Fit, adjusted, linear};
pub use table::Table;
