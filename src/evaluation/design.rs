//! What is to be evaluated.

use super::spec::Spec;
use crate::input::{Argument, Batch};

/// What an [`Evaluator`](super::Evaluator) computes. Make one with [`new`](Self::new), and set the fields that differ.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Design {
    /// Each metric's title and spec. One without a spec is the caller's own; see
    /// [`finish_with`](super::Evaluator::finish_with).
    pub metrics: Vec<(String, Option<Spec>)>,
    /// How many models there are.
    pub models: usize,
    /// The model that the others are compared with.
    pub baseline: Option<usize>,
    /// How many key columns name a slice.
    pub keys: usize,
    /// Whether a row whose truth, weight or any prediction is missing is left out, rather than refused.
    pub omit_missing: bool,
    /// How many resamples give the intervals; 0 for none.
    pub resamples: usize,
    /// The level of the intervals.
    pub confidence: f64,
    /// The seed of the resamples.
    pub seed: u64,
}

impl Design {
    /// These metrics, under their own names, of one model over all rows.
    pub fn new(specs: impl IntoIterator<Item = Spec>) -> Self {
        let metrics = specs.into_iter().map(|spec| (spec.to_string(), Some(spec))).collect();
        Self {
            metrics,
            models: 1,
            baseline: None,
            keys: 0,
            omit_missing: false,
            resamples: 0,
            confidence: 0.95,
            seed: 0,
        }
    }
}

/// Some rows to evaluate.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Rows<'a> {
    /// A batch for each model, all of the same truth and weights.
    pub models: &'a [Batch<'a>],
    /// The key columns of the slices.
    pub by: &'a [&'a Argument<'a>],
    /// The key columns of the units that are drawn together; none if rows are drawn one by one.
    pub resample_by: &'a [&'a Argument<'a>],
}

impl<'a> Rows<'a> {
    /// Rows that are drawn one by one.
    pub fn new(models: &'a [Batch<'a>], by: &'a [&'a Argument<'a>]) -> Self {
        Self { models, by, resample_by: &[] }
    }

    /// Draws rows with the same key together.
    pub fn resampled_by(self, resample_by: &'a [&'a Argument<'a>]) -> Self {
        Self { resample_by, ..self }
    }
}
