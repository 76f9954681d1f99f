//! Mean losses.

use super::multioutput::Multioutput;
use crate::input::Targets;
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::metrics::score::{Score, warn_if_nan};
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::regression::losses::{Loss, LossSums, Squared, TotalLoss};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Absolute;

impl Loss for Absolute {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted).magnitude()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Relative;

impl Loss for Relative {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted).magnitude() / truth.magnitude().at_least(f64::EPSILON)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SquaredLog;

impl Loss for SquaredLog {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        let gap = (truth + 1.0).ln_ratio(predicted + 1.0, truth - predicted);
        gap * gap
    }

    fn check_domain(&self, data: &Targets<'_>) -> Result<()> {
        data.truth.check_domain("y_true", "greater than -1", |value| value > -1.0)?;
        data.predicted.check_domain("y_pred", "greater than -1", |value| value > -1.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pinball(pub(super) f64);

impl Loss for Pinball {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted) * truth.if_below(predicted, truth.constant(self.0 - 1.0), truth.constant(self.0))
    }
}

pub(super) fn check_quantile(alpha: f64) -> Result<()> {
    require((0.0..=1.0).contains(&alpha), "alpha", "in [0, 1]", alpha)
}

fn roots(sums: &LossSums, multioutput: &Multioutput) -> Result<Score> {
    let score = multioutput.combine(sums.means()?.map(Wide::sqrt))?;
    warn_if_nan(score.values().iter().sum(), "negative weights leave no root to take");
    Ok(score)
}

/// A [`metric!`] of each output's mean of a loss, whose only option is `multioutput`.
macro_rules! mean_loss {
    ($(#[$doc:meta])* $type:ident: $name:literal, $loss:ident, $combine:expr) => {
        metric! {
            $(#[$doc])*
            $type {
                /// How outputs are combined.
                multioutput: Multioutput = Multioutput::UniformAverage,
            }: $name -> Score;
            statistic: TotalLoss<$loss> = |_| TotalLoss($loss);
            of_sums: |metric, sums| $combine(sums, &metric.multioutput);

            fn check(&self) -> Result<()> {
                self.multioutput.check_without_variances()
            }

            fn admit(&self, _: &LossSums, batch: &LossSums) -> Result<()> {
                self.multioutput.check_outputs(batch.outputs())
            }
        }
    };
}

fn means(sums: &LossSums, multioutput: &Multioutput) -> Result<Score> {
    multioutput.combine(sums.means()?)
}

mean_loss! {
    /// The mean of `(y - p)^2`.
    MeanSquaredError: "mean_squared_error", Squared, means
}

mean_loss! {
    /// The root of each output's mean of `(y - p)^2`.
    RootMeanSquaredError: "root_mean_squared_error", Squared, roots
}

mean_loss! {
    /// The mean of `|y - p|`.
    MeanAbsoluteError: "mean_absolute_error", Absolute, means
}

mean_loss! {
    /// The mean of `|y - p| / max(|y|, f64::EPSILON)`, as a fraction.
    MeanAbsolutePercentageError: "mean_absolute_percentage_error", Relative, means
}

mean_loss! {
    /// The mean of `(ln(1 + y) - ln(1 + p))^2`. Values of -1 or less are refused.
    MeanSquaredLogError: "mean_squared_log_error", SquaredLog, means
}

mean_loss! {
    /// The root of each output's [`MeanSquaredLogError`].
    RootMeanSquaredLogError: "root_mean_squared_log_error", SquaredLog, roots
}

metric! {
    /// The mean of `alpha max(y - p, 0) + (1 - alpha) max(p - y, 0)`.
    MeanPinballLoss {
        /// The quantile that the predictions aim at, in [0, 1].
        alpha: f64 = 0.5,
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
    }: "mean_pinball_loss" -> Score;
    statistic: TotalLoss<Pinball> = |metric| TotalLoss(Pinball(metric.alpha));
    of_sums: |metric, sums| means(sums, &metric.multioutput);

    fn check(&self) -> Result<()> {
        check_quantile(self.alpha).and(self.multioutput.check_without_variances())
    }

    fn admit(&self, _: &LossSums, batch: &LossSums) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }
}
