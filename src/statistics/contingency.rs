//! How often each true label meets each predicted one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::input::{
    BLOCK_VALUES, Codes, Label, LabelPairs, Partition, WeightKind, Weights, is_label_set, united,
};
use crate::numeric::simd::vectorised;
use crate::numeric::sort::sort;
use crate::numeric::sums::count_slots;
use crate::numeric::{grown, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::summary::{Summary, check_countable};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub row: u32,
    pub column: u32,
    pub weight: f64,
}

impl Cell {
    /// The total weight of each row and of each column of a table of this shape.
    pub fn margins(cells: &[Self], shape: [usize; 2]) -> [Vec<f64>; 2] {
        let [mut rows, mut columns] = shape.map(|len| vec![0.0; len]);
        for cell in cells {
            rows[cell.row as usize] += cell.weight;
            columns[cell.column as usize] += cell.weight;
        }
        [rows, columns]
    }
}

/// A contingency table. Only cells that occur are stored, so a million singletons cost O(n).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Contingency {
    /// The sorted labels of the rows and of the columns.
    pub(crate) labels: [Vec<Label>; 2],
    /// Row by row.
    pub(crate) cells: Vec<Cell>,
    pub(crate) kind: WeightKind,
}

/// Whether a table with a counter for every pair of slots costs little beside the rows.
pub(crate) fn fits_densely([rows, columns]: &[Codes<'_>; 2]) -> bool {
    rows.slots.saturating_mul(columns.slots) <= (2 * rows.len).clamp(1 << 10, 1 << 22)
}

impl Contingency {
    pub(crate) fn of(data: &LabelPairs<'_>) -> Result<Self> {
        Self::of_few_classes(data)?.map_or_else(|| Self::from_codes(data.codes()?, &data.weights), Ok)
    }

    /// Finds the range of each chunk's labels and counts them while it is in cache, so that memory is read once.
    /// `None` unless the data is long and valid, with a few whole numbers as labels.
    pub(crate) fn of_few_classes(data: &LabelPairs<'_>) -> Result<Option<Self>> {
        let rows = data.rows()?;
        if rows < 4 * TASK_VALUES {
            return Ok(None);
        }
        let unfit = || Error::Unsupported { what: "one pass over these labels" };
        let count = |rows| {
            let part = data.of_rows(rows).ok_or_else(unfit)?;
            match part.classes()? {
                codes if codes[0].slots.saturating_mul(codes[1].slots) <= 1 << 10 => {
                    Self::from_codes(codes, &part.weights)
                }
                _ => Err(unfit()),
            }
        };
        let mut merged = Ok(());
        let table = count(0..BLOCK_VALUES).and_then(|_| {
            reduce(rows, TASK_VALUES, count, |whole, part| {
                merged = merged.clone().and_then(|()| whole.merge(part))
            })
        });
        match merged.and(table) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            // The other way names a fault by its place in the whole.
            table => Ok(table.ok()),
        }
    }

    pub(crate) fn from_codes(mut codes: [Codes<'_>; 2], weights: &Weights<'_>) -> Result<Self> {
        if !fits_densely(&codes) {
            let [rows, columns] = codes.map(Partition::from_codes);
            codes = [rows?.into_codes(), columns?.into_codes()];
        }
        let mut cells = if fits_densely(&codes) {
            count_densely(&codes, weights)?
        } else {
            count_by_sorting(&codes, weights)?
        };
        weights.check_sum(cells.iter().map(|cell| cell.weight).sum())?;
        let slot_of: [fn(&mut Cell) -> &mut u32; 2] = [|cell| &mut cell.row, |cell| &mut cell.column];
        let labels = [0, 1].map(|side| {
            let mut places = vec![u32::MAX; codes[side].slots];
            cells.iter_mut().for_each(|cell| places[*slot_of[side](cell) as usize] = 0);
            let mut used: Vec<u32> =
                (0..places.len() as u32).filter(|&slot| places[slot as usize] == 0).collect();
            codes[side].sort_by_label(&mut used);
            used.iter().zip(0..).for_each(|(&slot, place)| places[slot as usize] = place);
            cells.iter_mut().map(slot_of[side]).for_each(|slot| *slot = places[*slot as usize]);
            used.iter().map(|&slot| codes[side].label(slot as usize)).collect()
        });
        cells.sort_unstable_by_key(|cell| (cell.row, cell.column));
        Ok(Self { labels, cells, kind: weights.kind() })
    }

    /// The total weight of each row, and of each column.
    pub(crate) fn margins(&self) -> [Vec<f64>; 2] {
        Cell::margins(&self.cells, [0, 1].map(|side| self.labels[side].len()))
    }

    pub(crate) fn check_not_empty(&self) -> Result<()> {
        if self.cells.is_empty() { Err(Error::Empty { argument: "y_true" }) } else { Ok(()) }
    }
}

/// Hands `visit` blocks of rows as `row * width + column`, with their weights.
fn for_each_block(
    codes: &[Codes<'_>; 2],
    weights: &Weights<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(&[u32], Option<&[f64]>),
) {
    let ([mut first, mut second, mut cells], mut scratch) = ([vec![], vec![], vec![]], vec![]);
    for rows in pieces(rows, BLOCK_VALUES) {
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
    }
}

fn count_densely(codes: &[Codes<'_>; 2], weights: &Weights<'_>) -> Result<Vec<Cell>> {
    let (len, width) = (codes[0].len, codes[1].slots);
    let size = codes[0].slots * width;
    let count = |rows| {
        let (mut counts, mut sums) =
            (vec![0u32; size], vec![0.0; if weights.0.is_some() { size } else { 0 }]);
        for_each_block(codes, weights, rows, |cells, weights| {
            count_slots(cells, &mut counts);
            cells
                .iter()
                .zip(weights.unwrap_or_default())
                .for_each(|(&cell, weight)| sums[cell as usize] += weight);
        });
        Ok((counts, sums))
    };
    let (counts, sums) = reduce(len, task_rows(len, 1, size / 8), count, |whole, part| {
        whole.0.iter_mut().zip(part.0).for_each(|(whole, part)| *whole += part);
        whole.1.iter_mut().zip(part.1).for_each(|(whole, part)| *whole += part);
    })?;
    let mut cells = Vec::with_capacity(size.min(len));
    for (row, counts) in counts.chunks(width.max(1)).enumerate() {
        for (column, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let weight = sums.get(row * width + column).copied().unwrap_or(count.into());
            cells.push(Cell { row: row as u32, column: column as u32, weight });
        }
    }
    Ok(cells)
}

fn count_by_sorting(codes: &[Codes<'_>; 2], weights: &Weights<'_>) -> Result<Vec<Cell>> {
    let (len, [mut first, mut second]) = (codes[0].len, [vec![], vec![]]);
    let (mut keys, pairs) = (
        zeros::<u64>(len, 1)?,
        codes[0].lend(0..len, &mut first).iter().zip(codes[1].lend(0..len, &mut second)),
    );
    keys.iter_mut()
        .zip(pairs)
        .for_each(|(key, (&row, &column))| *key = u64::from(row) << 32 | u64::from(column));
    let cell = |key: u64, weight| Cell { row: (key >> 32) as u32, column: key as u32, weight };
    if let Some(weights) = weights.lend(0..len, &mut vec![]) {
        return Ok(combined(keys.iter().zip(weights).map(|(&key, &weight)| cell(key, weight)).collect()));
    }
    sort(&mut keys)?;
    Ok(keys.chunk_by(u64::eq).map(|run| cell(run[0], run.len() as f64)).collect())
}

/// Sorts cells, and adds up those in the same place.
fn combined(mut cells: Vec<Cell>) -> Vec<Cell> {
    cells.sort_by_key(|cell| u64::from(cell.row) << 32 | u64::from(cell.column));
    cells.dedup_by(|next, kept| {
        let same = (next.row, next.column) == (kept.row, kept.column);
        kept.weight += if same { next.weight } else { 0.0 };
        same
    });
    cells
}

impl Contingency {
    fn check_total(&self) -> Result<()> {
        let total = self.cells.iter().map(|cell| cell.weight).sum();
        if self.kind == WeightKind::Unit { check_countable(total) } else { Weights(None).check_sum(total) }
    }
}

impl Summary for Contingency {
    const KIND: &str = "a contingency table";

    fn merge(&mut self, other: Self) -> Result<()> {
        if other.cells.is_empty() {
            return Ok(());
        }
        let (rows, row_places) = united("y_true", &self.labels[0], &other.labels[0])?;
        let (columns, column_places) = united("y_pred", &self.labels[1], &other.labels[1])?;
        let mut cells = Vec::with_capacity(self.cells.len() + other.cells.len());
        for (side, table) in [&*self, &other].into_iter().enumerate() {
            cells.extend(table.cells.iter().map(|cell| Cell {
                row: row_places[side][cell.row as usize] as u32,
                column: column_places[side][cell.column as usize] as u32,
                weight: cell.weight,
            }));
        }
        let merged =
            Self { labels: [rows, columns], cells: combined(cells), kind: self.kind.max(other.kind) };
        merged.check_total()?;
        *self = merged;
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        let is_count =
            |cell: &Cell| self.kind != WeightKind::Unit || (cell.weight.fract() == 0.0 && cell.weight >= 1.0);
        let inside = |cell: &Cell| {
            (cell.row as usize) < self.labels[0].len() && (cell.column as usize) < self.labels[1].len()
        };
        self.labels.iter().all(|labels| is_label_set(labels))
            && self.check_total().is_ok()
            && self.cells.is_sorted_by(|a, b| (a.row, a.column) < (b.row, b.column))
            && self.cells.iter().all(|cell| inside(cell) && is_count(cell))
            && (self.kind != WeightKind::Unit || self.margins().iter().flatten().all(|&size| size > 0.0))
    }
}
