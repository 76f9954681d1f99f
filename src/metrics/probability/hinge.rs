//! The hinge loss.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::input::{Label, Weights};
use crate::metrics::metric::metric;
use crate::numeric::real::Real;
use crate::runtime::error::Result;
use crate::statistics::class_losses::{ClassLoss, ClassLosses, Columns, RowLanes, RowLoss, Single};

/// Half the loss, since the gap between two floats need not be one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HalfHinge;

impl RowLoss for HalfHinge {
    const PROBABILITIES: bool = false;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        (is_positive.select(-score, score) * 0.5 + 0.5).max(0.0)
    }

    /// The two highest scores.
    #[inline(always)]
    fn outline<S: Simd>(&self, rows: RowLanes<'_, S>) -> [f64x8<S>; 2] {
        let [mut best, mut second] = [rows.truth.constant(f64::MIN); 2];
        for column in 0..rows.width {
            let score = rows.column(column).0;
            (best, second) = (best.max(score), second.max(best.min(score)));
        }
        [best, second]
    }

    #[inline(always)]
    fn of_column<S: Simd>(&self, [best, second]: [f64x8<S>; 2], own: f64x8<S>, _: f64x8<S>) -> f64x8<S> {
        ((own.simd_eq(best).select(second, best) * 0.5 - own * 0.5) + 0.5).max(0.0)
    }
}

metric! {
    /// The mean of `max(1 - margin, 0)`. With several columns, the margin is the true class's lead over the best other.
    HingeLoss {
        /// All classes; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "hinge_loss" in NON_NEGATIVE -> f64;
    statistic: ClassLoss<HalfHinge> = |metric| {
        let columns = Columns { labels: metric.labels.clone(), name: "pred_decision", single: Single::GreaterIfAny };
        ClassLoss { loss: HalfHinge, columns, weigh_classes: false }
    };
    of_sums: |metric, losses| Ok(2.0 * Weights::mean_or_sum(losses.total(&metric.statistic().columns)?, true)?);

    fn admit(&self, earlier: &ClassLosses, batch: &ClassLosses) -> Result<()> {
        // Fewer than two `labels` serve only as long as there is one class.
        let has_two = matches!((&earlier.labels[..], &batch.labels[..]), ([ours], [theirs]) if ours != theirs);
        if has_two { self.statistic().columns.check() } else { Ok(()) }
    }
}
