//! The intervals that replicates give, and the metrics that get none.

pub mod interval;
pub mod policy;
