//! Picks the cheapest exact method. Costs depend on the data alone, never on timing or threads.

use super::closed_form::ClosedForm;
use super::skipping::Skipping;
use super::tally::Tally;
use super::{Clusters, all_pairs, precomputed, sorted_axes, sparse};
use crate::distance::{Distance, Points, Precision, Transform};
use crate::error::Result;
use crate::input::{Matrix, Values};
use crate::numeric::panels::Float;
use crate::numeric::tiles::Norm;
use crate::runtime;

/// Squared distances between unit rows below this are the rounding of the rows themselves.
const UNIT_ROUNDING: f64 = 1e-30;

/// Rough processor cycles for one pair in a tile.
pub fn pair_cycles<T>(dims: usize) -> f64 {
    (dims as f64 * 0.6 + 10.0) * size_of::<T>() as f64 / 64.0
}

/// The rows to score against all clusters.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub clusters: &'a Clusters<'a>,
    /// Some rows, sorted by cluster; `None` for all.
    pub sample: Option<&'a [u32]>,
}

impl Job<'_> {
    /// The rows sorted by cluster.
    pub fn queries(&self) -> &[u32] {
        self.sample.unwrap_or(&self.clusters.order)
    }

    /// The rows in the order that reads the input fastest.
    pub fn queries_as_stored(&self) -> Vec<u32> {
        self.sample.map_or_else(|| self.clusters.members(), <[u32]>::to_vec)
    }

    /// The distances that measuring every pair takes.
    pub fn pairs(&self) -> f64 {
        let points = self.clusters.order.len() as f64;
        points * self.sample.map_or(points / 2.0, |sample| sample.len() as f64)
    }

    /// Whether the job ends too soon for other threads or float32 tiles to gain anything.
    fn is_small(&self, dims: usize) -> bool {
        self.pairs() * pair_cycles::<f64>(dims) < 1e5
    }

    fn dense(&self, values: Values<'_>, norm: Norm, transform: Transform) -> Result<Tally> {
        let name = self.clusters.name;
        if transform.is_angular() {
            return self.by_norm::<f64>(&Points { name, values, transform }, norm);
        }
        let norm = if values.columns() == 1 && norm != Norm::Squared { Norm::Manhattan } else { norm };
        let largest = values.largest_magnitude(name)?;
        let single = values.is_single_precision() && !self.is_small(values.columns());
        for precision in Precision::ladder(norm, single) {
            let points = Points { name, values, transform: Transform::Scale(precision.scale(largest)) };
            let tally = if precision.single {
                self.by_norm::<f32>(&points, precision.norm)?
            } else {
                self.by_norm::<f64>(&points, precision.norm)?
            };
            let clear_of_floor =
                tally.means(&self.clusters.sizes).flatten().all(|(a, b)| a.max(b) >= precision.floor);
            if clear_of_floor
                || precision
                    .resolves(largest, values.smallest_magnitude(0..values.rows(), 0..values.columns()))
            {
                return Ok(tally);
            }
        }
        unreachable!("the last rung has no floor")
    }

    fn by_norm<T: Float>(&self, points: &Points<'_>, norm: Norm) -> Result<Tally> {
        let all_pairs = self.pairs() * pair_cycles::<T>(points.dims());
        if norm == Norm::Manhattan && sorted_axes::cycles(self.clusters, points.dims()) < all_pairs {
            return sorted_axes::tally::<T>(self, points);
        }
        if norm == Norm::Squared {
            let closed_form = ClosedForm::new(self.clusters, points)?;
            if closed_form.has_blank_rows() || closed_form.cycles(self) < all_pairs {
                return closed_form.tally(self);
            }
        }
        let panels = points.pack::<T>(&self.clusters.order)?;
        if norm == Norm::Euclidean
            && let Some(skipping) = Skipping::plan(self, points, &panels, all_pairs)?
        {
            return skipping.tally();
        }
        all_pairs::tally(self, points, &panels, norm)
    }
}

impl Clusters<'_> {
    /// Measures `sample`, or every row, against all clusters.
    pub fn tally(&self, x: &Matrix<'_>, distance: Distance, sample: Option<&[u32]>) -> Result<Tally> {
        let (job, dims) = (Job { clusters: self, sample }, x.shape().1);
        let Some((norm, transform)) = distance.parts(dims)? else { return precomputed::tally(&job, x) };
        let mut tally = runtime::alone_if(job.is_small(dims), || match x {
            Matrix::Dense(values) => job.dense(*values, norm, transform),
            Matrix::Sparse(rows) => sparse::tally(&job, rows, norm, transform),
        })?;
        if transform.is_angular() {
            tally.flush_below(UNIT_ROUNDING, &self.sizes);
        }
        Ok(tally)
    }
}
