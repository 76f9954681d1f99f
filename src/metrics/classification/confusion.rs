//! Confusion matrices, and the likelihood ratios of a binary one.

use std::borrow::Cow;

use ndarray::{Ix2, Ix3};
use smallvec::SmallVec;

use super::counts::Counts;
use crate::input::{Label, Union, WeightKind, Weights, check_comparable};
use crate::metrics::metric::metric;
use crate::metrics::options::{OptionType, Setting, choices, require};
use crate::metrics::score::{Proportion, Rate};
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, warn};
use crate::statistics::contingency::{Cell, PairCounts, Table};
use crate::statistics::tallies::{ClassCounts, ClassTallies, Tallies};

/// A square table over chosen classes.
pub(super) struct Confusion<'a> {
    pub classes: usize,
    pub cells: Cow<'a, [Cell]>,
    /// The classes in the data, chosen or not.
    seen: usize,
}

impl<'a> Confusion<'a> {
    /// Over `labels` in their order, or over all classes. Samples of other classes are dropped.
    #[inline]
    pub fn of(table: &'a Table, labels: Option<&[Label]>) -> Result<Self> {
        if table.cells.iter().all(|cell| cell.weight == 0.0) {
            return Err(if table.cells.is_empty() {
                Error::Empty { argument: "y_true" }
            } else {
                Error::ZeroWeight { argument: Weights::NAME }
            });
        }
        let [rows, columns] = &table.labels;
        let confusion = if rows == columns && labels.is_none_or(|labels| labels == rows) {
            Self { classes: rows.len(), cells: Cow::Borrowed(&table.cells), seen: rows.len() }
        } else {
            Self::rearranged(table, labels)?
        };
        warn_of_one_class(confusion.classes);
        Ok(confusion)
    }

    fn rearranged(table: &Table, labels: Option<&[Label]>) -> Result<Self> {
        let Union { labels: all, places: sides } =
            Union::of("y_pred", &[&table.labels[0], &table.labels[1]])?;
        let mut places: Vec<Option<u32>> =
            (0..all.len() as u32).map(|place| labels.is_none().then_some(place)).collect();
        if let Some(labels) = labels {
            check_comparable("labels", labels, &all)?;
            for (label, place) in labels.iter().zip(0..) {
                if let Ok(class) = all.binary_search(label) {
                    places[class] = Some(place);
                }
            }
            if sides[0].iter().all(|&class| places[class as usize].is_none()) {
                return Err(none_chosen());
            }
        }
        let place = |side: usize, at: u32| places[sides[side][at as usize] as usize];
        let moved =
            |cell: &Cell| Some(Cell { row: place(0, cell.row)?, column: place(1, cell.column)?, ..*cell });
        let cells = table.cells.iter().filter_map(moved).collect();
        Ok(Self { classes: labels.map_or(all.len(), <[Label]>::len), cells, seen: all.len() })
    }

    #[inline]
    pub fn margins(&self) -> [SmallVec<f64, 4>; 2] {
        Cell::margins(&self.cells, [self.classes; 2])
    }
}

pub(super) fn warn_of_one_class(classes: usize) {
    if classes == 1 {
        warn(Warning::OneClass);
    }
}

fn none_chosen() -> Error {
    Error::input("labels", "must hold at least one of the true labels")
}

pub(super) fn check_any_chosen(labels: &Option<Vec<Label>>) -> Result<()> {
    if labels.as_ref().is_some_and(Vec::is_empty) { Err(none_chosen()) } else { Ok(()) }
}

/// Refuses a batch whose classes are of another kind than the chosen ones.
pub(super) fn check_chosen(labels: &Option<Vec<Label>>, classes: &[Label]) -> Result<()> {
    check_comparable("labels", labels.as_deref().unwrap_or_default(), classes)
}

/// The distinct labels of all `sets`, but at most three.
pub(super) fn up_to_three<'a>(sets: impl IntoIterator<Item = &'a Vec<Label>>) -> SmallVec<&'a Label, 3> {
    let mut found = SmallVec::new();
    for label in sets.into_iter().flat_map(|set| set.iter().take(3)) {
        if found.len() < 3 && !found.contains(&label) {
            found.push(label);
        }
    }
    found
}

/// What sums to 1 in a confusion matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalize {
    /// Each row.
    True,
    /// Each column.
    Predicted,
    /// The whole.
    All,
}

