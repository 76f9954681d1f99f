//! The predictions `score >= threshold`, for each distinct score.

use super::problem::{Problem, Scratch, check_binary};
use crate::input::{ClassScores, Label, Partition};
use crate::metrics::metric::metric;
use crate::numeric::{PreciseSum, collected, zeros};
use crate::runtime::error::{Error, Result};
use crate::statistics::retained::{AllScores, RetainedScores};

/// The confusion matrix at each distinct score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ThresholdCounts {
    /// The weight of the negatives below each threshold.
    pub true_negatives: Vec<f64>,
    /// That of the other negatives.
    pub false_positives: Vec<f64>,
    /// The weight of the positives below each threshold.
    pub false_negatives: Vec<f64>,
    /// That of the other positives.
    pub true_positives: Vec<f64>,
    /// Falling.
    pub thresholds: Vec<f64>,
}

impl ThresholdCounts {
    fn of(problem: &Problem<'_>) -> Result<Self> {
        let mut scratch = Scratch::default();
        let ranked = problem.rank(0..1, &mut scratch)?;
        let column = || zeros::<f64>(ranked.len, 1);
        let (mut above, mut below, mut thresholds) =
            ([column()?, column()?], [column()?, column()?], column()?);
        let ([negatives, positives], is_weighted) = (&mut above, problem.weights.0.is_some());
        let record = |len: usize, threshold, weights| {
            ([negatives[len], positives[len]], thresholds[len]) = (weights, threshold);
            len + 1
        };
        let len = if is_weighted { ranked.walk_ties(0, record)? } else { ranked.walk(false, 0, record)? };
        above.iter_mut().chain(&mut below).chain([&mut thresholds]).for_each(|column| column.truncate(len));
        if is_weighted {
            sum_from_both_ends(&mut above, &mut below);
        } else {
            for ((above, below), total) in above.iter().zip(&mut below).zip(ranked.totals) {
                below.iter_mut().zip(above).for_each(|(below, above)| *below = total - above);
            }
        }
        let ([false_positives, true_positives], [true_negatives, false_negatives]) =
            (trimmed(above), trimmed(below));
        let [thresholds] = trimmed([thresholds]);
        Ok(Self { true_negatives, false_positives, false_negatives, true_positives, thresholds })
    }

    fn at_scores(mut self, scores: Option<&[f64]>) -> Self {
        restore_scores(&mut self.thresholds, scores);
        self
    }
}

/// Turns the weight at each score into that down to it, and writes that after it into `below`.
/// The total less the first would lose light samples beside heavy ones.
fn sum_from_both_ends(weights: &mut [Vec<f64>; 2], below: &mut [Vec<f64>; 2]) {
    // A plain sum is accurate over a run this short, and quick.
    const RUN: usize = 64;
    for (weights, below) in weights.iter_mut().zip(below) {
        let (mut from_bottom, mut from_top) = (PreciseSum::default(), PreciseSum::default());
        for (below, weights) in below.rchunks_mut(RUN).zip(weights.rchunks(RUN)) {
            let (earlier, mut sum) = (from_bottom.value(), 0.0);
            for (below, weight) in below.iter_mut().zip(weights).rev() {
                (*below, sum) = (earlier + sum, sum + weight);
            }
            from_bottom.add(sum);
        }
        for weights in weights.chunks_mut(RUN) {
            let (earlier, mut sum) = (from_top.value(), 0.0);
            for weight in weights {
                sum += *weight;
                *weight = earlier + sum;
            }
            from_top.add(sum);
        }
    }
}

/// Gives back the room of the points that tied or were dropped, if that is a page or more.
pub(super) fn trimmed<const N: usize>(mut columns: [Vec<f64>; N]) -> [Vec<f64>; N] {
    columns.iter_mut().filter(|column| column.capacity() - column.len() >= 512).for_each(Vec::shrink_to_fit);
    columns
}

/// Turns thresholds that are ranks back into the `scores` at those ranks, if there are any.
pub(super) fn restore_scores(thresholds: &mut [f64], scores: Option<&[f64]>) {
    if let Some(scores) = scores {
        thresholds.iter_mut().for_each(|threshold| *threshold = scores[*threshold as usize]);
    }
}

metric! {
    /// The confusion matrix of the predictions `score >= threshold`, for each distinct score.
    ConfusionMatrixAtThresholds {
        /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
        pos_label: Option<Label> = None,
    }: "confusion_matrix_at_thresholds" -> ThresholdCounts;
    statistic: AllScores = |_| AllScores;
    of_rows: |metric, data| data.in_exact_order(|data, scores| {
        Ok(ThresholdCounts::of(&Problem::for_label(data, metric.pos_label.as_ref())?)?.at_scores(scores))
    });

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        check_binary(earlier, batch, &self.pos_label)
    }
}

/// `metric` of the predictions `score >= threshold` for each distinct score from the top, and those thresholds.
///
/// Samples of weight zero give no threshold. For the metrics of this crate,
/// [`Spec::at_thresholds`](crate::Spec::at_thresholds) takes one sweep in place of a pass for each threshold.
///
/// # Errors
/// Empty or non-finite input, lengths that disagree, weights that are all zero, or an error of `metric`.
pub fn metric_at_thresholds<T, E: From<Error>>(
    data: &ClassScores<'_>,
    mut metric: impl FnMut(&[bool]) -> std::result::Result<T, E>,
) -> std::result::Result<(Vec<T>, Vec<f64>), E> {
    data.rows()?;
    let (ranks, cuts, thresholds) = data.in_exact_order(|data, scores| {
        // What the truth may hold is for `metric` to say.
        let counts =
            ThresholdCounts::of(&Problem::binary(data, Partition::new(&data.truth, "y_true")?, &1.into())?)?;
        let cuts = collected(counts.thresholds.len(), counts.thresholds.iter().copied())?;
        Ok((data.scores.to_vec()?, cuts, counts.at_scores(scores).thresholds))
    })?;
    let values =
        cuts.iter().map(|cut| metric(&collected(ranks.len(), ranks.iter().map(|rank| rank >= cut))?));
    Ok((values.collect::<std::result::Result<_, E>>()?, thresholds))
}
