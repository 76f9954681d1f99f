//! Each class's true positives, false positives and false negatives.

use serde::{Deserialize, Serialize};

use super::multilabel;
use crate::input::{
    BLOCK_VALUES, Codes, Label, LabelPairs, Partition, WeightKind, Weights, check_comparable, is_label_set,
    spread, united,
};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::contingency::{Contingency, fits_densely};
use crate::statistics::summary::Summary;

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Tally {
    pub hits: f64,
    pub false_alarms: f64,
    pub misses: f64,
}

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            false_alarms: self.false_alarms + other.false_alarms,
            misses: self.misses + other.misses,
        }
    }

    pub fn support(self) -> f64 {
        self.hits + self.misses
    }

    pub fn predicted(self) -> f64 {
        self.hits + self.false_alarms
    }
}

/// What is kept of each multilabel sample, counted over the given labels or all of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail<'a> {
    Totals,
    /// The total weight of the samples that have each tally.
    Histogram(Option<&'a [Label]>),
    EachSample(Option<&'a [Label]>),
}

/// Three sums for each class, and the weight of the samples that are wholly right.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassTallies {
    /// Sorted. For multilabel data, the numbers of the columns.
    pub(super) labels: Vec<Label>,
    pub(super) classes: Vec<Tally>,
    pub(super) right: f64,
    pub(super) wrong: f64,
    pub(super) kind: WeightKind,
    pub(super) multilabel: bool,
    /// Tallies of samples over their labels, with weights.
    pub(super) samples: Vec<(Tally, f64)>,
    pub(super) is_histogram: bool,
}

impl ClassTallies {
    pub(super) fn of(data: &LabelPairs<'_>, detail: Detail<'_>) -> Result<Self> {
        let tallies = match (data.rows()?, data.labels[0].indicator(), data.labels[1].indicator()) {
            (0, ..) => Self::default(),
            (_, Some(truth), Some(predicted)) => {
                multilabel::tally([truth, predicted], &data.weights, detail)?
            }
            (_, None, None) => Self::of_single_labels(data)?,
            _ => {
                return Err(Error::input(
                    "y_pred",
                    "and y_true must both be one label a sample, or both be multilabel matrices",
                ));
            }
        };
        data.weights.check_sum(tallies.total())?;
        Ok(Self { kind: data.weights.kind(), ..tallies })
    }

    fn of_single_labels(data: &LabelPairs<'_>) -> Result<Self> {
        if let Some(table) = Contingency::of_few_classes(data)? {
            return Self::from_table(&table);
        }
        match data.classes()? {
            codes if fits_densely(&codes) => {
                Self::from_table(&Contingency::from_codes(codes, &data.weights)?)
            }
            codes => Self::of_many_classes(codes, &data.weights),
        }
    }

    pub(super) fn zeros(classes: usize) -> Self {
        Self { classes: vec![Tally::default(); classes], ..Self::default() }
    }

    #[inline]
    fn add(&mut self, truth: usize, predicted: usize, weight: f64) {
        let right = weight * f64::from(truth == predicted);
        let wrong = weight - right;
        self.classes[truth].hits += right;
        self.classes[truth].misses += wrong;
        self.classes[predicted].false_alarms += wrong;
        self.right += right;
        self.wrong += wrong;
    }

    /// Adds tallies of the same classes.
    pub(super) fn absorb(&mut self, other: Self) {
        self.classes.iter_mut().zip(other.classes).for_each(|(ours, theirs)| *ours = ours.plus(theirs));
        self.right += other.right;
        self.wrong += other.wrong;
        self.kind = self.kind.max(other.kind);
        self.samples.extend(other.samples);
        if self.is_histogram {
            self.group_samples();
        }
    }

    pub(super) fn group_samples(&mut self) {
        self.samples
            .sort_by_key(|(tally, _)| [tally.hits, tally.false_alarms, tally.misses].map(f64::to_bits));
        self.samples.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
    }

    fn from_table(table: &Contingency) -> Result<Self> {
        let (labels, [rows, columns]) = united("y_pred", &table.labels[0], &table.labels[1])?;
        let mut tallies = Self::zeros(labels.len());
        for cell in &table.cells {
            tallies.add(rows[cell.row as usize], columns[cell.column as usize], cell.weight);
        }
        Ok(Self { labels, ..tallies })
    }

