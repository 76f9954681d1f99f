//! The order in which passes over points and their clusters read them.

use std::ops::Range;

use crate::distance::{Points, Transform};
use crate::input::Partition;
use crate::numeric::reserve;
use crate::numeric::simd::LANES;
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, pieces, task_rows};
use crate::runtime::error::Result;

/// The width of strips of columns, if they make more tasks than runs of rows do. Their sums stay in the cache.
pub fn strip_width(points: &Points<'_>, clusters: usize) -> Option<usize> {
    let (rows, dims) = points.values.shape();
    // Memory is quick to read in long runs: down a few columns, or along much of a row.
    let least = if points.values.is_column_major() { 128 } else { 4096 };
    // Other transforms need a whole row at once.
    if dims < 2 * least || !matches!(points.transform, Transform::Scale(_)) {
        return None;
    }
    let width = (TASK_VALUES / rows.max(1)).max(least).next_multiple_of(LANES);
    let runs = rows.div_ceil(task_rows(rows, dims, clusters * dims));
    (dims / width > runs.max(1)).then_some(width)
}

/// Hands `visit` cache-sized blocks of rows with their clusters.
pub fn for_each_block(
    points: &Points<'_>,
    partition: &Partition<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(&[f64], &[u32]),
) -> Result<()> {
    let (mut values, mut groups) = (vec![], Default::default());
    // Very wide blocks leave the cache anyway, and should then use all of each cache line that they read.
    let least =
        if points.values.is_column_major() { ((1 << 22) / points.dims().max(1)).min(4 * LANES) } else { 1 };
    let step = least.max(4 * points.values.block_rows());
    if !points.values.is_plain() {
        reserve(&mut values, step.min(rows.len()) * points.dims())?;
    }
    for (index, rows) in pieces(rows, step).enumerate() {
        if index % 8 == 7 {
            checkpoint()?;
        }
        visit(points.lend(rows.clone(), &mut values), partition.lend(rows, &mut groups));
    }
    Ok(())
}
