//! What is kept of rows, in a form that merges.

pub mod centroids;
pub mod contingency;
pub mod retained;
pub mod summary;
