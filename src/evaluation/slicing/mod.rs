//! Keeps each statistic for every slice of the rows.

mod dense;
pub mod keys;
mod pools;
mod retaining;
pub mod rows;
mod summing;
mod tracker;

pub use tracker::{Group, Replicates, Tracked, Tracker};
