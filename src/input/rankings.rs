//! Items to rank, with their relevance.

use super::{Matrix, Values, Weights};

/// The relevance and the score of each item: one row a query or sample, one column an item or label.
#[derive(Debug, Clone, Copy)]
pub struct Rankings<'a> {
    pub(crate) relevance: Matrix<'a>,
    pub(crate) scores: Values<'a>,
    pub(crate) weights: Weights<'a>,
}

impl<'a> Rankings<'a> {
    /// Rows of equal weight.
    pub fn new(y_true: impl Into<Matrix<'a>>, y_score: impl Into<Values<'a>>) -> Self {
        Self { relevance: y_true.into(), scores: y_score.into(), weights: Weights(None) }
    }

    /// Gives each row a weight.
    pub fn weighted(self, sample_weight: impl Into<Values<'a>>) -> Self {
        Self { weights: Weights(Some(sample_weight.into())), ..self }
    }
}
