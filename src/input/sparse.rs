//! Borrowed compressed sparse rows.

use std::ops::Range;

use super::Values;
use crate::numeric::simd::{all_within, vectorised};
use crate::numeric::{grown, reserve, zeros};
use crate::runtime::chunks::{pieces, task_rows};
use crate::runtime::error::{Error, Position, Result};
use crate::runtime::for_each;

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
        let tasks = pieces(0..self.rows(), task_rows(self.rows(), stored / self.rows().max(1) + 1, 1));
        for_each(
            tasks,
            || (),
            |(), rows| {
                if vectorised!(_ => self.of_rows(rows.clone()).is_valid()) {
                    return Ok(());
                }
                rows.into_iter().try_for_each(|row| self.check_row(row, argument))
            },
        )?;
        Ok(self)
    }

    /// Without a branch for each row or value: the columns may fail to rise only where a row starts.
    #[inline(always)]
    fn is_valid(&self) -> bool {
        let (first, end) = (self.starts[0], self.starts[self.rows()]);
        let (indices, mut falls, mut largest) = (&self.indices[first..end], 0usize, 0);
        for (&earlier, &later) in indices.iter().zip(indices.get(1..).unwrap_or_default()) {
            (falls, largest) = (falls + usize::from(later <= earlier), largest.max(earlier.max(later)));
        }
        for row in self.starts.windows(2).filter(|row| first < row[0] && row[0] < row[1]) {
            falls = falls.wrapping_sub(usize::from(self.indices[row[0]] <= self.indices[row[0] - 1]));
        }
        falls == 0
            && indices.first().is_none_or(|&column| (largest.max(column) as usize) < self.columns)
            && all_within(self.stored(), f64::MIN, f64::MAX)
    }

    #[cold]
    fn check_row(&self, row: usize, argument: &'static str) -> Result<()> {
        let (indices, values) = self.row(row);
        if !indices.is_sorted_by(|a, b| a < b)
            || indices.last().is_some_and(|&last| last as usize >= self.columns)
        {
            return Err(Error::input(argument, format!("has unsorted or impossible columns in row {row}")));
        }
        values.iter().position(|value| !value.is_finite()).map_or(Ok(()), |at| {
            let position = Position { row, column: Some(indices[at] as usize) };
            Err(Error::NotFinite { argument, position, value: values[at] })
        })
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

    pub(crate) fn of_rows(self, rows: Range<usize>) -> Self {
        Self { starts: &self.starts[rows.start..=rows.end], ..self }
    }

    pub(crate) fn stored(&self) -> &'a [f64] {
        &self.values[self.starts[0]..self.starts[self.rows()]]
    }
}

/// Whatever keeps sparse rows alive and can lend them.
pub trait SparseStorage: Send + Sync {
    /// The rows.
    fn rows(&self) -> SparseRows<'_>;
}

/// A copy of some sparse rows.
pub(super) struct OwnedRows {
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    columns: usize,
    epsilon: f64,
}

impl OwnedRows {
    pub fn select(matrix: &SparseRows<'_>, rows: &[u32]) -> Result<Self> {
        let (columns, epsilon) = (matrix.columns, matrix.epsilon);
        let mut copy =
            Self { starts: zeros(rows.len() + 1, 1)?, indices: vec![], values: vec![], columns, epsilon };
        for (end, &row) in copy.starts[1..].iter_mut().zip(rows) {
            let (indices, values) = matrix.row(row as usize);
            reserve(&mut copy.indices, indices.len()).and(reserve(&mut copy.values, values.len()))?;
            copy.indices.extend(indices);
            copy.values.extend(values);
            *end = copy.indices.len();
        }
        Ok(copy)
    }
}

impl SparseStorage for OwnedRows {
    fn rows(&self) -> SparseRows<'_> {
        SparseRows {
            epsilon: self.epsilon,
            ..SparseRows::unchecked(&self.starts, &self.indices, &self.values, self.columns)
        }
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
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Dense(values) => values.rows() * values.columns(),
            Self::Sparse(rows) => rows.stored().len() + rows.rows(),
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

    /// The first stored value, row by row, that is `bad`.
    pub(crate) fn find(&self, bad: impl Fn(f64) -> bool) -> Option<(Position, f64)> {
        match self {
            Self::Dense(values) => values.find(bad),
            Self::Sparse(matrix) => (0..matrix.rows()).find_map(|row| {
                let (columns, values) = matrix.row(row);
                let at = values.iter().position(|&value| bad(value))?;
                Some((Position { row, column: Some(columns[at] as usize) }, values[at]))
            }),
        }
    }

    /// Names the first stored value that is not finite or not `allowed`.
    pub(crate) fn check_domain(
        &self,
        argument: &'static str,
        domain: &'static str,
        allowed: impl Fn(f64) -> bool,
    ) -> Result<()> {
        if let Self::Dense(values) = self {
            return values.check_domain(argument, domain, allowed);
        }
        self.find(|value| !allowed(value))
            .map_or(Ok(()), |(position, value)| Err(Error::OutOfDomain { argument, domain, position, value }))
    }

    pub(crate) fn of_rows(self, rows: Range<usize>) -> Self {
        match self {
            Self::Dense(values) => Self::Dense(values.of_rows(rows)),
            Self::Sparse(matrix) => Self::Sparse(matrix.of_rows(rows)),
        }
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(values) => values.shape(),
            Self::Sparse(rows) => (rows.rows(), rows.columns()),
        }
    }
}
