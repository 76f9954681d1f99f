//! The expected calibration error.

use super::bins::{self, BinStrategy};
use super::problem::Problem;
use crate::input::{ArgumentNames, ClassScores, Label, Values, Weights};
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::numeric::zeros;
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::Result;
use crate::runtime::for_each;
use crate::statistics::class_losses::{Columns, Single};
use crate::statistics::retained::{AllScores, RetainedScores};

metric! {
    /// The mean over bins of the gap between confidence and frequency, each bin counting by its weight. In [0, 1].
    ///
    /// Of two classes it bins the positive one's probability. Of more, it bins each row's greatest probability,
    /// against how often that class is the true one.
    ExpectedCalibrationError {
        /// At least 1. A bin includes its upper edge.
        n_bins: usize = 10,
        /// Where the edges lie.
        strategy: BinStrategy = BinStrategy::Uniform,
        /// The class that one column is for. By default 1 among {0, 1} or {-1, 1}, else the greater number.
        pos_label: Option<Label> = None,
        /// All classes; needed if there are several columns and the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "expected_calibration_error" in ZERO_TO_ONE -> f64;
    statistic: AllScores = |_| AllScores;
    of_rows: Self::score;

    fn check(&self) -> Result<()> {
        require(self.n_bins >= 1, "n_bins", "at least 1", self.n_bins)
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", "y_prob"]
    }

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        let (data, classes) = (batch.view(), batch.classes_with(earlier));
        let scores = data.scores;
        if data.truth.indicator().is_some() {
            return data.classes().map(drop);
        }
        scores.check_probabilities("y_prob")?;
        if classes.is_empty() || self.columns().are_open(&classes, scores.columns()) {
            return self.columns().admit(&classes, scores.columns());
        }
        self.columns().of(&classes, scores.columns()).map(drop)
    }
}

impl ExpectedCalibrationError {
    fn columns(&self) -> Columns {
        Columns { labels: self.labels.clone(), name: "y_prob", single: Single::Named(self.pos_label.clone()) }
    }

    fn score(&self, data: &ClassScores<'_>) -> Result<f64> {
        let (classes, (rows, width)) = (data.classes()?, data.scores.shape());
        data.scores.check_not_empty("y_true")?;
        data.scores.check_probabilities("y_prob")?;
        let seen = classes.labels();
        let known = data.all_classes.unwrap_or(&seen);
        let columns = self.columns().of(known, width)?;
        let columns: Vec<u32> =
            seen.iter().map(|label| columns[known.binary_search(label).unwrap_or(0)]).collect();
        self.columns().warn_if_unsorted(width);
        let (mut confidences, mut came_true) = (zeros::<f64>(rows, 1)?, zeros::<bool>(rows, 1)?);
        let step = TASK_VALUES.div_ceil(width);
        let tasks = pieces(0..rows, step).zip(confidences.chunks_mut(step).zip(came_true.chunks_mut(step)));
        for_each(tasks, Default::default, |(scores, codes), (rows, (confidences, came_true))| {
            let samples =
                data.scores.lend_rows(rows.clone(), scores).chunks(width).zip(classes.lend(rows, codes));
            for ((row, &class), (confidence, came_true)) in samples.zip(confidences.iter_mut().zip(came_true))
            {
                // Of tied classes the first is the predicted one, as for an argmax.
                let top = (1..width).fold(0, |top, column| if row[column] > row[top] { column } else { top });
                let (predicted, at) = if width > 2 { (top, top) } else { (1, width - 1) };
                (*confidence, *came_true) = (row[at], columns[class as usize] as usize == predicted);
            }
            Ok(())
        })?;
        let mut scores = Values::from(&confidences);
        scores.epsilon = data.scores.epsilon;
        let binary = ClassScores { weights: data.weights, ..ClassScores::new(&came_true, scores) };
        let bins = bins::fill(&Problem::for_label(&binary, None)?, self.n_bins, self.strategy)?;
        let total: f64 = bins.iter().map(|bin| bin.weight).sum();
        data.weights.check_sum(total).and(Weights::check_total(total))?;
        Ok(bins.iter().map(|bin| (bin.positives - bin.probability).abs()).sum::<f64>() / total)
    }
}
