//! A cache-sized strip of distances, and its sums along either axis.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::panels::{Float, Line, PANEL};

/// A panel of rows against a panel of columns, one line a row.
pub type Square<T> = [Line<T>; PANEL];

/// Distances from one panel of rows to whole panels of columns. Indices are those of the points.
pub struct Strip<'a, T> {
    pub(super) first_row: usize,
    pub(super) lanes: Range<usize>,
    pub(super) first_column: usize,
    pub(super) squares: &'a [Square<T>],
}

impl<T: Float> Strip<'_, T> {
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.first_row + self.lanes.start..self.first_row + self.lanes.end
    }

    /// The distances from `row` to a panel of columns.
    #[inline(always)]
    pub fn line(&self, row: usize, panel: usize) -> &Line<T> {
        &self.squares[panel - self.first_column / PANEL][row % PANEL]
    }

    /// Adds each column's sum over `rows` to `sums`, which has a line for each panel of columns.
    #[inline(always)]
    pub fn add_column_sums<S: Simd>(&self, simd: S, rows: Range<usize>, sums: &mut [Line<f64>]) {
        let lanes = rows.start - self.first_row..rows.end - self.first_row;
        if lanes.len() == PANEL {
            // The constant range lets the common case unroll.
            self.add_lanes(simd, 0..PANEL, sums);
        } else {
            self.add_lanes(simd, lanes, sums);
        }
    }

    #[inline(always)]
    fn add_lanes<S: Simd>(&self, simd: S, lanes: Range<usize>, sums: &mut [Line<f64>]) {
        for (square, sums) in self.squares.iter().zip(sums) {
            let mut total = square[lanes.start];
            for line in &square[lanes.start + 1..lanes.end] {
                total.add(simd, line);
            }
            sums.add(simd, &total.widened());
        }
    }

    /// Each row's sum over `columns`. Lanes outside [`Self::rows`] mean nothing.
    #[inline(always)]
    pub fn row_sums<S: Simd>(&self, simd: S, columns: Range<usize>) -> Line<f64> {
        let width = <T::Native<S>>::LEN;
        let (start, end) = (columns.start - self.first_column, columns.end - self.first_column);
        let zero = <T::Native<S>>::splat(simd, T::default());
        let lane_numbers = <T::Native<S>>::from_fn(simd, |lane| T::from(lane as u8));
        let mut totals = Line([T::default(); PANEL]);
        for first_row in (0..PANEL).step_by(width) {
            let mut sums = [zero; PANEL];
            for vector in start / width..end.div_ceil(width) {
                let column = vector * width;
                let from = T::from(start.saturating_sub(column) as u8);
                let to = T::from((end - column).min(width) as u8);
                let inside = lane_numbers.simd_ge(from) & lane_numbers.simd_lt(to);
                let square = &self.squares[column / PANEL];
                for row in 0..width {
                    sums[row] += inside.select(square[first_row + row].vector(simd, column), zero);
                }
            }
            // Halving `width` vectors down to one leaves each one's sum in a lane of its own.
            for round in 1..PANEL.ilog2() + 1 {
                for pair in 0..PANEL / 2 {
                    if pair < width >> round {
                        let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
                        sums[pair] = even + odd;
                    }
                }
            }
            totals.set_vector::<S>(first_row, sums[0]);
        }
        totals.widened()
    }
}
