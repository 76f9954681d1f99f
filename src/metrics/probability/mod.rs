//! Losses of predicted probabilities and margins. Each is a [`Metric`](crate::Metric) over [`ClassScores`](crate::ClassScores).
//!
//! All refuse empty or non-finite input, lengths that disagree, classes that do not match the
//! columns, probabilities outside [0, 1], and weights that sum to zero.

mod brier;
mod hinge;
mod log_loss;
mod top_k;

pub use brier::{BrierScoreLoss, D2BrierScore, Halving};
pub use hinge::HingeLoss;
pub use log_loss::{D2LogLossScore, LogLoss};
pub use top_k::TopKAccuracyScore;
