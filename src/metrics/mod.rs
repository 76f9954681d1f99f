//! The families of metrics. None uses another.

pub mod agreement;
pub mod classification;
pub mod clustering;
pub mod curves;
mod defaults;
pub mod lodestar;
pub mod probability;
pub mod ranking;
pub mod regression;
pub mod score;
