//! Scores and losses of real-valued predictions. Each is a [`Metric`](crate::Metric) over [`Targets`].
//!
//! All refuse empty or non-finite input, sizes that disagree, and weights that sum to zero.

mod deviance;
mod losses;
mod max_error;
mod multioutput;
mod quantiles;
mod sweeps;
mod variance;

pub use deviance::*;
pub use losses::{
    MeanAbsoluteError, MeanAbsolutePercentageError, MeanPinballLoss, MeanSquaredError, MeanSquaredLogError,
    RootMeanSquaredError, RootMeanSquaredLogError,
};
pub use max_error::MaxError;
pub use multioutput::Multioutput;
pub use quantiles::*;
pub use variance::{ExplainedVarianceScore, R2Score};

pub use crate::input::Targets;
pub use crate::metrics::score::Score;
