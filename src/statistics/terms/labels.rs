//! The terms of the statistics of predicted labels, which are counts and have no values.

use std::ops::Range;

use foldhash::HashMap;

use super::{Additive, Assembler, Collector, Key, Origins, Setting, Sink, Totals};
use crate::input::{BLOCK_VALUES, Indicator, Label, LabelPairs, Matrix, Partition, Union};
use crate::numeric::zeros;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::statistics::contingency::{Cell, PairCounts, Table};
use crate::statistics::tallies::{ClassCounts, ClassTallies, Tallies};

/// What a sample is to a class.
const TRUE_POSITIVE: u32 = 0;
const FALSE_POSITIVE: u32 = 1;
const FALSE_NEGATIVE: u32 = 2;
/// Whether a multilabel sample is wholly right.
const RIGHT: Key = Key::Part(0);
const WRONG: Key = Key::Part(1);

/// Hands `visit` each row with the places of its two labels among `labels(side)`.
fn for_each_pair(
    partitions: &[Partition<'_>; 2],
    out: &mut Collector<'_>,
    mut visit: impl FnMut(&mut Collector<'_>, usize, usize, usize),
) -> Result<()> {
    let [mut first, mut second] = Default::default();
    for rows in pieces(0..partitions[0].rows(), BLOCK_VALUES) {
        let pairs = partitions[0]
            .lend(rows.clone(), &mut first)
            .iter()
            .zip(partitions[1].lend(rows.clone(), &mut second));
        rows.zip(pairs)
            .for_each(|(row, (&truth, &predicted))| visit(out, row, truth as usize, predicted as usize));
        out.flush()?;
    }
    Ok(())
}

fn partitions<'a>(data: &'a LabelPairs<'_>) -> Result<[Partition<'a>; 2]> {
    let [first, second] = data.codes()?.map(Partition::from_codes);
    Ok([first?, second?])
}

impl Additive for PairCounts {
    const VALUES: usize = 0;

    fn terms(
        &self,
        data: &LabelPairs<'_>,
        _: Range<usize>,
        _: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let (partitions, mut keys) = (partitions(data)?, HashMap::default());
        let labels = partitions.each_ref().map(Partition::labels);
        for_each_pair(&partitions, &mut Collector::new(sink), |out, row, truth, predicted| {
            let pair = || out.sink.key(Key::Pair(labels[0][truth].clone(), labels[1][predicted].clone()));
            let key = *keys.entry((truth as u64) << 32 | predicted as u64).or_insert_with(pair);
            out.push(row, key);
        })
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, Table>) -> Result<Assembler<'a, Table>> {
        let slice = setting.slice;
        let place = |side: usize, label| slice.labels[side].binary_search(label).unwrap_or(0);
        let places: Vec<[usize; 2]> = (setting.keys.iter())
            .filter_map(|key| {
                if let Key::Pair(truth, predicted) = key {
                    Some([place(0, truth), place(1, predicted)])
                } else {
                    None
                }
            })
            .collect();
        Ok(Box::new(move |totals| {
            let drawn = || places.iter().enumerate().filter(|(key, _)| totals.count(*key) > 0.0);
            // Labels that are not drawn leave the table.
            let [(row_labels, rows), (column_labels, columns)] = [0, 1].map(|side| {
                let (mut kept, mut moved) = (vec![], vec![0; slice.labels[side].len()]);
                drawn().for_each(|(_, place)| moved[place[side]] = 1);
                for (label, place) in
                    slice.labels[side].iter().zip(&mut moved).filter(|(_, place)| **place == 1)
                {
                    *place = kept.len() as u32;
                    kept.push(label.clone());
                }
                (kept, moved)
            });
            let cell = |(key, &[row, column]): (usize, &[usize; 2])| Cell {
                row: rows[row],
                column: columns[column],
                weight: totals.weight(key),
            };
            Table {
                labels: [row_labels, column_labels],
                cells: drawn().map(cell).collect(),
                kind: slice.kind,
                scale: slice.scale.clone(),
            }
        }))
    }
}

/// Each class's key for each outcome. Only those that occur are made, since a class is present if it has one.
struct OutcomeKeys<'a> {
    labels: &'a [Label],
    keys: Vec<[Option<std::num::NonZeroU32>; 3]>,
}

impl OutcomeKeys<'_> {
    #[inline]
    fn push(&mut self, out: &mut Collector<'_>, row: usize, class: usize, outcome: u32) {
        let make = || {
            std::num::NonZeroU32::MIN
                .saturating_add(out.sink.key(Key::Class(self.labels[class].clone(), outcome)))
        };
        let key = self.keys[class][outcome as usize].get_or_insert_with(make).get() - 1;
        out.push(row, key);
    }
}

