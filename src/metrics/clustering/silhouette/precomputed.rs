//! Silhouette from rows of distances that the caller supplies. They need not be symmetric.

use bytemuck::{Zeroable, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};

use super::clusters::Clusters;
use super::job::Job;
use super::row_distances::RowDistances;
use super::source::DistanceBlocks;
use crate::input::{Matrix, SparseRows, Values};
use crate::numeric::grown;
use crate::numeric::panels::{Line, PANEL};
use crate::numeric::real::Real;
use crate::numeric::simd::{LANES, vectorised};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Position, Result, same_size};
use crate::runtime::{self, Meter};

/// Distances near the largest float are summed at this scale.
const SHRINK: f64 = 1.0 / (1u64 << 40) as f64;

/// Rounding moves a computed distance by up to this many epsilons of 1, or of its row's largest if that is more.
const ROUNDING: f64 = 100.0;

/// `distances` are the rows from `first` of the square matrix; the caller checks the rest.
pub fn of_rows(job: &Job<'_>, distances: &Matrix<'_>, first: usize) -> Result<RowDistances> {
    let (clusters, (rows, columns), mut queries) = (job.clusters, distances.shape(), job.queries_as_stored());
    if columns != clusters.of_row.len() || first.saturating_add(rows) > columns {
        let shape = format!("{} x {columns}", clusters.of_row.len());
        return Err(Error::input(
            clusters.name,
            format!("must be a square matrix of distances, not {shape}"),
        ));
    }
    queries.retain(|&query| (first..first + rows).contains(&(query as usize)));
    let queries = &queries[job.shard.range(queries.len(), 0)];
    match distances {
        Matrix::Dense(values) => {
            check_diagonal(
                clusters.name,
                first,
                (0..rows).map(|row| values.get(row, first + row)),
                values.epsilon,
            )?;
            let rows = DistanceRows { job, values: *values, first_row: Some(first) };
            rows.measure(queries, Some(&job.meter(queries.len() as f64)?))
        }
        Matrix::Sparse(matrix) => sparse(job, matrix, first, queries),
    }
}

pub fn of_blocks(job: &Job<'_>, metric: &dyn DistanceBlocks) -> Result<RowDistances> {
    let members = job.clusters.members();
    let queries = job.sample.unwrap_or(&members);
    let (mut rest, mut parts) = (&queries[job.shard.range(queries.len(), 0)], vec![]);
    if !rest.is_empty() {
        metric.visit(rest, &members, &mut |values| {
            same_size(
                "columns",
                ("the metric's result", values.columns()),
                ("labels", job.clusters.of_row.len()),
            )?;
            let rows = rest
                .split_off(..values.rows())
                .ok_or_else(|| Error::input("the metric", "gives too many rows"))?;
            parts.push(DistanceRows { job, values, first_row: None }.measure(rows, None)?);
            Ok(())
        })?;
    }
    if rest.is_empty() {
        RowDistances::concat(parts)
    } else {
        Err(Error::input("the metric", "gives too few rows"))
    }
}

/// Rounding leaves a computed matrix with a diagonal of a few epsilons, so that much is let through.
fn check_diagonal(
    argument: &'static str,
    first: usize,
    diagonal: impl Iterator<Item = f64>,
    epsilon: f64,
) -> Result<()> {
    let mut faults =
        diagonal.enumerate().filter(|(_, value)| value.is_nan() || value.abs() > ROUNDING * epsilon);
    faults.next().map_or(Ok(()), |(row, value)| {
        Err(refusal(argument, "zero on the diagonal", row, first + row, value))
    })
}

/// The least distance of a row that can be zero, rounded.
fn least_allowed(row: impl Iterator<Item = f64>, epsilon: f64) -> f64 {
    -ROUNDING * epsilon * row.filter(|value| value.is_finite()).fold(1.0, f64::max)
}

