//! Cuts rows into tasks by their shape alone, and merges the results in order.

use std::ops::Range;

use super::error::Result;
use super::tasks;

/// Cuts `range` into consecutive ranges of `size`; the last may be shorter.
pub fn pieces(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + Send {
    let Range { start, end } = range;
    (0..range.len().div_ceil(size))
        .map(move |piece| start + piece * size..end.min(start + (piece + 1) * size))
}

/// Values read by one task: enough to outweigh handing it to another thread.
pub(crate) const TASK_VALUES: usize = 1 << 16;

/// Visits `items` of about `values` values each on this thread, with a checkpoint after each task's worth.
#[inline]
pub(crate) fn walk<T>(
    items: impl IntoIterator<Item = T>,
    values: usize,
    mut visit: impl FnMut(T),
) -> Result<()> {
    let mut done = 0;
    for item in items {
        if done >= TASK_VALUES {
            done = 0;
            tasks::checkpoint()?;
        }
        done += values;
        visit(item);
    }
    Ok(())
}

/// Tasks add their rows one by one, so longer runs would round too much.
const LONGEST_RUN: usize = 1 << 18;

/// Rows for each task that reads `width` values a row and returns a summary of `summary_values`.
///
/// It depends on the shape alone, so that results have the same bits on any number of threads.
pub(crate) fn task_rows(rows: usize, width: usize, summary_values: usize) -> usize {
    let values = TASK_VALUES.max(summary_values.saturating_mul(32));
    (values / width.max(1)).max((rows / 256).min(LONGEST_RUN)).max(1)
}

/// Summarises `rows` in chunks of `chunk` and merges the results in order.
pub(crate) fn reduce<T: Send>(
    rows: usize,
    chunk: usize,
    summarise: impl Fn(Range<usize>) -> Result<T> + Sync,
    mut merge: impl FnMut(&mut T, T),
) -> Result<T> {
    if rows <= chunk {
        return summarise(0..rows);
    }
    let mut parts = tasks::map(pieces(0..rows, chunk), || (), |(), rows| summarise(rows))?;
    let mut whole = parts.remove(0);
    for part in parts {
        tasks::checkpoint()?;
        merge(&mut whole, part);
    }
    Ok(whole)
}
