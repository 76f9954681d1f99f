//! Silhouette from rows of distances that the caller supplies. They need not be symmetric.

use bytemuck::{Zeroable, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};

use super::Clusters;
use super::method::Job;
use super::tally::Tally;
use crate::input::{Matrix, SparseRows, Values};
use crate::numeric::grown;
use crate::numeric::panels::{Line, PANEL};
use crate::numeric::simd::{LANES, vectorised};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Position, Result};
use crate::runtime::{self, Meter};

/// Distances near the largest float are summed at this scale.
const SHRINK: f64 = 1.0 / (1u64 << 40) as f64;

/// `distances` are the rows from `first` of the square matrix; the caller checks the rest.
pub fn of_rows(job: &Job<'_>, distances: &Matrix<'_>, first: usize) -> Result<Tally> {
    let (clusters, (rows, columns), mut queries) = (job.clusters, distances.shape(), job.queries_as_stored());
    if columns != clusters.of_row.len() || first + rows > columns {
        let shape = format!("{} x {columns}", clusters.of_row.len());
        return Err(Error::input(
            clusters.name,
            format!("must be a square matrix of distances, not {shape}"),
        ));
    }
    queries.retain(|&query| (first..first + rows).contains(&(query as usize)));
    match distances {
        Matrix::Dense(values) => {
            check_diagonal(
                clusters.name,
                first,
                (0..rows).map(|row| values.get(row, first + row)),
                values.epsilon,
            )?;
            let rows = Rows { clusters, values: *values, first_row: Some(first) };
            rows.tally(&queries, Some(&Meter::new(queries.len() as f64)))
        }
        Matrix::Sparse(matrix) => sparse(clusters, matrix, first, &queries),
    }
}

/// Row `i` of `block` holds the distances from `queries[i]` to every row.
#[cfg(feature = "python")]
pub fn tally_distance_rows(clusters: &Clusters<'_>, block: Values<'_>, queries: &[u32]) -> Result<Tally> {
    crate::runtime::error::same_size(
        "columns",
        ("the metric's result", block.columns()),
        ("labels", clusters.of_row.len()),
    )?;
    Rows { clusters, values: block, first_row: None }.tally(queries, None)
}

/// Rounding leaves a computed matrix with a diagonal of a few epsilons, so that much is let through.
fn check_diagonal(
    argument: &'static str,
    first: usize,
    diagonal: impl Iterator<Item = f64>,
    epsilon: f64,
) -> Result<()> {
    let mut faults =
        diagonal.enumerate().filter(|(_, value)| value.is_nan() || value.abs() > 100.0 * epsilon);
    faults.next().map_or(Ok(()), |(row, value)| {
        Err(refusal(argument, "zero on the diagonal", row, first + row, value))
    })
}

fn refusal(argument: &'static str, domain: &'static str, row: usize, column: usize, value: f64) -> Error {
    let position = Position { row, column: Some(column) };
    if value.is_finite() {
        Error::OutOfDomain { argument, domain, position, value }
    } else {
        Error::NotFinite { argument, position, value }
    }
}

struct Rows<'a, 'b> {
    clusters: &'a Clusters<'a>,
    values: Values<'b>,
    /// Which row of a given matrix `values` starts with. Otherwise a metric made one row for each query,
    /// and may be written as `1 - similarity`, which rounds to just below zero.
    first_row: Option<usize>,
}

impl Rows<'_, '_> {
    fn tally(&self, queries: &[u32], meter: Option<&Meter>) -> Result<Tally> {
        // Columns stored apart are read several cache lines at a time.
        let least = if self.values.is_column_major() { 8 } else { 1 };
        let chunk = (TASK_VALUES / self.values.columns() / PANEL).clamp(least, 8) * PANEL;
        let parts = runtime::map(pieces(0..queries.len(), chunk), Default::default, |scratch, entries| {
            let rows: Vec<usize> = entries
                .clone()
                .map(|entry| self.first_row.map_or(entry, |first| queries[entry] as usize - first))
                .collect();
            let queries = &queries[entries];
            let tally = [1.0, SHRINK]
                .into_iter()
                .find_map(|scale| self.measure(queries, &rows, scale, scratch))
                .ok_or_else(|| self.fault(queries, &rows))?;
            meter.map_or(Ok(()), |meter| meter.advance(rows.len()))?;
            Ok(tally)
        })?;
        Ok(Tally::concat(parts))
    }

    /// Names the first distance that is at fault. The diagonal never is, since it is not summed.
    #[cold]
    fn fault(&self, queries: &[u32], rows: &[usize]) -> Error {
        for (&query, &row) in queries.iter().zip(rows) {
            for column in (0..self.values.columns()).filter(|&column| column != query as usize) {
                let value = self.values.get(row, column);
                if self.first_row.is_none() && !value.is_finite() {
                    let reason = format!("gives no finite distance between rows {query} and {column}");
                    return Error::input("the metric", reason);
                }
                if !value.is_finite() || (value < 0.0 && self.first_row.is_some()) {
                    return refusal(self.clusters.name, "non-negative", row, column, value);
                }
            }
        }
        Error::input(self.clusters.name, "changed during the call")
    }

