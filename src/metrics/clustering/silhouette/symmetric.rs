//! Small symmetric matrices, and a proven bound on one by a few directions and a multiple of the identity.

use fearless_simd::{f64x8, prelude::*};

use super::random::Random;
use crate::numeric::panels::PANEL;
use crate::numeric::simd::{LANES, load, vectorised};
use crate::numeric::zeros;
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// Rounds of subspace iteration for the leading directions, and of power iteration for what they leave.
const SUBSPACE_ROUNDS: usize = 3;
const POWER_ROUNDS: usize = 16;

/// Both slices hold a whole number of panels.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a.as_chunks::<PANEL>().0.iter().zip(b.as_chunks::<PANEL>().0) {
        sums[0] = load(simd, a).mul_add(load(simd, b), sums[0]);
        sums[1] = load(simd, &a[LANES..]).mul_add(load(simd, &b[LANES..]), sums[1]);
    }
    (sums[0] + sums[1]).reduce_sum()
}

#[inline(always)]
pub fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// Rows that are padded with zeros to whole panels.
pub struct Padded {
    pub stride: usize,
    pub values: Vec<f64>,
}

impl Padded {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let stride = columns.next_multiple_of(PANEL);
        Ok(Self { stride, values: zeros(rows, stride)? })
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.stride
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    /// The sum of squares of all entries.
    pub fn squared_norm(&self) -> f64 {
        vectorised!(simd => dot(simd, &self.values, &self.values))
    }

    /// The dot product of each row with each row of `other`.
    pub fn times_transposed(&self, other: &Self) -> Result<Self> {
        let mut product = Self::zeros(self.len(), other.len())?;
        checkpoint()?;
        vectorised!(simd => for column in 0..other.len() {
            for row in 0..self.len() {
                product.row_mut(row)[column] = dot(simd, self.row(row), other.row(column));
            }
        });
        Ok(product)
    }

    /// Gram-Schmidt. A row that depends on those before it becomes zero.
    fn orthonormalised(mut self) -> Self {
        vectorised!(simd => for index in 0..self.len() {
            let (earlier, rest) = self.values.split_at_mut(index * self.stride);
            let row = &mut rest[..self.stride];
            let before = dot(simd, row, row);
            for other in earlier.chunks_exact(self.stride) {
                add_multiple(row, -dot(simd, row, other), other);
            }
            let after = dot(simd, row, row);
            let factor = if after > 1e-20 * before { after.sqrt().recip() } else { 0.0 };
            row.iter_mut().for_each(|value| *value *= factor);
        });
        self
    }

    /// The lower triangle `L` with `L L' = shift I + sign A`, for a symmetric `A`; `None` if that is not positive definite.
    pub fn cholesky(&self, shift: f64, sign: f64) -> Result<Option<Self>> {
        let size = self.len();
        let mut factor = Self::zeros(size, size)?;
        for column in 0..size {
            if column % 32 == 31 {
                checkpoint()?;
            }
            // Entries that are not yet set are zero, so products may run on to the end of a panel.
            let known = column.next_multiple_of(PANEL);
            let positive = vectorised!(simd => {
                let pivot_row = &factor.row(column)[..known];
                let pivot = shift + sign * self.row(column)[column] - dot(simd, pivot_row, pivot_row);
                let root = pivot.sqrt();
                for row in column + 1..size {
                    let earlier = dot(simd, &factor.row(row)[..known], &factor.row(column)[..known]);
                    factor.row_mut(row)[column] = (sign * self.row(column)[row] - earlier) / root;
                }
                factor.row_mut(column)[column] = root;
                pivot > 0.0
            });
            if !positive {
                return Ok(None);
            }
        }
        Ok(Some(factor))
    }

    /// Up to `count` directions `F`, one a row, and a level `t >= least` with `A <= F'F + t I`, for a positive
    /// semidefinite `A`. Iteration only proposes both. A Cholesky factorisation of the difference is the proof.
    pub fn dominate(mut self, count: usize, least: f64) -> Result<Option<(Self, f64)>> {
        let (size, mut random) = (self.len(), Random(0));
        let mut start = |rows: usize| {
            let mut vectors = Self::zeros(rows, size)?;
            (0..rows).for_each(|row| vectors.row_mut(row)[..size].fill_with(|| random.signed()));
            Ok(vectors)
        };
        let mut basis = start(count + 1)?;
        for _ in 0..SUBSPACE_ROUNDS {
            basis = basis.times_transposed(&self)?.orthonormalised();
        }
        let mut images = basis.times_transposed(&self)?;
        let mut directions = Self { stride: self.stride, values: vec![] };
        vectorised!(simd => {
            // Eliminating from `A - level I` takes off only what stands above the next eigenvalue.
            let level = dot(simd, basis.row(count), images.row(count)).max(least);
            for index in 0..count {
                let (vector, image) = (basis.row(index), images.row_mut(index));
                add_multiple(image, -level, vector);
                for earlier in directions.values.chunks_exact(self.stride) {
                    add_multiple(image, -dot(simd, earlier, vector), earlier);
                }
                let pivot = dot(simd, image, vector);
                if pivot > 0.05 * level {
                    directions.values.extend(image.iter().map(|value| value / pivot.sqrt()));
                }
            }
            for row in 0..size {
                for direction in directions.values.chunks_exact(directions.stride) {
                    add_multiple(self.row_mut(row), -direction[row], direction);
                }
            }
        });
        let mut vector = start(1)?;
        for _ in 0..POWER_ROUNDS {
            vector = vector.orthonormalised().times_transposed(&self)?;
        }
        for margin in [1.12, 1.4, 2.0, 4.0] {
            let level = margin * vector.squared_norm().sqrt().max(least);
            if self.cholesky(level, -1.0)?.is_some() {
                return Ok(Some((directions, level)));
            }
        }
        Ok(None)
    }
}
