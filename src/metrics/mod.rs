//! The families of metrics. None uses another.

pub mod agreement;
pub mod classification;
pub mod clustering;
pub mod curves;
pub mod lodestar;
pub mod metric;
pub mod options;
pub mod probability;
pub mod ranking;
pub mod regression;
pub mod score;
