//! True values beside predicted ones.

use std::ops::Range;

use super::{Values, Weights};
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

    /// [`dimensions`](Self::dimensions), if there is room to keep sums for each output.
    pub(crate) fn shape(&self) -> Result<(usize, usize)> {
        let (rows, outputs) = self.dimensions()?;
        check_room(outputs, size_of::<[Wide; 8]>()).map(|()| (rows, outputs))
    }

    pub(crate) fn of_outputs(self, outputs: Range<usize>) -> Self {
        let part = |values: Values<'a>| values.strip(outputs.clone());
        Self { truth: part(self.truth), predicted: part(self.predicted), ..self }
    }

    /// Samples and outputs, once the arguments are known to agree on them.
    pub(crate) fn dimensions(&self) -> Result<(usize, usize)> {
        let (rows, outputs) = self.truth.shape();
        same_size("rows", ("y_pred", self.predicted.rows()), ("y_true", rows))?;
        same_size("outputs", ("y_pred", self.predicted.columns()), ("y_true", outputs))?;
        self.weights.check_rows(("y_true", rows))?;
        if outputs == 0 { Err(Error::Empty { argument: "y_true" }) } else { Ok((rows, outputs)) }
    }

    pub(crate) fn check_finite(&self) -> Result<()> {
        self.truth.check_finite("y_true")?;
        self.predicted.check_finite("y_pred")?;
        self.weights.check_finite()
    }
}
