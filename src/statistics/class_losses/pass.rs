//! One validating pass that sums a loss of each row's scores and true column, eight rows at a time.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::columns::Columns;
use super::indicator;
use super::row_loss::{RowLanes, RowLoss};
use super::sums::{Class, ClassLosses, clipping, sum_tolerance};
use super::undecided::Undecided;
use crate::input::{ArgumentNames, ClassScores, Label, Partition, check_comparable};
use crate::numeric::simd::{LANES, all_within, first_lanes, load, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::Wide;
use crate::numeric::{grown, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::Statistic;

/// The statistic of a loss of class scores.
#[derive(Debug, Clone, PartialEq)]
pub struct ClassLoss<L> {
    pub loss: L,
    pub columns: Columns,
    /// Whether the weight of each class is needed too.
    pub weigh_classes: bool,
}

impl<L: RowLoss> Statistic for ClassLoss<L> {
    type Data<'a> = ClassScores<'a>;
    type Sums = ClassLosses;

    fn sum(&self, data: &ClassScores<'_>) -> Result<ClassLosses> {
        self.sum_after(&[], data)
    }

    fn sum_after(&self, known: &[Label], data: &ClassScores<'_>) -> Result<ClassLosses> {
        self.sum_of(data, Some(known))
    }

    fn sum_all(&self, data: &ClassScores<'_>) -> Result<ClassLosses> {
        // A D2 score of one sample is NaN rather than an error, although its classes cannot match the columns.
        self.sum_of(data, (self.weigh_classes && data.truth.len() == 1).then_some(&[]))
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", self.columns.name]
    }
}

/// The losses of some consecutive rows, if their classes stand `shift` columns further right than assumed.
pub struct LossBlock<'a> {
    pub rows: Range<usize>,
    pub classes: &'a [u32],
    pub shift: usize,
    pub losses: &'a [f64],
    /// Column after column.
    scores: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

/// A batch's rows by class, and each class's column.
pub struct Pass<'a, L> {
    loss: L,
    data: &'a ClassScores<'a>,
    partition: Partition<'a>,
    pub labels: Vec<Label>,
    pub columns: Vec<u32>,
    /// The classes that later batches may bring. Each class present may stand that many columns further right.
    pub missing: usize,
}

impl<L: RowLoss> ClassLoss<L> {
    /// If there are other batches, `elsewhere` has the classes that they are known to hold.
    #[inline]
    pub fn pass<'a>(&self, data: &'a ClassScores<'a>, elsewhere: Option<&[Label]>) -> Result<Pass<'a, L>> {
        let (partition, width) = (data.classes()?, data.scores.columns());
        if !L::PROBABILITIES && width == 2 {
            let reason =
                "has two columns; two classes take one, the greater label's, and more classes one each";
            return Err(Error::input(data.name, reason));
        }
        let labels = partition.labels();
        let known = data.all_classes.filter(|all| !self.columns.are_open(all, width)).unwrap_or(&labels);
        let (columns, missing) = if labels.is_empty() {
            (vec![], 0)
        } else if let Some(elsewhere) = elsewhere.filter(|_| self.columns.are_open(known, width)) {
            least_columns(&labels, elsewhere, width.max(2))
        } else if known.len() == labels.len() {
            (self.columns.of(known, width)?, 0)
        } else {
            let columns = self.columns.of(known, width)?;
            (labels.iter().map(|label| columns[known.binary_search(label).unwrap_or(0)]).collect(), 0)
        };
        Ok(Pass {
            loss: self.loss.clipped(clipping(&data.scores)),
            data,
            partition,
            labels,
            columns,
            missing,
        })
    }

    fn sum_of(&self, data: &ClassScores<'_>, elsewhere: Option<&[Label]>) -> Result<ClassLosses> {
        if L::PROBABILITIES && data.truth.indicator().is_some() {
            let losses = indicator::losses(&self.loss.clipped(clipping(&data.scores)), data)?;
            if losses.rows > 0 {
                self.columns.of(&losses.labels, losses.width)?;
            }
            return Ok(losses);
        }
        let pass = self.pass(data, elsewhere)?;
        let (rows, width) = data.scores.shape();
        let kept = pass.labels.len() * (1 + pass.missing);
        let task = |rows| pass.sum(rows, self.weigh_classes);
        let mut losses = reduce(rows, task_rows(rows, width, kept), task, ClassLosses::add_alike)?;
        if data.weights.0.is_none() {
            (losses.classes.iter_mut().zip(&pass.partition.sizes))
                .for_each(|(class, &size)| class.weight = (size as f64).into());
        }
        losses.completed(data, pass.labels)
    }
}

/// The least column of each of `labels`, and how many of `width` classes are neither among them nor `elsewhere`.
fn least_columns(labels: &[Label], elsewhere: &[Label], width: usize) -> (Vec<u32>, usize) {
    let (mut columns, mut new) = (Vec::with_capacity(labels.len()), 0);
    for label in labels {
        let place = elsewhere.binary_search(label);
        columns.push((new + place.unwrap_or_else(|place| place)) as u32);
        new += usize::from(place.is_err());
    }
    match width.checked_sub(elsewhere.len() + new) {
        Some(missing) if check_comparable("y_true", labels, elsewhere).is_ok() => (columns, missing),
        // The merge will refuse these labels, unless it finds that the others stand for times.
        _ => least_columns(labels, &[], width),
    }
}

impl<L: RowLoss> Pass<'_, L> {
    fn sum(&self, rows: Range<usize>, weigh_classes: bool) -> Result<ClassLosses> {
        let (mut classes, mut total) = (vec![Class::default(); self.columns.len()], WeightedSum::default());
        for (class, &first) in classes.iter_mut().zip(&self.columns).filter(|_| self.missing > 0) {
            class.undecided = Undecided { first: first as usize, losses: zeros(self.missing + 1, 1)? };
        }
        // Each shift is a pass over all the columns.
        let (is_along_rows, mut scratch) = (self.missing > 2, vec![]);
        let findings =
            self.for_each_block(rows, if is_along_rows { 0 } else { self.missing }, &mut |block| {
                let weighted = block.classes.iter().enumerate().map(|(row, &class)| {
                    (row, class as usize, Wide::from(block.weights.map_or(1.0, |weights| weights[row])))
                });
                if is_along_rows {
                    self.add_along_rows(&block, &mut classes, &mut scratch);
                } else if self.missing > 0 {
                    for (row, class, weight) in weighted.clone().filter(|(.., weight)| !weight.is_zero()) {
                        classes[class].undecided.losses[block.shift] += weight * block.losses[row];
                    }
                }
                if block.shift == 0 {
                    let sum = WeightedSum::of(block.losses, block.weights);
                    total.add(if self.missing > 0 { WeightedSum { sum: Wide::ZERO, ..sum } } else { sum });
                    if weigh_classes && block.weights.is_some() {
                        weighted.for_each(|(_, class, weight)| classes[class].weight += weight);
                    }
                }
                Ok(())
            })?;
        Ok(ClassLosses { classes, total, ..findings })
    }

    /// Adds each row's loss in all the columns that its class may have, with vectors that run along the row.
    fn add_along_rows(&self, block: &LossBlock<'_>, classes: &mut [Class], scratch: &mut Vec<f64>) {
        let (width, stride) = (self.data.scores.columns(), block.rows.len());
        let by_row = self.data.scores.lend_rows(block.rows.clone(), scratch);
        vectorised!(simd => for first in (0..stride).step_by(LANES) {
            let steps = f64x8::simd_from(simd, [0., 1., 2., 3., 4., 5., 6., 7.]);
            let outlines = self.loss.outline(RowLanes { scores: &block.scores[first..], stride, width, truth: steps });
            for row in first..stride.min(first + LANES) {
                let weight = Wide::from(block.weights.map_or(1.0, |weights| weights[row]));
                let outline = [f64x8::splat(simd, outlines[0][row - first]), f64x8::splat(simd, outlines[1][row - first])];
                let sums = &mut classes[block.classes[row] as usize].undecided;
                for (column, sums) in (sums.first..).step_by(LANES).zip(sums.losses.chunks_mut(LANES)) {
                    let own = load(simd, &by_row[row * width + column..]);
                    let losses = self.loss.of_column(outline, own, steps + column as f64);
                    for (sum, &loss) in sums.iter_mut().zip(&*losses) {
                        *sum += weight * loss;
                    }
                }
            }
        });
    }

    /// Hands `visit` the losses of `rows` for each shift up to `last_shift`.
    /// The result holds what was noticed about the scores, and no sums.
    pub fn for_each_block(
        &self,
        rows: Range<usize>,
        last_shift: usize,
        visit: &mut dyn FnMut(LossBlock<'_>) -> Result<()>,
    ) -> Result<ClassLosses> {
        let (data, mut findings) = (self.data, ClassLosses::default());
        let (width, by_column, tolerance) =
            (data.scores.columns(), data.scores.transposed(), sum_tolerance(&data.scores));
        let in_order = self.columns.iter().zip(0..).all(|(&column, class)| column == class);
        let ([mut scores, mut weights, mut losses], mut classes) =
            ([vec![], vec![], vec![]], Default::default());
        for rows in pieces(rows, (2048 / width).clamp(1, 1024).next_multiple_of(LANES)) {
            let (scores, classes) = (
                by_column.lend(0..width, rows.clone(), &mut scores),
                self.partition.lend(rows.clone(), &mut classes),
            );
            let (weights, losses) = (
                data.weights.lend(rows.clone(), &mut weights),
                grown(&mut losses, rows.len().next_multiple_of(LANES)),
            );
            if !vectorised!(_ => all_within(scores, 0.0, 1.0)) {
                findings.has_margins = true;
                if L::PROBABILITIES {
                    data.scores.check_probabilities(data.name)?;
                } else if !vectorised!(_ => all_within(scores, f64::MIN, f64::MAX)) {
                    data.scores.check_finite(data.name)?;
                }
            }
            for shift in 0..=last_shift {
                findings.unnormalised |= vectorised!(simd => {
                    true_columns(classes, (!in_order).then_some(&self.columns), shift as u32, losses);
                    Self::replace_truth_by_loss(&self.loss, simd, scores, width, losses) > tolerance
                });
                visit(LossBlock {
                    rows: rows.clone(),
                    classes,
                    shift,
                    scores,
                    losses: &losses[..rows.len()],
                    weights,
                })?;
                if shift > 0 {
                    checkpoint()?;
                }
            }
        }
        Ok(findings)
    }

    /// Returns how far a row of probabilities is from summing to 1, at worst.
    #[inline(always)]
    fn replace_truth_by_loss<S: Simd>(
        loss: &L,
        simd: S,
        scores: &[f64],
        width: usize,
        losses: &mut [f64],
    ) -> f64 {
        let (stride, zero) = (scores.len() / width, f64x8::splat(simd, 0.0));
        let mut worst = zero;
        for (first, losses) in (0..).step_by(LANES).zip(losses.as_chunks_mut::<LANES>().0) {
            let rows = RowLanes { scores: &scores[first..], stride, width, truth: load(simd, losses) };
            if width == 1 {
                loss.binary(rows.column(0).0, rows.truth.simd_eq(1.0)).store_array(losses);
                continue;
            }
            loss.multiclass(rows).store_array(losses);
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
        *out = f64::from(shift + columns.map_or(class, |columns| columns[class as usize]));
    }
}
