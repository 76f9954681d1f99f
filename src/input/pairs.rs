//! Two labelings of the same samples.

use std::ops::Range;

use super::{Codes, Labels, Values, Weights};
use crate::runtime::error::{Result, same_size};

/// True and predicted labels. A matrix of zeros and ones, dense or sparse, is multilabel data.
#[derive(Debug, Clone)]
pub struct LabelPairs<'a> {
    pub(crate) labels: [Labels<'a>; 2],
    pub(crate) weights: Weights<'a>,
    /// What the caller calls the two, for messages.
    pub(crate) names: [&'static str; 2],
}

impl<'a> LabelPairs<'a> {
    /// Samples of equal weight.
    pub fn new(y_true: impl Into<Labels<'a>>, y_pred: impl Into<Labels<'a>>) -> Self {
        Self { labels: [y_true.into(), y_pred.into()], weights: Weights(None), names: ["y_true", "y_pred"] }
    }

    /// Gives each sample a weight.
    pub fn weighted(self, sample_weight: impl Into<Values<'a>>) -> Self {
        Self { weights: Weights(Some(sample_weight.into())), ..self }
    }

    /// The samples, once the arguments are known to agree on them.
    pub(crate) fn rows(&self) -> Result<usize> {
        let rows = (self.names[0], self.labels[0].len());
        same_size("rows", (self.names[1], self.labels[1].len()), rows)?;
        self.weights.check_rows(rows)?;
        Ok(rows.1)
    }

    pub(crate) fn of_rows(&self, rows: Range<usize>) -> LabelPairs<'_> {
        let labels = self.labels.each_ref().map(|labels| labels.borrowed().of_rows(rows.clone()));
        LabelPairs { labels, weights: self.weights.of_rows(rows), names: self.names }
    }

    pub(crate) fn codes(&self) -> Result<[Codes<'_>; 2]> {
        self.rows()?;
        Ok([Codes::new(&self.labels[0], self.names[0])?, Codes::new(&self.labels[1], self.names[1])?])
    }

    /// [`codes`](Self::codes), refusing labels that are measurements rather than classes.
    pub(crate) fn classes(&self) -> Result<[Codes<'_>; 2]> {
        let codes = self.codes()?;
        codes.iter().zip(self.names).try_for_each(|(codes, name)| codes.check_discrete(name))?;
        Ok(codes)
    }
}
