//! One validating pass that sums a loss of each row's scores and true column, eight rows at a time.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::indicator::{self, CellLoss};
use crate::input::{ClassScores, Label, Partition, Values, Weights, is_label_set, united};
use crate::metrics::score::too_few;
use crate::numeric::simd::{LANES, all_within, first_lanes, load, vectorised};
use crate::numeric::sums::{WeightedSum, sums_of_others};
use crate::numeric::wide::Wide;
use crate::numeric::{grown, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, Warning, same_size};
use crate::runtime::{checkpoint, warn};
use crate::statistics::summary::Summary;

/// Eight rows of scores, one a lane.
#[derive(Clone, Copy)]
pub struct Rows<'a, S: Simd> {
    /// Column after column, `stride` apart.
    scores: &'a [f64],
    stride: usize,
    pub width: usize,
    /// Each row's true column.
    pub truth: f64x8<S>,
}

impl<S: Simd> Rows<'_, S> {
    /// The scores in a column, and the rows for which it is the true one.
    #[inline(always)]
    pub fn column(&self, column: usize) -> (f64x8<S>, mask64x8<S>) {
        (load(self.truth.simd, &self.scores[column * self.stride..]), self.truth.simd_eq(column as f64))
    }

    /// The score of the true class.
    #[inline(always)]
    pub fn own(&self) -> f64x8<S> {
        let mut own = self.truth;
        for column in 0..self.width {
            let (scores, is_true) = self.column(column);
            own = is_true.select(scores, own);
        }
        own
    }
}

pub trait RowLoss: Sync {
    /// Whether scores must lie in [0, 1], and should sum to 1.
    const PROBABILITIES: bool;

    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S>;
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S>;
}

/// Whether more rows, and so more labels, may follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Batch,
    Whole,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Class {
    pub weight: Wide,
    /// From batches that did not show which column is this label's: its loss for each column.
    undecided: Vec<Wide>,
}

impl Class {
    fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.undecided.resize(self.undecided.len().max(other.undecided.len()), Wide::ZERO);
        self.undecided.iter_mut().zip(other.undecided).for_each(|(ours, theirs)| *ours += theirs);
    }
}

/// The weighted sum of a loss, and the labels that it was taken over.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassLosses {
    pub(super) labels: Vec<Label>,
    pub(super) classes: Vec<Class>,
    pub(super) total: WeightedSum,
    pub(super) rows: usize,
    pub(super) width: usize,
    pub(super) epsilon: f64,
    /// Whether any score lies outside [0, 1].
    pub(super) has_margins: bool,
    /// Whether any row of probabilities does not sum to 1.
    pub(super) unnormalised: bool,
    /// Whether the truth was a matrix, in which a sample may have any number of classes.
    pub(super) is_indicator: bool,
}

/// How far from 1 a row of probabilities may sum without a warning.
pub fn sum_tolerance(scores: &Values<'_>) -> f64 {
    scores.epsilon.sqrt() + 1e-8
}

pub struct Pass<'a, L> {
    pub loss: L,
    pub columns: Columns<'a>,
    pub weigh_classes: bool,
}

impl<L: RowLoss + CellLoss> Pass<'_, L> {
    /// Also takes a truth of one-hot rows.
    pub fn run_on_any_truth(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        // A D2 score of one sample is NaN rather than an error, although its classes cannot match the columns.
        let extent = if self.weigh_classes && data.truth.len() == 1 { Extent::Batch } else { extent };
        indicator::losses(&self.loss, data)?.map_or_else(|| self.run(data, extent), Ok)
    }
}

