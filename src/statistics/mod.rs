//! What is kept of rows, in a form that merges and can be saved.

pub mod centroids;
pub mod class_losses;
pub mod cluster_moments;
pub mod clustered_rows;
pub mod contingency;
pub mod draws;
pub mod largest_error;
pub mod regression;
pub mod retained;
pub mod row_means;
pub mod saved;
mod statistic;
mod summary;
pub mod tallies;
pub mod terms;

pub use statistic::{Statistic, Sums};
pub use summary::{Summary, Summed};
