//! The data arguments of a call, converted once for all of its metrics.

use pyo3::prelude::*;

use crate::evaluation::Spec;
use crate::input::{Argument, Batch, Weights};
use crate::python::input::{Role, read, read_optional};

pub struct Arguments<'a> {
    truth: Argument<'a>,
    predicted: Argument<'a>,
    scores: Option<Argument<'a>>,
    weights: Option<Argument<'a>>,
}

/// The roles of the truth and of the prediction that serve all `specs`.
#[inline]
pub fn roles<'a>(specs: impl IntoIterator<Item = &'a Spec>) -> [Role; 2] {
    let of = |spec: &Spec| {
        let inputs = spec.inputs();
        inputs.are_labels.map(|are_labels| match are_labels {
            _ if inputs.needs_scale => Role::Scale,
            true => Role::Labels,
            false => Role::Numbers,
        })
    };
    specs.into_iter().map(of).reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])]).unwrap_or([Role::Labels; 2])
}

impl<'a> Arguments<'a> {
    /// `specs` has at least one, whose names for the arguments are used in messages.
    #[inline(always)]
    pub fn read(
        specs: &[Spec],
        roles: [Role; 2],
        [truth, predicted, weights]: [&'a Bound<'_, PyAny>; 3],
        scores: Option<&'a Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let names = specs[0].inputs().names;
        Ok(Self {
            truth: read(truth, names[0], roles[0])?,
            predicted: read(predicted, names[1], roles[1])?,
            scores: scores.map(|scores| read(scores, "y_score", Role::Numbers)).transpose()?,
            weights: read_optional(weights, Weights::NAME, Role::Numbers)?,
        })
    }

    #[inline]
    pub fn batch(&self) -> Batch<'_> {
        let batch = Batch::new(&self.truth, &self.predicted).weighted(self.weights.as_ref());
        self.scores.as_ref().map_or(batch, |scores| batch.with_scores(scores))
    }
}
