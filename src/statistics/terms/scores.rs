//! The terms of the statistics of scores: a loss or a score of each row.

use std::ops::Range;

use super::{Additive, Assembler, Collector, Key, Origins, Setting, Sink, Terms, Totals};
use crate::input::{ClassScores, Rankings};
use crate::numeric::sums::WeightedSum;
use crate::runtime::error::Result;
use crate::statistics::class_losses::{Class, ClassLoss, ClassLosses, RowLoss, TopK, clipping, indicator};
use crate::statistics::row_means::{RowMean, RowScore, RowScores};

fn weighted_sum(totals: &Totals<'_>, key: usize) -> WeightedSum {
    WeightedSum { sum: totals.value(key, 0).into(), weight: totals.weight(key).into() }
}

impl<R: RowScore> Additive for RowScores<R> {
    const VALUES: usize = 1;

    fn terms(
        &self,
        data: &Rankings<'_>,
        rows: Range<usize>,
        _: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let key = sink.key(Key::Part(0));
        self.with_scorer(data, |score| {
            score(rows, &mut |rows, values, _| sink.add(Terms::Run { rows, key, values: &[values] }))
        })
    }

    fn assembler<'a>(&'a self, _: Setting<'a, RowMean>) -> Result<Assembler<'a, RowMean>> {
        Ok(Box::new(|totals| RowMean(Some(weighted_sum(totals, 0)))))
    }
}

/// Top-k hits have two halves, which share one table of keys.
fn tag(column: usize, half: bool) -> u32 {
    2 * column as u32 + u32::from(half)
}

impl<L: RowLoss> ClassLoss<L> {
    /// A row's loss goes to its class and that class's column. While the column is open, each gets its own.
    fn terms_of_half(&self, data: &ClassScores<'_>, half: bool, sink: &mut dyn Sink) -> Result<()> {
        let (rows, mut out) = (0..data.scores.rows(), Collector::new(sink));
        if data.truth.indicator().is_some() {
            let (truth, key) = (indicator::truth(data)?, out.sink.key(Key::Part(0)));
            let columns = 0..if self.weigh_classes { truth.matrix.shape().1 } else { 0 };
            let keys: Vec<u32> = columns
                .map(|column| out.sink.key(Key::Class((column as i64).into(), tag(column, half))))
                .collect();
            let loss = self.loss.clipped(clipping(&data.scores));
            return indicator::for_each_block(&loss, data, &truth, rows, &mut |block| {
                for (&key, flags) in keys.iter().zip(block.flags.chunks(block.rows.len())) {
                    block
                        .rows
                        .clone()
                        .zip(flags)
                        .filter(|(_, flag)| **flag > 0.0)
                        .for_each(|(row, _)| out.push(row, key));
                }
                out.values.resize(out.rows.len(), 0.0);
                out.flush().and_then(|()| {
                    out.sink.add(Terms::Run { rows: block.rows, key, values: &[block.losses] })
                })
            })
            .map(drop);
        }
        let pass = self.pass(data, Some(&[]))?;
        let mut key = |(label, &column): (&crate::input::Label, &u32), shift| {
            out.sink.key(Key::Class(label.clone(), tag(column as usize + shift, half)))
        };
        let keys: Vec<Vec<u32>> = (0..=pass.missing)
            .map(|shift| pass.labels.iter().zip(&pass.columns).map(|class| key(class, shift)).collect())
            .collect();
        pass.for_each_block(rows, pass.missing, &mut |block| {
            block
                .rows
                .zip(block.classes)
                .for_each(|(row, &class)| out.push(row, keys[block.shift][class as usize]));
            out.values.extend(block.losses);
            out.flush()
        })
        .map(drop)
    }

    fn assembler_of_half<'a>(
        &self,
        keys: &[&Key],
        half: bool,
        like: &'a ClassLosses,
    ) -> Result<Assembler<'a, ClassLosses>> {
        let columns = self.columns.of(&like.labels, like.width)?;
        let class = |key: &&Key| {
            let Key::Class(label, tagged) = key else { return None };
            like.labels
                .binary_search(label)
                .ok()
                .filter(|&class| *tagged == tag(columns[class] as usize, half))
        };
        let classes: Vec<Option<usize>> = keys.iter().map(class).collect();
        Ok(Box::new(move |totals| {
            let (labels, mut weights) = (like.labels.clone(), vec![Class::default(); like.labels.len()]);
            let (mut total, mut rows) = (WeightedSum::default(), 0.0);
            for (key, class) in classes.iter().enumerate() {
                class.iter().for_each(|&class| weights[class].weight = totals.weight(key).into());
                // Against a matrix, the one key that is no class has every row.
                if class.is_some() != like.is_indicator {
                    total.add(weighted_sum(totals, key));
                    rows += totals.count(key);
                }
            }
            ClassLosses { labels, classes: weights, total, rows: rows as usize, unnormalised: false, ..*like }
        }))
    }
}

impl<L: RowLoss> Additive for ClassLoss<L> {
    const VALUES: usize = 1;

    fn terms(
        &self,
        data: &ClassScores<'_>,
        _: Range<usize>,
        _: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.terms_of_half(data, false, sink)
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, ClassLosses>) -> Result<Assembler<'a, ClassLosses>> {
        self.assembler_of_half(&setting.keys, false, setting.whole)
    }

    fn inform<'a>(part: &mut ClassScores<'a>, whole: &'a ClassLosses) {
        part.all_classes = Some(&whole.labels);
    }

    fn complete(slice: &mut ClassLosses, whole: &ClassLosses) -> Result<()> {
        slice.widen(&whole.labels)
    }
}

impl Additive for TopK {
    const VALUES: usize = 1;

    fn terms(
        &self,
        data: &ClassScores<'_>,
        _: Range<usize>,
        _: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        Self::in_exact_order(data, |data| self.half(false).terms_of_half(data, false, sink))?;
        if data.scores.columns() == 1 && self.k == 1 {
            self.half(true).terms_of_half(data, true, sink)
        } else {
            Ok(())
        }
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, Self::Sums>) -> Result<Assembler<'a, Self::Sums>> {
        let are_probabilities = setting.slice[0].rows == setting.slice[1].rows;
        let hits = self.half(are_probabilities).assembler_of_half(
            &setting.keys,
            are_probabilities,
            &setting.whole[0],
        )?;
        Ok(Box::new(move |totals| [hits(totals), ClassLosses::default()]))
    }

    fn inform<'a>(part: &mut ClassScores<'a>, whole: &'a Self::Sums) {
        part.all_classes = Some(&whole[0].labels);
    }

    fn complete(slice: &mut Self::Sums, whole: &Self::Sums) -> Result<()> {
        slice.iter_mut().filter(|half| half.rows > 0).try_for_each(|half| half.widen(&whole[0].labels))
    }
}
