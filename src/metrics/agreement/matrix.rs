//! The contingency table itself.

use ndarray::Array2;

use super::table::checked;
use crate::input::{Label, Matrix};
use crate::metrics::metric::metric;
use crate::numeric::wide::scale_towards;
use crate::numeric::{check_room, collected, reserve, zeros};
use crate::runtime::chunks::walk;
use crate::runtime::error::{Error, Result};
use crate::statistics::Summed;
use crate::statistics::contingency::{Cell, PairCounts, Table};

/// Counts in compressed sparse rows.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SparseCounts {
    /// Rows and columns.
    pub shape: (usize, usize),
    /// Row `i` is stored from `starts[i]` to `starts[i + 1]`.
    pub starts: Vec<usize>,
    /// The column of each count.
    pub columns: Vec<u32>,
    /// The counts other than zero.
    pub counts: Vec<i64>,
}

impl SparseCounts {
    /// Every cell.
    ///
    /// # Errors
    /// If the matrix is too large to allocate.
    pub fn to_dense(&self) -> Result<Array2<i64>> {
        let mut dense = Array2::from_shape_vec(self.shape, zeros(self.shape.0, self.shape.1)?)
            .expect("allocated for this shape");
        for (row, stored) in self.starts.windows(2).enumerate() {
            (stored[0]..stored[1]).for_each(|at| dense[(row, self.columns[at] as usize)] = self.counts[at]);
        }
        Ok(dense)
    }
}

metric! {
    /// The count of each pair of labels: a row for each true label and a column for each predicted one, both sorted.
    ContingencyMatrix {}: "contingency_matrix" -> SparseCounts;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| {
        let shape = (checked(table).labels[0].len(), table.labels[1].len());
        let mut starts = zeros(shape.0 + 1, 1)?;
        table.cells.iter().for_each(|cell| starts[cell.row as usize + 1] += 1);
        (0..shape.0).for_each(|row| starts[row + 1] += starts[row]);
        let columns = collected(table.cells.len(), table.cells.iter().map(|cell| cell.column))?;
        let counts = collected(table.cells.len(), table.cells.iter().map(|cell| cell.weight as i64))?;
        Ok(SparseCounts { shape, starts, columns, counts })
    };
}

/// The summary that every score of agreement finishes.
pub type Contingency = Summed<PairCounts>;

impl Contingency {
    /// A table of given counts, whose rows and columns are labelled by their positions.
    /// Counts beyond 1e100 are scaled down together, which keeps their mutual information.
    ///
    /// # Errors
    /// If it is empty, or a count is negative or not finite.
    pub fn from_counts<'a>(counts: impl Into<Matrix<'a>>) -> Result<Self> {
        const NAME: &str = "contingency";
        let (counts, mut cells) = (counts.into(), vec![]);
        let (rows, columns) = counts.shape();
        check_room(rows + columns, size_of::<(Label, f64)>())?;
        let mut room = Ok(());
        let mut add = |row: usize, column: usize, weight: f64| {
            if weight != 0.0 && room.is_ok() {
                let cell = Cell { row: row as u32, column: column as u32, weight };
                room = reserve(&mut cells, 1).map(|()| cells.push(cell));
            }
        };
        match counts {
            Matrix::Dense(values) => {
                values.check_matrix(NAME)?;
                values.check_not_empty(NAME)?;
                values.check_domain(NAME, "non-negative", |count| count >= 0.0)?;
                walk(0..rows, columns, |row| {
                    (0..columns).for_each(|column| add(row, column, values.get(row, column)))
                })?;
            }
            Matrix::Sparse(matrix) if matrix.stored().iter().any(|&count| count < 0.0) => {
                return Err(Error::input(NAME, "has a negative count"));
            }
            Matrix::Sparse(matrix) => walk(0..rows, 1 + matrix.stored().len() / rows.max(1), |row| {
                let (columns, counts) = matrix.row(row);
                columns.iter().zip(counts).for_each(|(&column, &count)| add(row, column as usize, count));
            })?,
        }
        room?;
        // Neither a sum nor a ratio of counts may overflow; those left out cannot change a float64.
        let largest = cells.iter().fold(0.0, |largest, cell| cell.weight.max(largest));
        let scale = if largest > 1e100 { scale_towards(largest, 0) } else { 1.0 };
        cells.retain(|cell| cell.weight >= largest * 1e-200);
        cells.iter_mut().for_each(|cell| cell.weight *= scale);
        let positions = |count: usize| collected(count, (0..count as i64).map(Label::from));
        let labels = [positions(rows)?, positions(columns)?];
        Ok(Self::new(PairCounts::Clusters, Table { labels, cells, ..Table::default() }))
    }
}
