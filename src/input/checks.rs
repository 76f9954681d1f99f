//! Scans that find bad values, and the range of the others.

use std::ops::Range;

use super::values::{BLOCK_VALUES, Values};
use crate::numeric::simd::{largest_magnitude, smallest_magnitude, vectorised};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, pieces, reduce, task_rows};
use crate::runtime::error::{Error, Position, Result};

impl Values<'_> {
    /// The first value, row by row, that is `bad`.
    pub(crate) fn find(&self, bad: impl Fn(f64) -> bool) -> Option<(Position, f64)> {
        self.search(bad, || Ok(())).unwrap_or_default()
    }

    /// [`find`](Self::find), calling `pause` every few milliseconds.
    fn search(
        &self,
        bad: impl Fn(f64) -> bool,
        pause: fn() -> Result<()>,
    ) -> Result<Option<(Position, f64)>> {
        let ((rows, width), mut scratch, mut read) = (self.shape(), vec![], 0);
        // Only a block of one row is ever this wide, so the order stays row by row.
        for rows in pieces(0..rows, self.block_rows()) {
            for columns in pieces(0..width, 2 * TASK_VALUES) {
                let block = self.lend(rows.clone(), columns.clone(), &mut scratch);
                // The first test has no early exit, so that it runs on vectors.
                let any = vectorised!(_ => block.iter().fold(0u64, #[inline(always)] |any, &value| any | u64::from(bad(value))));
                if any != 0
                    && let Some(at) = block.iter().position(|&value| bad(value))
                {
                    let column = (width > 1).then_some(columns.start + at % columns.len());
                    return Ok(Some((Position { row: rows.start + at / columns.len(), column }, block[at])));
                }
                read += block.len();
                if read >= 4 * TASK_VALUES {
                    read = 0;
                    pause()?;
                }
            }
        }
        Ok(None)
    }

    /// Names the first NaN or infinity. Kernels call this once a sum has shown that there may be one.
    pub(crate) fn check_finite(&self, argument: &'static str) -> Result<()> {
        self.search(|value| !value.is_finite(), checkpoint)?
            .map_or(Ok(()), |(position, value)| Err(Error::NotFinite { argument, position, value }))
    }

    /// Names the first value that is not finite or not `allowed`.
    pub(crate) fn check_domain(
        &self,
        argument: &'static str,
        domain: &'static str,
        allowed: impl Fn(f64) -> bool,
    ) -> Result<()> {
        self.check_finite(argument)?;
        self.search(|value| !allowed(value), checkpoint)?
            .map_or(Ok(()), |(position, value)| Err(Error::OutOfDomain { argument, domain, position, value }))
    }

    pub(crate) fn check_probabilities(&self, argument: &'static str) -> Result<()> {
        self.check_domain(argument, "probabilities in [0, 1]", |value| (0.0..=1.0).contains(&value))
    }

    pub(crate) fn check_not_empty(&self, argument: &'static str) -> Result<()> {
        if self.rows() == 0 || self.columns() == 0 { Err(Error::Empty { argument }) } else { Ok(()) }
    }

    pub(crate) fn check_one_column(&self, argument: &'static str) -> Result<()> {
        match self.shape() {
            (_, 1) => Ok(()),
            (rows, columns) => {
                Err(Error::input(argument, format!("must be one column, not {rows} x {columns}")))
            }
        }
    }

    /// Refuses anything but a matrix with columns.
    pub(crate) fn check_matrix(&self, argument: &'static str) -> Result<()> {
        if self.is_vector {
            return Err(Error::input(argument, "must have two axes, one row a sample"));
        }
        if self.columns() == 0 { Err(Error::Empty { argument }) } else { Ok(()) }
    }

    /// The largest absolute value, once all are known to be finite.
    pub(crate) fn largest_magnitude(&self, argument: &'static str) -> Result<f64> {
        let stored = if self.is_column_major() && self.columns() > 1 { self.transposed() } else { *self };
        let (rows, columns) = stored.shape();
        let scan = |rows| {
            let mut scratch = vec![];
            let mut largest = 0;
            for rows in pieces(rows, stored.block_rows()) {
                for columns in pieces(0..columns, 1 << 14) {
                    let block = stored.lend(rows.clone(), columns, &mut scratch);
                    largest = largest.max(vectorised!(_ => largest_magnitude(block)).to_bits());
                }
            }
            Ok(largest)
        };
        let largest = f64::from_bits(reduce(rows, task_rows(rows, columns, 1), scan, |a, b| *a = b.max(*a))?);
        if !largest.is_finite() {
            self.check_finite(argument)?;
        }
        Ok(largest)
    }

    /// The smallest absolute value other than zero in a block; infinity if there is none.
    pub(crate) fn smallest_magnitude(&self, rows: Range<usize>, columns: Range<usize>) -> f64 {
        let mut scratch = vec![];
        pieces(rows, BLOCK_VALUES.div_ceil(columns.len())).fold(f64::INFINITY, |smallest, rows| {
            let block = self.lend(rows, columns.clone(), &mut scratch);
            smallest.min(vectorised!(_ => smallest_magnitude(block)))
        })
    }
}
