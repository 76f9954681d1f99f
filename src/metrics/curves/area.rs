//! The area under the ROC or the precision-recall curve of each column, and the average of those.

use super::problem::{Problem, Scratch};
use super::ranked::{Ranked, precision};
use crate::input::{Weights, weighted_mean};
use crate::metrics::options::require;
use crate::metrics::score::{Average, Score};
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::{Wide, scale_towards};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::Result;
use crate::runtime::{self, Warning, warn};

pub fn check_average(average: Average) -> Result<()> {
    require(
        average != Average::Binary,
        "average",
        "'micro', 'macro', 'weighted', 'samples' or None",
        "'binary'",
    )
}

#[derive(Clone, Copy)]
pub enum Area {
    /// Up to this false positive rate.
    Roc(f64),
    PrecisionRecall,
}

impl Area {
    /// `None` if a class that it needs is absent.
    pub fn of(self, ranked: &Ranked) -> Result<Option<f64>> {
        let ([negatives, positives], start) = (ranked.totals, (0.0, [0.0; 2]));
        match self {
            Self::Roc(max_fpr) if negatives > 0.0 && positives > 0.0 => {
                // Powers of two keep products in range, and counts exact.
                let scales = ranked.totals.map(|total| scale_towards(total, 0));
                let limit = if max_fpr < 1.0 { max_fpr * negatives * scales[0] } else { f64::INFINITY };
                let (area, last) = ranked.walk(true, start, move |(mut area, last), _, passed| {
                    let [x, y] = [passed[0] * scales[0], passed[1] * scales[1]];
                    if x <= limit {
                        area += (x - last[0]) * (y + last[1]);
                    } else if last[0] < limit {
                        area += (limit - last[0])
                            * (2.0 * last[1] + (y - last[1]) * ((limit - last[0]) / (x - last[0])));
                    }
                    (area, [x, y])
                })?;
                Ok(self.normalised(area, last))
            }
            Self::PrecisionRecall if positives != 0.0 => {
                let (area, last) = ranked.walk(true, start, |(area, last), _, passed| {
                    (area + (passed[1] - last[1]) * precision(passed), passed)
                })?;
                Ok(self.normalised(area, last))
            }
            _ => Ok(None),
        }
    }

    /// The area from its sum over the steps of the curve, and the total weights of negatives and positives.
    pub fn normalised(self, sum: f64, [negatives, positives]: [f64; 2]) -> Option<f64> {
        let area = match self {
            Self::Roc(max_fpr) if negatives > 0.0 && positives > 0.0 => {
                let area = sum / (2.0 * negatives * positives);
                // McClish's correction puts chance at 1/2 for any limit.
                if max_fpr < 1.0 { 0.5 + (area / max_fpr - max_fpr / 2.0) / (2.0 - max_fpr) } else { area }
            }
            Self::PrecisionRecall if positives != 0.0 => (sum / positives).max(0.0),
            _ => return None,
        };
        Some(if area > 1.0 && area < 1.0 + 1e-9 { 1.0 } else { area })
    }

    fn if_undefined(self) -> f64 {
        if matches!(self, Self::Roc(_)) { f64::NAN } else { 0.0 }
    }

    pub fn warn(self) {
        warn(match self {
            Self::Roc(_) => Warning::OneTrueClass { metric: "ROC AUC" },
            Self::PrecisionRecall => Warning::NoPositives { consequence: "average precision is 0" },
        });
    }

    pub fn averaged(self, problem: &Problem<'_>, average: Average) -> Result<Score> {
        let (rows, columns) = problem.scores.shape();
        let average = if columns == 1 { Average::Micro } else { average };
        let of_columns = |scratch: &mut Scratch, columns| {
            let ranked = problem.rank(columns, scratch)?;
            Ok((self.of(ranked)?, ranked.totals[1]))
        };
        let each = match average {
            Average::Samples => return self.over_samples(problem).map(Score::One),
            Average::Micro => vec![of_columns(&mut Scratch::default(), 0..columns)?],
            _ => runtime::alone_if(rows * columns < 1 << 12, || {
                runtime::map(pieces(0..columns, 1), Scratch::default, of_columns)
            })?,
        };
        Ok(self.combine(&each, average))
    }

    /// The average of each column's area, which comes with the weight of its positives.
    pub fn combine(self, each: &[(Option<f64>, f64)], average: Average) -> Score {
        if each.iter().any(|(area, _)| area.is_none()) {
            self.warn();
        }
        let areas = each.iter().map(|(area, support)| (area.unwrap_or(self.if_undefined()), *support));
        match average {
            Average::None => Score::Each(areas.map(|(area, _)| area).collect()),
            Average::Weighted => Score::One(
                weighted_mean("y_true", areas.map(|(area, support)| (area.into(), support.into())))
                    .unwrap_or(0.0),
            ),
            _ => Score::One(areas.map(|(area, _)| area).sum::<f64>() / each.len() as f64),
        }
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

    pub fn of_samples(self, ranked: &mut Ranked, scores: &[f64], positive: &[bool]) -> Result<Option<f64>> {
        ranked.reset(scores.len(), false)?;
        ranked.push(scores, positive, None);
        ranked.sort()?;
        self.of(ranked)
    }
}
