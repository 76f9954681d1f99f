//! Mean losses.

use super::multioutput::{Multioutput, OutputScore, is_wide};
use crate::input::Targets;
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::metrics::score::{Score, warn_if_nan};
use crate::numeric::real::Real;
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

/// What is taken of each output's losses.
#[derive(Clone, Copy, PartialEq)]
enum Mean {
    Plain,
    Root,
}

impl OutputScore<1> for Mean {
    #[inline(always)]
    fn of<R: Real>(&self, [loss]: [R; 1], weight: R) -> [R; 2] {
        [self.of_mean(loss / weight), weight]
    }
}

impl Mean {
    #[inline(always)]
    fn of_mean<R: Real>(self, mean: R) -> R {
        if self == Self::Root { mean.root() } else { mean }
    }

    #[inline]
    fn checked(self, score: Score) -> Score {
        if self == Self::Root {
            warn_if_nan(score.values().iter().sum(), "negative weights leave no root to take");
        }
        score
    }

    #[inline]
    fn of_sums(self, sums: &LossSums, multioutput: &Multioutput) -> Result<Score> {
        Ok(self.checked(multioutput.combine(sums.means()?.map(|mean| self.of_mean(mean)))?))
    }

    fn of_rows(self, loss: &impl Loss, data: &Targets<'_>, multioutput: &Multioutput) -> Result<Score> {
        if is_wide(data) {
            Ok(self.checked(multioutput.in_strips(loss, &self, data)?))
        } else {
            self.of_sums(&LossSums::of(loss, data)?, multioutput)
        }
    }
}

/// A [`metric!`] of each output's mean of a loss, whose only option is `multioutput`.
macro_rules! mean_loss {
    ($(#[$doc:meta])* $type:ident: $name:literal in $bounds:ident, $loss:ident, $mean:expr) => {
        metric! {
            $(#[$doc])*
            $type {
                /// How outputs are combined.
                multioutput: Multioutput = Multioutput::UniformAverage,
            }: $name in $bounds -> Score;
            statistic: TotalLoss<$loss> = |_| TotalLoss($loss);
            of_sums: |metric, sums| $mean.of_sums(sums, &metric.multioutput);

            fn of_rows(&self, data: &Targets<'_>) -> Result<Score> {
                $mean.of_rows(&$loss, data, &self.multioutput)
            }

            fn check(&self) -> Result<()> {
                self.multioutput.check_without_variances()
            }

            fn admit(&self, _: &LossSums, batch: &LossSums) -> Result<()> {
                self.multioutput.check_outputs(batch.outputs())
            }
        }
    };
}

mean_loss! {
    /// The mean of `(y - p)^2`.
    MeanSquaredError: "mean_squared_error" in NON_NEGATIVE, Squared, Mean::Plain
}

mean_loss! {
    /// The root of each output's mean of `(y - p)^2`.
    RootMeanSquaredError: "root_mean_squared_error" in ROOTS, Squared, Mean::Root
}

mean_loss! {
    /// The mean of `|y - p|`.
    MeanAbsoluteError: "mean_absolute_error" in NON_NEGATIVE, Absolute, Mean::Plain
}

mean_loss! {
    /// The mean of `|y - p| / max(|y|, f64::EPSILON)`, as a fraction.
    MeanAbsolutePercentageError: "mean_absolute_percentage_error" in NON_NEGATIVE, Relative, Mean::Plain
}

mean_loss! {
    /// The mean of `(ln(1 + y) - ln(1 + p))^2`. Values of -1 or less are refused.
    MeanSquaredLogError: "mean_squared_log_error" in NON_NEGATIVE, SquaredLog, Mean::Plain
}

mean_loss! {
    /// The root of each output's [`MeanSquaredLogError`].
    RootMeanSquaredLogError: "root_mean_squared_log_error" in ROOTS, SquaredLog, Mean::Root
}

metric! {
    /// The mean of `alpha max(y - p, 0) + (1 - alpha) max(p - y, 0)`.
    MeanPinballLoss {
        /// The quantile that the predictions aim at, in [0, 1].
        alpha: f64 = 0.5,
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
    }: "mean_pinball_loss" in NON_NEGATIVE -> Score;
    statistic: TotalLoss<Pinball> = |metric| TotalLoss(Pinball(metric.alpha));
    of_sums: |metric, sums| Mean::Plain.of_sums(sums, &metric.multioutput);

    fn of_rows(&self, data: &Targets<'_>) -> Result<Score> {
        Mean::Plain.of_rows(&Pinball(self.alpha), data, &self.multioutput)
    }

    fn check(&self) -> Result<()> {
        check_quantile(self.alpha).and(self.multioutput.check_without_variances())
    }

    fn admit(&self, _: &LossSums, batch: &LossSums) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }
}
