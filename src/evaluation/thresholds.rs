//! A metric of predicted labels at every threshold of a score, in one sweep.

use std::collections::BTreeSet;

use super::spec::Spec;
use super::value::Value;
use crate::input::{Batch, ClassScores, Partition, WeightKind};
use crate::metrics::curves::ConfusionMatrixAtThresholds;
use crate::metrics::metric::Metric;
use crate::numeric::joined;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{collect_warnings, map, warn};

/// A metric of the predictions `score >= threshold`, for each distinct score from the top.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// The metric at the first threshold. At the others it has the same fields and shape.
    pub first: Value,
    /// The numbers of the metric's value at each threshold, one threshold after another.
    pub values: Vec<f64>,
    /// Falling. Samples of weight zero give none.
    pub thresholds: Vec<f64>,
}

impl Spec {
    /// `None` unless the metric depends on counts of labels alone, and the truth is of 0 and perhaps 1.
    ///
    /// # Errors
    /// Empty or non-finite input, lengths that disagree, weights that are all zero, or an error of the metric.
    pub fn at_thresholds(&self, batch: &Batch<'_>) -> Result<Option<Sweep>> {
        batch.read(["y_true", "y_score"], |data: &ClassScores<'_>| {
            let is_binary = |classes: Partition<'_>| {
                classes.labels().iter().all(|class| matches!(class.whole(), Some(0 | 1)))
            };
            let takes_weights = data.weights.0.is_none() || self.inputs().takes_weights;
            if !(self.metric.is_of_counts()
                && takes_weights
                && data.rows()? > 1
                && data.classes().is_ok_and(is_binary))
            {
                return Ok(None);
            }
            let kind = if data.weights.0.is_some() { WeightKind::Real } else { WeightKind::Unit };
            let counts = ConfusionMatrixAtThresholds::default().pos_label(Some(1.into())).evaluate(data)?;
            let table = |at: usize| {
                [
                    [counts.true_negatives[at], counts.false_positives[at]],
                    [counts.false_negatives[at], counts.true_positives[at]],
                ]
            };
            // A table of two classes cannot show that the last threshold has only one, or that weights cancel.
            let may_cancel =
                || data.weights.0.is_some_and(|weights| weights.find(|weight| weight < 0.0).is_some());
            if counts.false_positives.last() == Some(&0.0)
                || (counts.true_positives.last() == Some(&0.0) && may_cancel())
            {
                return Ok(None);
            }
            let (first, _) = collect_warnings(|| self.metric.of_counts(&[table(0)], kind, &mut vec![]));
            let Some(first) = first? else { return Ok(None) };
            let parts = map(pieces(0..counts.thresholds.len(), 1 << 12), Vec::new, |tables, points| {
                tables.clear();
                tables.extend(points.map(table));
                let mut values = Vec::with_capacity(tables.len());
                let (done, warnings) = collect_warnings(|| self.metric.of_counts(tables, kind, &mut values));
                done.map(|_| (values, BTreeSet::from_iter(warnings)))
            })?;
            let (values, warnings): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            BTreeSet::from_iter(warnings.into_iter().flatten()).into_iter().for_each(warn);
            Ok(Some(Sweep { first, values: joined(values)?, thresholds: counts.thresholds }))
        })
    }
}
