//! How often each true label meets each predicted one.

mod counting;
mod statistic;
mod table;

pub(crate) use counting::{fits_densely, for_each_cell};
pub use statistic::PairCounts;
pub use table::{Cell, Table};
