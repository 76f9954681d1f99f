//! Losses of predicted probabilities and margins. Each is a [`Metric`](crate::Metric) over [`ClassScores`](crate::ClassScores).
//!
//! All refuse empty or non-finite input, lengths that disagree, classes that do not match the
//! columns, probabilities outside [0, 1], and weights that sum to zero.

/// Implements a metric of [`ClassLosses`] from its `losses` and `score` methods.
macro_rules! from_class_losses {
    ($($name:ty: $summary:ty),*) => {$(
        impl $crate::Metric for $name {
            type Data<'a> = $crate::ClassScores<'a>;
            type Summary = $summary;
            type Output = f64;

            fn summarise(&self, data: &Self::Data<'_>) -> $crate::Result<$summary> {
                self.losses(data, $crate::metrics::probability::sums::Extent::Batch)
            }

            fn finish(&self, losses: &$summary) -> $crate::Result<f64> {
                self.score(losses)
            }

            fn evaluate(&self, data: &Self::Data<'_>) -> $crate::Result<f64> {
                self.score(&self.losses(data, $crate::metrics::probability::sums::Extent::Whole)?)
            }
        }
    )*};
}

mod brier;
mod columns;
mod indicator;
mod log_loss;
mod margins;
mod sums;

pub use brier::{BrierScoreLoss, D2BrierScore};
pub use log_loss::{D2LogLossScore, LogLoss};
pub use margins::{HingeLoss, TopKAccuracyScore};
pub use sums::ClassLosses;