choices!(Normalize { "true" => True, "pred" => Predicted, "all" => All });

metric! {
    /// Cell `(i, j)` is the weight of the samples of class `i` predicted as `j`. Multilabel data is refused.
    ConfusionMatrix {
        /// The classes in their order, at least one of them in the truth. By default, all, sorted.
        labels: Option<Vec<Label>> = None,
        /// Whether to give shares. An empty row or column stays zero.
        normalize: Option<Normalize> = None,
    }: "confusion_matrix" -> Counts<Ix2>;
    statistic: PairCounts = |_| PairCounts::Classes;
    of_sums: |metric, table| metric.score(&Confusion::of(table, metric.labels.as_deref())?, table);

    fn check(&self) -> Result<()> {
        check_any_chosen(&self.labels)
    }

    fn admit(&self, _: &Table, batch: &Table) -> Result<()> {
        check_chosen(&self.labels, &batch.labels[0])
    }
}

impl ConfusionMatrix {
    fn score(&self, confusion: &Confusion<'_>, table: &Table) -> Result<Counts<Ix2>> {
        let ([rows, columns], classes) = (confusion.margins(), confusion.classes);
        let all: f64 = rows.iter().sum();
        let entry = |cell: &Cell| {
            let (row, column) = (cell.row as usize, cell.column as usize);
            let total = match self.normalize {
                None => 1.0,
                Some(Normalize::True) => rows[row],
                Some(Normalize::Predicted) => columns[column],
                Some(Normalize::All) => all,
            };
            (row * classes + column, if total == 0.0 { 0.0 } else { cell.weight / total })
        };
        let whole = table.kind != WeightKind::Real && self.normalize.is_none();
        Counts::new(Ix2(classes, classes), whole, confusion.cells.iter().map(entry))
    }
}

metric! {
    /// `[[tn, fp], [fn, tp]]` for each class against the rest.
    MultilabelConfusionMatrix {
        /// The classes in their order; for multilabel data, column numbers. By default, all, sorted.
        labels: Option<Vec<Label>> = None,
        /// Whether to give one matrix for each multilabel sample instead.
        samplewise: bool = false,
    }: "multilabel_confusion_matrix" -> Counts<Ix3>;
    statistic: Tallies = |metric| if metric.samplewise { Tallies::EachSample(metric.labels.clone()) } else { Tallies::Totals };
    of_sums: Self::score;

    fn admit(&self, _: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        batch.check_selection(self.labels.as_deref(), self.samplewise)
    }
}

impl MultilabelConfusionMatrix {
    fn score(&self, tallies: &ClassTallies) -> Result<Counts<Ix3>> {
        tallies.check_scorable()?;
        let classes = tallies.select(self.labels.as_deref())?;
        let cells = |counts: &ClassCounts, true_negatives: f64| {
            [true_negatives, counts.false_positives, counts.false_negatives, counts.true_positives]
        };
        let matrices: Vec<[f64; 4]> = if self.samplewise {
            let weighted = |(counts, weight): &(ClassCounts, f64)| {
                cells(counts, classes.len() as f64 - counts.union()).map(|count| count * weight)
            };
            tallies.samples()?.iter().map(weighted).collect()
        } else {
            classes.iter().map(|counts| cells(counts, tallies.true_negatives(*counts))).collect()
        };
        let whole = tallies.kind <= if self.samplewise { WeightKind::Integer } else { WeightKind::Unit };
        Counts::new(Ix3(matrices.len(), 2, 2), whole, matrices.as_flattened().iter().copied().enumerate())
    }
}

/// The result of [`ClassLikelihoodRatios`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LikelihoodRatios {
    /// LR+: sensitivity over 1 - specificity.
    pub positive: f64,
    /// LR-: 1 - sensitivity over specificity.
    pub negative: f64,
}

/// What undefined likelihood ratios become. Either may be NaN.
#[derive(Debug, Clone, Copy)]
pub struct Replacements {
    /// For LR+; at least 1.
    pub positive: f64,
    /// For LR-; in [0, 1].
    pub negative: f64,
}

impl OptionType for Replacements {
    const EXPECTED: &str = "NaN, 1.0, or a dict with the keys 'LR+' and 'LR-'";