    /// Without a table, whose cells could be as many as the rows.
    fn of_many_classes(codes: [Codes<'_>; 2], weights: &Weights<'_>) -> Result<Self> {
        let [truth, predicted] = codes.map(Partition::from_codes);
        let (truth, predicted) = (truth?, predicted?);
        let (labels, places) = united("y_pred", &truth.labels(), &predicted.labels())?;
        let count = |rows| {
            let mut tallies = Self::zeros(labels.len());
            let (mut first, mut second, mut scratch) = Default::default();
            for rows in pieces(rows, BLOCK_VALUES) {
                let pairs = truth
                    .lend(rows.clone(), &mut first)
                    .iter()
                    .zip(predicted.lend(rows.clone(), &mut second));
                let weights = weights.lend(rows, &mut scratch);
                for (row, (&truth, &predicted)) in pairs.enumerate() {
                    let weight = weights.map_or(1.0, |weights| weights[row]);
                    tallies.add(places[0][truth as usize], places[1][predicted as usize], weight);
                }
            }
            Ok(tallies)
        };
        let chunk = task_rows(truth.rows(), 1, labels.len() / 8).max(truth.rows() / 8);
        let tallies = reduce(truth.rows(), chunk, count, Self::absorb)?;
        Ok(Self { labels, ..tallies })
    }

    pub(super) fn total(&self) -> f64 {
        self.right + self.wrong
    }

    pub(super) fn check_scorable(&self) -> Result<()> {
        if self.labels.is_empty() {
            return Err(Error::Empty { argument: "y_true" });
        }
        let has_weight = self.classes.iter().any(|tally| *tally != Tally::default());
        if has_weight { Ok(()) } else { Weights::check_total(self.total()) }
    }

    pub(super) fn check_one_label_a_sample(&self) -> Result<()> {
        if self.multilabel {
            Err(Error::input("y_true", "must be one label a sample, not multilabel"))
        } else {
            Ok(())
        }
    }

    /// The tallies of `labels` in their order, or of all classes.
    pub(super) fn select(&self, labels: Option<&[Label]>) -> Result<Vec<Tally>> {
        let Some(labels) = labels else { return Ok(self.classes.clone()) };
        if self.multilabel {
            return labels
                .iter()
                .map(|label| Ok(self.classes[multilabel::column(label, self.classes.len())?]))
                .collect();
        }
        check_comparable("labels", labels, &self.labels)?;
        Ok(labels.iter().map(|label| self.of_label(label)).collect())
    }

    pub(super) fn of_label(&self, label: &Label) -> Tally {
        self.labels.binary_search(label).map_or(Tally::default(), |class| self.classes[class])
    }

    pub(super) fn samples(&self) -> Result<&[(Tally, f64)]> {
        if self.multilabel {
            Ok(&self.samples)
        } else {
            Err(Error::input("y_true", "must be multilabel to be scored sample by sample"))
        }
    }
}

impl Summary for ClassTallies {
    const KIND: &str = "class tallies";

    fn merge(&mut self, mut other: Self) -> Result<()> {
        if self.labels.is_empty() {
            *self = other;
        } else if !other.labels.is_empty() {
            let columns = |tallies: &Self| if tallies.multilabel { tallies.labels.len() } else { 1 };
            same_size("columns", ("y_true", columns(&other)), ("the earlier data", columns(self)))?;
            Weights(None).check_sum((self.right + other.right) + (self.wrong + other.wrong))?;
            let (labels, [ours, theirs]) = united("y_true", &self.labels, &other.labels)?;
            self.classes = spread(&mut self.classes, &ours, labels.len());
            other.classes = spread(&mut other.classes, &theirs, labels.len());
            self.absorb(other);
            self.labels = labels;
        }
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        let are_columns = || {
            self.labels.len() > 1
                && self.labels.iter().zip(0..).all(|(label, column)| label.whole() == Some(column))
        };
        is_label_set(&self.labels)
            && self.labels.len() == self.classes.len()
            && self.total().is_finite()
            && if self.multilabel { are_columns() } else { self.samples.is_empty() }
    }
}
