//! Where the distances come from.

use crate::distance::{Distance, Transform};
use crate::input::{Matrix, Values};
use crate::numeric::tiles::Norm;
use crate::runtime::error::Result;

/// Where a silhouette's distances come from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum DistanceSource<'a> {
    /// A distance between the rows of a matrix; for [`Distance::Precomputed`], the matrix itself.
    Rows(Matrix<'a>, Distance),
    /// Consecutive rows of a square matrix of distances. Only they are measured.
    MatrixRows {
        /// One column for each label.
        rows: Matrix<'a>,
        /// The row of the whole matrix that they start with.
        first: usize,
    },
    /// A metric of the caller's.
    Blocks(&'a dyn DistanceBlocks),
}

impl<'a> DistanceSource<'a> {
    /// The points and how to measure them, if the tiles can.
    pub(super) fn dense(self) -> Result<Option<(Values<'a>, Norm, Transform)>> {
        let Self::Rows(Matrix::Dense(values), distance) = self else { return Ok(None) };
        Ok(distance.parts(values.columns())?.map(|(norm, transform)| (values, norm, transform)))
    }
}

/// A metric that gives its distances a block of rows at a time.
pub trait DistanceBlocks: Sync {
    /// Hands `take` the distances from `rows`, in order, to every row of the data.
    /// `members` are the rows that are not noise, for a metric that takes its scale from them.
    ///
    /// # Errors
    /// Those of `take`, or the metric's own.
    fn visit(
        &self,
        rows: &[u32],
        members: &[u32],
        take: &mut (dyn FnMut(Values<'_>) -> Result<()> + Send),
    ) -> Result<()>;
}
