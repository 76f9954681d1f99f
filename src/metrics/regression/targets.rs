//! What every regression metric takes and returns.

use crate::input::{Values, Weights, weighted_mean};
use crate::metrics::score::Score;
use crate::numeric::check_room;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result, same_size};

/// True and predicted values, one row a sample and one column an output.
#[derive(Debug, Clone, Copy)]
pub struct Targets<'a> {
    pub(crate) truth: Values<'a>,
    pub(crate) predicted: Values<'a>,
    pub(crate) weights: Weights<'a>,
}

impl<'a> Targets<'a> {
    /// Samples of equal weight.
    pub fn new(y_true: impl Into<Values<'a>>, y_pred: impl Into<Values<'a>>) -> Self {
        Self { truth: y_true.into(), predicted: y_pred.into(), weights: Weights(None) }
    }

    /// Gives each sample a weight.
    pub fn weighted(self, sample_weight: impl Into<Values<'a>>) -> Self {
        Self { weights: Weights(Some(sample_weight.into())), ..self }
    }

    /// Samples and outputs, once the arguments are known to agree on them.
    pub(super) fn shape(&self) -> Result<(usize, usize)> {
        let (rows, outputs) = self.truth.shape();
        same_size("rows", ("y_pred", self.predicted.rows()), ("y_true", rows))?;
        same_size("outputs", ("y_pred", self.predicted.columns()), ("y_true", outputs))?;
        self.weights.check_rows(("y_true", rows))?;
        check_room(outputs, size_of::<[Wide; 8]>())?;
        if outputs == 0 { Err(Error::Empty { argument: "y_true" }) } else { Ok((rows, outputs)) }
    }

    pub(super) fn check_finite(&self) -> Result<()> {
        self.truth.check_finite("y_true")?;
        self.predicted.check_finite("y_pred")?;
        self.weights.check_finite()
    }
}

/// How the scores of several outputs become the result.
#[derive(Debug, Clone, Default, PartialEq)]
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

impl Multioutput {
    pub(super) fn combine(&self, scores: impl ExactSizeIterator<Item = Wide>) -> Result<Score> {
        const NAME: &str = "multioutput";
        match self {
            Self::RawValues => Ok(Score::Each(scores.map(Wide::value).collect())),
            Self::UniformAverage => {
                weighted_mean(NAME, scores.map(|score| (score, Wide::ONE))).map(Score::One)
            }
            Self::VarianceWeighted => Err(Error::parameter(
                NAME,
                "'raw_values', 'uniform_average' or weights",
                "'variance_weighted'",
            )),
            Self::Weights(_) if scores.len() == 1 => {
                Err(Error::input(NAME, "gives weights for outputs, but there is only one output"))
            }
            Self::Weights(weights) => {
                same_size("outputs", (NAME, weights.len()), ("y_true", scores.len()))?;
                Values::from(weights).check_finite(NAME)?;
                weighted_mean(NAME, scores.zip(weights.iter().map(|&weight| weight.into()))).map(Score::One)
            }
        }
    }
}
