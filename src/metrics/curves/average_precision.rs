//! Average precision, for any number of classes.

use super::area::{Area, check_average};
use super::problem::{Problem, Truth, check_columns_for};
use crate::input::{ClassScores, Label, class_columns, listed};
use crate::metrics::metric::{Run, metric};
use crate::metrics::score::{Average, Score};
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::Resamples;
use crate::statistics::retained::{AllScores, RetainedScores};

metric! {
    /// The sum over thresholds of the precision times the gain in recall. In [0, 1]; 0, with a warning, without positives.
    AveragePrecisionScore {
        /// How the columns of multiclass or multilabel data are combined.
        average: Average = Average::Macro,
        /// The positive one of two classes. It must be 1 for other data.
        pos_label: Label = 1.into(),
    }: "average_precision_score" in ZERO_TO_ONE -> Score;
    statistic: AllScores = |_| AllScores;
    of_rows: |metric, data| {
        data.in_exact_order(|data, _| Area::PrecisionRecall.averaged(&metric.problem(data)?, metric.average))
    };

    fn check(&self) -> Result<()> {
        check_average(self.average)
    }

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        let (data, classes) = (batch.view(), batch.classes_with(earlier));
        check_columns_for(&classes, &data).and(self.check_pos_label(&classes, &data))
    }

    fn classes(&self, rows: &RetainedScores) -> Option<Vec<Label>> {
        Some(rows.classes_with(rows))
    }

    fn of_slices(&self, rows: &RetainedScores, runs: &[Run<'_>]) -> Result<Vec<Option<f64>>> {
        rows.view().in_exact_order(|data, _| Area::PrecisionRecall.of_slices(&self.problem(data)?, runs))
    }

    fn of_resamples(&self, rows: &RetainedScores, resamples: Resamples<'_>) -> Result<Option<Vec<Score>>> {
        rows.view().in_exact_order(|data, _| Area::PrecisionRecall.of_resamples(&self.problem(data)?, self.average, resamples))
    }
}

impl AveragePrecisionScore {
    fn check_pos_label(&self, classes: &[Label], data: &ClassScores<'_>) -> Result<()> {
        match data.scores.columns() {
            1 if classes.len() == 2 && !classes.contains(&self.pos_label) => Err(Error::input(
                "pos_label",
                format!("is {}, but the labels are {}", self.pos_label, listed(classes)),
            )),
            2.. if self.pos_label.whole() != Some(1) => {
                Err(Error::input("pos_label", "applies to two classes only, and must otherwise be left at 1"))
            }
            _ => Ok(()),
        }
    }

    fn problem<'a>(&self, data: &'a ClassScores<'_>) -> Result<Problem<'a>> {
        if let Some(problem) = Problem::multilabel(data)? {
            return self.check_pos_label(&[], data).map(|()| problem);
        }
        let classes = data.classes()?;
        let seen = classes.labels();
        let problem = if data.all_classes.unwrap_or(&seen).len() > 2 {
            let columns = class_columns(&seen, data.all_classes, (data.name, data.scores.columns()))?;
            Problem::new(data, Truth::Classes(classes, columns))?
        } else {
            Problem::binary(data, classes, &self.pos_label)?
        };
        self.check_pos_label(&seen, data).map(|()| problem)
    }
}
