//! The squared error of probabilities.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::input::{Label, Weights};
use crate::metrics::metric::metric;
use crate::metrics::options::{OptionType, Setting};
use crate::runtime::error::Result;
use crate::statistics::class_losses::{ClassLoss, ClassLosses, Columns, RowLanes, RowLoss, Single};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Squared;

impl RowLoss for Squared {
    const PROBABILITIES: bool = true;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        self.cell(score, is_positive) * 2.0
    }

    /// The highest probability, and the sum of the squares of the others. Kept apart, they never cancel.
    #[inline(always)]
    fn outline<S: Simd>(&self, rows: RowLanes<'_, S>) -> [f64x8<S>; 2] {
        let [mut best, mut others] = [f64x8::splat(rows.truth.simd, 0.0); 2];
        for column in 0..rows.width {
            let score = rows.column(column).0;
            let lesser = best.min(score);
            (best, others) = (best.max(score), lesser.mul_add(lesser, others));
        }
        [best, others]
    }

    #[inline(always)]
    fn of_column<S: Simd>(&self, [best, others]: [f64x8<S>; 2], own: f64x8<S>, _: f64x8<S>) -> f64x8<S> {
        others + (best - own) * (best + own) + (own - 1.0) * (own - 1.0)
    }

    /// One sweep over the columns; the default takes two.
    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: RowLanes<'_, S>) -> f64x8<S> {
        let mut sum = f64x8::splat(rows.truth.simd, 0.0);
        for column in 0..rows.width {
            let (probability, is_true) = rows.column(column);
            sum += self.cell(probability, is_true);
        }
        sum
    }

    #[inline(always)]
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S> {
        let error = is_true.select(probability - 1.0, probability);
        error * error
    }
}

fn squared_error(
    labels: &Option<Vec<Label>>,
    pos_label: &Option<Label>,
    weigh_classes: bool,
) -> ClassLoss<Squared> {
    let columns = Columns::of_probabilities(labels, Single::Named(pos_label.clone()));
    ClassLoss { loss: Squared, columns, weigh_classes }
}

/// When the Brier score is halved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halving {
    /// For two classes.
    Auto,
    /// For any number of classes.
    Always,
    /// Not even for two.
    Never,
}

impl OptionType for Halving {
    const EXPECTED: &str = "True, False or 'auto'";

    fn parse(setting: &Setting) -> Option<Self> {
        let flag = bool::parse(setting).map(|halves| if halves { Self::Always } else { Self::Never });
        flag.or((setting.text() == Some("auto")).then_some(Self::Auto))
    }

    fn setting(&self) -> Setting {
        if *self == Self::Auto { "auto".into() } else { (*self == Self::Always).into() }
    }
}

metric! {
    /// The mean of the squared distance from the probabilities to the one-hot truth. In [0, 2], or [0, 1] if halved.
    BrierScoreLoss {
        /// The class that one column is for. By default 1 among {0, 1} or {-1, 1}, else the greater number.
        pos_label: Option<Label> = None,
        /// All classes; needed if there are several columns and the truth lacks some.
        labels: Option<Vec<Label>> = None,
        /// Whether to halve the loss.
        scale_by_half: Halving = Halving::Auto,
    }: "brier_score_loss" in NON_NEGATIVE -> f64;
    statistic: ClassLoss<Squared> = |metric| squared_error(&metric.labels, &metric.pos_label, false);
    of_sums: |metric, losses| {
        let mean = Weights::mean_or_sum(losses.total(&metric.statistic().columns)?, true)?;
        Ok(match metric.scale_by_half {
            Halving::Auto if losses.width > 2 => mean,
            Halving::Never => mean,
            _ => mean / 2.0,
        })
    };

    fn admit(&self, _: &ClassLosses, batch: &ClassLosses) -> Result<()> {
        self.statistic().columns.admit(&batch.labels, batch.width)
    }
}

metric! {
    /// `1 - Brier score / Brier score of the class frequencies`. At most 1.
    ///
    /// A constant target scores 1 if predicted with certainty and else 0. A single sample gives NaN and a warning.
    D2BrierScore {
        /// The class that one column is for. By default 1 among {0, 1} or {-1, 1}, else the greater number.
        pos_label: Option<Label> = None,
        /// All classes; needed if there are several columns and the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "d2_brier_score" in AT_MOST_ONE -> f64;
    statistic: ClassLoss<Squared> = |metric| squared_error(&metric.labels, &metric.pos_label, true);
    of_sums: |metric, losses| {
        losses.explained(&metric.statistic().columns, 0.0, |own, others| own * others / (own + others))
    };

    fn admit(&self, _: &ClassLosses, batch: &ClassLosses) -> Result<()> {
        self.statistic().columns.admit(&batch.labels, batch.width)
    }
}