    /// `None` if a distance is negative or a sum is not finite.
    fn measure(
        &self,
        queries: &[u32],
        rows: &[usize],
        scale: f64,
        scratch: &mut [Vec<Line<f64>>; 2],
    ) -> Option<Tally> {
        let (clusters, by_column, [lines, sums]) = (self.clusters, self.values.transposed(), scratch);
        let slots = clusters.len() + 1;
        sums.clear();
        let sums = grown(sums, rows.len().div_ceil(PANEL) * slots);
        let mut least: f64 = 0.0;
        for columns in pieces(0..self.values.columns(), if self.values.is_column_major() { 32 } else { 256 })
        {
            let lines = grown(lines, columns.len());
            for ((rows, queries), sums) in
                rows.chunks(PANEL).zip(queries.chunks(PANEL)).zip(sums.chunks_exact_mut(slots))
            {
                if rows.len() < PANEL {
                    lines.fill(Line::zeroed());
                }
                let mut lane = 0;
                for run in rows.chunk_by(|a, b| a + 1 == *b) {
                    by_column.copy_block(
                        columns.clone(),
                        run[0]..run[0] + run.len(),
                        &mut cast_slice_mut(lines)[lane..],
                        PANEL,
                    );
                    lane += run.len();
                }
                for (lane, &query) in
                    queries.iter().enumerate().filter(|(_, query)| columns.contains(&(**query as usize)))
                {
                    lines[query as usize - columns.start][lane] = 0.0;
                }
                let of_column = &clusters.of_row[columns.clone()];
                least = least.min(vectorised!(simd => add_by_cluster(simd, lines, of_column, scale, sums)));
            }
        }
        let finite =
            sums.iter().flat_map(|line| line.iter()).fold(true, |finite, sum| finite & sum.is_finite());
        (finite && (least >= 0.0 || self.first_row.is_none())).then(|| {
            let mut tally = Tally::new(clusters, queries);
            for (panel, sums) in sums.chunks_exact(slots).enumerate() {
                (0..clusters.len()).for_each(|cluster| {
                    tally.record(panel * PANEL, cluster, clusters.sizes[cluster], &*sums[cluster])
                });
            }
            tally
        })
    }
}

/// Returns the least distance.
#[inline(always)]
fn add_by_cluster<S: Simd>(
    simd: S,
    lines: &[Line<f64>],
    of_line: &[u32],
    scale: f64,
    sums: &mut [Line<f64>],
) -> f64 {
    let mut least = [f64x8::splat(simd, 0.0); 2];
    for (line, &cluster) in lines.iter().zip(of_line) {
        let sum = &mut sums[cluster as usize];
        for half in 0..2 {
            let distances = line.eight(simd, half * LANES);
            least[half] = least[half].min(distances);
            distances
                .mul_add(scale, sum.eight(simd, half * LANES))
                .store_slice(&mut sum[half * LANES..][..LANES]);
        }
    }
    least[0].min(least[1]).reduce_min()
}

/// Distances that are not stored are zero.
fn sparse(clusters: &Clusters<'_>, matrix: &SparseRows<'_>, first: usize, queries: &[u32]) -> Result<Tally> {
    let diagonal = (0..matrix.rows()).map(|row| {
        let (columns, values) = matrix.row(row);
        columns.binary_search(&((first + row) as u32)).map_or(0.0, |at| values[at])
    });
    check_diagonal(clusters.name, first, diagonal, matrix.epsilon)?;
    let meter = Meter::new(queries.len() as f64);
    let parts = runtime::map(
        queries.chunks(256),
        || vec![0.0; clusters.len() + 1],
        |sums, rows| {
            let mut tally = Tally::new(clusters, rows);
            for (entry, &row) in rows.iter().enumerate() {
                let (columns, values) = matrix.row(row as usize - first);
                let scale = if values.iter().any(|&value| value > f64::MAX * SHRINK) { SHRINK } else { 1.0 };
                sums.fill(0.0);
                for (&column, &value) in columns.iter().zip(values).filter(|(column, _)| **column != row) {
                    if value < 0.0 {
                        return Err(refusal(
                            clusters.name,
                            "non-negative",
                            row as usize - first,
                            column as usize,
                            value,
                        ));
                    }
                    sums[clusters.of_row[column as usize] as usize] += value * scale;
                }
                (0..clusters.len()).for_each(|cluster| {
                    tally.record_one(entry, cluster, clusters.sizes[cluster], sums[cluster])
                });
            }
            meter.advance(rows.len())?;
            Ok(tally)
        },
    )?;
    Ok(Tally::concat(parts))
}
