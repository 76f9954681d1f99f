//! What is done to each row as it is read.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::numeric::simd::{LANES, largest_magnitude, sum_by, vectorised};
use crate::numeric::wide::scale_towards;

/// Squared lengths that have neither overflowed nor lost digits to underflow.
pub(super) const SAFE_SQUARES: Range<f64> = 1e-200..1e200;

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

#[inline(always)]
fn multiply(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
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
