//! Resampled totals, and the intervals that replicates give.

pub mod interval;
pub mod policy;
pub mod pools;