/// Absent distances count as zero, so a neighbour graph would put every far row nearest.
pub fn check_mostly_present(clusters: &Clusters<'_>, absent: u64) -> Result<()> {
    let rows = clusters.of_row.len() as f64;
    let share = absent as f64 / (rows * (rows - 1.0));
    if share <= 0.5 {
        return Ok(());
    }
    let reason = format!(
        "stores only {:.3}% of its distances, as a neighbour graph does, and the absent ones would count as 0. \
         Pass the points with their metric, or all distances; if the absent ones are truly 0, pass a dense matrix",
        100.0 * (1.0 - share)
    );
    Err(Error::input(clusters.name, reason))
}

fn refusal(argument: &'static str, domain: &'static str, row: usize, column: usize, value: f64) -> Error {
    let position = Position { row, column: Some(column) };
    if value.is_finite() {
        Error::OutOfDomain { argument, domain, position, value }
    } else {
        Error::NotFinite { argument, position, value }
    }
}

struct DistanceRows<'a, 'b> {
    job: &'a Job<'a>,
    values: Values<'b>,
    /// The row of a precomputed matrix that `values` starts with. `None` if a metric made one row for each
    /// query; its distances are taken as they are, even if negative.
    first_row: Option<usize>,
}

impl DistanceRows<'_, '_> {
    fn measure(&self, queries: &[u32], meter: Option<&Meter>) -> Result<RowDistances> {
        // Columns stored apart are read several cache lines at a time.
        let least = if self.values.is_column_major() { 8 } else { 1 };
        let chunk = (TASK_VALUES / self.values.columns() / PANEL).clamp(least, 8) * PANEL;
        let parts = runtime::map(pieces(0..queries.len(), chunk), Default::default, |scratch, entries| {
            let rows: Vec<usize> = entries
                .clone()
                .map(|entry| self.first_row.map_or(entry, |first| queries[entry] as usize - first))
                .collect();
            let queries = &queries[entries];
            let found = [1.0, SHRINK]
                .into_iter()
                .find_map(|scale| self.sum(queries, &rows, scale, scratch))
                .ok_or_else(|| {
                    self.fault(queries, &rows)
                        .unwrap_or_else(|| Error::input(self.job.clusters.name, "changed during the call"))
                })?;
            meter.map_or(Ok(()), |meter| meter.advance(rows.len()))?;
            Ok(found)
        })?;
        RowDistances::concat(parts)
    }

    /// Names the first distance that is at fault. The diagonal never is, since it is not summed.
    #[cold]
    fn fault(&self, queries: &[u32], rows: &[usize]) -> Option<Error> {
        for (&query, &row) in queries.iter().zip(rows) {
            let whole_row = (0..self.values.columns()).map(|column| self.values.get(row, column));
            let least = least_allowed(whole_row, self.values.epsilon);
            for column in (0..self.values.columns()).filter(|&column| column != query as usize) {
                let value = self.values.get(row, column);
                if self.first_row.is_none() && !value.is_finite() {
                    let reason = format!("gives no finite distance between rows {query} and {column}");
                    return Some(Error::input("the metric", reason));
                }
                if !value.is_finite() || (value < least && self.first_row.is_some()) {
                    return Some(refusal(self.job.clusters.name, "non-negative", row, column, value));
                }
            }
        }
        None
    }

