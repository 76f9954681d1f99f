//! Sums over true and predicted values, for each output.

pub mod deviance;
mod fold;
pub mod losses;
pub mod moments;
mod outputs;

pub use fold::{FEW_ROWS, Scratch, TermSums, Terms, fold, fold_ordinary};
pub use outputs::Outputs;
