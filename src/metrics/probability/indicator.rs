//! Losses against a truth that is a matrix of zeros and ones, such as one-hot rows.

use fearless_simd::{f64x8, mask64x8, prelude::*};
use ndarray::ArrayView2;

use super::sums::{Class, ClassLosses};
use crate::input::{ClassScores, Label, Matrix, Values};
use crate::numeric::simd::{LANES, all_within, all_zero_or_one, load, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::numeric::{grown, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Result, same_size};

/// A loss that is a sum over a row's columns.
pub trait CellLoss: Sync {
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S>;
}

/// `None` unless the truth is such a matrix. Against two columns, a single probability is the second's.
pub fn losses(loss: &impl CellLoss, data: &ClassScores<'_>) -> Result<Option<ClassLosses>> {
    let Some(indicator @ Matrix::Dense(truth)) = data.truth.indicator() else { return Ok(None) };
    let (rows, width) = (data.rows()?, truth.columns());
    if width == 2 && data.scores.columns() == 1 {
        data.scores.check_probabilities(data.name)?;
        let mut both = zeros::<f64>(rows, 2)?;
        for (row, pair) in both.as_chunks_mut().0.iter_mut().enumerate() {
            *pair = [1.0 - data.scores.get(row, 0), data.scores.get(row, 0)];
        }
        let mut scores =
            Values::from(ArrayView2::from_shape((rows, 2), &both).expect("allocated for this shape"));
        scores.epsilon = data.scores.epsilon;
        return losses(loss, &ClassScores { scores, ..data.clone() });
    }
    same_size("columns", (data.name, data.scores.columns()), ("y_true", width))?;
    let (by_column, tolerance) =
        ([truth, data.scores].map(|values| values.transposed()), super::sums::sum_tolerance(&data.scores));
    let sum = |rows| {
        let mut sums = ClassLosses { classes: vec![Class::default(); width], ..ClassLosses::default() };
        let [mut flags, mut scores, mut weights, mut losses, mut masses] = Default::default();
        for rows in pieces(rows, (1 << 15) / width + 64) {
            let (flags, scores) = (
                by_column[0].lend(0..width, rows.clone(), &mut flags),
                by_column[1].lend(0..width, rows.clone(), &mut scores),
            );
            if !vectorised!(_ => all_zero_or_one(flags) && all_within(scores, 0.0, 1.0)) {
                indicator.check_indicator("y_true")?;
                data.scores.check_probabilities(data.name)?;
            }
            let (weights, padded) =
                (data.weights.lend(rows.clone(), &mut weights), rows.len().next_multiple_of(LANES));
            let (losses, masses) = (grown(&mut losses, padded), grown(&mut masses, padded));
            losses.fill(0.0);
            masses.fill(-1.0);
            for (class, (flags, scores)) in
                sums.classes.iter_mut().zip(flags.chunks(rows.len()).zip(scores.chunks(rows.len())))
            {
                class.weight += WeightedSum::of(flags, weights).sum;
                vectorised!(simd => for at in (0..padded).step_by(LANES) {
                    let score = load(simd, &scores[at..]);
                    let cell = loss.cell(score, load(simd, &flags[at..]).simd_ne(0.0));
                    (load(simd, &losses[at..]) + cell).store_slice(&mut losses[at..at + LANES]);
                    (load(simd, &masses[at..]) + score).store_slice(&mut masses[at..at + LANES]);
                });
            }
            sums.unnormalised |= !vectorised!(_ => all_within(&masses[..rows.len()], -tolerance, tolerance));
            sums.total.add(WeightedSum::of(&losses[..rows.len()], weights));
        }
        Ok(sums)
    };
    let sums = reduce(rows, task_rows(rows, width, width), sum, ClassLosses::absorb)?;
    let labels = (0..width as i64).map(Label::from).collect();
    ClassLosses { is_indicator: true, ..sums }.completed(data, labels).map(Some)
}
