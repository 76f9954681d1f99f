//! Unit rows of which only a part is in the cache at a time.

use std::ops::Range;

use super::transform::SAFE_SQUARES;
use super::{Points, Transform};
use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::simd::{sum_by, vectorised};
use crate::runtime::chunks::{pieces, reduce, task_rows, walk};
use crate::runtime::error::Result;

/// The steps that turn a row into a unit row, to take on parts of it.
#[derive(Clone, Copy)]
pub struct Normalisation {
    pivot: f64,
    mean: f64,
    /// 0 if the row has no length.
    factor: f64,
}

impl Normalisation {
    /// That of each row, read in parts. `None` if one needs scaling, is not finite or has no correlation.
    pub(super) fn of_long_rows(points: &Points<'_>) -> Result<Option<Vec<Self>>> {
        let (values, centre) = (&points.values, points.transform == Transform::CentredUnit);
        let pivot = |row| if centre { values.get(row, 0) } else { 0.0 };
        let mut each =
            Vec::from_iter((0..values.rows()).map(|row| Self { pivot: pivot(row), mean: 0.0, factor: 1.0 }));
        if centre {
            let sums = Self::sums::<false>(&each, values)?;
            each.iter_mut().zip(sums).for_each(|(row, sum)| row.mean = sum / points.dims() as f64);
        }
        for (row, squared) in Self::sums::<true>(&each, values)?.into_iter().enumerate() {
            each[row].factor = match squared {
                _ if SAFE_SQUARES.contains(&squared) => squared.sqrt().recip(),
                0.0 if points.lacks_direction(row) => 0.0,
                _ => return Ok(None),
            };
        }
        Ok(Some(each))
    }

    /// Each row's sum of its centred values, or of their squares.
    fn sums<const SQUARED: bool>(each: &[Self], values: &Values<'_>) -> Result<Vec<f64>> {
        let (rows, dims) = values.shape();
        let (block, slab) = if values.is_column_major() { (rows, 128) } else { (1, 2 * BLOCK_VALUES) };
        let of_part = |depth: Range<usize>| {
            let (mut sums, mut scratch) = (vec![0.0; rows], vec![]);
            for rows in pieces(0..rows, block) {
                walk(pieces(depth.clone(), slab), block * slab, |depth| {
                    let parts =
                        values.lend(rows.clone(), depth.clone(), &mut scratch).chunks_exact(depth.len());
                    vectorised!(simd => for (row, part) in rows.clone().zip(parts) {
                        let Self { pivot, mean, .. } = each[row];
                        sums[row] += sum_by(simd, part, #[inline(always)] |value| {
                            let centred = (value - pivot) - mean;
                            if SQUARED { centred * centred } else { centred }
                        });
                    });
                })?;
            }
            Ok(sums)
        };
        let add = |whole: &mut Vec<f64>, part: Vec<f64>| {
            whole.iter_mut().zip(part).for_each(|(sum, more)| *sum += more)
        };
        reduce(dims, task_rows(dims, rows, rows).max(4 * BLOCK_VALUES), of_part, add)
    }

    #[inline(always)]
    pub fn apply(self, values: &mut [f64]) {
        for value in values {
            *value = ((*value - self.pivot) - self.mean) * self.factor;
        }
    }
}
