//! Bounds on a point's mean Euclidean distance to a cluster.
//!
//! With `u` from the centroid to the point, `w` from the centroid to a member and `Z = |u - w|^2`:
//!
//! ```text
//! m = E[Z]   = |u|^2 + E[|w|^2]
//! v = Var[Z] = Var[|w|^2] + 4 u'Su - 4 u . E[|w|^2 w]          S is the covariance
//! |u| <= E[sqrt Z] <= sqrt(m)          (Jensen)
//! E[sqrt Z] >= sqrt(m^3 / (m^2 + v))   (Hoelder; any upper bound on v will do)
//! ```

use crate::distance::Points;
use crate::numeric::panels::Float;
use crate::numeric::simd::{sum_by, vectorised};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;
use crate::statistics::centroids::Place;

/// The moments of one cluster about its centroid that take no more than one pass.
pub struct Shape {
    /// The centroid as the tiles see it, rounded.
    pub centre: Vec<f64>,
    /// How far rounding moved it. A mean distance changes by no more than that.
    slack: f64,
    /// `E[|w|^2]`.
    pub variance: f64,
    /// The standard deviation of `|w|^2`.
    pub radial_deviation: f64,
    /// At least the standard deviation along any direction.
    widest: f64,
}

/// Subtracts the centroid from each row, and hands `visit` the row and its squared length.
pub fn centre_rows(block: &mut [f64], centroid: Place<'_>, mut visit: impl FnMut(&[f64], f64)) {
    vectorised!(simd => for member in block.chunks_exact_mut(centroid.high.len()) {
        for (value, (high, low)) in member.iter_mut().zip(centroid.high.iter().zip(centroid.low)) {
            *value = (*value - high) - low;
        }
        visit(member, sum_by(simd, member, #[inline(always)] |value| value * value));
    });
}

impl Shape {
    pub fn of<T: Float>(
        points: &Points<'_>,
        rows: &[u32],
        centroid: Place<'_>,
        variance: f64,
    ) -> Result<Self> {
        let (dims, mut radial, mut scratch) = (points.dims(), 0.0, vec![]);
        for rows in rows.chunks(4096usize.div_ceil(dims)) {
            checkpoint()?;
            let block = points.gather(rows, &mut scratch)?;
            centre_rows(
                block,
                centroid,
                #[inline(always)]
                |_, squared| radial += (squared - variance).powi(2),
            );
        }
        let centre: Vec<f64> = centroid.high.iter().map(|&high| T::rounded(high).into()).collect();
        let moved = |dim: usize| ((centroid.high[dim] - centre[dim]) + centroid.low[dim]).powi(2);
        Ok(Self {
            slack: (0..dims).map(moved).sum::<f64>().sqrt(),
            centre,
            variance,
            radial_deviation: (radial / rows.len() as f64).sqrt(),
            widest: variance.sqrt(),
        })
    }

    /// Takes an upper bound on the covariance's largest eigenvalue.
    pub fn bound_widest(&mut self, eigenvalue: f64) {
        self.widest = self.widest.min(eigenvalue.sqrt());
    }

    /// An upper bound on `v` for a point at `distance` from the centre.
    #[inline(always)]
    pub fn rough_variance(&self, distance: f64) -> f64 {
        let deviation = self.radial_deviation + 2.0 * distance * self.widest;
        deviation * deviation
    }

    /// `v` if the cluster were a sphere: not a bound, but about the least that one can hope to prove.
    pub fn spherical_variance(&self, distance: f64) -> f64 {
        4.0 * distance * distance * self.variance / self.centre.len() as f64
    }

    /// An upper bound on the mean distance.
    pub fn at_most(&self, distance: f64) -> f64 {
        (distance * distance + self.variance).sqrt() + self.slack
    }

    /// Whether the mean distance surely exceeds `best`, given the distance to the centre and `v`.
    #[inline(always)]
    pub fn is_beyond<T: Float>(&self, best: f64, distance: f64, v: f64) -> bool {
        let limit = (best + self.slack) * (1.0 + T::DISTANCE_ERROR);
        let m = distance * distance + self.variance;
        (distance > limit) | (m * m * m > limit * limit * (m * m + v))
    }
}
