//! Distances from a sparse row to many others through an inverted index, without densifying.

use std::ops::Range;

use super::Transform;
use crate::input::SparseRows;
use crate::numeric::panels::Float;
use crate::numeric::simd::{largest_magnitude, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::wide::scale_towards;
use crate::numeric::zeros;
use crate::runtime;
use crate::runtime::error::{Error, Result};

/// Refuses the distances that have no sparse form.
pub fn check_supported(norm: Norm, transform: Transform) -> Result<()> {
    if matches!(norm, Norm::Chebyshev | Norm::Minkowski(_)) || transform == Transform::CentredUnit {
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
        let rows: Vec<_> = rows.collect();
        let mut stored = 0;
        let ends = rows.iter().map(|row| row.0.len()).map(|len| {
            stored += len;
            stored
        });
        let ends = ends.collect();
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
                    start = place.end;
                }
                Ok(())
            },
        )?;
        let mut rows = Self { ends, indices, values, remainders: vec![], columns };
        if columns > 4 * stored {
            rows.drop_unused_columns();
        }
        Ok(rows)
    }

    /// Hashed features can have billions of columns, of which few are used.
    fn drop_unused_columns(&mut self) {
        let mut used = self.indices.clone();
        used.sort_unstable();
        used.dedup();
        self.indices.iter_mut().for_each(|index| *index = used.partition_point(|other| other < index) as u32);
        self.columns = used.len();
    }

    #[inline]
    pub fn stored(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row]
    }

    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        (&self.indices[self.stored(row)], &self.values[self.stored(row)])
    }

    pub fn is_blank(&self, row: usize) -> bool {
        self.row(row).1.iter().all(|&value| value == 0.0)
    }
}

/// Some of the rows of a matrix, indexed by column.
pub struct Index<'a> {
    rows: &'a Rows,
    targets: Range<usize>,
    absolute: bool,
    starts: Vec<usize>,
    members: Vec<u32>,
    values: Vec<f64>,
    /// Each target's distance from the origin.
    lengths: Vec<f64>,
}

impl<'a> Index<'a> {
    /// Measures in the Manhattan norm, or in the squared Euclidean norm for any other `norm`.
    pub fn new(rows: &'a Rows, targets: Range<usize>, norm: Norm) -> Result<Self> {
        let mut starts = zeros::<usize>(rows.columns + 2, 1)?;
        targets.clone().flat_map(|row| rows.row(row).0).for_each(|&column| starts[column as usize + 2] += 1);
        (1..starts.len()).for_each(|column| starts[column] += starts[column - 1]);
        let stored = starts[rows.columns + 1];
        let (members, values, absolute) = (zeros(stored, 1)?, zeros(stored, 1)?, norm == Norm::Manhattan);
        let mut index =
            Self { rows, targets: targets.clone(), absolute, starts, members, values, lengths: vec![] };
        for (member, row) in targets.enumerate() {
            runtime::checkpoint()?;
            let (columns, values) = rows.row(row);
            for (&column, &value) in columns.iter().zip(values) {
                let next = &mut index.starts[column as usize + 1];
                (index.members[*next], index.values[*next]) = (member as u32, value);
                *next += 1;
            }
            index.lengths.push(values.iter().map(|&value| index.term(value)).sum());
        }
        Ok(index)
    }

    #[inline(always)]
    fn term(&self, difference: f64) -> f64 {
        if self.absolute { difference.abs() } else { difference * difference }
    }

    /// The distance from `row` to each target: their lengths, less what their common columns share.
    pub fn distances(&self, row: (&[u32], &[f64]), out: &mut [f64]) {
        out.fill(0.0);
        let mut length = 0.0;
        for (&column, &ours) in row.0.iter().zip(row.1) {
            length += self.term(ours);
            let postings = self.starts[column as usize]..self.starts[column as usize + 1];
            for (&member, &theirs) in self.members[postings.clone()].iter().zip(&self.values[postings]) {
                out[member as usize] += if self.absolute {
                    ours.abs() + theirs.abs() - (ours - theirs).abs()
                } else {
                    2.0 * ours * theirs
                };
            }
        }
        vectorised!(_ => for (part, (out, lengths)) in out.chunks_mut(256).zip(self.lengths.chunks(256)).enumerate() {
            let cancelled = |distance: f64, theirs: f64| distance < (length + theirs) * f64::TRUSTED_SHARE;
            let mut any_cancelled = false;
            for (out, &theirs) in out.iter_mut().zip(lengths) {
                *out = length + theirs - *out;
                any_cancelled |= cancelled(*out, theirs);
            }
            for offset in 0..if any_cancelled { out.len() } else { 0 } {
                if cancelled(out[offset], lengths[offset]) {
                    out[offset] = self.by_differences(row, self.targets.start + part * 256 + offset);
                }
            }
        });
    }

    fn by_differences(&self, (columns, values): (&[u32], &[f64]), target: usize) -> f64 {
        let (mut ours, mut sum) = (columns.iter().zip(values).peekable(), 0.0);
        for at in self.rows.stored(target) {
            let column = self.rows.indices[at];
            while let Some((_, &value)) = ours.next_if(|entry| *entry.0 < column) {
                sum += self.term(value);
            }
            let value = ours.next_if(|entry| *entry.0 == column).map_or(0.0, |entry| *entry.1);
            sum += self.term((value - self.rows.values[at]) - self.rows.remainders.get(at).unwrap_or(&0.0));
        }
        sum + ours.map(|(_, &value)| self.term(value)).sum::<f64>()
    }
}
