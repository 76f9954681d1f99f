//! The area under the ROC curve, for any number of classes.

use super::area::{Area, check_average};
use super::problem::{Problem, Truth, check_columns_for};
use super::ranked::Ranked;
use crate::input::{ClassScores, Label, Partition, check_sorted, class_columns};
use crate::metrics::metric::{Run, metric};
use crate::metrics::options::{choices, require};
use crate::metrics::score::{Average, Score};
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::Wide;
use crate::numeric::{check_room, grown};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::Resamples;
use crate::statistics::retained::{AllScores, RetainedScores};

/// How ROC AUC treats more than two classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MultiClass {
    /// It refuses them.
    #[default]
    Raise,
    /// Each class against the rest.
    OneVsRest,
    /// Each pair of classes (Hand and Till, 2001). Weights are refused.
    OneVsOne,
}

choices!(MultiClass { "raise" => Raise, "ovr" => OneVsRest, "ovo" => OneVsOne });

metric! {
    /// The chance that a positive outscores a negative, ties counting half. In [0, 1].
    ///
    /// Of two classes the greater is positive. With one it is NaN, and warns. More need rows of probabilities.
    RocAucScore {
        /// How the columns of multiclass or multilabel data are combined.
        average: Average = Average::Macro,
        /// Gives the standardised area up to this false positive rate, in (0, 1]. Refused for multiclass data.
        max_fpr: Option<f64> = None,
        /// How more than two classes are treated.
        multi_class: MultiClass = MultiClass::Raise,
        /// All classes of multiclass data, sorted; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "roc_auc_score" in ZERO_TO_ONE -> Score;
    statistic: AllScores = |_| AllScores;
    of_rows: |metric, data| data.in_exact_order(|data, _| metric.score(data));

    fn check(&self) -> Result<()> {
        let max_fpr = self.max_fpr.unwrap_or(1.0);
        require(max_fpr > 0.0 && max_fpr <= 1.0, "max_fpr", "in (0, 1]", max_fpr).and(check_average(self.average))
    }

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        let (data, classes) = (batch.view(), batch.classes_with(earlier));
        if classes.len() > 2 || (data.scores.columns() > 2 && data.truth.indicator().is_none()) {
            self.check_multiclass(&data)?;
            check_rows_sum_to_one(&data)?;
            self.labels.as_deref().map(|labels| class_columns(&classes, Some(labels), (data.name, data.scores.columns()))).transpose()?;
        }
        check_columns_for(&classes, &data)
    }

    fn classes(&self, rows: &RetainedScores) -> Option<Vec<Label>> {
        Some(self.labels.clone().unwrap_or_else(|| rows.classes_with(rows)))
    }

    fn of_slices(&self, rows: &RetainedScores, runs: &[Run<'_>]) -> Result<Vec<Option<f64>>> {
        rows.view().in_exact_order(|data, _| self.area().of_slices(&self.problem(data)?, runs))
    }

    fn of_resamples(&self, rows: &RetainedScores, resamples: Resamples<'_>) -> Result<Option<Vec<Score>>> {
        rows.view().in_exact_order(|data, _| match self.problem(data)? {
            problem if self.is_one_vs_one(&problem) => Ok(None),
            problem => self.area().of_resamples(&problem, self.average, resamples),
        })
    }
}

impl RocAucScore {
    fn problem<'a>(&self, data: &'a ClassScores<'_>) -> Result<Problem<'a>> {
        if let Some(problem) = Problem::multilabel(data)? {
            return Ok(problem);
        }
        let classes = data.classes()?;
        let seen = classes.labels();
        let greatest = seen.last().ok_or(Error::Empty { argument: "y_true" })?;
        if seen.len() <= 2 && data.scores.columns() <= 2 {
            return Problem::binary(data, classes, greatest);
        }
        self.check_multiclass(data)?;
        let columns = class_columns(
            &seen,
            self.labels.as_deref().or(data.all_classes),
            (data.name, data.scores.columns()),
        )?;
        let problem = Problem::new(data, Truth::Classes(classes, columns))?;
        check_rows_sum_to_one(data).map(|()| problem)
    }

    fn area(&self) -> Area {
        Area::Roc(self.max_fpr.unwrap_or(1.0))
    }

    fn is_one_vs_one(&self, problem: &Problem<'_>) -> bool {
        self.multi_class == MultiClass::OneVsOne
            && matches!(problem.truth, Truth::Classes(..))
            && problem.scores.columns() > 1
    }

    fn score(&self, data: &ClassScores<'_>) -> Result<Score> {
        let problem = self.problem(data)?;
        match &problem.truth {
            Truth::Classes(classes, columns) if self.is_one_vs_one(&problem) => {
                one_vs_one(data, classes, columns, self.average).map(Score::One)
            }
            _ => self.area().averaged(&problem, self.average),
        }
    }

    fn check_multiclass(&self, data: &ClassScores<'_>) -> Result<()> {
        let refuse = |argument, reason| Err(Error::input(argument, reason));
        match (self.multi_class, self.average) {
            _ if self.max_fpr.is_some_and(|limit| limit < 1.0) => {
                refuse("max_fpr", "does not apply to more than two classes")
            }
            (MultiClass::Raise, _) => {
                refuse("multi_class", "must be 'ovr' or 'ovo' for more than two classes")
            }
            (_, Average::Samples) => refuse("average", "can be 'samples' for multilabel data only"),
            (MultiClass::OneVsOne, Average::Micro) => {
                refuse("average", "must be 'macro' or 'weighted' for one-vs-one")
            }
            (MultiClass::OneVsOne, Average::None) => {
                Err(Error::Unsupported { what: "one-vs-one ROC AUC without an average" })
            }
            (MultiClass::OneVsOne, _) => data.weights.check_absent("one-vs-one ROC AUC"),
            _ => Ok(()),
        }?;
        check_sorted(self.labels.as_deref())
    }
}

fn check_rows_sum_to_one(data: &ClassScores<'_>) -> Result<()> {
    let ((rows, columns), tolerance) = (data.scores.shape(), 1.001e-5f64.max(2.0 * data.scores.epsilon));
    let check = |rows| {
        let mut scratch = vec![];
        pieces(rows, data.scores.block_rows()).try_for_each(|rows| {
            let sums = data
                .scores
                .lend_rows(rows.clone(), &mut scratch)
                .chunks(columns)
                .map(|row| row.iter().sum::<f64>());
            sums.zip(rows).find(|(sum, _)| (sum - 1.0).abs() > tolerance).map_or(Ok(()), |(sum, row)| {
                Err(Error::input(
                    data.name,
                    format!("must be probabilities for more than two classes, but row {row} sums to {sum}"),
                ))
            })
        })
    };
    reduce(rows, task_rows(rows, columns, 0), check, |(), ()| ())
}

/// The mean over ordered pairs of classes of the first one's area against the second.
fn one_vs_one(
    data: &ClassScores<'_>,
    classes: &Partition<'_>,
    columns: &[u32],
    average: Average,
) -> Result<f64> {
    let mut members = vec![vec![]; columns.len()];
    check_room(classes.rows(), size_of::<[u32; 3]>())?;
    classes.to_vec().into_iter().zip(0u32..).for_each(|(class, row)| members[class as usize].push(row));
    let against_others = |(ranked, [column, scores], positive): &mut (Ranked, [Vec<f64>; 2], Vec<bool>),
                          own: usize| {
        // Another thread may be making the same three copies.
        check_room(classes.rows(), 2 * size_of::<[f64; 4]>())?;
        let column =
            data.scores.lend(0..classes.rows(), columns[own] as usize..columns[own] as usize + 1, column);
        let mut total = WeightedSum::default();
        for other in (0..members.len()).filter(|&other| other != own) {
            runtime::checkpoint()?;
            scores.clear();
            scores.extend(members[own].iter().chain(&members[other]).map(|&row| column[row as usize]));
            let positive = grown(positive, scores.len());
            positive.fill(false);
            positive[..members[own].len()].fill(true);
            let weight = Wide::from(if average == Average::Weighted { scores.len() as f64 } else { 1.0 });
            total.add(WeightedSum {
                sum: weight * Area::Roc(1.0).of_samples(ranked, scores, positive)?.unwrap_or(f64::NAN),
                weight,
            });
        }
        Ok(total)
    };
    let mut total = WeightedSum::default();
    let each = runtime::single_threaded_if(classes.rows() * members.len() < 1 << 12, || {
        runtime::map(0..members.len(), Default::default, against_others)
    })?;
    each.into_iter().for_each(|part| total.add(part));
    if members.len() < 2 {
        Area::Roc(1.0).warn();
    }
    Ok((total.sum / total.weight).value())
}
