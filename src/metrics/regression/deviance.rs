//! Tweedie deviances.

use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::metrics::score::{explained_share, too_few};
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::regression::deviance::{ExplainedDeviance, TotalDeviance};
use crate::statistics::regression::losses::LossSums;

fn check_power(power: f64) -> Result<()> {
    require(power.is_finite() && !(power > 0.0 && power < 1.0), "power", "at most 0 or at least 1", power)
}

fn mean(sums: &LossSums) -> Result<f64> {
    Ok(sums.means()?.sum::<Wide>().value())
}

metric! {
    /// The mean Tweedie deviance of one output: squared error at power 0, Poisson at 1, gamma at 2.
    ///
    /// Unless the power is 0, predictions must be positive. The truth must be non-negative from
    /// power 1, and positive from power 2.
    MeanTweedieDeviance {
        /// At most 0 or at least 1, since no distribution exists between them.
        power: f64 = 0.0,
    }: "mean_tweedie_deviance" in NON_NEGATIVE -> f64;
    statistic: TotalDeviance = |metric| TotalDeviance(metric.power);
    of_sums: |_, sums| mean(sums);

    fn check(&self) -> Result<()> {
        check_power(self.power)
    }
}

metric! {
    /// The mean of `2 (y ln(y / p) - y + p)`, for `y >= 0` and `p > 0`.
    MeanPoissonDeviance {}: "mean_poisson_deviance" in NON_NEGATIVE -> f64;
    statistic: TotalDeviance = |_| TotalDeviance(1.0);
    of_sums: |_, sums| mean(sums);
}

metric! {
    /// The mean of `2 (ln(p / y) + y / p - 1)`, for `y > 0` and `p > 0`.
    MeanGammaDeviance {}: "mean_gamma_deviance" in NON_NEGATIVE -> f64;
    statistic: TotalDeviance = |_| TotalDeviance(2.0);
    of_sums: |_, sums| mean(sums);
}

metric! {
    /// `1 - D(y, p) / D(y, mean y)` for the deviance `D` of [`MeanTweedieDeviance`]. At most 1.
    ///
    /// A constant target scores 1 if predicted exactly and else 0. A single sample gives NaN and a warning.
    D2TweedieScore {
        /// At most 0 or at least 1, since no distribution exists between them.
        power: f64 = 0.0,
    }: "d2_tweedie_score" in AT_MOST_ONE -> f64;
    statistic: ExplainedDeviance = |metric| ExplainedDeviance(metric.power);
    of_sums: |_, sums| {
        let (rows, loss, null) = sums.means()?;
        Ok(if too_few(rows, "D2") { f64::NAN } else { explained_share(loss, null).value() })
    };

    fn check(&self) -> Result<()> {
        check_power(self.power)
    }
}
