//! The tallies of all classes, and how they merge.

use serde::{Deserialize, Serialize};

use crate::input::{Label, Union, WeightKind, Weights, check_comparable, is_label_set};
use crate::numeric::{check_room, precise_sum, reserve, zeros};
use crate::runtime::chunks::walk;
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::Sums;
use crate::statistics::saved::long_list;
use crate::statistics::statistic::LIGHT;

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, bytemuck::Zeroable, Serialize, Deserialize)]
pub struct ClassCounts {
    pub true_positives: f64,
    pub false_positives: f64,
    pub false_negatives: f64,
}

impl ClassCounts {
    pub fn plus(self, other: Self) -> Self {
        Self {
            true_positives: self.true_positives + other.true_positives,
            false_positives: self.false_positives + other.false_positives,
            false_negatives: self.false_negatives + other.false_negatives,
        }
    }

    pub fn support(self) -> f64 {
        self.true_positives + self.false_negatives
    }

    /// The samples that have the class or are predicted to.
    pub fn union(self) -> f64 {
        self.true_positives + self.false_positives + self.false_negatives
    }

    pub fn predicted(self) -> f64 {
        self.true_positives + self.false_positives
    }
}

/// The column that a label of multilabel data names.
pub fn column(label: &Label, columns: usize) -> Result<usize> {
    let column = label.whole().filter(|column| (0..columns as i128).contains(column));
    column
        .map(|column| column as usize)
        .ok_or_else(|| Error::input("labels", format!("must be column numbers below {columns}, not {label}")))
}

/// Three sums for each class, and the weight of the samples that are wholly right.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassTallies {
    /// Sorted. For multilabel data, the numbers of the columns.
    #[serde(deserialize_with = "long_list")]
    pub(crate) labels: Vec<Label>,
    #[serde(deserialize_with = "long_list")]
    pub(crate) classes: Vec<ClassCounts>,
    pub(crate) right: f64,
    pub(crate) wrong: f64,
    pub(crate) kind: WeightKind,
    pub(crate) multilabel: bool,
    /// Tallies of samples over their labels, with weights.
    #[serde(deserialize_with = "long_list")]
    pub(crate) samples: Vec<(ClassCounts, f64)>,
    pub(crate) is_histogram: bool,
}

impl ClassTallies {
    pub(crate) fn zeros(classes: usize) -> Result<Self> {
        Ok(Self { classes: zeros(classes, 1)?, ..Self::default() })
    }

    #[inline]
    pub(super) fn add(&mut self, truth: usize, predicted: usize, weight: f64) {
        let right = weight * f64::from(truth == predicted);
        let wrong = weight - right;
        self.classes[truth].true_positives += right;
        self.classes[truth].false_negatives += wrong;
        self.classes[predicted].false_positives += wrong;
        self.right += right;
        self.wrong += wrong;
    }

    /// Adds tallies of the same classes.
    pub(crate) fn add_alike(&mut self, other: Self) {
        self.classes.iter_mut().zip(other.classes).for_each(|(ours, theirs)| *ours = ours.plus(theirs));
        self.right += other.right;
        self.wrong += other.wrong;
        self.kind = self.kind.max(other.kind);
        self.samples.extend(other.samples);
        if self.is_histogram {
            self.group_samples();
        }
    }

    pub(crate) fn group_samples(&mut self) {
        self.samples.sort_by_key(|(tally, _)| {
            [tally.true_positives, tally.false_positives, tally.false_negatives].map(f64::to_bits)
        });
        self.samples.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
    }

    pub(crate) fn total(&self) -> f64 {
        self.right + self.wrong
    }

    /// The weight of the samples that neither have this class nor are predicted to.
    pub(crate) fn true_negatives(&self, counts: ClassCounts) -> f64 {
        if self.multilabel {
            let rest =
                self.total() - counts.true_positives - (counts.false_positives + counts.false_negatives);
            // Sums of the same real weights in two orders differ by their rounding.
            return if self.kind == WeightKind::Real && rest.abs() < 1e-13 * self.total().abs() {
                0.0
            } else {
                rest
            };
        }
        let other_correct = if counts.true_positives > 0.5 * self.right {
            precise_sum(
                self.classes.iter().filter(|other| **other != counts).map(|other| other.true_positives),
            )
        } else {
            self.right - counts.true_positives
        };
        other_correct + self.other_errors(counts)
    }

    /// The weight of the errors that have this class on neither side, if each sample has one label.
    #[inline]
    pub(crate) fn other_errors(&self, counts: ClassCounts) -> f64 {
        let rest = self.wrong - (counts.false_positives + counts.false_negatives);
        // Otherwise the rounding of the difference would pass for such errors.
        let is_rounding = self.kind == WeightKind::Real && rest.abs() < 4.0 * f64::EPSILON * self.wrong.abs();
        if is_rounding || (self.classes.len() == 2 && counts != ClassCounts::default()) { 0.0 } else { rest }
    }