impl Tallies {
    fn multilabel_terms(&self, matrices: [Matrix<'_>; 2], out: &mut Collector<'_>) -> Result<()> {
        let (rows, columns) = matrices[0].shape();
        let labels: Vec<Label> = (0..columns as i64).map(Label::from).collect();
        let (mut classes, mut samples) =
            (OutcomeKeys { labels: &labels, keys: zeros(columns, 1)? }, HashMap::default());
        let mut repeats = vec![u32::from(!matches!(self, Self::Histogram(Some(_)))); columns];
        if let Self::Histogram(Some(chosen)) = self {
            chosen
                .iter()
                .filter_map(|label| labels.binary_search(label).ok())
                .for_each(|column| repeats[column] += 1);
        }
        let (indicators, [mut first, mut second]) =
            (matrices.map(|matrix| Indicator::new(matrix, "y_true")), Default::default());
        let whole = [RIGHT, WRONG].map(|key| out.sink.key(key));
        for rows in pieces(0..rows, BLOCK_VALUES.div_ceil(columns)) {
            let (truth, predicted) = (
                indicators[0].lend_rows(rows.clone(), &mut first)?,
                indicators[1].lend_rows(rows.clone(), &mut second)?,
            );
            for (row, (truth, predicted)) in rows.zip(truth.chunks(columns).zip(predicted.chunks(columns))) {
                let mut own = [0; 3];
                for (column, (&truth, &predicted)) in
                    truth.iter().zip(predicted).enumerate().filter(|(_, (a, b))| *a + *b > 0.0)
                {
                    let outcome = if truth == predicted {
                        TRUE_POSITIVE
                    } else if truth > 0.0 {
                        FALSE_NEGATIVE
                    } else {
                        FALSE_POSITIVE
                    };
                    classes.push(out, row, column, outcome);
                    own[outcome as usize] += repeats[column];
                }
                out.push(row, whole[usize::from(truth != predicted)]);
                if *self != Self::Totals {
                    let key = *samples.entry(own).or_insert_with(|| out.sink.key(Key::Sample(own)));
                    out.push(row, key);
                }
            }
            out.flush()?;
        }
        Ok(())
    }
}

impl Additive for Tallies {
    const VALUES: usize = 0;

    fn terms(
        &self,
        data: &LabelPairs<'_>,
        _: Range<usize>,
        _: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mut out = Collector::new(sink);
        if let [Some(truth), Some(predicted)] = data.labels.each_ref().map(|labels| labels.indicator()) {
            return self.multilabel_terms([truth, predicted], &mut out);
        }
        let partitions = partitions(data)?;
        let Union { labels, places } =
            Union::of("y_pred", &[&partitions[0].labels(), &partitions[1].labels()])?;
        let mut classes = OutcomeKeys { labels: &labels, keys: zeros(labels.len(), 1)? };
        for_each_pair(&partitions, &mut out, |out, row, truth, predicted| {
            let (truth, predicted) = (places[0][truth] as usize, places[1][predicted] as usize);
            classes.push(out, row, truth, if truth == predicted { TRUE_POSITIVE } else { FALSE_NEGATIVE });
            if truth != predicted {
                classes.push(out, row, predicted, FALSE_POSITIVE);
            }
        })
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, ClassTallies>) -> Result<Assembler<'a, ClassTallies>> {
        let Setting { keys, slice, .. } = setting;
        let class = |key: &&Key| {
            if let Key::Class(label, _) = key { slice.labels.binary_search(label).unwrap_or(0) } else { 0 }
        };
        let classes: Vec<usize> = keys.iter().map(class).collect();
        Ok(Box::new(move |totals: &Totals<'_>| {
            let ClassTallies { kind, multilabel, is_histogram, .. } = *slice;
            let mut tallies = ClassTallies { kind, multilabel, is_histogram, ..ClassTallies::default() };
            if multilabel {
                (tallies.labels, tallies.classes) =
                    (slice.labels.clone(), vec![ClassCounts::default(); slice.labels.len()]);
            }
            let mut last = usize::MAX;
            for (at, (key, &class)) in
                keys.iter().zip(&classes).enumerate().filter(|(at, _)| totals.count(*at) > 0.0)
            {
                let weight = totals.weight(at);
                match **key {
                    Key::Class(ref label, outcome) => {
                        if !multilabel && std::mem::replace(&mut last, class) != class {
                            tallies.labels.push(label.clone());
                            tallies.classes.push(ClassCounts::default());
                        }
                        let place = if multilabel { class } else { tallies.classes.len() - 1 };
                        let (counts, of_sample) =
                            (&mut tallies.classes[place], if multilabel { 0.0 } else { weight });
                        match outcome {
                            TRUE_POSITIVE => {
                                (counts.true_positives, tallies.right) = (weight, tallies.right + of_sample)
                            }
                            FALSE_NEGATIVE => {
                                (counts.false_negatives, tallies.wrong) = (weight, tallies.wrong + of_sample)
                            }
                            _ => counts.false_positives = weight,
                        }
                    }
                    Key::Sample(own) if weight != 0.0 => {
                        let [true_positives, false_positives, false_negatives] = own.map(f64::from);
                        tallies
                            .samples
                            .push((ClassCounts { true_positives, false_positives, false_negatives }, weight));
                    }
                    Key::Part(0) => tallies.right = weight,
                    Key::Part(_) => tallies.wrong = weight,
                    _ => {}
                }
            }
            tallies
        }))
    }
}
