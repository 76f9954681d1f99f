//! Each class's true positives, false positives and false negatives.

mod classes;
mod multilabel;
mod statistic;

pub use classes::{ClassCounts, ClassTallies};
pub use statistic::Tallies;
