//! Scores and losses of real-valued predictions. Each is a [`Metric`](crate::Metric) over [`Targets`].
//!
//! All refuse empty or non-finite input, sizes that disagree, and weights that sum to zero.

mod deviance;
mod fold;
mod losses;
mod max_error;
mod moments;
mod outputs;
mod quantiles;
mod targets;
mod variance;

pub use crate::metrics::score::Score;
pub use deviance::{
    D2TweedieScore, DevianceSums, MeanGammaDeviance, MeanPoissonDeviance, MeanTweedieDeviance,
};
pub use losses::{
    LossSums, MeanAbsoluteError, MeanAbsolutePercentageError, MeanPinballLoss, MeanSquaredError,
    MeanSquaredLogError, RootMeanSquaredError, RootMeanSquaredLogError,
};
pub use max_error::{LargestError, MaxError};
pub use moments::Moments;
pub use quantiles::{D2AbsoluteErrorScore, D2PinballScore, MedianAbsoluteError, RetainedTargets};
pub use targets::{Multioutput, Targets};
pub use variance::{ExplainedVarianceScore, R2Score};
