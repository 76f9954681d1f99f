//! A loss of one row's scores and true column, eight rows at a time.

use std::fmt::Debug;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::numeric::simd::{LANES, load};

/// Eight rows of scores, one a lane.
#[derive(Clone, Copy)]
pub struct RowLanes<'a, S: Simd> {
    /// Column after column, `stride` apart.
    pub(super) scores: &'a [f64],
    pub(super) stride: usize,
    pub width: usize,
    /// Each row's true column.
    pub truth: f64x8<S>,
}

impl<S: Simd> RowLanes<'_, S> {
    /// The scores in a column, and the rows for which it is the true one.
    #[inline(always)]
    pub fn column(&self, column: usize) -> (f64x8<S>, mask64x8<S>) {
        (load(self.truth.simd, &self.scores[column * self.stride..]), self.truth.simd_eq(column as f64))
    }

    /// One score. Lanes past the last row hold values that mean nothing.
    #[inline(always)]
    pub fn score(&self, lane: usize, column: usize) -> f64 {
        self.scores.get(column * self.stride + lane).copied().unwrap_or(0.0)
    }

    /// The score of the true class.
    #[inline(always)]
    pub fn own(&self) -> f64x8<S> {
        let mut own = self.truth;
        if self.width > 2 * LANES {
            for lane in 0..LANES {
                own[lane] = self.score(lane, self.truth[lane] as usize);
            }
            return own;
        }
        for column in 0..self.width {
            let (scores, is_true) = self.column(column);
            own = is_true.select(scores, own);
        }
        own
    }
}

pub trait RowLoss: Debug + Clone + PartialEq + Send + Sync + 'static {
    /// Whether scores must lie in [0, 1], and should sum to 1. The truth may then be one-hot rows.
    const PROBABILITIES: bool;

    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S>;
    /// What the loss needs to know of each row, whichever column is the true one.
    fn outline<S: Simd>(&self, rows: RowLanes<'_, S>) -> [f64x8<S>; 2];
    /// The loss of a row with this outline, if its true `column` holds the score `own`.
    fn of_column<S: Simd>(&self, outline: [f64x8<S>; 2], own: f64x8<S>, column: f64x8<S>) -> f64x8<S>;

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: RowLanes<'_, S>) -> f64x8<S> {
        self.of_column(self.outline(rows), rows.own(), rows.truth)
    }

    /// One column's part of a loss of probabilities.
    #[inline(always)]
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S> {
        self.binary(probability, is_true)
    }

    /// The loss for probabilities that are to be kept `clipping` away from 0 and 1.
    fn clipped(&self, _clipping: f64) -> Self {
        self.clone()
    }
}
