//! A metric of predicted labels at every threshold of a score, in one sweep.

use super::spec::Spec;
use crate::input::{Batch, ClassScores};
use crate::metrics::curves::binary_counts;
use crate::numeric::reserve;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{collect_warnings, map, warn};

/// A metric of the predictions `score >= threshold`, for each distinct score from the top.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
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
            let is_binary = |classes: crate::input::Partition<'_>| {
                classes.labels().iter().all(|class| matches!(class.whole(), Some(0 | 1)))
            };
            let kind = data.weights.kind();
            let mut trial = vec![];
            let takes_weights = data.weights.0.is_none() || self.reading().takes_weights;
            if !(takes_weights && data.rows()? > 1 && data.classes().is_ok_and(is_binary)) {
                return Ok(None);
            }
            collect_warnings(|| self.0.of_binary_counts(&[[[1.0; 2]; 2]], kind, &mut trial)).0?;
            if trial.is_empty() {
                return Ok(None);
            }
            let [negatives, positives, mut thresholds] = binary_counts(data)?;
            let totals = [&negatives, &positives].map(|passed| passed[passed.len() - 1]);
            if totals[0] == 0.0 {
                // At the last threshold there is one class, which a table of two cannot stand for.
                return Ok(None);
            }
            let parts = map(pieces(1..thresholds.len(), 1 << 12), Vec::new, |tables, points| {
                tables.clear();
                tables.extend(points.map(|at| {
                    [[totals[0] - negatives[at], negatives[at]], [totals[1] - positives[at], positives[at]]]
                }));
                let mut values = Vec::with_capacity(tables.len());
                let (done, mut warnings) =
                    collect_warnings(|| self.0.of_binary_counts(tables, kind, &mut values));
                warnings.sort_unstable();
                warnings.dedup();
                done.map(|()| (values, warnings))
            })?;
            let (mut values, mut warnings) = (vec![], std::collections::BTreeSet::new());
            reserve(&mut values, parts.iter().map(|part| part.0.len()).sum())?;
            for part in parts {
                values.extend(part.0);
                warnings.extend(part.1);
            }
            warnings.into_iter().for_each(warn);
            thresholds.remove(0);
            Ok(Some(Sweep { values, thresholds }))
        })
    }
}
