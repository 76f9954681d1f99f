//! Silhouette of sparse rows: against sparse centroids where a closed form exists, else against all rows.

use fearless_simd::prelude::*;

use super::closed_form::Spread;
use super::clusters::Clusters;
use super::job::Job;
use super::row_distances::RowDistances;
use crate::distance::Transform;
use crate::distance::sparse::{self, Index, Rows, check_supported, safe_transform};
use crate::input::SparseRows;
use crate::numeric::simd::{sum_by, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::two_sum;
use crate::runtime::error::Result;
use crate::runtime::{self, Meter};

pub fn measure(
    job: &Job<'_>,
    matrix: &SparseRows<'_>,
    norm: Norm,
    transform: Transform,
) -> Result<RowDistances> {
    check_supported(norm, transform)?;
    let (clusters, queries) = (job.clusters, job.queries());
    let sorted = clusters.order.iter().map(|&row| matrix.row(row as usize));
    let rows = Rows::collect(sorted, matrix.columns(), safe_transform(transform, &[*matrix]))?;
    let mut position_of = vec![0; matrix.rows()];
    clusters.order.iter().zip(0..).for_each(|(&row, position)| position_of[row as usize] = position);
    let is_blank = |position| transform.is_angular() && sparse::is_blank(rows.row(position));
    // The centroids of a few rows hold about as many values as the rows do. Only they count blank rows, though.
    let are_few = rows.ends.len() <= 64 && !(0..rows.ends.len()).any(is_blank);
    let centroids =
        (norm == Norm::Squared && !are_few).then(|| centroids(clusters, &rows, is_blank)).transpose()?;
    let targets = centroids.as_ref().map_or(&rows, |(centroids, _)| centroids);
    let index = Index::new(targets, 0..targets.ends.len(), (&rows, 0..rows.ends.len()), norm)?;
    let meter = Meter::new(queries.len() as f64);
    let parts = runtime::map(
        job.shard.of(queries.chunks(128)),
        || vec![0.0; targets.ends.len()],
        |distances, chunk| {
            let mut found = job.start(chunk);
            for (entry, &row) in chunk.iter().enumerate() {
                let (position, own) = (position_of[row as usize], found.cluster[entry] as usize);
                index.distances(rows.row(position), distances)?;
                let is_blank = is_blank(position);
                vectorised!(simd => for cluster in 0..clusters.len() {
                    let members = clusters.positions(cluster);
                    let sum = match (&centroids, norm) {
                        (Some((_, spreads)), _) => spreads[cluster].sum(distances[cluster], is_blank, own == cluster),
                        (None, Norm::Euclidean) => sum_by(simd, &distances[members], #[inline(always)] |squared| squared.sqrt()),
                        (None, _) => sum_by(simd, &distances[members], #[inline(always)] |distance| distance),
                    };
                    found.record_one(entry, cluster, clusters.sizes[cluster], sum);
                });
                meter.advance(1)?;
            }
            Ok(found)
        },
    )?;
    RowDistances::concat(parts)
}

/// One column of one cluster.
#[derive(Clone, Copy, Default)]
struct Column {
    count: usize,
    pivot: f64,
    offsets: f64,
}

fn centroids(
    clusters: &Clusters<'_>,
    rows: &Rows,
    is_blank: impl Fn(usize) -> bool + Sync,
) -> Result<(Rows, Vec<Spread>)> {
    let parts = runtime::map(
        0..clusters.len(),
        || vec![Column::default(); rows.columns],
        |columns, cluster| {
            let (members, mut used) = (clusters.positions(cluster), vec![]);
            let (size, stored) =
                (members.len(), rows.stored(members.start).start..rows.stored(members.end - 1).end);
            let entries = rows.indices[stored.clone()].iter().zip(&rows.values[stored]);
            for (&index, &value) in entries.clone() {
                let column = &mut columns[index as usize];
                if column.count == 0 {
                    column.pivot = value;
                    used.push(index);
                }
                column.count += 1;
                column.offsets += value - column.pivot;
            }
            used.sort_unstable();
            let mut scatter = 0.0;
            for &index in &used {
                let column = &mut columns[index as usize];
                let absent = (size - column.count) as f64;
                // From here on, the two fields hold the mean in two parts.
                (column.pivot, column.offsets) = if column.count == size {
                    two_sum(column.pivot, column.offsets / size as f64)
                } else {
                    ((column.pivot * column.count as f64 + column.offsets) / size as f64, 0.0)
                };
                scatter += absent * column.pivot * column.pivot;
            }
            for (&index, &value) in entries {
                scatter +=
                    ((value - columns[index as usize].pivot) - columns[index as usize].offsets).powi(2);
            }
            let means: Vec<Column> =
                used.iter().map(|&index| std::mem::take(&mut columns[index as usize])).collect();
            let blanks = members.filter(|&position| is_blank(position)).count();
            Ok((used, means, Spread { size, variance: scatter / size as f64, blanks }))
        },
    )?;
    let (mut centroids, mut spreads) = (Rows { columns: rows.columns, ..Rows::default() }, vec![]);
    for (used, means, spread) in parts {
        centroids.indices.extend(used);
        centroids.values.extend(means.iter().map(|mean| mean.pivot));
        centroids.remainders.extend(means.iter().map(|mean| mean.offsets));
        centroids.ends.push(centroids.indices.len());
        spreads.push(spread);
    }
    Ok((centroids, spreads))
}
