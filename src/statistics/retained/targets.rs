//! Every true and predicted value seen.

use serde::{Deserialize, Serialize};

use super::rows::{Retained, RetainedRows, RetainedWeights};
use crate::input::Targets;
use crate::runtime::error::Result;
use crate::statistics::{Statistic, Sums};

/// Every row seen, since an exact quantile needs them all.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RetainedTargets {
    truth: RetainedRows,
    predicted: RetainedRows,
    weights: RetainedWeights,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AllTargets;

impl Statistic for AllTargets {
    type Data<'a> = Targets<'a>;
    type Sums = RetainedTargets;

    fn sum(&self, data: &Targets<'_>) -> Result<RetainedTargets> {
        let (rows, _) = data.shape()?;
        data.check_finite()?;
        let (truth, predicted) = (RetainedRows::of(&data.truth)?, RetainedRows::of(&data.predicted)?);
        Ok(RetainedTargets { truth, predicted, weights: RetainedWeights::of(&data.weights, rows)? })
    }
}

impl RetainedTargets {
    pub(crate) fn view(&self) -> Targets<'_> {
        Targets { truth: self.truth.view(), predicted: self.predicted.view(), weights: self.weights.view() }
    }

    pub(crate) fn outputs(&self) -> usize {
        self.truth.size().checked_div(self.truth.rows()).unwrap_or(0)
    }
}

impl Sums for RetainedTargets {
    const KIND: &str = "retained targets";

    fn admit(&mut self, other: &Self) -> Result<()> {
        self.truth.admit("y_true", &other.truth)?;
        self.predicted.admit("y_pred", &other.predicted)?;
        self.weights.admit(&other.weights)
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        for other in others.drain(..) {
            self.truth.append(other.truth);
            self.predicted.append(other.predicted);
            self.weights.append(other.weights);
        }
        Ok(())
    }

    fn size(&self) -> usize {
        2 * self.truth.size() + self.weights.size()
    }

    fn is_consistent(&self) -> bool {
        self.truth.is_consistent()
            && self.predicted.is_consistent()
            && self.truth.view().shape() == self.predicted.view().shape()
            && self.weights.is_for(self.truth.rows())
    }
}

impl Retained for RetainedTargets {
    fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self {
            truth: self.truth.select(rows)?,
            predicted: self.predicted.select(rows)?,
            weights: self.weights.select(rows)?,
        })
    }
}
