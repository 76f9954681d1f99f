//! Cross-entropy.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::input::{Label, Weights};
use crate::metrics::metric::metric;
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::class_losses::{ClassLoss, Columns, RowLanes, RowLoss, Single};

/// Probabilities are kept this far from 0 and 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Clipped(f64);

impl Clipped {
    #[inline(always)]
    fn surprise<S: Simd>(&self, probability: f64x8<S>) -> f64x8<S> {
        -Real::ln(probability.max(self.0).min(1.0 - self.0))
    }
}

impl RowLoss for Clipped {
    const PROBABILITIES: bool = true;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        let (score, one) = (score.max(self.0).min(1.0 - self.0), score.constant(1.0));
        -is_positive.select(score, one - score).ln_ratio(one, is_positive.select(score - one, -score))
    }

    /// The other columns do not matter, so this is never read.
    #[inline(always)]
    fn outline<S: Simd>(&self, rows: RowLanes<'_, S>) -> [f64x8<S>; 2] {
        [rows.truth; 2]
    }

    #[inline(always)]
    fn of_column<S: Simd>(&self, _: [f64x8<S>; 2], own: f64x8<S>, _: f64x8<S>) -> f64x8<S> {
        self.surprise(own)
    }

    #[inline(always)]
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S> {
        is_true.select(self.surprise(probability), probability.constant(0.0))
    }

    fn clipped(&self, clipping: f64) -> Self {
        Self(clipping)
    }
}

fn cross_entropy(labels: &Option<Vec<Label>>, weigh_classes: bool) -> ClassLoss<Clipped> {
    ClassLoss {
        loss: Clipped(f64::EPSILON),
        columns: Columns::of_probabilities(labels, Single::Greater),
        weigh_classes,
    }
}

metric! {
    /// The mean of `-ln p`, where `p` is the probability of the true class, clipped at its type's epsilon.
    LogLoss {
        /// If false, the sum.
        normalize: bool = true,
        /// All classes; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "log_loss" in NON_NEGATIVE -> f64;
    statistic: ClassLoss<Clipped> = |metric| cross_entropy(&metric.labels, false);
    of_sums: |metric, losses| Weights::mean_or_sum(losses.total(&metric.statistic().columns)?, metric.normalize);

    fn check(&self) -> Result<()> {
        self.statistic().columns.check()
    }
}

metric! {
    /// `1 - log loss / log loss of the class frequencies`. At most 1.
    ///
    /// A constant target scores 1 if predicted with certainty and else 0. A single sample gives NaN and a warning.
    D2LogLossScore {
        /// All classes; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "d2_log_loss_score" in AT_MOST_ONE -> f64;
    statistic: ClassLoss<Clipped> = |metric| cross_entropy(&metric.labels, true);
    of_sums: |metric, losses| {
        // Negative weights can give a class a frequency outside (0, 1), which is clipped too.
        let surprise = |own: Wide, others: Wide| match (own + others).ln_ratio(own, others) {
            surprise if surprise.value().is_nan() => own * -f64::EPSILON.ln(),
            surprise => own * surprise.at_least(0.0),
        };
        // Clipping leaves a certain prediction a loss of about epsilon.
        losses.explained(&metric.statistic().columns, 1.5 * losses.epsilon, surprise)
    };

    fn check(&self) -> Result<()> {
        self.statistic().columns.check()
    }
}
