//! The data arguments of a call, converted once for all of its metrics.

use pyo3::prelude::*;

use crate::evaluation::Spec;
use crate::input::{Argument, Batch, Weights};
use crate::python::input::{Role, read, read_optional};

pub struct Arguments {
    truth: Argument<'static>,
    predicted: Argument<'static>,
    scores: Option<Argument<'static>>,
    weights: Option<Argument<'static>>,
}

/// The role of the truth (0) or the prediction (1) that serves all `specs`.
pub fn role<'a>(specs: impl IntoIterator<Item = &'a Spec>, argument: usize) -> Role {
    let of = |spec: &Spec| match spec.reading() {
        reading if reading.needs_scale => Role::Scale,
        reading if reading.are_labels[argument] => Role::Labels,
        _ => Role::Numbers,
    };
    specs.into_iter().map(of).max().unwrap_or(Role::Labels)
}

impl Arguments {
    /// `specs` has at least one, whose names for the arguments are used in messages.
    pub fn read(
        specs: &[Spec],
        [truth, predicted, weights]: [&Bound<'_, PyAny>; 3],
        scores: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let names = specs[0].reading().names;
        Ok(Self {
            truth: read(truth, names[0], role(specs, 0))?,
            predicted: read(predicted, names[1], role(specs, 1))?,
            scores: scores.map(|scores| read(scores, "y_score", Role::Numbers)).transpose()?,
            weights: read_optional(weights, Weights::NAME, Role::Numbers)?,
        })
    }

    pub fn batch(&self) -> Batch<'_> {
        let batch = Batch::new(&self.truth, &self.predicted).weighted(self.weights.as_ref());
        self.scores.as_ref().map_or(batch, |scores| batch.with_scores(scores))
    }
}
