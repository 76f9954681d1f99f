//! A model of the mean Euclidean distance from a point to a cluster.
//!
//! With `m` and `v` the mean and variance of the squared distance, as in [`bounds`](super::bounds), the mean
//! distance is about the mean root of a gamma variable with those moments. One outlier would dominate both,
//! so only the cluster's *core* is modelled that way, and its *tail* as a sphere around it.

use std::f64::consts::FRAC_1_PI;

use serde::{Deserialize, Serialize};

/// The tail is the rows whose squared distance to the centroid exceeds this many variances.
const TAIL: f64 = 6.0;
/// The skew of a normal distribution on a line, which is the most that a core is given at its centre.
const MOST_SKEW: f64 = 2.0;

/// Sums over a cluster's rows of powers of `r`, their distance to the centroid.
#[derive(Clone, Copy, Default, Serialize, Deserialize, bytemuck::Zeroable, bytemuck::Pod)]
#[repr(C)]
pub struct RadialSums {
    tail_rows: f64,
    tail_lengths: f64,
    lengths: f64,
    squares: f64,
    fourth_powers: f64,
    /// Of the core's offsets along one line. It stands in for the direction to any point.
    squares_along: f64,
}

impl RadialSums {
    /// Adds a row, and returns whether it is in the tail.
    #[inline(always)]
    pub fn add(&mut self, squared: f64, along: f64, variance: f64) -> bool {
        let is_tail = squared > TAIL * variance && variance > 0.0;
        if is_tail {
            self.tail_rows += 1.0;
            self.tail_lengths += squared.sqrt();
        } else {
            self.lengths += squared.sqrt();
            self.squares += squared;
            self.fourth_powers += squared * squared;
            self.squares_along += along * along;
        }
        is_tail
    }
}

#[derive(Clone, Copy)]
pub struct Gamma {
    /// Of the core: `E[|w|^2]`, `Var[|w|^2]`, and the variance along a direction.
    variance: f64,
    radial: f64,
    along: f64,
    tail_share: f64,
    tail_radius_squared: f64,
    /// How ill the model fits the cluster, on the scale of a skew.
    misfit: f64,
}

/// `E[sqrt Z]^2 / m`: a rational fit, true to second order in the skew `v / m^2` and in the limit of a large one.
#[inline(always)]
fn shrinkage(skew: f64) -> f64 {
    const BEND: f64 = 2.186;
    (BEND + skew) / (BEND + skew * (1.0 + BEND / 4.0 + FRAC_1_PI * skew))
}

impl Gamma {
    /// Moves `centre` from the centroid to that of the core, given the sum of the tail's offsets from it.
    pub fn new(
        sums: RadialSums,
        size: usize,
        tail_offsets: &[f64],
        line: &[f64],
        centre: &mut [f64],
    ) -> Self {
        let (core, dims) = ((size as f64 - sums.tail_rows).max(1.0), centre.len() as f64);
        let (mut shift_squared, mut shift_along) = (0.0, 0.0);
        for ((centre, offset), line) in centre.iter_mut().zip(tail_offsets).zip(line) {
            *centre -= offset / core;
            shift_squared += (offset / core).powi(2);
            shift_along += offset / core * line;
        }
        let squares = sums.squares / core;
        let measured = (squares - shift_squared).max(0.0) + f64::MIN_POSITIVE;
        let along =
            (sums.squares_along / core - shift_along * shift_along).max(measured / dims).min(measured);
        let radial = sums.fourth_powers / core - squares * squares - 4.0 * along * shift_squared;
        let skew = (radial.max(0.0) / measured / measured).min(MOST_SKEW);
        // The variance at which the model is right about the mean distance to the centre.
        let fitted = ((sums.lengths / core).powi(2) - shift_squared) / shrinkage(skew);
        let variance = fitted.max(0.1 * measured).min(measured);
        let tail_share = sums.tail_rows / size as f64;
        Self {
            variance,
            radial: skew * variance * variance,
            along: along * (variance / measured),
            tail_share,
            tail_radius_squared: (sums.tail_lengths / sums.tail_rows.max(1.0)).powi(2),
            misfit: (1.0 - variance / measured) + tail_share + (shift_squared / measured).min(1.0),
        }
    }

    /// `v / m^2`, for a point whose squared distance to the centre is `squared`.
    #[inline(always)]
    fn skew(self, squared: f64) -> f64 {
        let m = squared + self.variance;
        (self.radial + 4.0 * self.along * squared) / (m * m + f64::MIN_POSITIVE)
    }

    #[inline(always)]
    pub fn mean_distance(self, squared: f64) -> f64 {
        let core = (squared + self.variance) * shrinkage(self.skew(squared));
        // No mean distance is less than that to the centre.
        let core = if core > squared { core } else { squared };
        (1.0 - self.tail_share) * core.sqrt() + self.tail_share * (squared + self.tail_radius_squared).sqrt()
    }

    /// A number that grows with the likely error of [`Self::mean_distance`].
    pub fn risk(self, squared: f64) -> f64 {
        self.skew(squared) + self.misfit
    }
}