    /// `None` if a distance is negative beyond rounding, or a sum is not finite.
    fn sum(
        &self,
        queries: &[u32],
        rows: &[usize],
        scale: f64,
        scratch: &mut [Vec<Line<f64>>; 2],
    ) -> Option<RowDistances> {
        let (clusters, by_column, [lines, sums]) = (self.job.clusters, self.values.transposed(), scratch);
        let slots = clusters.len() + 1;
        sums.clear();
        let sums = grown(sums, rows.len().div_ceil(PANEL) * slots);
        let mut least: f64 = 0.0;
        let floor = if self.first_row.is_some() { 0.0 } else { f64::NEG_INFINITY };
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
                least = least
                    .min(vectorised!(simd => add_by_cluster(simd, lines, of_column, scale, floor, sums)));
            }
        }
        let finite =
            sums.iter().flat_map(|line| line.iter()).fold(true, |finite, sum| finite & sum.is_finite());
        let surely_allowed = least >= -ROUNDING * self.values.epsilon || self.first_row.is_none();
        (finite && (surely_allowed || self.fault(queries, rows).is_none())).then(|| {
            let mut found = self.job.start(queries);
            for (panel, sums) in sums.chunks_exact(slots).enumerate() {
                (0..clusters.len()).for_each(|cluster| {
                    found.record(panel * PANEL, cluster, clusters.sizes[cluster], &*sums[cluster])
                });
            }
            found
        })
    }
}

/// Distances below `floor` count as `floor`. Returns the least one as it was given.
#[inline(always)]
fn add_by_cluster<S: Simd>(
    simd: S,
    lines: &[Line<f64>],
    of_line: &[u32],
    scale: f64,
    floor: f64,
    sums: &mut [Line<f64>],
) -> f64 {
    let mut least = [f64x8::splat(simd, 0.0); 2];
    for (line, &cluster) in lines.iter().zip(of_line) {
        let sum = &mut sums[cluster as usize];
        for half in 0..2 {
            let distances = line.eight(simd, half * LANES);
            least[half] = least[half].min(distances);
            distances
                .at_least(floor)
                .mul_add(scale, sum.eight(simd, half * LANES))
                .store_slice(&mut sum[half * LANES..][..LANES]);
        }
    }
    least[0].min(least[1]).reduce_min()
}

/// Distances that are not stored are zero.
fn sparse(job: &Job<'_>, matrix: &SparseRows<'_>, first: usize, queries: &[u32]) -> Result<RowDistances> {
    let clusters = job.clusters;
    let diagonal = (0..matrix.rows()).map(|row| {
        let (columns, values) = matrix.row(row);
        columns.binary_search(&((first + row) as u32)).map_or(0.0, |at| values[at])
    });
    check_diagonal(clusters.name, first, diagonal, matrix.epsilon)?;
    let meter = job.meter(queries.len() as f64)?;
    let parts = runtime::map(
        queries.chunks(256),
        || vec![0.0; clusters.len() + 1],
        |sums, rows| {
            let mut found = job.start(rows);
            for (entry, &row) in rows.iter().enumerate() {
                let (columns, values) = matrix.row(row as usize - first);
                let scale = if values.iter().any(|&value| value > f64::MAX * SHRINK) { SHRINK } else { 1.0 };
                sums.fill(0.0);
                let mut least = None;
                for (&column, &value) in columns.iter().zip(values).filter(|(column, _)| **column != row) {
                    if value < 0.0
                        && value
                            < *least
                                .get_or_insert_with(|| least_allowed(values.iter().copied(), matrix.epsilon))
                    {
                        return Err(refusal(
                            clusters.name,
                            "non-negative",
                            row as usize - first,
                            column as usize,
                            value,
                        ));
                    }
                    sums[clusters.of_row[column as usize] as usize] += value.max(0.0) * scale;
                }
                (0..clusters.len()).for_each(|cluster| {
                    found.record_one(entry, cluster, clusters.sizes[cluster], sums[cluster])
                });
            }
            meter.advance(rows.len())?;
            Ok(found)
        },
    )?;
    let absent = job.shard.range(matrix.rows(), 0).map(|row| {
        let columns = matrix.row(row).0;
        let has_diagonal = columns.binary_search(&((first + row) as u32)).is_ok();
        (matrix.columns() - columns.len() - usize::from(!has_diagonal)) as u64
    });
    Ok(RowDistances { absent: absent.sum(), ..RowDistances::concat(parts)? })
}
