//! The area under the ROC curve and average precision, for any number of classes.

use super::problem::{Problem, Scratch, Truth};
use super::ranked::Ranked;
use super::retained::RetainedScores;
use crate::input::{
    ClassScores, Label, Partition, Weights, check_sorted, class_columns, listed, weighted_mean,
};
use crate::metrics::score::{Average, Score};
use crate::numeric::grown;
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::{Wide, scale_towards};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::{self, warn};
use crate::statistics::retained::from_retained_rows;

#[derive(Clone, Copy)]
enum Area {
    /// Up to this false positive rate.
    Roc(f64),
    PrecisionRecall,
}

impl Area {
    /// `None` if a class that it needs is absent.
    fn of(self, ranked: &Ranked) -> Result<Option<f64>> {
        let ([negatives, positives], start) = (ranked.totals, (0.0, [0.0; 2]));
        match self {
            Self::Roc(max_fpr) if negatives > 0.0 && positives > 0.0 => {
                // Powers of two keep products in range, and counts exact.
                let scales = ranked.totals.map(|total| scale_towards(total, 0));
                let limit = if max_fpr < 1.0 { max_fpr * negatives * scales[0] } else { f64::INFINITY };
                let (area, last) = ranked.walk::<true, _>(start, move |(mut area, last), _, passed| {
                    let [x, y] = [passed[0] * scales[0], passed[1] * scales[1]];
                    if x <= limit {
                        area += (x - last[0]) * (y + last[1]);
                    } else if last[0] < limit {
                        area += (limit - last[0])
                            * (2.0 * last[1] + (y - last[1]) * ((limit - last[0]) / (x - last[0])));
                    }
                    (area, [x, y])
                })?;
                let area = area / (2.0 * last[0] * last[1]);
                // McClish's correction puts chance at 1/2 for any limit.
                Ok(Some(if max_fpr < 1.0 {
                    0.5 + (area / max_fpr - max_fpr / 2.0) / (2.0 - max_fpr)
                } else {
                    area
                }))
            }
            Self::PrecisionRecall if positives != 0.0 => {
                let (area, last) = ranked.walk::<true, _>(start, |(area, last), _, passed| {
                    (area + (passed[1] - last[1]) * super::points::precision(passed), passed)
                })?;
                Ok(Some((area / last[1]).max(0.0)))
            }
            _ => Ok(None),
        }
        .map(|area| area.map(|area| if area > 1.0 && area < 1.0 + 1e-9 { 1.0 } else { area }))
    }

    fn if_undefined(self) -> f64 {
        if matches!(self, Self::Roc(_)) { f64::NAN } else { 0.0 }
    }

    fn warn(self) {
        warn(match self {
            Self::Roc(_) => Warning::Undefined(
                "ROC AUC needs positives and negatives in y_true, and is NaN without".into(),
            ),
            Self::PrecisionRecall => {
                Warning::Suspicious("average precision needs a positive in y_true, and is 0 without".into())
            }
        });
    }

    fn averaged(self, problem: &Problem<'_>, average: Average) -> Result<Score> {
        let (rows, columns) = problem.scores.shape();
        let average = if columns == 1 && average != Average::Binary { Average::Micro } else { average };
        let of_columns = |scratch: &mut Scratch, columns| {
            let ranked = problem.rank(columns, scratch)?;
            Ok((self.of(ranked)?, ranked.totals[1]))
        };
        let each = match average {
            Average::Binary => {
                return Err(Error::parameter(
                    "average",
                    "'micro', 'macro', 'weighted', 'samples' or None",
                    "'binary'",
                ));
            }
            Average::Samples => return self.over_samples(problem).map(Score::One),
            Average::Micro => vec![of_columns(&mut Scratch::default(), 0..columns)?],
            _ => runtime::alone_if(rows * columns < 1 << 12, || {
                runtime::map(pieces(0..columns, 1), Scratch::default, of_columns)
            })?,
        };
        if each.iter().any(|(area, _)| area.is_none()) {
            self.warn();
        }
        let areas = each.iter().map(|(area, support)| (area.unwrap_or(self.if_undefined()), *support));
        Ok(match average {
            Average::None => Score::Each(areas.map(|(area, _)| area).collect()),
            Average::Weighted => Score::One(
                weighted_mean("y_true", areas.map(|(area, support)| (area.into(), support.into())))
                    .unwrap_or(0.0),
            ),
            _ => Score::One(areas.map(|(area, _)| area).sum::<f64>() / each.len() as f64),
        })
    }

    fn over_samples(self, problem: &Problem<'_>) -> Result<f64> {
        let (rows, columns) = problem.scores.shape();
        let sum = |rows| {
            let (mut total, mut undefined, mut failure) = (WeightedSum::default(), false, Ok(()));
            problem.for_each_block(
                rows,
                0..columns,
                &mut Scratch::default(),
                |ranked, scores, positive, weights| {
                    for (row, (scores, positive)) in
                        scores.chunks(columns).zip(positive.chunks(columns)).enumerate()
                    {
                        let weight = Wide::from(weights.map_or(1.0, |weights| weights[row * columns]));
                        match self.of_samples(ranked, scores, positive) {
                            Ok(_) if weight.is_zero() => {}
                            Ok(area) => {
                                undefined |= area.is_none();
                                total.add(WeightedSum {
                                    sum: weight * area.unwrap_or(self.if_undefined()),
                                    weight,
                                });
                            }
                            Err(error) => failure = Err(error),
                        }
                    }
                },
            )?;
            failure.map(|()| (total, undefined))
        };
        let (total, undefined) = reduce(rows, task_rows(rows, 16 * columns, 1), sum, |whole, part| {
            whole.0.add(part.0);
            whole.1 |= part.1;
        })?;
        if undefined {
            self.warn();
        }
        Weights::mean_or_sum(total, true)
    }