impl<L: RowLoss> Pass<'_, L> {
    pub fn run(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        let (partition, width) = (data.classes()?, data.scores.columns());
        let (rows, labels) = (partition.rows(), partition.labels());
        if rows == 0 {
            return Ok(ClassLosses::default());
        }
        // With labels missing, each of those present may stand up to that many columns further right.
        let (columns, missing) = if extent == Extent::Batch && self.columns.are_open(&labels, width) {
            ((0..labels.len() as u32).collect(), width.max(2) - labels.len())
        } else {
            (self.columns.of(&labels, width)?, 0)
        };
        let task = |rows| self.sum(data, &partition, rows, &columns, missing);
        let kept = labels.len() * if missing > 0 { width } else { 1 };
        let mut losses = reduce(rows, task_rows(rows, width, kept), task, ClassLosses::absorb)?;
        if data.weights.0.is_none() {
            losses
                .classes
                .iter_mut()
                .zip(&partition.sizes)
                .for_each(|(class, &size)| class.weight = (size as f64).into());
        }
        losses.completed(data, labels)
    }

    fn sum(
        &self,
        data: &ClassScores<'_>,
        partition: &Partition<'_>,
        rows: Range<usize>,
        columns: &[u32],
        missing: usize,
    ) -> Result<ClassLosses> {
        let (width, by_column) = (data.scores.columns(), data.scores.transposed());
        let class = || {
            Ok(Class { weight: Wide::ZERO, undecided: zeros(if missing > 0 { width.max(2) } else { 0 }, 1)? })
        };
        let mut sums = ClassLosses {
            classes: columns.iter().map(|_| class()).collect::<Result<_>>()?,
            ..ClassLosses::default()
        };
        let in_order = columns.iter().zip(0..).all(|(&column, class)| column == class);
        let tolerance = sum_tolerance(&data.scores);
        let ([mut scores, mut weights, mut losses], mut classes) =
            ([vec![], vec![], vec![]], Default::default());
        for rows in pieces(rows, (2048 / width).clamp(1, 1024).next_multiple_of(LANES)) {
            let (scores, classes) = (
                by_column.lend(0..width, rows.clone(), &mut scores),
                partition.lend(rows.clone(), &mut classes),
            );
            let (weights, losses) = (
                data.weights.lend(rows.clone(), &mut weights),
                grown(&mut losses, rows.len().next_multiple_of(LANES)),
            );
            if !vectorised!(_ => all_within(scores, 0.0, 1.0)) {
                sums.has_margins = true;
                if L::PROBABILITIES {
                    data.scores.check_probabilities(data.name)?;
                } else if !vectorised!(_ => all_within(scores, f64::MIN, f64::MAX)) {
                    data.scores.check_finite(data.name)?;
                }
            }
            let weight = |row: usize| Wide::from(weights.map_or(1.0, |weights| weights[row]));
            for shift in 0..=missing {
                sums.unnormalised |= vectorised!(simd => {
                                    true_columns(classes, (!in_order).then_some(columns), shift as u32, losses);
                self.replace_truth_by_loss(simd, scores, width, losses) > tolerance
                                });
                if missing > 0 {
                    checkpoint()?;
                    for (row, &class) in classes.iter().enumerate().filter(|(row, _)| !weight(*row).is_zero())
                    {
                        sums.classes[class as usize].undecided[class as usize + shift] +=
                            weight(row) * losses[row];
                    }
                }
            }
            let block = WeightedSum::of(&losses[..rows.len()], weights);
            sums.total.add(if missing > 0 { WeightedSum { sum: Wide::ZERO, ..block } } else { block });
            if self.weigh_classes && weights.is_some() {
                classes
                    .iter()
                    .enumerate()
                    .for_each(|(row, &class)| sums.classes[class as usize].weight += weight(row));
            }
        }
        Ok(sums)
    }

    /// Returns how far a row of probabilities is from summing to 1, at worst.
    #[inline(always)]
    fn replace_truth_by_loss<S: Simd>(
        &self,
        simd: S,
        scores: &[f64],
        width: usize,
        losses: &mut [f64],
    ) -> f64 {
        let (stride, zero) = (scores.len() / width, f64x8::splat(simd, 0.0));
        let mut worst = zero;
        for (first, losses) in (0..).step_by(LANES).zip(losses.as_chunks_mut::<LANES>().0) {
            let rows = Rows { scores: &scores[first..], stride, width, truth: load(simd, losses) };
            if width == 1 {
                self.loss.binary(rows.column(0).0, rows.truth.simd_eq(1.0)).store_array(losses);
                continue;
            }
            self.loss.multiclass(rows).store_array(losses);
            if L::PROBABILITIES {
                let mut excess = zero - 1.0;
                for column in 0..width {
                    excess += rows.column(column).0;
                }
                worst = worst.max(first_lanes(simd, stride - first).select(excess.abs(), zero));
            }
        }
        worst.reduce_max()
    }
}

#[inline(always)]
fn true_columns(classes: &[u32], columns: Option<&[u32]>, shift: u32, out: &mut [f64]) {
    for (out, &class) in out.iter_mut().zip(classes) {
        *out = f64::from(columns.map_or(class + shift, |columns| columns[class as usize]));
    }
}

