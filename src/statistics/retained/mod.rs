//! Copies of the rows, for the metrics that no small summary can serve.

mod rows;
mod scores;
mod targets;

pub use rows::Retained;
pub use scores::{AllScores, RetainedScores};
pub use targets::{AllTargets, RetainedTargets};
