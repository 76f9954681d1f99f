//! Borrowed compressed sparse rows.

use std::ops::Range;

use super::Values;
use crate::numeric::grown;
use crate::runtime::error::{Error, Position, Result};

/// A matrix in compressed sparse row form, whose structure and values have been checked.
#[derive(Debug, Clone, Copy)]
pub struct SparseRows<'a> {
    starts: &'a [usize],
    indices: &'a [u32],
    values: &'a [f64],
    columns: usize,
    /// The precision of the type in which the caller holds the values.
    pub(crate) epsilon: f64,
}

impl<'a> SparseRows<'a> {
    /// Row `i` holds `values[starts[i]..starts[i + 1]]` in the columns that `indices` gives.
    ///
    /// # Errors
    /// If the arrays disagree, a row's indices do not increase or reach `columns`, or a value is not finite.
    pub fn new(starts: &'a [usize], indices: &'a [u32], values: &'a [f64], columns: usize) -> Result<Self> {
        Self::unchecked(starts, indices, values, columns).checked("the sparse matrix")
    }

    pub(crate) fn unchecked(
        starts: &'a [usize],
        indices: &'a [u32],
        values: &'a [f64],
        columns: usize,
    ) -> Self {
        Self { starts, indices, values, columns, epsilon: f64::EPSILON }
    }

    pub(crate) fn checked(self, argument: &'static str) -> Result<Self> {
        let stored = self.indices.len().min(self.values.len());
        if !self.starts.is_sorted() || self.starts.last().is_none_or(|&end| end > stored) {
            return Err(Error::input(argument, "has row starts that do not match its values"));
        }
        for row in 0..self.rows() {
            let (indices, values) = self.row(row);
            if !indices.is_sorted_by(|a, b| a < b)
                || indices.last().is_some_and(|&last| last as usize >= self.columns)
            {
                return Err(Error::input(
                    argument,
                    format!("has unsorted or impossible columns in row {row}"),
                ));
            }
            if let Some(at) = values.iter().position(|value| !value.is_finite()) {
                let position = Position { row, column: Some(indices[at] as usize) };
                return Err(Error::NotFinite { argument, position, value: values[at] });
            }
        }
        Ok(self)
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    /// The columns and values stored in a row.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> (&'a [u32], &'a [f64]) {
        let stored = self.starts[row]..self.starts[row + 1];
        (&self.indices[stored.clone()], &self.values[stored])
    }

    #[cfg(feature = "python")]
    pub(crate) fn stored_len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn stored(&self) -> &'a [f64] {
        &self.values[self.starts[0]..self.starts[self.rows()]]
    }
}

/// An argument that may be dense or sparse. Made with `into()` from [`SparseRows`] or whatever makes [`Values`].
#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    /// Every value is stored.
    Dense(Values<'a>),
    /// Values that are not stored are zero.
    Sparse(SparseRows<'a>),
}

impl<'a, T: Into<Values<'a>>> From<T> for Matrix<'a> {
    fn from(values: T) -> Self {
        Self::Dense(values.into())
    }
}

impl<'a> From<SparseRows<'a>> for Matrix<'a> {
    fn from(rows: SparseRows<'a>) -> Self {
        Self::Sparse(rows)
    }
}

impl Matrix<'_> {
    /// How many values are stored.
    #[cfg(feature = "python")]
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Dense(values) => values.rows() * values.columns(),
            Self::Sparse(rows) => rows.stored_len() + rows.rows(),
        }
    }

    /// Whole rows in row-major order.
    pub(crate) fn lend_rows<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        match self {
            Self::Dense(values) => values.lend_rows(rows, scratch),
            Self::Sparse(matrix) => {
                let out = grown(scratch, rows.len() * matrix.columns);
                out.fill(0.0);
                for (out, (columns, values)) in
                    out.chunks_mut(matrix.columns).zip(rows.map(|row| matrix.row(row)))
                {
                    columns.iter().zip(values).for_each(|(&column, &value)| out[column as usize] = value);
                }
                out
            }
        }
    }

    /// Names the first value that is not finite or not `allowed`. Zero must be.
    pub(crate) fn check_domain(
        &self,
        argument: &'static str,
        domain: &'static str,
        allowed: impl Fn(f64) -> bool,
    ) -> Result<()> {
        match self {
            Self::Dense(values) => values.check_domain(argument, domain, allowed),
            Self::Sparse(matrix) => (0..matrix.rows()).try_for_each(|row| {
                let (columns, values) = matrix.row(row);
                values.iter().position(|&value| !allowed(value)).map_or(Ok(()), |at| {
                    let position = Position { row, column: Some(columns[at] as usize) };
                    Err(Error::OutOfDomain { argument, domain, position, value: values[at] })
                })
            }),
        }
    }

    pub(crate) fn check_indicator(&self, argument: &'static str) -> Result<()> {
        self.check_domain(argument, "0 or 1 in each column, as multilabel data is", |value| {
            (value == 0.0) | (value == 1.0)
        })
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(values) => values.shape(),
            Self::Sparse(rows) => (rows.rows(), rows.columns()),
        }
    }
}
