//! Dense rows as kernels want them: scaled into a safe range or normalised, and packed into panels.

use fearless_simd::prelude::*;

use crate::input::Values;
use crate::numeric::grown;
use crate::numeric::panels::{Float, Line, PANEL, Panels, pack_panel};
use crate::numeric::simd::{largest_magnitude, sum_by, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::wide::{UNDERFLOW_RISK, scale_towards};
use crate::runtime;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::{Error, Result};
use std::ops::Range;

/// What is done to each row as it is read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// Multiplies by a power of two.
    Scale(f64),
    /// Divides by the length. A row of zeros stays.
    Unit,
    /// Subtracts the mean, then divides by the length.
    CentredUnit,
}

impl Transform {
    pub fn is_angular(self) -> bool {
        !matches!(self, Self::Scale(_))
    }

    /// Returns false if a row has no direction although it needs one.
    pub fn apply(self, rows: &mut [f64], dims: usize) -> bool {
        match self {
            Self::Scale(1.0) => true,
            Self::Scale(scale) => vectorised!(_ => {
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
        }
    }
}

#[inline(always)]
fn multiply(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
    }
}

/// Returns whether the row has a length.
#[inline(always)]
fn normalise<S: Simd>(simd: S, row: &mut [f64], centre: bool) -> bool {
    let mut squared_length = sum_by(
        simd,
        row,
        #[inline(always)]
        |value| value * value,
    );
    if !(1e-200..1e200).contains(&squared_length) {
        multiply(row, scale_towards(largest_magnitude(row), 0));
        squared_length = sum_by(
            simd,
            row,
            #[inline(always)]
            |value| value * value,
        );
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
        squared_length = sum_by(
            simd,
            row,
            #[inline(always)]
            |value| value * value,
        );
    }
    if squared_length != 0.0 {
        multiply(row, squared_length.sqrt().recip());
    }
    squared_length != 0.0
}

/// One way to compute a norm. Data whose values span too many orders of magnitude needs a later one.
#[derive(Debug, Clone, Copy)]
pub struct Precision {
    pub single: bool,
    pub norm: Norm,
    /// The largest value is scaled to just under `2^top`, from where nothing overflows.
    top: i32,
    /// Scaled distances below this may have lost digits to underflow.
    pub floor: f64,
}

impl Precision {
    /// The ways to compute `norm`, fastest first.
    pub fn ladder(norm: Norm, single: bool) -> impl Iterator<Item = Self> {
        let rung = |single, norm, top, floor| Some(Self { single, norm, top, floor });
        let (first, rest) = match norm {
            // Cluster bounds take sixth powers.
            Norm::Euclidean => {
                (1e-11, [rung(false, norm, 100, 1e-45), rung(false, Norm::Minkowski(2.0), 900, 0.0)])
            }
            Norm::Squared => (1e-22, [rung(false, norm, 470, 0.0), None]),
            Norm::Manhattan | Norm::Chebyshev => (1e-22, [rung(false, norm, 900, 0.0), None]),
            Norm::Minkowski(power) => {
                (0.0, [rung(false, norm, if power < 1.0 { 0 } else { 900 }, 0.0), None])
            }
        };
        rung(true, norm, 40, first)
            .filter(|_| single && first > 0.0)
            .into_iter()
            .chain(rest.into_iter().flatten())
    }

    /// The factor for data whose largest magnitude is given.
    pub fn scale(&self, largest: f64) -> f64 {
        scale_towards(largest, self.top)
    }

    /// Whether even the closest distinct values of data with this smallest magnitude stay above the floor.
    pub fn resolves(&self, largest: f64, smallest: f64) -> bool {
        let gap =
            smallest * self.scale(largest) * if self.single { f32::EPSILON.into() } else { f64::EPSILON };
        (if self.norm == Norm::Squared { gap * gap } else { gap }) >= self.floor
    }
}

/// A named dense matrix, read through a transform.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub name: &'static str,
    pub values: Values<'a>,
    pub transform: Transform,
}

impl<'a> Points<'a> {
    pub fn plain(name: &'static str, values: Values<'a>) -> Self {
        Self { name, values, transform: Transform::Scale(1.0) }
    }

    pub fn dims(&self) -> usize {
        self.values.columns()
    }

    /// Consecutive rows. A constant row, which has no correlation, reads as zeros here.
    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        if self.transform == Transform::Scale(1.0) {
            return self.values.lend_rows(rows, scratch);
        }
        let out = grown(scratch, rows.len() * self.dims());
        self.values.copy_block(rows, 0..self.dims(), out, self.dims());
        self.transform.apply(out, self.dims());
        out
    }

    /// The chosen rows.
    pub fn gather<'b>(&self, rows: &[u32], scratch: &'b mut Vec<f64>) -> Result<&'b mut [f64]> {
        let out = grown(scratch, rows.len() * self.dims());
        self.values.gather_rows(rows, out);
        if !self.transform.apply(out, self.dims()) {
            let blank =
                out.chunks(self.dims()).position(|row| row.iter().all(|value| value.abs() < UNDERFLOW_RISK));
            let row = rows[blank.unwrap_or(0)];
            return Err(Error::input(
                self.name,
                format!("is constant in row {row}, which has no correlation"),
            ));
        }
        Ok(out)
    }

    /// The chosen rows in panels.
    pub fn pack<T: Float>(&self, rows: &[u32]) -> Result<Panels<T>> {
        let (mut panels, dims) = (Panels::default(), self.dims());
        panels.reshape(rows.len(), dims)?;
        let count = TASK_VALUES.div_ceil(PANEL * dims);
        let tasks = panels.lines_mut().chunks_mut(count * dims).zip(rows.chunks(count * PANEL));
        runtime::for_each(tasks, Packer::default, |packer, (lines, rows)| packer.pack(self, rows, lines))?;
        Ok(panels)
    }
}

/// Scratch space for packing on one thread.
#[derive(Default)]
pub struct Packer {
    rows: Vec<f64>,
    lines: Vec<Line<f64>>,
}

impl Packer {
    pub fn pack<T: Float>(&mut self, points: &Points<'_>, rows: &[u32], lines: &mut [Line<T>]) -> Result<()> {
        for (panel, rows) in lines.chunks_exact_mut(points.dims()).zip(rows.chunks(PANEL)) {
            pack_panel(points.gather(rows, &mut self.rows)?, panel, &mut self.lines);
        }
        Ok(())
    }
}
