//! Short batches of integer labels, kept as they are until there are enough to sum at the speed of one call.

use crate::input::{Argument, Batch, LabelPairs, View};
use crate::numeric::reserve;
use crate::numeric::simd::all_within;
use crate::runtime::error::Result;

/// Longer batches pay little for their own list of classes.
const SHORT_BATCH: usize = 1 << 12;
/// It bounds the memory, and the time of the one update that sums the rows.
const MOST_ROWS: usize = 1 << 19;
/// Labels of up to this size are exact as floats, and no sum of such weights overflows.
const LARGEST: f64 = i32::MAX as f64;

#[derive(Debug, Clone, Default)]
pub struct Backlog {
    labels: [Vec<i32>; 2],
    /// Empty if the rows have none.
    weights: Vec<f64>,
}

impl Backlog {
    fn rows(&self) -> usize {
        self.labels[0].len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows() == 0
    }

    /// About how many numbers it holds.
    pub fn size(&self) -> usize {
        self.rows() + self.weights.len()
    }

    /// Whether summing it would outweigh merging the sums into others of this size.
    pub fn is_due(&self, summed_size: usize) -> bool {
        self.rows() >= (4 * summed_size).clamp(2 * SHORT_BATCH, MOST_ROWS)
    }

    /// Copies the batch, if it is one that no metric of labels could refuse.
    pub fn take(&mut self, batch: &Batch<'_>) -> Result<bool> {
        let Ok(data) = LabelPairs::of(batch, ["y_true", "y_pred"]) else { return Ok(false) };
        let ([Some(truth), Some(predicted)], Ok(rows @ ..=SHORT_BATCH)) =
            (data.labels.each_ref().map(|labels| labels.integers()), data.rows())
        else {
            return Ok(false);
        };
        let is_weighted_alike = self.is_empty() || self.weights.is_empty() == data.weights.0.is_none();
        if !is_weighted_alike || data.weights.0.is_some_and(|weights| !weights.is_float()) {
            return Ok(false);
        }
        let [truth_copy, predicted_copy, weights_copy] = &mut <[Vec<f64>; 3]>::default();
        let labels = [truth.lend_rows(0..rows, truth_copy), predicted.lend_rows(0..rows, predicted_copy)];
        let weights = data.weights.lend(0..rows, weights_copy).unwrap_or_default();
        reserve(&mut self.weights, weights.len())?;
        self.labels.iter_mut().try_for_each(|side| reserve(side, rows))?;
        // Another thread may write the batch, so only copies are checked. The labels were copied to become floats.
        let before = self.weights.len();
        self.weights.extend_from_slice(weights);
        if !(all_within(&self.weights[before..], 0.0, LARGEST)
            && labels.iter().all(|side| all_within(side, -LARGEST, LARGEST)))
        {
            self.weights.truncate(before);
            return Ok(false);
        }
        for (kept, side) in self.labels.iter_mut().zip(labels) {
            kept.extend(side.iter().map(|&label| label as i32));
        }
        Ok(true)
    }

    pub fn as_batch<T>(&self, call: impl FnOnce(&Batch<'_>) -> T) -> T {
        let [truth, predicted] = self.labels.each_ref().map(Argument::from);
        let weights = (!self.weights.is_empty()).then(|| Argument::from(&self.weights));
        call(&Batch::new(&truth, &predicted).weighted(weights.as_ref()))
    }
}
