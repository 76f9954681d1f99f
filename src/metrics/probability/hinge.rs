//! The hinge loss.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::input::{Label, Weights};
use crate::metrics::metric::metric;
use crate::numeric::real::Real;
use crate::statistics::class_losses::{ClassLoss, Columns, RowLanes, RowLoss, Single};

/// Half the loss, since the gap between two floats need not be one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HalfHinge;

impl RowLoss for HalfHinge {
    const PROBABILITIES: bool = false;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        (is_positive.select(-score, score) * 0.5 + 0.5).max(0.0)
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: RowLanes<'_, S>) -> f64x8<S> {
        let mut rival = rows.truth.constant(f64::MIN);
        for column in 0..rows.width {
            let (score, is_true) = rows.column(column);
            rival = is_true.select(rival, rival.max(score));
        }
        ((rival * 0.5 - rows.own() * 0.5) + 0.5).max(0.0)
    }
}

metric! {
    /// The mean of `max(1 - margin, 0)`. With several columns, the margin is the true class's lead over the best other.
    HingeLoss {
        /// All classes; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "hinge_loss" -> f64;
    statistic: ClassLoss<HalfHinge> = |metric| {
        let columns = Columns { labels: metric.labels.clone(), name: "pred_decision", single: Single::GreaterIfAny };
        ClassLoss { loss: HalfHinge, columns, weigh_classes: false }
    };
    of_sums: |metric, losses| Ok(2.0 * Weights::mean_or_sum(losses.total(&metric.statistic().columns)?, true)?);
}
