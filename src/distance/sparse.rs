//! Distances from a sparse row to many others through an inverted index, without densifying.

use std::ops::Range;

use super::Transform;
use super::sample::spread;
use crate::input::SparseRows;
use crate::numeric::panels::Float;
use crate::numeric::simd::{largest_magnitude, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::wide::scale_towards;
use crate::numeric::{check_room, reserve, zeros};
use crate::runtime;
use crate::runtime::chunks::pieces;
use crate::runtime::error::{Error, Result};

/// Refuses the distances that have no sparse form.
pub fn check_supported(norm: Norm, transform: Transform) -> Result<()> {
    if !matches!(norm, Norm::Euclidean | Norm::Squared | Norm::Manhattan)
        || transform == Transform::CentredUnit
    {
        let expected = "Euclidean, squared Euclidean, cosine or Manhattan for sparse input";
        return Err(Error::parameter("metric", expected, "another distance"));
    }
    Ok(())
}

/// Scales values into a safe range, unless `transform` normalises them anyway.
pub fn safe_transform(transform: Transform, matrices: &[SparseRows<'_>]) -> Transform {
    let largest =
        matrices.iter().map(|rows| vectorised!(_ => largest_magnitude(rows.stored()))).fold(0.0, f64::max);
    if transform.is_angular() { transform } else { Transform::Scale(scale_towards(largest, 470)) }
}

/// Owned sparse rows.
#[derive(Default)]
pub struct Rows {
    pub ends: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
    /// What rounding took from each value; empty if nothing.
    pub remainders: Vec<f64>,
    pub columns: usize,
}

impl Rows {
    /// The given rows, transformed.
    pub fn collect<'a>(
        rows: impl Iterator<Item = (&'a [u32], &'a [f64])>,
        columns: usize,
        transform: Transform,
    ) -> Result<Self> {
        let (source, mut rows, mut ends, mut stored) = (rows, vec![], vec![], 0);
        reserve(&mut rows, source.size_hint().0)?;
        reserve(&mut ends, source.size_hint().0)?;
        for row in source {
            stored += row.0.len();
            rows.push(row);
            ends.push(stored);
        }
        let (mut indices, mut values) = (zeros::<u32>(stored, 1)?, zeros::<f64>(stored, 1)?);
        let mut rest = (indices.as_mut_slice(), values.as_mut_slice());
        let tasks = rows.chunks(1024).map(|rows| {
            let stored = rows.iter().map(|row| row.0.len()).sum();
            (
                rows,
                rest.0.split_off_mut(..stored).unwrap_or_default(),
                rest.1.split_off_mut(..stored).unwrap_or_default(),
            )
        });
        runtime::for_each(
            tasks,
            || (),
            |(), (rows, indices, values)| {
                let mut start = 0;
                for row in rows.iter().filter(|row| !row.0.is_empty()) {
                    let place = start..start + row.0.len();
                    indices[place.clone()].copy_from_slice(row.0);
                    values[place.clone()].copy_from_slice(row.1);
                    transform.apply(&mut values[place.clone()], place.len());
                    // Another thread may have written the input since it was checked.
                    let copied = &indices[place.clone()];
                    let ascends = copied.iter().zip(&copied[1..]).fold(true, |all, (a, b)| all & (a < b));
                    if !ascends || copied[copied.len() - 1] as usize >= columns {
                        return Err(Error::input("a sparse matrix", "changed during the call"));
                    }
                    start = place.end;
                }
                Ok(())
            },
        )?;
        let mut rows = Self { ends, indices, values, remainders: vec![], columns };
        if columns > 4 * stored {
            rows.drop_unused_columns()?;
        }
        Ok(rows)
    }

    /// Hashed features can have billions of columns, of which few are used.
    fn drop_unused_columns(&mut self) -> Result<()> {
        let mut used = vec![];
        reserve(&mut used, self.indices.len())?;
        // Sorted in runs and then merged, so that no step is long.
        for indices in self.indices.chunks(1 << 22) {
            runtime::checkpoint()?;
            let sorted = used.len();
            used.extend_from_slice(indices);
            used[sorted..].sort_unstable();
            if sorted > 0 {
                check_room(used.len(), size_of::<u32>())?;
                used.sort();
            }
            used.dedup();
        }
        self.columns = used.len();
        runtime::for_each(
            self.indices.chunks_mut(1 << 16),
            || (),
            |(), indices| {
                indices
                    .iter_mut()
                    .for_each(|index| *index = used.partition_point(|other| other < index) as u32);
                Ok(())
            },
        )
    }

    #[inline]
    pub fn stored(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row]
    }

    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        (&self.indices[self.stored(row)], &self.values[self.stored(row)])
    }
}

/// Whether a row is all zeros.
pub fn is_blank((_, values): (&[u32], &[f64])) -> bool {
    values.iter().all(|&value| value == 0.0)
}

#[inline(always)]
fn term(absolute: bool, difference: f64) -> f64 {
    if absolute { difference.abs() } else { difference * difference }
}

