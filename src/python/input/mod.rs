//! Reads Python objects as the batches that metrics take.

pub mod arguments;
pub mod arrays;
pub mod labels;
pub mod lazy;
pub mod lists;
