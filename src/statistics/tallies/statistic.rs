//! Tallies a batch of predicted labels.

use super::classes::ClassTallies;
use super::multilabel::{self, SampleDetail};
use crate::input::{BLOCK_VALUES, Codes, Label, LabelPairs, Partition, Union, WeightKind, Weights};
use crate::numeric::{flagged, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows, walk};
use crate::runtime::error::{Error, Result};
use crate::statistics::Statistic;
use crate::statistics::contingency::{Cell, Table, fits_densely, for_each_cell};

/// Class tallies and, for multilabel data, what is kept of each sample over the given labels or all of them.
#[derive(Debug, Clone, PartialEq)]
pub enum Tallies {
    Totals,
    /// The total weight of the samples that have each tally.
    Histogram(Option<Vec<Label>>),
    EachSample(Option<Vec<Label>>),
}

impl Tallies {
    fn detail(&self) -> (SampleDetail, Option<&[Label]>) {
        match self {
            Self::Totals => (SampleDetail::None, None),
            Self::Histogram(labels) => (SampleDetail::Histogram, labels.as_deref()),
            Self::EachSample(labels) => (SampleDetail::Each, labels.as_deref()),
        }
    }
}

impl Statistic for Tallies {
    type Data<'a> = LabelPairs<'a>;
    type Sums = ClassTallies;

    fn sum(&self, data: &LabelPairs<'_>) -> Result<ClassTallies> {
        let tallies = match (data.rows()?, data.labels[0].indicator(), data.labels[1].indicator()) {
            (0, ..) => ClassTallies::default(),
            (_, Some(truth), Some(predicted)) => {
                multilabel::tally([truth, predicted], &data.weights, self.detail())?
            }
            (_, None, None) => of_single_labels(data)?,
            (_, None, _) => {
                let reason = "is a matrix, but y_true has one label a sample; of logits or probabilities, take the argmax first";
                return Err(Error::input("y_pred", reason));
            }
            _ => {
                return Err(Error::input(
                    "y_pred",
                    "has one label a sample, but y_true is a multilabel matrix",
                ));
            }
        };
        data.weights.check_sum(tallies.total())?;
        Ok(ClassTallies { kind: data.weights.kind(), ..tallies })
    }

    fn set_binary_counts(&self, counts: [[f64; 2]; 2], kind: WeightKind, tallies: &mut ClassTallies) -> bool {
        if tallies.labels.is_empty() {
            (tallies.labels, tallies.classes) = (vec![0.into(), 1.into()], vec![Default::default(); 2]);
        }
        tallies.classes.fill(Default::default());
        (tallies.right, tallies.wrong, tallies.kind) = (0.0, 0.0, kind);
        (0..4).for_each(|cell| tallies.add(cell / 2, cell % 2, counts[cell / 2][cell % 2]));
        true
    }
}

fn of_single_labels(data: &LabelPairs<'_>) -> Result<ClassTallies> {
    if let Some(table) = Table::of_few_classes(data)? {
        return from_table(&table);
    }
    match data.classes()? {
        codes if fits_densely(&codes) && codes[0].names_slots_as(&codes[1]) => {
            of_shared_slots(&codes, &data.weights)
        }
        codes if fits_densely(&codes) => from_table(&Table::from_codes(codes, &data.weights)?),
        codes => of_many_classes(codes, &data.weights),
    }
}

/// Where a slot is the same class on both sides, there are no two lists of labels to join.
fn of_shared_slots(codes: &[Codes<'_>; 2], weights: &Weights<'_>) -> Result<ClassTallies> {
    let slots = codes[0].slots.max(codes[1].slots);
    let (mut tallies, mut used) = (ClassTallies::zeros(slots)?, zeros::<bool>(slots, 1)?);
    for_each_cell(codes, weights, |Cell { row, column, weight }| {
        tallies.add(row as usize, column as usize, weight);
        (used[row as usize], used[column as usize]) = (true, true);
    })?;
    let used = flagged(used.into_iter(), slots)?;
    for (place, &slot) in used.iter().enumerate() {
        tallies.classes[place] = tallies.classes[slot as usize];
    }
    tallies.classes.truncate(used.len());
    Ok(ClassTallies { labels: codes[0].labels(&used)?, ..tallies })
}

fn from_table(table: &Table) -> Result<ClassTallies> {
    let Union { labels, places } = Union::of("y_pred", &[&table.labels[0], &table.labels[1]])?;
    let mut tallies = ClassTallies::zeros(labels.len())?;
    for cell in &table.cells {
        tallies.add(
            places[0][cell.row as usize] as usize,
            places[1][cell.column as usize] as usize,
            cell.weight,
        );
    }
    Ok(ClassTallies { labels, ..tallies })
}

/// Without a table, whose cells could be as many as the rows.
fn of_many_classes(codes: [Codes<'_>; 2], weights: &Weights<'_>) -> Result<ClassTallies> {
    let [truth, predicted] = codes.map(Partition::from_codes);
    let (truth, predicted) = (truth?, predicted?);
    let Union { labels, places } = Union::of("y_pred", &[&truth.try_labels()?, &predicted.try_labels()?])?;
    let count_run = |rows| {
        let mut tallies = ClassTallies::zeros(labels.len())?;
        let (mut first, mut second, mut scratch) = Default::default();
        walk(pieces(rows, BLOCK_VALUES), BLOCK_VALUES, |rows| {
            let pairs =
                truth.lend(rows.clone(), &mut first).iter().zip(predicted.lend(rows.clone(), &mut second));
            let weights = weights.lend(rows, &mut scratch);
            for (row, (&truth, &predicted)) in pairs.enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                tallies.add(
                    places[0][truth as usize] as usize,
                    places[1][predicted as usize] as usize,
                    weight,
                );
            }
        })?;
        Ok(tallies)
    };
    // Few tasks keep few tallies alive, and short runs within each keep sums of weights accurate.
    let run = (4 * labels.len()).max(1 << 18);
    let count = |rows| {
        let mut runs =
            pieces(rows, run).map(|rows| crate::runtime::checkpoint().and_then(|()| count_run(rows)));
        let first = runs.next().unwrap_or_else(|| count_run(0..0))?;
        runs.try_fold(first, |mut whole, part| part.map(|part| whole.add_alike(part)).map(|()| whole))
    };
    let chunk = task_rows(truth.rows(), 1, labels.len() / 8).max(truth.rows() / 8);
    let tallies = reduce(truth.rows(), chunk, count, ClassTallies::add_alike)?;
    Ok(ClassTallies { labels, ..tallies })
}