impl ClassLosses {
    pub(super) fn completed(self, data: &ClassScores<'_>, labels: Vec<Label>) -> Result<Self> {
        if !self.total.weight.value().is_finite() {
            data.weights.check_finite()?;
        }
        let (rows, width) = data.scores.shape();
        Ok(if rows == 0 {
            Self::default()
        } else {
            Self { labels, rows, width, epsilon: data.scores.epsilon, ..self }
        })
    }

    /// Adds losses over the same labels.
    pub(super) fn absorb(&mut self, other: Self) {
        self.classes.iter_mut().zip(other.classes).for_each(|(ours, theirs)| ours.add(theirs));
        self.total.add(other.total);
        self.rows = self.rows.saturating_add(other.rows);
        self.epsilon = self.epsilon.max(other.epsilon);
        self.has_margins |= other.has_margins;
        self.unnormalised |= other.unnormalised;
        self.is_indicator |= other.is_indicator;
    }

    /// The loss of all rows, now that all labels are known.
    pub(super) fn total(&self, columns: Columns<'_>) -> Result<WeightedSum> {
        if self.labels.is_empty() {
            return Err(Error::Empty { argument: "y_true" });
        }
        let mut total = self.total;
        for (class, column) in self.classes.iter().zip(columns.of(&self.labels, self.width)?) {
            total.sum += class.undecided.get(column as usize).copied().unwrap_or_default();
        }
        if total.sum.is_zero() {
            Weights::check_total(total.weight)?;
        }
        columns.warn_if_unsorted(self.width);
        if self.unnormalised {
            warn(Warning::Suspicious(format!(
                "some rows of {} do not sum to 1, as probabilities do",
                columns.name
            )));
        }
        Ok(total)
    }

    /// `1 - loss / baseline`, where a class adds `baseline(its weight, that of the other samples)`.
    /// A constant target scores 1 for a mean loss of up to `certain`, and else 0.
    pub(super) fn explained(
        &self,
        columns: Columns<'_>,
        certain: f64,
        baseline: impl Fn(Wide, Wide) -> Wide,
    ) -> Result<f64> {
        if self.rows > 0 && too_few(self.rows, "D2") {
            return Ok(f64::NAN);
        }
        let total = self.total(columns)?;
        Weights::check_total(total.weight)?;
        let columns = columns.of(&self.labels, self.width)?;
        let mut weights = vec![Wide::ZERO; columns.iter().max().map_or(0, |&last| last as usize + 1)];
        self.classes.iter().zip(columns).for_each(|(class, column)| weights[column as usize] += class.weight);
        let others = if self.is_indicator {
            weights.iter().map(|&own| total.weight - own).collect()
        } else {
            sums_of_others(weights.iter().copied())
        };
        let varied =
            weights.into_iter().zip(others).filter(|(own, others)| !own.is_zero() && !others.is_zero());
        let null: Wide = varied.map(|(own, others)| baseline(own, others)).sum();
        if null.is_zero() {
            return Ok(f64::from((total.sum / total.weight).value() <= certain));
        }
        // Predicting the frequencies scores 0, although the two sums round differently.
        let score = 1.0 - (total.sum / null).value();
        Ok(if score.abs() <= 4.0 * f64::EPSILON { 0.0 } else { score })
    }
}

impl Summary for ClassLosses {
    const KIND: &str = "class losses";

    fn merge(&mut self, mut other: Self) -> Result<()> {
        if self.labels.is_empty() {
            *self = other;
        } else if !other.labels.is_empty() {
            same_size("columns", ("the scores", other.width), ("the earlier data", self.width))?;
            let (labels, [ours, theirs]) = united("y_true", &self.labels, &other.labels)?;
            if labels.len() > self.width.max(2) {
                same_size("classes", ("y_true", labels.len()), ("the scores", self.width.max(2)))?;
            }
            self.classes = crate::input::spread(&mut self.classes, &ours, labels.len());
            other.classes = crate::input::spread(&mut other.classes, &theirs, labels.len());
            self.labels = labels;
            self.absorb(other);
        }
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        let columns = self.width.max(2);
        is_label_set(&self.labels)
            && self.labels.len() == self.classes.len()
            && self.labels.len() <= columns
            && [self.rows == 0, self.width == 0] == [self.labels.is_empty(); 2]
            && self.classes.iter().all(|class| [0, columns].contains(&class.undecided.len()))
    }
}
