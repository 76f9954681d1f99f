//! What is done to each row as it is read.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Points;
use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::real::INTEGER_IN_LOW_BITS;
use crate::numeric::simd::{LANES, largest_magnitude, sum_by, vectorised};
use crate::numeric::wide::scale_towards;
use crate::runtime::chunks::{pieces, reduce, task_rows, walk};
use crate::runtime::error::Result;

/// Squared lengths that have neither overflowed nor lost digits to underflow.
const SAFE_SQUARES: Range<f64> = 1e-200..1e200;
/// Two fields of this many bits, and a spare one each, fill a word.
const MOST_BITS: u32 = 31;

/// What is done to each row as it is read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// Multiplies by a power of two.
    Scale(f64),
    /// Divides by the length. A row of zeros stays.
    Unit,
    /// Subtracts the mean, then divides by the length.
    CentredUnit,
    /// Keeps a bit for each value: whether it is other than zero.
    Bits,
    /// Keeps each value less the `least` in a field of `width` bits, of which the highest is spare.
    Fields { least: f64, width: usize },
    /// Reads a latitude and a longitude.
    Sphere,
    /// Only equality counts. Becomes `Bits` if all values are 0 or 1, and `Fields` if they are whole numbers.
    Categories,
    /// Only ratios count. Becomes a `Scale` at which sums do not overflow.
    Ratios,
}

impl Transform {
    /// Whether the caller has no scale to choose, and none to undo.
    pub fn is_angular(self) -> bool {
        !matches!(self, Self::Scale(_))
    }

    /// The transform that packs all of `sides` alike. Those of formulas check the values on the way.
    pub(super) fn fitted(self, sides: &[Points<'_>]) -> Result<Self> {
        if matches!(self, Self::Scale(_) | Self::Unit | Self::CentredUnit) {
            return Ok(self);
        }
        if self == Self::Categories
            && let Some(bits) = Self::of_whole_numbers(sides)?
        {
            return Ok(bits);
        }
        let mut largest = 0f64;
        for side in sides.iter().filter(|side| side.values.is_float()) {
            largest = largest.max(side.values.largest_magnitude(side.name)?);
        }
        Ok(match self {
            Self::Categories => Self::Scale(1.0),
            Self::Ratios => Self::Scale(scale_towards(largest, 980).min(1.0)),
            _ => self,
        })
    }

    /// The form of categories as bits, if they have one that is narrower.
    pub(super) fn of_whole_numbers(sides: &[Points<'_>]) -> Result<Option<Self>> {
        let (mut range, dims) = (NO_LEVELS, sides[0].dims());
        for side in sides {
            range = joined_levels(range, levels(&side.values)?);
        }
        let bits = match range {
            [least, most] if least >= 0.0 && most <= 1.0 => Self::Bits,
            [least, most] if fit_fields(range) => {
                Self::Fields { least, width: ((most - least) as u32).max(1).ilog2() as usize + 2 }
            }
            _ => return Ok(None),
        };
        Ok((Points { transform: bits, ..sides[0] }.packed_dims() < dims).then_some(bits))
    }

    /// Returns false if a row has no direction although it needs one.
    pub fn apply(self, rows: &mut [f64], dims: usize) -> bool {
        match self {
            Self::Scale(scale) if scale != 1.0 => vectorised!(_ => {
                multiply(rows, scale);
                true
            }),
            Self::Unit | Self::CentredUnit => vectorised!(simd => {
                let mut defined = true;
                for row in rows.chunks_exact_mut(dims) {
                    defined &= normalise(simd, row, self == Self::CentredUnit) || self == Self::Unit;
                }
                defined
            }),
            _ => true,
        }
    }
}

const ALL_NUMBERS: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const NO_LEVELS: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn joined_levels(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn fit_fields([least, most]: [f64; 2]) -> bool {
    most - least < f64::from(1u32 << MOST_BITS)
}

/// The least and the greatest value, if all are whole numbers and [`fit_fields`]; else a range that does not.
fn levels(values: &Values<'_>) -> Result<[f64; 2]> {
    let stored = if values.is_column_major() { values.transposed() } else { *values };
    let (rows, columns) = stored.shape();
    let scan = |rows| {
        let (mut range, mut scratch) = (NO_LEVELS, vec![]);
        let blocks = pieces(rows, stored.block_rows())
            .flat_map(|rows| pieces(0..columns, BLOCK_VALUES).map(move |columns| (rows.clone(), columns)));
        for (rows, columns) in blocks {
            let block = stored.lend(rows, columns, &mut scratch);
            let (least, most, others) = vectorised!(_ => {
                let (mut least, mut most, mut others) = (i32::MAX, i32::MIN, 0u64);
                for &value in block {
                    let low_bits = (value + INTEGER_IN_LOW_BITS).to_bits() as i32;
                    (least, most) = (least.min(low_bits), most.max(low_bits));
                    others |= u64::from(f64::from(low_bits) != value);
                }
                (least, most, others)
            });
            range =
                joined_levels(range, if others == 0 { [least, most].map(f64::from) } else { ALL_NUMBERS });
            if !fit_fields(range) {
                break;
            }
        }
        Ok(range)
    };
    reduce(rows, task_rows(rows, columns, 1), scan, |all, part| *all = joined_levels(*all, part))
}

#[inline(always)]
fn multiply(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
    }
}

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

#[inline(always)]
fn squared_length<S: Simd>(simd: S, row: &[f64]) -> f64 {
    if row.len() < LANES {
        return row.iter().fold(
            0.0,
            #[inline(always)]
            |sum, value| sum + value * value,
        );
    }
    sum_by(
        simd,
        row,
        #[inline(always)]
        |value| value * value,
    )
}

/// Returns whether the row has a length.
#[inline(always)]
fn normalise<S: Simd>(simd: S, row: &mut [f64], centre: bool) -> bool {
    let mut squared = squared_length(simd, row);
    if !SAFE_SQUARES.contains(&squared) {
        multiply(row, scale_towards(largest_magnitude(row), 0));
        squared = squared_length(simd, row);
    }
    if centre {
        let pivot = row[0];
        let mean = sum_by(
            simd,
            row,
            #[inline(always)]
            |value| value - pivot,
        ) / row.len() as f64;
        for value in row.iter_mut() {
            *value = (*value - pivot) - mean;
        }
        squared = squared_length(simd, row);
    }
    let factor = if squared == 0.0 { 0.0 } else { squared.sqrt().recip() };
    multiply(row, factor);
    factor != 0.0
}
