//! The intervals that replicates give, and the metrics that get none.

mod influence;
pub mod interval;
mod percentiles;
pub mod policy;
mod proportions;
pub mod sample;
mod student;