    fn of_samples(self, ranked: &mut Ranked, scores: &[f64], positive: &[bool]) -> Result<Option<f64>> {
        ranked.reset(scores.len(), false)?;
        ranked.push(scores, positive, None);
        ranked.sort()?;
        self.of(ranked)
    }
}

/// How ROC AUC treats more than two classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MultiClass {
    /// It refuses them.
    #[default]
    Raise,
    /// Each class against the rest.
    OneVsRest,
    /// Each pair of classes (Hand and Till, 2001). Weights are refused.
    OneVsOne,
}

/// The chance that a positive outscores a negative, ties counting half. In [0, 1].
///
/// Of two classes the greater is positive. With one it is NaN, and warns. More need rows of probabilities.
#[derive(Debug, Clone)]
pub struct RocAucScore {
    /// How the columns of multiclass or multilabel data are combined.
    pub average: Average,
    /// Gives the standardised area up to this false positive rate, in (0, 1]. Refused for multiclass data.
    pub max_fpr: Option<f64>,
    /// How more than two classes are treated.
    pub multi_class: MultiClass,
    /// All classes of multiclass data, sorted; needed if the truth lacks some.
    pub labels: Option<Vec<Label>>,
}

impl RocAucScore {
    fn score(&self, data: &ClassScores<'_>) -> Result<Score> {
        let max_fpr = self.max_fpr.unwrap_or(1.0);
        if !(max_fpr > 0.0 && max_fpr <= 1.0) {
            return Err(Error::parameter("max_fpr", "in (0, 1]", max_fpr));
        }
        if let Some(problem) = Problem::multilabel(data)? {
            return Area::Roc(max_fpr).averaged(&problem, self.average);
        }
        let classes = data.classes()?;
        let seen = classes.labels();
        let greatest = seen.last().ok_or(Error::Empty { argument: "y_true" })?;
        if seen.len() <= 2 && data.scores.columns() <= 2 {
            return Area::Roc(max_fpr).averaged(&Problem::binary(data, classes, greatest)?, self.average);
        }
        self.check_multiclass(data)?;
        let columns = class_columns(&seen, self.labels.as_deref(), (data.name, data.scores.columns()))?;
        let problem = Problem::new(data, Truth::Classes(classes, columns))?;
        check_rows_sum_to_one(data)?;
        match (&problem.truth, self.multi_class) {
            (Truth::Classes(classes, columns), MultiClass::OneVsOne) => {
                one_vs_one(data, classes, columns, self.average).map(Score::One)
            }
            _ => Area::Roc(1.0).averaged(&problem, self.average),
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
    classes.to_vec().into_iter().zip(0u32..).for_each(|(class, row)| members[class as usize].push(row));
    let against_others = |(ranked, [column, scores], positive): &mut (Ranked, [Vec<f64>; 2], Vec<bool>),
                          own: usize| {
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
    let each = runtime::alone_if(classes.rows() * members.len() < 1 << 12, || {
        runtime::map(0..members.len(), Default::default, against_others)
    })?;
    each.into_iter().for_each(|part| total.add(part));
    if members.len() < 2 {
        Area::Roc(1.0).warn();
    }
    Ok((total.sum / total.weight).value())
}

/// The sum over thresholds of the precision times the gain in recall. In [0, 1]; 0, with a warning, without positives.
#[derive(Debug, Clone)]
pub struct AveragePrecisionScore {
    /// How the columns of multiclass or multilabel data are combined.
    pub average: Average,
    /// The positive one of two classes. It must be 1 for other data.
    pub pos_label: Label,
}

impl AveragePrecisionScore {
    fn score(&self, data: &ClassScores<'_>) -> Result<Score> {
        let problem = match Problem::multilabel(data)? {
            Some(problem) => problem,
            None => {
                let classes = data.classes()?;
                match classes.labels() {
                    seen if seen.len() > 2 => {
                        let columns = class_columns(&seen, None, (data.name, data.scores.columns()))?;
                        Problem::new(data, Truth::Classes(classes, columns))?
                    }
                    seen if seen.len() == 2 && !seen.contains(&self.pos_label) => {
                        return Err(Error::input(
                            "pos_label",
                            format!("is {}, but the labels are {}", self.pos_label, listed(&seen)),
                        ));
                    }
                    _ => Problem::binary(data, classes, &self.pos_label)?,
                }
            }
        };
        if problem.scores.columns() > 1 && self.pos_label.whole() != Some(1) {
            return Err(Error::input(
                "pos_label",
                "applies to two classes only, and must otherwise be left at 1",
            ));
        }
        Area::PrecisionRecall.averaged(&problem, self.average)
    }
}

from_retained_rows!(ClassScores, RetainedScores: RocAucScore => Score, AveragePrecisionScore => Score);
