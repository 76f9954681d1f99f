//! R2 and explained variance.

use super::multioutput::{Multioutput, OutputScore, is_wide};
use crate::input::{Targets, weighted_mean};
use crate::metrics::metric::metric;
use crate::metrics::score::{Score, too_few};
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::Statistic;
use crate::statistics::regression::moments::{Moments, Residuals};

/// `1 - loss / baseline`. With `force_finite`, a baseline of zero gives 1 for no loss and 0 otherwise.
#[inline(always)]
fn share<R: Real>(loss: R, baseline: R, force_finite: bool) -> R {
    let (zero, one) = (loss.constant(0.0), loss.constant(1.0));
    let share = one - loss / baseline;
    if force_finite {
        zero.if_below(baseline.magnitude(), share, zero.if_below(loss.magnitude(), zero, one))
    } else {
        share
    }
}

struct Explained {
    residuals: Residuals,
    force_finite: bool,
}

impl OutputScore<4> for Explained {
    #[inline(always)]
    fn of<R: Real>(&self, terms: [R; 4], weight: R) -> [R; 2] {
        let (loss, baseline) = self.residuals.squares(terms, weight);
        [share(loss, baseline, self.force_finite), baseline]
    }

    fn needs_variance(&self) -> bool {
        !self.force_finite
    }
}

/// `1 - loss / baseline` for each output's `(loss, baseline)`, combined.
pub(super) fn explained(
    outputs: impl ExactSizeIterator<Item = (Wide, Wide)> + Clone,
    multioutput: &Multioutput,
    force_finite: bool,
) -> Result<Score> {
    let scores = outputs.clone().map(|(loss, baseline)| share(loss, baseline, force_finite));
    if *multioutput != Multioutput::VarianceWeighted {
        return multioutput.combine(scores);
    }
    let variances = outputs.map(|(_, baseline)| baseline);
    if variances.clone().all(Wide::is_zero) {
        return Multioutput::UniformAverage.combine(scores);
    }
    // Without `force_finite` a constant output leaves the average undefined, as 0 * inf is.
    if !force_finite && variances.clone().any(Wide::is_zero) {
        return Ok(Score::One(f64::NAN));
    }
    weighted_mean("the variance of y_true", scores.zip(variances)).map(Score::One)
}

metric! {
    /// The coefficient of determination, `1 - sum w (y - p)^2 / sum w (y - mean y)^2`. At most 1.
    ///
    /// It is NaN, with a warning, for a single sample.
    R2Score {
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
        /// Whether a constant target scores 1 if predicted exactly and else 0, rather than NaN and -inf.
        force_finite: bool = true,
    }: "r2_score" in AT_MOST_ONE -> Score;
    statistic: Residuals = |_| Residuals::Raw;
    of_sums: |metric, moments| {
        let score = explained(moments.squares(Residuals::Raw)?, &metric.multioutput, metric.force_finite)?;
        Ok(if too_few(moments.0.rows, "R2") { Score::One(f64::NAN) } else { score })
    };

    fn of_rows(&self, data: &Targets<'_>) -> Result<Score> {
        let (residuals, force_finite) = (Residuals::Raw, self.force_finite);
        if !is_wide(data) {
            return self.of_sums(&residuals.sum(data)?);
        }
        let score = self.multioutput.in_strips(&residuals, &Explained { residuals, force_finite }, data)?;
        Ok(if too_few(data.truth.rows(), "R2") { Score::One(f64::NAN) } else { score })
    }

    fn check(&self) -> Result<()> {
        self.multioutput.check()
    }

    fn admit(&self, _: &Moments, batch: &Moments) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }
}

metric! {
    /// Explained variance, `1 - Var(y - p) / Var(y)`: R2 that forgives a constant bias. At most 1.
    ExplainedVarianceScore {
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
        /// Whether a constant target scores 1 for a constant residual and else 0, rather than NaN and -inf.
        force_finite: bool = true,
    }: "explained_variance_score" in AT_MOST_ONE -> Score;
    statistic: Residuals = |_| Residuals::Centred;
    of_sums: |metric, moments| {
        explained(moments.squares(Residuals::Centred)?, &metric.multioutput, metric.force_finite)
    };

    fn of_rows(&self, data: &Targets<'_>) -> Result<Score> {
        let (residuals, force_finite) = (Residuals::Centred, self.force_finite);
        if !is_wide(data) {
            return self.of_sums(&residuals.sum(data)?);
        }
        self.multioutput.in_strips(&residuals, &Explained { residuals, force_finite }, data)
    }

    fn check(&self) -> Result<()> {
        self.multioutput.check()
    }

    fn admit(&self, _: &Moments, batch: &Moments) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }
}