    fn parse(setting: &Setting) -> Option<Self> {
        let entry = |key: &str| match setting {
            Setting::Map(entries) => entries.iter().find(|entry| entry.0 == key)?.1.real(),
            _ => f64::parse(setting).filter(|both| both.is_nan() || *both == 1.0),
        };
        Some(Self { positive: entry("LR+")?, negative: entry("LR-")? })
    }

    fn setting(&self) -> Setting {
        let entry =
            |key: &str, value: f64| (key.into(), if value.is_nan() { f64::NAN } else { value }.into());
        Setting::Map(vec![entry("LR+", self.positive), entry("LR-", self.negative)])
    }
}

fn not_two_classes() -> Error {
    Error::input("y_true", "and y_pred must have two classes between them, or labels must name two")
}

metric! {
    /// The factors by which a positive and a negative prediction change the odds. Two classes only.
    ClassLikelihoodRatios {
        /// The negative and the positive class. By default the greater label is positive.
        labels: Option<Vec<Label>> = None,
        /// What an undefined ratio becomes, with a warning.
        replace_undefined_by: Replacements = Replacements { positive: f64::NAN, negative: f64::NAN },
    }: "class_likelihood_ratios" in NON_NEGATIVE -> LikelihoodRatios;
    statistic: PairCounts = |_| PairCounts::Classes;
    of_sums: |metric, table| metric.score(table);

    fn check(&self) -> Result<()> {
        let Replacements { positive, negative } = self.replace_undefined_by;
        let valid = (positive.is_nan() || positive >= 1.0) && (negative.is_nan() || (0.0..=1.0).contains(&negative));
        let found = format_args!("{positive} and {negative}");
        require(valid, "replace_undefined_by", "at least 1 for LR+ and in [0, 1] for LR-", found)?;
        if self.labels.as_ref().is_some_and(|labels| labels.len() != 2) { Err(not_two_classes()) } else { Ok(()) }
    }

    fn admit(&self, earlier: &Table, batch: &Table) -> Result<()> {
        check_chosen(&self.labels, &batch.labels[0])?;
        let is_chosen = |class| self.labels.as_ref().is_none_or(|labels| labels.contains(class));
        match up_to_three(earlier.labels.iter().chain(&batch.labels))[..] {
            [_, _, _] => Err(not_two_classes()),
            [first, second] if !(is_chosen(first) || is_chosen(second)) => Err(none_chosen()),
            _ => Ok(()),
        }
    }

    fn limits_classes(&self) -> bool {
        true
    }

    fn proportions(&self, table: &Table) -> Vec<Option<Proportion>> {
        let Ok(cells) = self.cells(table) else { return vec![] };
        let total = cells.as_flattened().iter().sum();
        let rate = |truth: usize, predicted: usize| Rate::new(cells[truth][predicted], cells[truth][0] + cells[truth][1], total);
        [1, 0].map(|predicted| Some(Proportion::Ratio([rate(1, predicted), rate(0, predicted)]))).into()
    }
}

impl ClassLikelihoodRatios {
    /// `[[tn, fp], [fn, tp]]`.
    fn cells(&self, table: &Table) -> Result<[[f64; 2]; 2]> {
        let confusion = Confusion::of(table, self.labels.as_deref())?;
        if confusion.classes != 2 || confusion.seen > 2 {
            return Err(not_two_classes());
        }
        let mut cells = [[0.0; 2]; 2];
        confusion.cells.iter().for_each(|cell| cells[cell.row as usize][cell.column as usize] = cell.weight);
        Ok(cells)
    }

    fn score(&self, table: &Table) -> Result<LikelihoodRatios> {
        let cells = self.cells(table)?;
        let [negatives, positives] = cells.map(|row| row[0] + row[1]);
        let ratio = |score, predicted: usize, replacement: f64| {
            if cells[0][predicted] == 0.0 || positives == 0.0 {
                warn(Warning::Replaced { score, replacement: replacement.to_string() });
                return replacement;
            }
            (Wide::from(cells[1][predicted]) * negatives / (Wide::from(cells[0][predicted]) * positives))
                .value()
        };
        let Replacements { positive, negative } = self.replace_undefined_by;
        Ok(LikelihoodRatios { positive: ratio("LR+", 1, positive), negative: ratio("LR-", 0, negative) })
    }
}
