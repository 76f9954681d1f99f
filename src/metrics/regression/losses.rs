//! Mean losses. A loss is its formula and its domain; [`fold`] does the rest.

use serde::{Deserialize, Serialize};

use super::fold::{Formula, Sums, fold};
use super::outputs::Outputs;
use super::{Multioutput, Score, Targets};
use crate::input::Weights;
use crate::metrics::score::warn_if_nan;
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result};
use crate::statistics::summary::{Metric, Summary};

pub(super) trait Loss: Sync {
    /// NaN outside the domain.
    fn of<R: Real>(&self, truth: R, predicted: R) -> R;

    /// Names the first value outside the domain.
    fn check_domain(&self, _: &Targets<'_>) -> Result<()> {
        Ok(())
    }
}

impl<L: Loss> Formula<1> for L {
    #[inline(always)]
    fn terms<R: Real>(&self, truth: R, predicted: R) -> [R; 1] {
        [self.of(truth, predicted)]
    }

    fn check_domain(&self, data: &Targets<'_>) -> Result<()> {
        Loss::check_domain(self, data)
    }
}

/// The weighted sum of a loss for each output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LossSums(pub(super) Outputs<Sums<1>>);

impl Summary for LossSums {
    const KIND: &str = "loss sums";

    fn merge(&mut self, other: Self) -> Result<()> {
        self.0.merge(other.0, |ours, theirs| ours.add(&theirs))
    }

    fn is_consistent(&self) -> bool {
        self.0.is_consistent()
    }
}

impl LossSums {
    pub(super) fn of(loss: &impl Loss, data: &Targets<'_>) -> Result<Self> {
        Ok(Self(Outputs { each: fold(loss, data)?, rows: data.truth.rows() }))
    }

    pub(super) fn means(&self) -> Result<impl ExactSizeIterator<Item = Wide> + Clone> {
        let outputs = self.0.seen()?;
        outputs.iter().try_for_each(|sums| Weights::check_total(sums.weight))?;
        Ok(outputs.iter().map(|sums| sums.terms[0] / sums.weight))
    }
}

pub(super) struct Squared;

impl Loss for Squared {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted) * (truth - predicted)
    }
}

struct Absolute;

impl Loss for Absolute {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted).magnitude()
    }
}

struct Relative;

impl Loss for Relative {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted).magnitude() / truth.magnitude().at_least(f64::EPSILON)
    }
}

struct SquaredLog;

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

pub(super) struct Pinball(f64);

impl Pinball {
    pub fn new(alpha: f64) -> Result<Self> {
        if (0.0..=1.0).contains(&alpha) {
            Ok(Self(alpha))
        } else {
            Err(Error::parameter("alpha", "in [0, 1]", alpha))
        }
    }
}

impl Loss for Pinball {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted) * truth.if_below(predicted, truth.constant(self.0 - 1.0), truth.constant(self.0))
    }
}

/// A metric that applies `$then` to each output's mean of `$loss`.
macro_rules! mean_loss {
    ($(#[$doc:meta])* $name:ident = $then:expr, $loss:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        pub struct $name {
            /// How outputs are combined.
            pub multioutput: Multioutput,
        }

        impl Metric for $name {
            type Data<'a> = Targets<'a>;
            type Summary = LossSums;
            type Output = Score;

            fn summarise(&self, data: &Targets<'_>) -> Result<LossSums> {
                LossSums::of(&$loss, data)
            }

            fn finish(&self, sums: &LossSums) -> Result<Score> {
                let score = self.multioutput.combine(sums.means()?.map($then))?;
                if let Some(&value) = score.values().iter().find(|value| value.is_nan()) {
                    warn_if_nan(value, "negative weights leave no root to take");
                }
                Ok(score)
            }
        }
    };
}

mean_loss!(
    /// The mean of `(y - p)^2`.
    MeanSquaredError = Wide::from, Squared
);
mean_loss!(
    /// The root of each output's mean of `(y - p)^2`.
    RootMeanSquaredError = Wide::sqrt, Squared
);
mean_loss!(
    /// The mean of `|y - p|`.
    MeanAbsoluteError = Wide::from, Absolute
);
mean_loss!(
    /// The mean of `|y - p| / max(|y|, f64::EPSILON)`, as a fraction.
    MeanAbsolutePercentageError = Wide::from, Relative
);
mean_loss!(
    /// The mean of `(ln(1 + y) - ln(1 + p))^2`. Values of -1 or less are refused.
    MeanSquaredLogError = Wide::from, SquaredLog
);
mean_loss!(
    /// The root of each output's [`MeanSquaredLogError`].
    RootMeanSquaredLogError = Wide::sqrt, SquaredLog
);

/// The mean of `alpha max(y - p, 0) + (1 - alpha) max(p - y, 0)`.
#[derive(Debug, Clone)]
pub struct MeanPinballLoss {
    /// The quantile that the predictions aim at; refused outside [0, 1].
    pub alpha: f64,
    /// How outputs are combined.
    pub multioutput: Multioutput,
}

impl Metric for MeanPinballLoss {
    type Data<'a> = Targets<'a>;
    type Summary = LossSums;
    type Output = Score;

    fn summarise(&self, data: &Targets<'_>) -> Result<LossSums> {
        LossSums::of(&Pinball::new(self.alpha)?, data)
    }

    fn finish(&self, sums: &LossSums) -> Result<Score> {
        self.multioutput.combine(sums.means()?)
    }
}
