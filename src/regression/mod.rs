//! Scores and losses of real-valued predictions.

mod fold;
mod moments;
mod outputs;
mod targets;
mod variance;

pub use moments::Moments;
pub use targets::{Multioutput, Score, Targets};
pub use variance::{ExplainedVarianceScore, R2Score};
