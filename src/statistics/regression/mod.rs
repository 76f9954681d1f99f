//! Sums over true and predicted values, for each output.

pub mod deviance;
pub mod fold;
pub mod losses;
pub mod moments;
pub mod outputs;
