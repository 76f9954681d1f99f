//! R2 and explained variance.

use super::moments::{Moments, Residuals};
use super::{Multioutput, Score, Targets};
use crate::input::weighted_mean;
use crate::metrics::score::{explained_share, too_few};
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::summary::Metric;

/// `1 - loss / baseline` for each output's `(loss, baseline)`, combined.
pub(super) fn explained(
    outputs: impl ExactSizeIterator<Item = (Wide, Wide)> + Clone,
    multioutput: &Multioutput,
    force_finite: bool,
) -> Result<Score> {
    let scores = outputs.clone().map(|(loss, baseline)| {
        if force_finite { explained_share(loss, baseline) } else { Wide::ONE - loss / baseline }
    });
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

/// The coefficient of determination, `1 - sum w (y - p)^2 / sum w (y - mean y)^2`. At most 1.
///
/// It is NaN, with a warning, for a single sample.
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or weights that sum to zero.
#[derive(Debug, Clone)]
pub struct R2Score {
    /// How outputs are combined.
    pub multioutput: Multioutput,
    /// Whether a constant target scores 1 if predicted exactly and else 0, rather than NaN and -inf.
    pub force_finite: bool,
}

impl Metric for R2Score {
    type Data<'a> = Targets<'a>;
    type Summary = Moments;
    type Output = Score;

    fn summarise(&self, data: &Targets<'_>) -> Result<Moments> {
        Moments::of(data, Residuals::Raw)
    }

    fn finish(&self, moments: &Moments) -> Result<Score> {
        let score = explained(moments.squares(Residuals::Raw)?, &self.multioutput, self.force_finite)?;
        Ok(if too_few(moments.0.rows, "R2") { Score::One(f64::NAN) } else { score })
    }
}

/// Explained variance, `1 - Var(y - p) / Var(y)`: R2 that forgives a constant bias. At most 1.
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or weights that sum to zero.
#[derive(Debug, Clone)]
pub struct ExplainedVarianceScore {
    /// How outputs are combined.
    pub multioutput: Multioutput,
    /// Whether a constant target scores 1 for a constant residual and else 0, rather than NaN and -inf.
    pub force_finite: bool,
}

impl Metric for ExplainedVarianceScore {
    type Data<'a> = Targets<'a>;
    type Summary = Moments;
    type Output = Score;

    fn summarise(&self, data: &Targets<'_>) -> Result<Moments> {
        Moments::of(data, Residuals::Centred)
    }

    fn finish(&self, moments: &Moments) -> Result<Score> {
        explained(moments.squares(Residuals::Centred)?, &self.multioutput, self.force_finite)
    }
}
