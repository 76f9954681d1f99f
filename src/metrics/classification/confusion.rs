//! Confusion matrices, and the likelihood ratios of a binary one.

use ndarray::{Array, Dimension, Ix2, Ix3};

use super::tallies::{Detail, Tally};
use crate::input::{Label, LabelPairs, WeightKind, Weights, check_comparable, united};
use crate::numeric::wide::Wide;
use crate::numeric::zeros;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;
use crate::statistics::contingency::{Cell, Contingency};
use crate::statistics::summary::Metric;

/// Counts of samples, or sums and shares of their weights.
#[derive(Debug, Clone, PartialEq)]
pub enum Counts<D: Dimension> {
    /// Counts.
    Whole(Array<i64, D>),
    /// Anything else.
    Real(Array<f64, D>),
}

impl<D: Dimension> Counts<D> {
    /// Zero but for `entries`, which are given by their row-major place.
    pub(super) fn new(
        shape: D,
        whole: bool,
        entries: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> Result<Self> {
        fn filled<T: bytemuck::Zeroable, D: Dimension>(
            shape: D,
            entries: impl Iterator<Item = (usize, T)>,
        ) -> Result<Array<T, D>> {
            let mut values = zeros(shape[0], shape.slice()[1..].iter().product())?;
            entries.for_each(|(place, value)| values[place] = value);
            Ok(Array::from_shape_vec(shape, values).expect("allocated for this shape"))
        }
        // Larger sums of integer weights have been rounded, and might not fit.
        Ok(if whole && entries.clone().all(|(_, value)| value.abs() < 2f64.powi(53)) {
            Self::Whole(filled(shape, entries.map(|(place, value)| (place, value as i64)))?)
        } else {
            Self::Real(filled(shape, entries)?)
        })
    }
}

/// A square table over chosen classes.
pub(super) struct Confusion {
    pub classes: usize,
    pub cells: Vec<Cell>,
}

impl Confusion {
    pub fn table(data: &LabelPairs<'_>) -> Result<Contingency> {
        let table = Contingency::of_few_classes(data)?
            .map_or_else(|| Contingency::from_codes(data.classes()?, &data.weights), Ok)?;
        check_comparable(data.names[1], &table.labels[0], &table.labels[1]).map(|()| table)
    }

    /// Over `labels` in their order, or over all classes. Samples of other classes are dropped.
    pub fn of(table: &Contingency, labels: Option<&[Label]>) -> Result<Self> {
        table.check_not_empty()?;
        if table.cells.iter().all(|cell| cell.weight == 0.0) {
            Weights::check_total(0.0)?;
        }
        let (all, sides) = united("y_pred", &table.labels[0], &table.labels[1])?;
        let mut places: Vec<Option<u32>> =
            (0..all.len() as u32).map(|place| labels.is_none().then_some(place)).collect();
        if let Some(labels) = labels {
            check_comparable("labels", labels, &all)?;
            for (label, place) in labels.iter().zip(0..) {
                if let Ok(class) = all.binary_search(label) {
                    places[class] = Some(place);
                }
            }
            if sides[0].iter().all(|&class| places[class].is_none()) {
                return Err(Error::input("labels", "must hold at least one of the true labels"));
            }
        }
        let moved = |cell: &Cell| {
            let (row, column) =
                (places[sides[0][cell.row as usize]]?, places[sides[1][cell.column as usize]]?);
            Some(Cell { row, column, ..*cell })
        };
        let classes = labels.map_or(all.len(), <[Label]>::len);
        warn_of_one_class(classes);
        Ok(Self { classes, cells: table.cells.iter().filter_map(moved).collect() })
    }

    pub fn margins(&self) -> [Vec<f64>; 2] {
        Cell::margins(&self.cells, [self.classes; 2])
    }
}

pub(super) fn warn_of_one_class(classes: usize) {
    if classes == 1 {
        warn(Warning::Suspicious("there is only one class, so the confusion matrix is 1 x 1".into()));
    }
}

/// Implements a metric of the [`Confusion`] over `self.labels`.
macro_rules! from_confusion {
    ($name:ty => $output:ty) => {
        impl Metric for $name {
            type Data<'a> = LabelPairs<'a>;
            type Summary = Contingency;
            type Output = $output;

            fn summarise(&self, data: &LabelPairs<'_>) -> Result<Contingency> {
                Confusion::table(data)
            }

            fn finish(&self, table: &Contingency) -> Result<$output> {
                self.score(&Confusion::of(table, self.labels.as_deref())?, table)
            }
        }
    };
}
pub(super) use from_confusion;

/// What sums to 1 in a confusion matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Normalize {
    /// Each row.
    True,
    /// Each column.
    Predicted,
    /// The whole.
    All,
}

