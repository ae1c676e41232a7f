//! Moderated random effects: each gene's tau, the spread of its effect between studies, has a
//! prior on a grid, learnt from all genes. docs/random-effects.md defines the method.
//!
//! The sixteen points of the grid sit side by side in one vector, so a gene needs a few sums,
//! and no array ever has an axis for the grid and another for the studies.

mod floats;
mod gene;
mod moderator;
mod pooled;
mod prior;
mod score;
mod tile;

pub use gene::TAUS;
pub use moderator::{Moderator, moderate};
pub use pooled::{effects, shares};
pub use prior::{Prior, fit};
pub use score::{Contrary, scores, scores_without_each};
pub use tile::{Estimates, Scale};
