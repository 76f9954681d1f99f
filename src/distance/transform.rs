//! What is done to each row as it is read.

use fearless_simd::prelude::*;

use super::Points;
use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::simd::{all_zero_or_one, largest_magnitude, sum_by, vectorised};
use crate::numeric::wide::scale_towards;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::Result;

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
    /// Reads a latitude and a longitude.
    Sphere,
    /// Only equality counts. Becomes `Bits` if all values are 0 or 1.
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
        // A word and a count are no narrower than two columns.
        let (mut largest, mut binary) = (0f64, self == Self::Categories && sides[0].dims() > 2);
        for side in sides {
            binary = binary && is_binary(&side.values)?;
            if side.values.is_float() && !binary {
                largest = largest.max(side.values.largest_magnitude(side.name)?);
            }
        }
        Ok(match self {
            Self::Categories if binary => Self::Bits,
            Self::Categories => Self::Scale(1.0),
            Self::Ratios => Self::Scale(scale_towards(largest, 980).min(1.0)),
            _ => self,
        })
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
                    defined &= normalise(simd, row, self == Self::CentredUnit).factor != 0.0 || self == Self::Unit;
                }
                defined
            }),
            _ => true,
        }
    }
}

fn is_binary(values: &Values<'_>) -> Result<bool> {
    let stored = if values.is_column_major() { values.transposed() } else { *values };
    let (rows, columns) = stored.shape();
    let scan = |rows| {
        let mut scratch = vec![];
        Ok(pieces(rows, stored.block_rows()).all(|rows| {
            pieces(0..columns, BLOCK_VALUES).all(|columns| {
                let block = stored.lend(rows.clone(), columns, &mut scratch);
                vectorised!(_ => all_zero_or_one(block))
            })
        }))
    };
    reduce(rows, task_rows(rows, columns, 1), scan, |all, part| *all &= part)
}

#[inline(always)]
fn multiply(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
    }
}

/// The steps that turned a row into a unit row, to repeat on parts of it.
#[derive(Clone, Copy)]
pub struct Normalisation {
    scale: f64,
    pivot: f64,
    mean: f64,
    /// 0 if the row has no length.
    pub factor: f64,
}

impl Normalisation {
    #[inline(always)]
    pub fn apply(self, values: &mut [f64]) {
        for value in values {
            *value = ((*value * self.scale - self.pivot) - self.mean) * self.factor;
        }
    }
}

#[inline(always)]
fn squared_length<S: Simd>(simd: S, row: &[f64]) -> f64 {
    sum_by(
        simd,
        row,
        #[inline(always)]
        |value| value * value,
    )
}

#[inline(always)]
pub fn normalise<S: Simd>(simd: S, row: &mut [f64], centre: bool) -> Normalisation {
    let (mut squared, mut scale, mut pivot, mut mean) = (squared_length(simd, row), 1.0, 0.0, 0.0);
    if !(1e-200..1e200).contains(&squared) {
        scale = scale_towards(largest_magnitude(row), 0);
        multiply(row, scale);
        squared = squared_length(simd, row);
    }
    if centre {
        pivot = row[0];
        mean = sum_by(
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
    Normalisation { scale, pivot, mean, factor }
}