/// Cell `(i, j)` is the weight of the samples of class `i` predicted as `j`. Multilabel data is refused.
#[derive(Debug, Clone, Default)]
pub struct ConfusionMatrix {
    /// The classes in their order, at least one of them in the truth. By default, all, sorted.
    pub labels: Option<Vec<Label>>,
    /// Whether to give shares. An empty row or column stays zero.
    pub normalize: Option<Normalize>,
}

impl ConfusionMatrix {
    fn score(&self, confusion: &Confusion, table: &Contingency) -> Result<Counts<Ix2>> {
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

from_confusion!(ConfusionMatrix => Counts<Ix2>);

/// `[[tn, fp], [fn, tp]]` for each class against the rest.
#[derive(Debug, Clone, Default)]
pub struct MultilabelConfusionMatrix {
    /// The classes in their order; for multilabel data, column numbers. By default, all, sorted.
    pub labels: Option<Vec<Label>>,
    /// Whether to give one matrix for each multilabel sample instead.
    pub samplewise: bool,
}

from_tallies!(
    MultilabelConfusionMatrix => Counts<Ix3>,
    |metric| if metric.samplewise { Detail::EachSample(metric.labels.as_deref()) } else { Detail::Totals },
    |metric, tallies| {
        let classes = tallies.select(metric.labels.as_deref())?;
        let cells = |tally: &Tally, total: f64| [total - tally.hits - tally.false_alarms - tally.misses, tally.false_alarms, tally.misses, tally.hits];
        let matrices: Vec<[f64; 4]> = if metric.samplewise {
            let weighted = |(tally, weight): &(Tally, f64)| cells(tally, classes.len() as f64).map(|count| count * weight);
            tallies.samples()?.iter().map(weighted).collect()
        } else {
            classes.iter().map(|tally| cells(tally, tallies.total())).collect()
        };
        let whole = tallies.kind <= if metric.samplewise { WeightKind::Integer } else { WeightKind::Unit };
        Counts::new(Ix3(matrices.len(), 2, 2), whole, matrices.as_flattened().iter().copied().enumerate())
    }
);

/// `(LR+, LR-)`: sensitivity over 1 - specificity, and 1 - sensitivity over specificity. Two classes only.
#[derive(Debug, Clone)]
pub struct ClassLikelihoodRatios {
    /// The negative and the positive class. By default the greater label is positive.
    pub labels: Option<Vec<Label>>,
    /// What an undefined LR+ (at least 1) and LR- (in [0, 1]) become, with a warning. Either may be NaN.
    pub replace_undefined_by: [f64; 2],
}

impl ClassLikelihoodRatios {
    fn score(&self, confusion: &Confusion, table: &Contingency) -> Result<(f64, f64)> {
        let [plus, minus] = self.replace_undefined_by;
        if plus < 1.0 || !(minus.is_nan() || (0.0..=1.0).contains(&minus)) {
            return Err(Error::parameter(
                "replace_undefined_by",
                "at least 1 for LR+ and in [0, 1] for LR-",
                format!("{plus} and {minus}"),
            ));
        }
        if confusion.classes != 2 || united("y_pred", &table.labels[0], &table.labels[1])?.0.len() > 2 {
            return Err(Error::input(
                "y_true",
                "and y_pred must have two classes between them, or labels must name two",
            ));
        }
        let mut cells = [[0.0; 2]; 2];
        confusion.cells.iter().for_each(|cell| cells[cell.row as usize][cell.column as usize] = cell.weight);
        let [negatives, positives] = cells.map(|row| row[0] + row[1]);
        let ratio = |name: &str, predicted: usize, replacement| {
            if cells[0][predicted] == 0.0 || positives == 0.0 {
                warn(Warning::Undefined(format!(
                    "{name} divides by zero for this data, and is {replacement}; see replace_undefined_by"
                )));
                return replacement;
            }
            (Wide::from(cells[1][predicted]) * negatives / (Wide::from(cells[0][predicted]) * positives))
                .value()
        };
        Ok((ratio("LR+", 1, plus), ratio("LR-", 0, minus)))
    }
}

from_confusion!(ClassLikelihoodRatios => (f64, f64));
