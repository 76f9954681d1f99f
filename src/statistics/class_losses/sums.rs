//! The total of a loss, kept so that classes which arrive later can still move the columns.

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::undecided::Undecided;
use crate::input::{ClassScores, Label, Union, Values, Weights, check_comparable, is_label_set};
use crate::numeric::sums::{WeightedSum, sums_of_others};
use crate::numeric::wide::Wide;
use crate::numeric::{check_room, collected};
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{Warning, warn};
use crate::statistics::Sums;
use crate::statistics::saved::long_list;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Class {
    pub weight: Wide,
    /// From batches that did not show which column is this label's.
    pub undecided: Undecided,
}

impl Class {
    fn add(&mut self, other: &Self) {
        self.weight += other.weight;
        self.undecided.add(&other.undecided);
    }
}

/// The weighted sum of a loss, and the labels that it was taken over.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassLosses {
    #[serde(deserialize_with = "long_list")]
    pub(crate) labels: Vec<Label>,
    #[serde(deserialize_with = "long_list")]
    pub(crate) classes: Vec<Class>,
    pub(crate) total: WeightedSum,
    pub(crate) rows: usize,
    pub(crate) width: usize,
    pub(crate) epsilon: f64,
    /// Whether any score lies outside [0, 1].
    pub(crate) has_margins: bool,
    /// Whether any row of probabilities does not sum to 1.
    pub(crate) unnormalised: bool,
    /// Whether the truth was a matrix, in which a sample may have any number of classes.
    pub(crate) is_indicator: bool,
}

/// How far from 0 and 1 probabilities are kept: their type's epsilon. That of bfloat16 would cut off much
/// of its range, which is float32's.
pub fn clipping(scores: &Values<'_>) -> f64 {
    if scores.epsilon > 1e-3 { f32::EPSILON.into() } else { scores.epsilon }
}

/// How far from 1 a row of probabilities may sum without a warning.
pub fn sum_tolerance(scores: &Values<'_>) -> f64 {
    scores.epsilon.sqrt() + 1e-8
}

impl ClassLosses {
    pub(crate) fn completed(self, data: &ClassScores<'_>, labels: Vec<Label>) -> Result<Self> {
        if !self.total.weight.value().is_finite() {
            data.weights.check_finite()?;
        }
        let (rows, width) = data.scores.shape();
        Ok(if rows == 0 {
            Self::default()
        } else {
            Self { labels, rows, width, epsilon: clipping(&data.scores), ..self }
        })
    }

    /// Adds those of `labels` that it lacks, as classes without samples.
    pub(crate) fn widen(&mut self, labels: &[Label]) -> Result<()> {
        if self.labels != labels {
            let Union { labels, places } = Union::of("y_true", &[&self.labels, labels])?;
            let mut classes = collected(labels.len(), labels.iter().map(|_| Class::default()))?;
            self.classes
                .drain(..)
                .zip(&places[0])
                .for_each(|(class, &place)| classes[place as usize] = class);
            (self.labels, self.classes) = (labels, classes);
        }
        Ok(())
    }

    /// Adds losses over the same labels.
    pub(crate) fn add_alike(&mut self, other: Self) {
        self.classes.iter_mut().zip(&other.classes).for_each(|(ours, theirs)| ours.add(theirs));
        self.add_totals(&other);
    }

    /// Adds admitted losses, in a time that depends on their classes alone unless they bring new ones.
    pub(super) fn add(&mut self, other: &Self) -> Result<()> {
        if other.labels.iter().any(|label| self.labels.binary_search(label).is_err()) {
            self.widen(&other.labels)?;
        }
        for (label, theirs) in other.labels.iter().zip(&other.classes) {
            self.classes[self.labels.partition_point(|ours| ours < label)].add(theirs);
        }
        self.width = self.width.max(other.width);
        self.add_totals(other);
        Ok(())
    }

    fn add_totals(&mut self, other: &Self) {
        self.total.add(other.total);
        self.rows = self.rows.saturating_add(other.rows);
        self.epsilon = self.epsilon.max(other.epsilon);
        self.has_margins |= other.has_margins;
        self.unnormalised |= other.unnormalised;
        self.is_indicator |= other.is_indicator;
    }

    /// The loss of all rows, now that all labels are known.
    pub(crate) fn total(&self, columns: &Columns) -> Result<WeightedSum> {
        if self.labels.is_empty() {
            return Err(Error::Empty { argument: "y_true" });
        }
        let mut total = self.total;
        for (class, column) in self.classes.iter().zip(columns.of(&self.labels, self.width)?) {
            total.sum += class.undecided.in_column(column as usize);
        }
        if total.sum.is_zero() {
            Weights::check_total(total.weight)?;
        }
        columns.warn_if_unsorted(self.width);
        if self.unnormalised {
            warn(Warning::Unnormalised { argument: columns.name });
        }
        Ok(total)
    }

    /// `1 - loss / baseline`, where a class adds `baseline(its weight, that of the other samples)`.
    /// A constant target scores 1 for a mean loss of up to `certain`, and else 0.
    pub(crate) fn explained(
        &self,
        columns: &Columns,
        certain: f64,
        baseline: impl Fn(Wide, Wide) -> Wide,
    ) -> Result<f64> {
        if self.rows == 1 {
            warn(Warning::TooFewSamples { metric: "D2" });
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

impl Sums for ClassLosses {
    const KIND: &str = "class losses";

    fn admit(&mut self, other: &Self) -> Result<()> {
        if self.labels.is_empty() || other.labels.is_empty() {
            return Ok(());
        }
        same_size("columns", ("the scores", other.width), ("the earlier data", self.width))?;
        check_comparable("y_true", &self.labels, &other.labels)?;
        let new = other.labels.iter().filter(|label| self.labels.binary_search(label).is_err()).count();
        match self.labels.len() + new {
            classes if classes > self.width.max(2) => {
                same_size("classes", ("y_true", classes), ("the scores", self.width.max(2)))
            }
            _ => Ok(()),
        }
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        while let Some(other) = others.last_mut() {
            if self.labels.is_empty() {
                std::mem::swap(self, other);
            } else {
                self.add(other)?;
            }
            others.pop();
        }
        Ok(())
    }

    fn size(&self) -> usize {
        let losses: usize = self.classes.iter().map(|class| 5 + 2 * class.undecided.losses.len()).sum();
        losses + Label::size_of_all(&self.labels)
    }

    fn check_room_to_score(&self) -> Result<()> {
        check_room(self.labels.len(), size_of::<[Wide; 4]>())
    }

    fn known_classes(&self) -> &[Label] {
        // Two columns cost little either way.
        if self.width > 2 && !self.is_indicator { &self.labels } else { &[] }
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        self.labels.iter_mut().for_each(visit);
    }

    fn is_consistent(&self) -> bool {
        let columns = self.width.max(2);
        is_label_set(&self.labels)
            && self.labels.len() == self.classes.len()
            && self.labels.len() <= columns
            && [self.rows == 0, self.width == 0] == [self.labels.is_empty(); 2]
            && self.classes.iter().all(|class| class.undecided.end() <= columns)
    }
}