    pub(crate) fn check_scorable(&self) -> Result<()> {
        if self.labels.is_empty() {
            return Err(Error::Empty { argument: "y_true" });
        }
        let has_weight = self.classes.iter().any(|tally| *tally != ClassCounts::default());
        if has_weight { Ok(()) } else { Weights::check_total(self.total()) }
    }

    pub(crate) fn check_one_label_a_sample(&self) -> Result<()> {
        if self.multilabel {
            Err(Error::input("y_true", "must be one label a sample, not multilabel"))
        } else {
            Ok(())
        }
    }

    /// The tallies of `labels` in their order, or of all classes.
    pub(crate) fn select(&self, labels: Option<&[Label]>) -> Result<Vec<ClassCounts>> {
        let Some(labels) = labels else { return Ok(self.classes.clone()) };
        if self.multilabel {
            return labels.iter().map(|label| Ok(self.classes[column(label, self.classes.len())?])).collect();
        }
        check_comparable("labels", labels, &self.labels)?;
        Ok(labels.iter().map(|label| self.of_label(label)).collect())
    }

    /// Refuses a batch from which `labels` cannot be selected, or which cannot be scored `by_sample`.
    pub(crate) fn check_selection(&self, labels: Option<&[Label]>, by_sample: bool) -> Result<()> {
        if by_sample && !self.labels.is_empty() {
            self.samples()?;
        }
        match labels {
            Some(labels) if !self.multilabel => check_comparable("labels", labels, &self.labels),
            _ => labels
                .unwrap_or_default()
                .iter()
                .try_for_each(|label| column(label, self.classes.len()).map(drop)),
        }
    }

    pub(crate) fn of_label(&self, label: &Label) -> ClassCounts {
        self.labels.binary_search(label).map_or(ClassCounts::default(), |class| self.classes[class])
    }

    pub(crate) fn samples(&self) -> Result<&[(ClassCounts, f64)]> {
        if self.multilabel {
            Ok(&self.samples)
        } else {
            Err(Error::input("y_true", "must be multilabel to be scored sample by sample"))
        }
    }
}

impl Sums for ClassTallies {
    const KIND: &str = "class tallies";

    fn admit(&mut self, other: &Self) -> Result<()> {
        if self.labels.is_empty() || other.labels.is_empty() {
            return Ok(());
        }
        let columns = |tallies: &Self| if tallies.multilabel { tallies.labels.len() } else { 1 };
        same_size("columns", ("y_true", columns(other)), ("the earlier data", columns(self)))?;
        Weights(None).check_sum((self.right + other.right) + (self.wrong + other.wrong))?;
        check_comparable("y_true", &self.labels, &other.labels)?;
        reserve(&mut self.samples, other.samples.len())
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others.retain(|other| !other.labels.is_empty());
        if self.labels.is_empty() && !others.is_empty() {
            *self = others.remove(0);
        }
        if others.iter().all(|other| other.labels == self.labels) {
            others.drain(..).for_each(|other| self.add_alike(other));
            return Ok(());
        }
        let all = || [&*self].into_iter().chain(&*others);
        let Union { labels, places } = Union::of("y_true", &Vec::from_iter(all().map(|part| &*part.labels)))?;
        let mut classes = zeros::<ClassCounts>(labels.len(), 1)?;
        let placed = all().zip(&places).flat_map(|(part, places)| part.classes.iter().zip(places));
        walk(placed, 1, |(counts, &place)| classes[place as usize] = classes[place as usize].plus(*counts))?;
        (self.labels, self.classes) = (labels, classes);
        others.drain(..).for_each(|other| self.add_alike(Self { classes: vec![], ..other }));
        Ok(())
    }

    fn size(&self) -> usize {
        Label::size_of_all(&self.labels) + 3 * self.classes.len() + 4 * self.samples.len()
    }

    fn check_room_to_score(&self) -> Result<()> {
        check_room(2 * self.classes.len() + self.samples.len(), size_of::<[f64; 8]>())
    }

    fn has_integer_classes(&self) -> bool {
        !self.multilabel && matches!(self.labels[..], [Label::Integer(_), ..])
    }

    fn new_classes(&self, other: &Self) -> usize {
        other.labels.iter().filter(|label| self.labels.binary_search(label).is_err()).count()
    }

    fn may_wait(&self) -> bool {
        !self.multilabel && self.total().abs() < LIGHT
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        self.labels.iter_mut().for_each(visit);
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
