//! Numbers from delimited text, and back.

mod cells;
pub mod ids;
mod number;
mod table;
mod writing;

pub use cells::Dialect;
pub use table::{Columns, Fault, Row, Wanted, columns, rows};
pub use writing::{Column, lines};
