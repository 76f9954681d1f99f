//! Several metrics over batches, slices and resamples.

pub mod accumulator;
