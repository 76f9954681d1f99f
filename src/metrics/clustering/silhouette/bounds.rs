//! Lower bounds on a point's mean Euclidean distance to a cluster.
//!
//! With `u` from the centroid to the point, `w` from the centroid to a member and `Z = |u - w|^2`:
//!
//! ```text
//! m = E[Z]   = |u|^2 + E[|w|^2]
//! v = Var[Z] = Var[|w|^2] + 4 u'Su - 4 u . E[|w|^2 w]          S is the covariance
//! E[sqrt Z] >= |u|                     (Jensen)
//! E[sqrt Z] >= sqrt(m^3 / (m^2 + v))   (Hoelder; any upper bound on v will do)
//! ```

use fearless_simd::{f64x8, prelude::*};

use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL};
use crate::numeric::simd::{LANES, load, sum_by, vectorised};
use crate::numeric::{grown, zeros};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;
use crate::statistics::centroids::Place;

/// Members added to the covariance at once, and its rows applied at once.
const BATCH: usize = 4;

/// The moments of one cluster about its centroid.
pub struct Shape {
    /// The centroid as the tiles see it, rounded.
    pub centre: Vec<f64>,
    /// How far rounding moved it. A mean distance changes by no more than that.
    slack: f64,
    /// `E[|w|^2]`.
    pub variance: f64,
    /// The standard deviation of `|w|^2`.
    radial_deviation: f64,
    /// At least the standard deviation along any direction.
    widest: f64,
    /// `-4 E[|w|^2 w]`, and `4 u'Su` as a lower triangle; empty for a cluster too small to pay for them.
    linear: Vec<f64>,
    quadratic: Vec<f64>,
}

impl Shape {
    /// Whether a covariance costs little beside measuring a cluster of this size.
    pub fn affords_covariance(size: usize, dims: usize) -> bool {
        size >= 4 * dims
    }

    pub fn of<T: Float>(
        points: &Points<'_>,
        rows: &[u32],
        centroid: Place<'_>,
        variance: f64,
    ) -> Result<Self> {
        let (dims, count) = (points.dims(), rows.len() as f64);
        let width = if Self::affords_covariance(rows.len(), dims) { dims.next_multiple_of(LANES) } else { 0 };
        let (mut linear, mut quadratic) = (vec![0.0; width], zeros(width, width)?);
        let (mut radial, mut scratch, mut padded) = (0.0, vec![], vec![0.0; BATCH * width]);
        for rows in rows.chunks(16 * BATCH) {
            checkpoint()?;
            let block = points.gather(rows, &mut scratch)?;
            vectorised!(simd => for batch in block.chunks_mut(BATCH * dims) {
                padded.fill(0.0);
                for (index, member) in batch.chunks_exact_mut(dims).enumerate() {
                    for (value, (high, low)) in member.iter_mut().zip(centroid.high.iter().zip(centroid.low)) {
                        *value = (*value - high) - low;
                    }
                    let excess = sum_by(simd, member, #[inline(always)] |value| value * value) - variance;
                    radial += excess * excess;
                    for ((sum, out), &value) in linear.iter_mut().zip(&mut padded[index * width..]).zip(&*member) {
                        *sum += excess * value;
                        *out = value;
                    }
                }
                add_outer_products(simd, &padded, &mut quadratic);
            });
        }
        let mut frobenius = 0.0;
        for (at, entry) in quadratic.iter_mut().enumerate() {
            let copies = [2.0, 1.0, 0.0][((at % width).cmp(&(at / width)) as i8 + 1) as usize];
            frobenius += copies * (*entry / count).powi(2);
            *entry *= 4.0 * copies / count;
        }
        linear.iter_mut().for_each(|sum| *sum *= -4.0 / count);
        let centre: Vec<f64> = centroid.high.iter().map(|&high| T::rounded(high).into()).collect();
        let moved = |dim: usize| ((centroid.high[dim] - centre[dim]) + centroid.low[dim]).powi(2);
        Ok(Self {
            slack: (0..dims).map(moved).sum::<f64>().sqrt(),
            centre,
            variance,
            radial_deviation: (radial / count).sqrt(),
            // Both the Frobenius norm and the trace bound the largest eigenvalue.
            widest: if width > 0 { frobenius.sqrt() } else { variance }.sqrt(),
            linear,
            quadratic,
        })
    }

    /// Whether [`Self::exact_variances`] can improve on [`Self::rough_variance`].
    pub fn has_covariance(&self) -> bool {
        !self.linear.is_empty()
    }

    /// An upper bound on `v` for a point at `distance` from the centre.
    #[inline(always)]
    pub fn rough_variance(&self, distance: f64) -> f64 {
        let deviation = self.radial_deviation + 2.0 * distance * self.widest;
        deviation * deviation
    }

    /// `v` for each point of a panel.
    #[inline(always)]
    pub fn exact_variances<S: Simd, T: Float>(
        &self,
        simd: S,
        panel: &[Line<T>],
        scratch: &mut Vec<Line<f64>>,
    ) -> Line<f64> {
        let width = self.linear.len();
        let offsets = grown(scratch, width);
        for ((offset, line), centre) in offsets.iter_mut().zip(panel).zip(&self.centre) {
            *offset = line.widened();
            (0..PANEL).for_each(|lane| offset[lane] -= centre);
        }
        let mut total = [f64x8::splat(simd, self.radial_deviation.powi(2)); 2];
        for first in (0..panel.len()).step_by(BATCH) {
            let lines = &offsets[..first + BATCH];
            let (mut sums, mut rows) = ([total; BATCH], [&self.linear[..lines.len()]; BATCH]);
            for row in 0..BATCH {
                sums[row] = [f64x8::splat(simd, self.linear[first + row]); 2];
                rows[row] = &self.quadratic[(first + row) * width..][..lines.len()];
            }
            for dim in 0..lines.len() {
                for row in 0..BATCH {
                    for half in 0..2 {
                        sums[row][half] =
                            lines[dim].eight(simd, half * LANES).mul_add(rows[row][dim], sums[row][half]);
                    }
                }
            }
            for row in 0..BATCH {
                for half in 0..2 {
                    total[half] =
                        sums[row][half].mul_add(lines[first + row].eight(simd, half * LANES), total[half]);
                }
            }
        }
        bytemuck::cast([*total[0], *total[1]])
    }

    /// Whether the mean distance surely exceeds `best`, given the distance to the centre and `v`.
    #[inline(always)]
    pub fn is_beyond<T: Float>(&self, best: f64, distance: f64, v: f64) -> bool {
        let limit = (best + self.slack) * (1.0 + T::DISTANCE_ERROR);
        let m = distance * distance + self.variance;
        (distance > limit) | (m * m * m > limit * limit * (m * m + v))
    }
}

/// Adds the outer products of `BATCH` rows to a square matrix, up to its diagonal.
#[inline(always)]
fn add_outer_products<S: Simd>(simd: S, batch: &[f64], matrix: &mut [f64]) {
    let width = batch.len() / BATCH;
    for row in 0..width {
        let mut members = [(0.0, batch); BATCH];
        for member in 0..BATCH {
            members[member] = (batch[member * width + row], &batch[member * width..][..width]);
        }
        let sums = matrix[row * width..][..width].as_chunks_mut::<LANES>().0;
        for (vector, out) in sums[..=row / LANES].iter_mut().enumerate() {
            let mut sum = load(simd, out);
            for (factor, values) in members {
                sum = load(simd, &values[vector * LANES..][..LANES]).mul_add(factor, sum);
            }
            sum.store_array(out);
        }
    }
}
