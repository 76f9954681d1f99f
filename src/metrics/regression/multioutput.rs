//! How the scores of several outputs are combined.

mod strips;

pub(super) use strips::{OutputScore, is_wide};

use crate::input::{Label, Values, weighted_mean};
use crate::metrics::options::{OptionType, Setting, require};
use crate::metrics::score::Score;
use crate::numeric::collected;
use crate::numeric::simd::all_within;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result, same_size};

const NAME: &str = "multioutput";

/// How the scores of several outputs become the result.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Multioutput {
    /// One score for each output.
    RawValues,
    /// Their mean.
    #[default]
    UniformAverage,
    /// Their mean, weighted by the variance of each output's truth. R2 and explained variance only.
    VarianceWeighted,
    /// Their mean under these weights.
    Weights(Vec<f64>),
}

impl OptionType for Multioutput {
    const EXPECTED: &str = "the name of an average, 'raw_values', or weights";

    fn parse(setting: &Setting) -> Option<Self> {
        match (setting, setting.text()) {
            (Setting::None, _) | (_, Some("uniform_average")) => Some(Self::UniformAverage),
            (_, Some("raw_values")) => Some(Self::RawValues),
            (_, Some("variance_weighted")) => Some(Self::VarianceWeighted),
            (Setting::Numbers(weights), _) => Some(Self::Weights(weights.clone())),
            (Setting::List(weights), _) => {
                weights.iter().map(Label::real).collect::<Option<_>>().map(Self::Weights)
            }
            _ => None,
        }
    }

    fn setting(&self) -> Setting {
        match self {
            Self::UniformAverage => "uniform_average".into(),
            Self::RawValues => "raw_values".into(),
            Self::VarianceWeighted => "variance_weighted".into(),
            Self::Weights(weights) => weights.clone().into(),
        }
    }
}

impl Multioutput {
    pub(super) fn check(&self) -> Result<()> {
        let Self::Weights(weights) = self else { return Ok(()) };
        Values::from(weights).check_finite(NAME)?;
        // Without a negative weight, none can cancel another.
        if weights.iter().any(|&weight| weight > 0.0) && all_within(weights, 0.0, f64::MAX) {
            return Ok(());
        }
        weighted_mean(NAME, weights.iter().map(|&weight| (Wide::ONE, weight.into()))).map(drop)
    }

    /// [`check`](Self::check), for a metric that has no variances to weigh by.
    pub(super) fn check_without_variances(&self) -> Result<()> {
        let expected = "'raw_values', 'uniform_average' or weights";
        require(!matches!(self, Self::VarianceWeighted), NAME, expected, "'variance_weighted'")
            .and_then(|()| self.check())
    }

    /// A batch without rows has 0 outputs.
    pub(super) fn check_outputs(&self, outputs: usize) -> Result<()> {
        match self {
            Self::Weights(_) if outputs == 1 => {
                Err(Error::input(NAME, "gives weights for outputs, but there is only one output"))
            }
            Self::Weights(weights) if outputs > 0 => {
                same_size("outputs", (NAME, weights.len()), ("y_true", outputs))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn combine(&self, mut scores: impl ExactSizeIterator<Item = Wide>) -> Result<Score> {
        self.check_outputs(scores.len())?;
        match self {
            Self::RawValues => Ok(Score::Each(collected(scores.len(), scores.map(Wide::value))?)),
            Self::Weights(weights) => {
                weighted_mean(NAME, scores.zip(weights.iter().map(|&weight| weight.into()))).map(Score::One)
            }
            _ if scores.len() == 1 => Ok(Score::One(scores.next().map_or(f64::NAN, Wide::value))),
            _ => {
                let count = scores.len() as f64;
                Ok(Score::One((scores.sum::<Wide>() / count).value()))
            }
        }
    }
}
