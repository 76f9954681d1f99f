//! A contingency table, and how tables merge.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::input::{Label, Union, WeightKind, Weights, check_comparable, is_label_set};
use crate::numeric::{check_room, collected, precise_sum, reserve, zeros};
use crate::runtime::chunks::walk;
use crate::runtime::error::{Error, Result};
use crate::statistics::Sums;
use crate::statistics::saved::{long_list, long_lists};
use crate::statistics::statistic::{LIGHT, check_countable};

#[derive(Debug, Clone, Copy, bytemuck::Zeroable, Serialize, Deserialize)]
pub struct Cell {
    pub row: u32,
    pub column: u32,
    pub weight: f64,
}

impl Cell {
    /// The total weight of each row and of each column of a table of this shape.
    #[inline]
    pub fn margins(cells: &[Self], shape: [usize; 2]) -> [SmallVec<f64, 4>; 2] {
        let zeros =
            |len| if len <= 4 { SmallVec::inline_with_length([0.0; 4], len) } else { vec![0.0; len].into() };
        let (mut rows, mut columns) = (zeros(shape[0]), zeros(shape[1]));
        let sums = (rows.as_mut_slice(), columns.as_mut_slice());
        for cell in cells {
            sums.0[cell.row as usize] += cell.weight;
            sums.1[cell.column as usize] += cell.weight;
        }
        [rows, columns]
    }

    /// Sorts cells row by row, and adds up those in the same place.
    pub(crate) fn combined(mut cells: Vec<Self>, shape: [usize; 2]) -> Result<Vec<Self>> {
        let place = |cell: &Self| (cell.row, cell.column);
        if cells.is_sorted_by(|a, b| place(a) < place(b)) {
            return Ok(cells);
        }
        // Two counting sorts, the minor key first.
        let mut spare = zeros::<Self>(cells.len(), 1)?;
        for side in [1, 0] {
            let key = |cell: &Self| [cell.row, cell.column][side] as usize;
            let mut starts = zeros::<usize>(shape[side], 1)?;
            walk(&cells, 1, |cell| starts[key(cell)] += 1)?;
            starts.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
            walk(&cells, 1, |cell| {
                spare[starts[key(cell)]] = *cell;
                starts[key(cell)] += 1;
            })?;
            std::mem::swap(&mut cells, &mut spare);
        }
        spare.clear();
        let sum = |run: &[Self]| Self { weight: precise_sum(run.iter().map(|cell| cell.weight)), ..run[0] };
        walk(cells.chunk_by(|a, b| place(a) == place(b)), 1, |run| spare.push(sum(run)))?;
        Ok(spare)
    }

    /// The sum of two tables whose cells are in order.
    fn merged(ours: impl ExactSizeIterator<Item = Self>, mut theirs: &[Self]) -> Result<Vec<Self>> {
        let (place, mut cells) = (|cell: &Self| u64::from(cell.row) << 32 | u64::from(cell.column), vec![]);
        reserve(&mut cells, ours.len() + theirs.len())?;
        walk(ours, 1, |mut own| {
            while let [next, rest @ ..] = theirs
                && place(next) <= place(&own)
            {
                if place(next) == place(&own) {
                    own.weight += next.weight
                } else {
                    cells.push(*next)
                }
                theirs = rest;
            }
            cells.push(own);
        })?;
        cells.extend_from_slice(theirs);
        Ok(cells)
    }
}

/// A contingency table. Only cells that occur are stored, so a million singletons cost O(n).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table {
    /// The sorted labels of the rows and of the columns.
    #[serde(deserialize_with = "long_lists")]
    pub(crate) labels: [Vec<Label>; 2],
    /// Row by row.
    #[serde(deserialize_with = "long_list")]
    pub(crate) cells: Vec<Cell>,
    pub(crate) kind: WeightKind,
    /// The labels in the order that the data declares for them; empty if it declares none, or nobody asked.
    #[serde(deserialize_with = "long_list")]
    pub(crate) scale: Vec<Label>,
}

/// Of two declared orders, the one that holds the other.
pub(super) fn longer_scale<'a>(a: &'a [Label], b: &'a [Label]) -> Result<&'a [Label]> {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut steps = long.iter();
    if short.iter().all(|label| steps.any(|step| step == label)) {
        return Ok(long);
    }
    let [a, b] = [a, b].map(crate::input::listed);
    Err(Error::input(
        "the data",
        format!("declares two orders of its categories, {a} against {b}; choose one with labels"),
    ))
}

impl Table {
    /// The total weight of each row, and of each column.
    pub(crate) fn margins(&self) -> [SmallVec<f64, 4>; 2] {
        Cell::margins(&self.cells, [0, 1].map(|side| self.labels[side].len()))
    }

    fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell.weight).sum()
    }

    fn check_total(&self, total: f64) -> Result<()> {
        if self.kind == WeightKind::Unit { check_countable(total) } else { Weights(None).check_sum(total) }
    }

    /// Becomes `[[tn, fp], [fn, tp]]` for the labels 0 and 1.
    pub(super) fn set_binary(&mut self, counts: [[f64; 2]; 2], kind: WeightKind) {
        // The truth may have no positives.
        let true_classes = if counts[1] == [0.0; 2] { 1 } else { 2 };
        if self.labels[0].len() != true_classes {
            self.labels = [true_classes, 2].map(|count| (0..count as i64).map(Label::from).collect());
        }
        let cell = |(at, &weight): (u32, &f64)| Cell { row: at / 2, column: at % 2, weight };
        self.cells.clear();
        self.cells.extend((0..).zip(counts.as_flattened()).map(cell).filter(|cell| cell.weight != 0.0));
        self.kind = kind;
    }
}

impl Sums for Table {
    const KIND: &str = "a contingency table";
    const ENDS_WITH_NEW_LIST: bool = true;

    fn admit(&mut self, other: &Self) -> Result<()> {
        check_comparable("y_true", &self.labels[0], &other.labels[0])?;
        check_comparable("y_pred", &self.labels[1], &other.labels[1])?;
        longer_scale(&self.scale, &other.scale)?;
        let heavier = if other.kind > self.kind { other } else { &*self };
        if other.may_wait() { Ok(()) } else { heavier.check_total(self.total() + other.total()) }
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others.retain(|other| !other.cells.is_empty());
        if others.is_empty() || (self.cells.is_empty() && others.len() == 1) {
            others.drain(..).for_each(|other| *self = other);
            return Ok(());
        }
        let tables: Vec<&Self> = [&*self].into_iter().chain(&*others).collect();
        let union = |name, side: usize| {
            Union::of(name, &Vec::from_iter(tables.iter().map(|table| &*table.labels[side])))
        };
        let (rows, columns) = (union("y_true", 0)?, union("y_pred", 1)?);
        let moved = |table: usize| {
            let (rows, columns) = (&rows.places[table], &columns.places[table]);
            let moved = |cell: &Cell| Cell {
                row: rows[cell.row as usize],
                column: columns[cell.column as usize],
                ..*cell
            };
            tables[table].cells.iter().map(moved)
        };
        // Our own cells stay in order under the new numbers, so only the others need sorting.
        let theirs =
            collected(others.iter().map(|table| table.cells.len()).sum(), (1..tables.len()).flat_map(moved))?;
        let theirs = Cell::combined(theirs, [rows.labels.len(), columns.labels.len()])?;
        let cells = Cell::merged(moved(0), &theirs)?;
        let scale = tables.iter().try_fold(&[][..], |scale, table| longer_scale(scale, &table.scale))?;
        *self = Self {
            cells,
            labels: [rows.labels, columns.labels],
            kind: tables.iter().map(|table| table.kind).max().unwrap_or_default(),
            scale: collected(scale.len(), scale.iter().cloned())?,
        };
        others.clear();
        Ok(())
    }

    fn size(&self) -> usize {
        let [rows, columns] = &self.labels;
        2 * self.cells.len()
            + Label::size_of_all(rows)
            + Label::size_of_all(columns)
            + Label::size_of_all(&self.scale)
    }

    fn check_room_to_score(&self) -> Result<()> {
        check_room(self.cells.len() + self.labels[0].len() + self.labels[1].len(), 2 * size_of::<Cell>())
    }

    fn has_integer_classes(&self) -> bool {
        self.scale.is_empty() && self.labels.iter().all(|side| matches!(side[..], [Label::Integer(_), ..]))
    }

    fn may_wait(&self) -> bool {
        self.scale.is_empty() && self.total().abs() < LIGHT
    }

    fn is_consistent(&self) -> bool {
        let is_count =
            |cell: &Cell| self.kind != WeightKind::Unit || (cell.weight.fract() == 0.0 && cell.weight >= 1.0);
        let inside = |cell: &Cell| {
            (cell.row as usize) < self.labels[0].len() && (cell.column as usize) < self.labels[1].len()
        };
        self.labels.iter().all(|labels| is_label_set(labels))
            && self.check_total(self.total()).is_ok()
            && self.cells.is_sorted_by(|a, b| (a.row, a.column) < (b.row, b.column))
            && self.cells.iter().all(|cell| inside(cell) && is_count(cell))
            && (self.kind != WeightKind::Unit || self.margins().iter().flatten().all(|&size| size > 0.0))
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        self.labels.iter_mut().flatten().for_each(visit);
    }
}