/// The columns to measure densely: those that many pairs share, and those of large values, such as
/// a year among words, beside which the rest of a distance would cancel. `sides` are queries and targets.
fn dense_columns(sides: [(&Rows, Range<usize>); 2], absolute: bool) -> Result<Vec<u32>> {
    const SAMPLE: usize = 256;
    let sample = |side: usize| {
        let (rows, range) = &sides[side];
        spread(range.len(), SAMPLE).map(|row| rows.row(range.start + row))
    };
    let mut terms = vec![];
    for (_, values) in sample(0) {
        terms.extend(spread(values.len(), 32).map(|at| term(absolute, values[at])));
    }
    if terms.is_empty() {
        return Ok(vec![]);
    }
    let middle = terms.len() / 2;
    let large = 1024.0 * *terms.select_nth_unstable_by(middle, f64::total_cmp).1;
    // For each column, how many sampled rows hold it, and how many hold a large value there.
    let count = |side: usize| {
        let mut counts = zeros::<[u16; 2]>(sides[0].0.columns, 1)?;
        for (columns, values) in sample(side) {
            runtime::checkpoint()?;
            for (&column, &value) in columns.iter().zip(values) {
                let [held, heavy] = &mut counts[column as usize];
                (*held, *heavy) = (*held + 1, *heavy + u16::from(term(absolute, value) > large));
            }
        }
        Ok::<_, Error>(counts)
    };
    let [queries, targets] = [0, 1].map(|side| sides[side].1.len().min(SAMPLE) as u32);
    // The shares of pairs at which a pass over a whole column costs less than its postings, or than cancelling.
    let is_dense = |ours: [u16; 2], theirs: [u16; 2]| {
        let pairs = |kind: usize| u32::from(ours[kind]) * u32::from(theirs[kind]);
        pairs(0) * 8 >= queries * targets || pairs(1) * 1024 >= (queries * targets).max(4096)
    };
    let (ours, mut columns) = (count(0)?, vec![]);
    let most = vectorised!(_ => ours.iter().fold([0; 2], #[inline(always)] |most, own| [most[0].max(own[0]), most[1].max(own[1])]));
    let is_same = std::ptr::eq(sides[0].0, sides[1].0) && sides[0].1 == sides[1].1;
    if is_dense(most, if is_same { most } else { [targets as u16; 2] }) {
        let theirs = (!is_same).then(|| count(1)).transpose()?;
        let pairs = ours.iter().zip(theirs.as_ref().unwrap_or(&ours));
        for (column, _) in (0..).zip(pairs).filter(|&(_, (&ours, &theirs))| is_dense(ours, theirs)) {
            reserve(&mut columns, 1)?;
            columns.push(column);
        }
    }
    Ok(columns)
}

/// Some of the rows of a matrix, indexed by column.
pub struct Index<'a> {
    rows: &'a Rows,
    targets: Range<usize>,
    absolute: bool,
    starts: Vec<usize>,
    members: Vec<u32>,
    values: Vec<f64>,
    /// Each target's distance from the origin, in the indexed columns.
    lengths: Vec<f64>,
    /// The columns that are not indexed but stored whole, one after another, with any remainders.
    dense_columns: Vec<u32>,
    dense_values: Vec<f64>,
    dense_remainders: Vec<f64>,
}

impl<'a> Index<'a> {
    /// Measures in the Manhattan norm, or in the squared Euclidean norm for any other `norm`.
    /// It is laid out to suit `queries`.
    pub fn new(
        rows: &'a Rows,
        targets: Range<usize>,
        queries: (&Rows, Range<usize>),
        norm: Norm,
    ) -> Result<Self> {
        let absolute = norm == Norm::Manhattan;
        let dense_columns = dense_columns([queries, (rows, targets.clone())], absolute)?;
        let mut starts = zeros::<usize>(rows.columns + 2, 1)?;
        for stored in pieces(rows.stored(targets.start).start..rows.stored(targets.end - 1).end, 1 << 20) {
            runtime::checkpoint()?;
            rows.indices[stored].iter().for_each(|&column| starts[column as usize + 2] += 1);
        }
        dense_columns.iter().for_each(|&column| starts[column as usize + 2] = 0);
        starts.iter_mut().fold(0, |before, start| {
            *start += before;
            *start
        });
        let (stored, count) = (starts[rows.columns + 1], targets.len());
        let mut index = Self {
            members: zeros(stored, 1)?,
            values: zeros(stored, 1)?,
            lengths: zeros(count, 1)?,
            dense_values: zeros(dense_columns.len(), count)?,
            dense_remainders: zeros(dense_columns.len(), if rows.remainders.is_empty() { 0 } else { count })?,
            targets: targets.clone(),
            rows,
            absolute,
            starts,
            dense_columns,
        };
        for (member, row) in targets.enumerate() {
            runtime::checkpoint()?;
            let (mut slot, mut length) = (0, 0.0);
            for at in rows.stored(row) {
                let (column, value) = (rows.indices[at], rows.values[at]);
                if index.is_dense(column, &mut slot) {
                    index.dense_values[slot * count + member] = value;
                    if let Some(&remainder) = rows.remainders.get(at) {
                        index.dense_remainders[slot * count + member] = remainder;
                    }
                } else {
                    let next = &mut index.starts[column as usize + 1];
                    (index.members[*next], index.values[*next]) = (member as u32, value);
                    *next += 1;
                    length += term(absolute, value);
                }
            }
            index.lengths[member] = length;
        }
        Ok(index)
    }

    /// For a row's columns in order. `slot` follows them through the dense columns.
    #[inline(always)]
    fn is_dense(&self, column: u32, slot: &mut usize) -> bool {
        while self.dense_columns.get(*slot).is_some_and(|&dense| dense < column) {
            *slot += 1;
        }
        self.dense_columns.get(*slot) == Some(&column)
    }

    /// The distance from `row` to each target: their lengths, less what their common columns share,
    /// plus their differences in the dense columns.
    pub fn distances(&self, row: (&[u32], &[f64]), out: &mut [f64]) -> Result<()> {
        const PART: usize = 256;
        const SHORT: usize = 4;
        const LISTED: usize = 60;
        out.fill(0.0);
        let (mut length, mut slot, absolute) = (0.0, 0, self.absolute);
        let mut dense = zeros::<f64>(self.dense_columns.len(), 1)?;
        let shared = |ours: f64, theirs: f64| {
            if absolute { ours.abs() + theirs.abs() - (ours - theirs).abs() } else { 2.0 * ours * theirs }
        };
        // Short postings are listed without a branch for each, which could not be predicted.
        let (mut listed, mut count) = ([(0, 0.0); LISTED + SHORT], 0);
        let add = |listed: &[(usize, f64)], out: &mut [f64]| {
            listed
                .iter()
                .for_each(|&(at, ours)| out[self.members[at] as usize] += shared(ours, self.values[at]));
        };
        for (&column, &ours) in row.0.iter().zip(row.1) {
            if self.is_dense(column, &mut slot) {
                dense[slot] = ours;
                continue;
            }
            length += term(absolute, ours);
            let postings = self.starts[column as usize]..self.starts[column as usize + 1];
            if postings.len() > SHORT || count >= LISTED {
                add(&listed[..std::mem::take(&mut count)], out);
            }
            if postings.len() > SHORT {
                for (&member, &theirs) in self.members[postings.clone()].iter().zip(&self.values[postings]) {
                    out[member as usize] += shared(ours, theirs);
                }
            } else {
                (0..SHORT).for_each(|step| listed[count + step] = (postings.start + step, ours));
                count += postings.len();
            }
        }
        add(&listed[..count], out);
        vectorised!(_ => for (part, (out, lengths)) in out.chunks_mut(PART).zip(self.lengths.chunks(PART)).enumerate() {
            let length = length;
            for (out, &theirs) in out.iter_mut().zip(lengths) {
                *out = length + theirs - *out;
            }
            self.add_dense(&dense, part * PART, out);
            let cancelled = |distance: f64, theirs: f64| distance < (length + theirs) * f64::TRUSTED_SHARE;
            let mut any_cancelled = 0u64;
            for (&out, &theirs) in out.iter().zip(lengths) {
                any_cancelled |= u64::from(cancelled(out, theirs));
            }
            for offset in 0..if any_cancelled == 0 { 0 } else { out.len() } {
                if cancelled(out[offset], lengths[offset]) {
                    out[offset] = self.by_differences(row, self.targets.start + part * PART + offset);
                }
            }
        });
        // Callers pace their checkpoints by the number of targets.
        if (row.0.len() + dense.len()) * out.len() > 1 << 14 { runtime::checkpoint() } else { Ok(()) }
    }

    /// Adds the dense columns' terms between `ours` and the targets from `first`.
    #[inline(always)]
    fn add_dense(&self, ours: &[f64], first: usize, out: &mut [f64]) {
        let absolute = self.absolute;
        for (slot, &ours) in ours.iter().enumerate() {
            let start = slot * self.targets.len() + first;
            let place = start..start + out.len();
            let pairs = out.iter_mut().zip(&self.dense_values[place.clone()]);
            if let Some(remainders) = self.dense_remainders.get(place) {
                for ((out, theirs), remainder) in pairs.zip(remainders) {
                    *out += term(absolute, (ours - theirs) - remainder);
                }
            } else {
                for (out, theirs) in pairs {
                    *out += term(absolute, ours - theirs);
                }
            }
        }
    }

    fn by_differences(&self, (columns, values): (&[u32], &[f64]), target: usize) -> f64 {
        let (mut ours, mut sum) = (columns.iter().zip(values).peekable(), 0.0);
        for at in self.rows.stored(target) {
            let column = self.rows.indices[at];
            while let Some((_, &value)) = ours.next_if(|entry| *entry.0 < column) {
                sum += term(self.absolute, value);
            }
            let value = ours.next_if(|entry| *entry.0 == column).map_or(0.0, |entry| *entry.1);
            sum += term(
                self.absolute,
                (value - self.rows.values[at]) - self.rows.remainders.get(at).unwrap_or(&0.0),
            );
        }
        ours.fold(sum, |sum, (_, &value)| sum + term(self.absolute, value))
    }
}
