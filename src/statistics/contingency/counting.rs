//! Counts the pairs of labels in a batch.

use std::ops::Range;

use super::table::{Cell, Table};
use crate::input::{BLOCK_VALUES, Codes, Label, LabelPairs, Labels, Partition, Weights};
use crate::numeric::simd::vectorised;
use crate::numeric::sort::sort;
use crate::numeric::sums::{count_slots, sum_slots};
use crate::numeric::{collected, flagged, grown, reserve, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces, reduce, task_rows, walk};
use crate::runtime::error::{Error, Result};
use crate::statistics::Sums;

/// Whether a table with a counter for every pair of slots costs little beside the rows.
pub(crate) fn fits_densely([rows, columns]: &[Codes<'_>; 2]) -> bool {
    rows.slots.saturating_mul(columns.slots) <= (2 * rows.len).clamp(1 << 10, 1 << 22)
}

impl Table {
    /// Finds the range of each chunk's labels and counts them while it is in cache, so that memory is read once.
    /// `None` unless the data is long and valid, with a few whole numbers as labels.
    pub(crate) fn of_few_classes(data: &LabelPairs<'_>) -> Result<Option<Self>> {
        let rows = data.rows()?;
        if rows < 4 * TASK_VALUES || !data.labels.iter().all(Labels::are_numbers) {
            return Ok(None);
        }
        let count = |rows| {
            let part = data.of_rows(rows);
            match part.classes()? {
                codes if codes[0].slots.saturating_mul(codes[1].slots) <= 1 << 10 => {
                    Ok(vec![Self::from_codes(codes, &part.weights)?])
                }
                _ => Err(Error::Unsupported { what: "one pass over these labels" }),
            }
        };
        let merged = count(0..BLOCK_VALUES).and_then(|_| {
            let mut table = Self::default();
            table.absorb(&mut reduce(rows, TASK_VALUES, count, Vec::extend)?)?;
            data.weights.check_sum(table.cells.iter().map(|cell| cell.weight).sum()).map(|()| table)
        });
        match merged {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            // The caller counts again without chunks, and so gives an error its absolute position.
            table => Ok(table.ok()),
        }
    }

    pub(crate) fn from_codes(mut codes: [Codes<'_>; 2], weights: &Weights<'_>) -> Result<Self> {
        // Dropping unused slots may let the table fit, but sorting a few rows is quicker than finding out.
        let is_short = codes.iter().all(|codes| codes.len <= 512 && codes.slots <= 16 * codes.len);
        if !(fits_densely(&codes) || is_short) {
            let [rows, columns] = codes.map(Partition::from_codes);
            codes = [rows?.try_into_codes()?, columns?.try_into_codes()?];
        }
        let mut cells = if fits_densely(&codes) {
            count_densely(&codes, weights)?
        } else {
            count_by_sorting(&codes, weights)?
        };
        weights.check_sum(cells.iter().map(|cell| cell.weight).sum())?;
        let rows = used_labels(&codes[0], &mut cells, |cell| &mut cell.row);
        let columns = used_labels(&codes[1], &mut cells, |cell| &mut cell.column);
        let labels = [rows?, columns?];
        let cells = Cell::combined(cells, [labels[0].len(), labels[1].len()])?;
        Ok(Self { labels, cells, kind: weights.kind(), scale: vec![] })
    }
}

/// The sorted labels that occur on one side of `cells`, whose slots become places among those.
fn used_labels(
    codes: &Codes<'_>,
    cells: &mut [Cell],
    slot_of: impl Fn(&mut Cell) -> &mut u32,
) -> Result<Vec<Label>> {
    let mut places = zeros::<u32>(codes.slots, 1)?;
    walk(cells.chunks_mut(BLOCK_VALUES), BLOCK_VALUES, |cells| {
        cells.iter_mut().for_each(|cell| places[*slot_of(cell) as usize] = 1)
    })?;
    let mut used = flagged(places.iter().map(|&place| place != 0), cells.len())?;
    codes.sort_by_label(&mut used)?;
    walk(used.iter().zip(0..), 1, |(&slot, place)| places[slot as usize] = place)?;
    walk(cells.chunks_mut(BLOCK_VALUES), BLOCK_VALUES, |cells| {
        cells.iter_mut().map(&slot_of).for_each(|slot| *slot = places[*slot as usize])
    })?;
    codes.labels(&used)
}

/// Hands `visit` blocks of rows as `row * width + column`, with their weights.
fn for_each_block(
    codes: &[Codes<'_>; 2],
    weights: &Weights<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(&[u32], Option<&[f64]>),
) -> Result<()> {
    let ([mut first, mut second, mut cells], mut scratch) = ([vec![], vec![], vec![]], vec![]);
    walk(pieces(rows, BLOCK_VALUES), BLOCK_VALUES, |rows| {
        let pairs =
            codes[0].lend(rows.clone(), &mut first).iter().zip(codes[1].lend(rows.clone(), &mut second));
        let cells = grown(&mut cells, rows.len());
        vectorised!(_ => {
            let width = codes[1].slots as u32;
            for (cell, (row, column)) in cells.iter_mut().zip(pairs) {
                *cell = row * width + column;
            }
        });
        visit(cells, weights.lend(rows, &mut scratch));
    })
}

fn count_densely(codes: &[Codes<'_>; 2], weights: &Weights<'_>) -> Result<Vec<Cell>> {
    let mut cells = vec![];
    reserve(&mut cells, (codes[0].slots * codes[1].slots).min(codes[0].len))?;
    for_each_cell(codes, weights, |cell| cells.push(cell)).map(|()| cells)
}

/// Visits each pair of slots that occurs, row by row. The codes must [fit densely](fits_densely).
#[inline]
pub(crate) fn for_each_cell(
    codes: &[Codes<'_>; 2],
    weights: &Weights<'_>,
    mut visit: impl FnMut(Cell),
) -> Result<()> {
    let (len, width) = (codes[0].len, codes[1].slots);
    let size = codes[0].slots * width;
    let count = |rows| {
        let (mut counts, mut sums) =
            (zeros::<u32>(size, 1)?, zeros::<f64>(size, usize::from(weights.0.is_some()))?);
        for_each_block(codes, weights, rows, |cells, weights| {
            count_slots(cells, &mut counts);
            if let Some(weights) = weights {
                sum_slots(cells, weights, &mut sums);
            }
        })?;
        Ok((counts, sums))
    };
    let (counts, sums) = reduce(len, task_rows(len, 1, size / 8), count, |whole, part| {
        whole.0.iter_mut().zip(part.0).for_each(|(whole, part)| *whole += part);
        whole.1.iter_mut().zip(part.1).for_each(|(whole, part)| *whole += part);
    })?;
    for (row, counts) in counts.chunks(width.max(1)).enumerate() {
        for (column, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let weight = sums.get(row * width + column).copied().unwrap_or(count.into());
            visit(Cell { row: row as u32, column: column as u32, weight });
        }
    }
    Ok(())
}

fn count_by_sorting(codes: &[Codes<'_>; 2], weights: &Weights<'_>) -> Result<Vec<Cell>> {
    let (len, [mut first, mut second]) = (codes[0].len, [vec![], vec![]]);
    let mut keys = zeros::<u64>(len, 1)?;
    walk(pieces(0..len, BLOCK_VALUES), BLOCK_VALUES, |rows| {
        let pairs =
            codes[0].lend(rows.clone(), &mut first).iter().zip(codes[1].lend(rows.clone(), &mut second));
        (keys[rows].iter_mut().zip(pairs))
            .for_each(|(key, (&row, &column))| *key = u64::from(row) << 32 | u64::from(column));
    })?;
    let cell = |key: u64, weight| Cell { row: (key >> 32) as u32, column: key as u32, weight };
    if let Some(weights) = weights.0 {
        let cells =
            collected(len, keys.iter().zip(weights.to_vec()?).map(|(&key, weight)| cell(key, weight)))?;
        return Cell::combined(cells, [codes[0].slots, codes[1].slots]);
    }
    sort(&mut keys)?;
    let runs = keys.chunk_by(u64::eq).map(|run| cell(run[0], run.len() as f64));
    collected(usize::from(len > 0) + keys.windows(2).filter(|pair| pair[0] != pair[1]).count(), runs)
}
