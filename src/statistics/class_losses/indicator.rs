//! Losses against a truth that is a matrix of zeros and ones, such as one-hot rows.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::row_loss::RowLoss;
use super::sums::{Class, ClassLosses, sum_tolerance};
use crate::input::{ClassScores, Indicator, Label, Matrix};
use crate::numeric::grown;
use crate::numeric::simd::{LANES, all_within, load, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};

/// The losses of some consecutive rows.
pub struct IndicatorBlock<'a> {
    pub rows: Range<usize>,
    /// The truth, column after column.
    pub flags: &'a [f64],
    pub losses: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

/// The truth, once it is known to match the scores. Against two columns, a single probability is the second's.
pub fn truth<'a>(data: &ClassScores<'a>) -> Result<Indicator<'a>> {
    let Some(Matrix::Dense(truth)) = data.truth.indicator() else {
        return Err(Error::parameter("y_true", "dense for this metric", "a sparse matrix"));
    };
    data.rows()?;
    if (truth.columns(), data.scores.columns()) != (2, 1) {
        same_size("columns", (data.name, data.scores.columns()), ("y_true", truth.columns()))?;
    }
    Ok(Indicator::new(truth, "y_true"))
}

/// Hands `visit` the losses of `rows`, and returns whether some row does not sum to 1.
pub fn for_each_block(
    loss: &impl RowLoss,
    data: &ClassScores<'_>,
    truth: &Indicator<'_>,
    rows: Range<usize>,
    visit: &mut dyn FnMut(IndicatorBlock<'_>) -> Result<()>,
) -> Result<bool> {
    let Matrix::Dense(matrix) = truth.matrix else { return Ok(false) };
    let (width, tolerance, mut unnormalised) = (matrix.columns(), sum_tolerance(&data.scores), false);
    let [mut marks, mut flags, mut scores, mut both, mut weights, mut losses, mut masses]: [Vec<f64>; 7] =
        Default::default();
    let by_column = [matrix, data.scores].map(|values| values.transposed());
    for rows in pieces(rows, (1 << 15) / width + 64) {
        let flags = truth.flags(by_column[0].lend(0..width, rows.clone(), &mut marks), &mut flags)?;
        let mut scores = by_column[1].lend(0..data.scores.columns(), rows.clone(), &mut scores);
        if !vectorised!(_ => all_within(scores, 0.0, 1.0)) {
            data.scores.check_probabilities(data.name)?;
        }
        if data.scores.columns() < width {
            both.clear();
            both.extend(scores.iter().map(|second| 1.0 - second).chain(scores.iter().copied()));
            scores = &both;
        }
        let padded = rows.len().next_multiple_of(LANES);
        let (losses, masses) = (grown(&mut losses, padded), grown(&mut masses, padded));
        losses.fill(0.0);
        masses.fill(-1.0);
        for (flags, scores) in flags.chunks(rows.len()).zip(scores.chunks(rows.len())) {
            vectorised!(simd => for at in (0..padded).step_by(LANES) {
                let score = load(simd, &scores[at..]);
                let cell = loss.cell(score, load(simd, &flags[at..]).simd_ne(0.0));
                (load(simd, &losses[at..]) + cell).store_slice(&mut losses[at..at + LANES]);
                (load(simd, &masses[at..]) + score).store_slice(&mut masses[at..at + LANES]);
            });
        }
        unnormalised |= !vectorised!(_ => all_within(&masses[..rows.len()], -tolerance, tolerance));
        let (losses, weights) = (&losses[..rows.len()], data.weights.lend(rows.clone(), &mut weights));
        visit(IndicatorBlock { rows, flags, losses, weights })?;
    }
    Ok(unnormalised)
}

pub fn losses(loss: &impl RowLoss, data: &ClassScores<'_>) -> Result<ClassLosses> {
    let truth = truth(data)?;
    let (rows, width) = truth.matrix.shape();
    let sum = |rows| {
        let (mut classes, mut total) = (vec![Class::default(); width], WeightedSum::default());
        let unnormalised = for_each_block(loss, data, &truth, rows, &mut |block| {
            for (class, flags) in classes.iter_mut().zip(block.flags.chunks(block.rows.len())) {
                class.weight += WeightedSum::of(flags, block.weights).sum;
            }
            total.add(WeightedSum::of(block.losses, block.weights));
            Ok(())
        })?;
        Ok(ClassLosses { classes, total, unnormalised, is_indicator: true, ..ClassLosses::default() })
    };
    let sums = reduce(rows, task_rows(rows, width, width), sum, ClassLosses::add_alike)?;
    let sums = sums.completed(data, (0..width as i64).map(Label::from).collect())?;
    Ok(ClassLosses { width: if rows == 0 { 0 } else { width }, ..sums })
}
