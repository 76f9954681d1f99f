//! Picks the cheapest exact method. Costs depend on the data alone, never on timing or threads.

use std::ops::Range;

use super::closed_form::ClosedForm;
use super::skipping::Skipping;
use super::tally::Tally;
use super::{Clusters, all_pairs, precomputed, sorted_axes, sparse};
use crate::distance::{Distance, Points, Precision, Transform};
use crate::input::{Matrix, Values};
use crate::numeric::panels::Float;
use crate::numeric::tiles::Norm;
use crate::runtime;
use crate::runtime::error::Result;

/// Squared distances between unit rows below this are the rounding of the rows themselves.
const UNIT_ROUNDING: f64 = 1e-30;

/// Rough processor cycles for one pair in a tile.
pub fn pair_cycles<T>(dims: usize) -> f64 {
    (dims as f64 * 0.6 + 10.0) * size_of::<T>() as f64 / 64.0
}

/// The part of the work that one of several machines does.
#[derive(Clone, Copy, PartialEq)]
pub struct Share {
    pub index: usize,
    pub count: usize,
    /// How many precisions have already proved too coarse.
    pub attempt: usize,
}

impl Share {
    pub const ALL: Self = Self { index: 0, count: 1, attempt: 0 };

    /// Tasks are dealt in turn, since neighbours cost about the same.
    pub fn of<I: ExactSizeIterator>(self, tasks: I) -> impl ExactSizeIterator<Item = I::Item> {
        tasks.skip(self.index).step_by(self.count)
    }

    /// A run of `0..len`. Each `turn` moves the runs on to the next machine.
    pub fn run(self, len: usize, turn: usize) -> Range<usize> {
        let place = (self.index + turn) % self.count;
        len * place / self.count..len * (place + 1) / self.count
    }
}

/// The rows to score against all clusters.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub clusters: &'a Clusters<'a>,
    /// Some rows, sorted by cluster; `None` for all.
    pub sample: Option<&'a [u32]>,
    pub share: Share,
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
        for precision in Precision::ladder(norm, single).skip(self.share.attempt) {
            let points = Points { name, values, transform: Transform::Scale(precision.scale(largest)) };
            let mut tally = if precision.single {
                self.by_norm::<f32>(&points, precision.norm)?
            } else {
                self.by_norm::<f64>(&points, precision.norm)?
            };
            tally.terms.floor = precision.floor;
            // A share cannot tell whether its sums are large enough; that waits until all are merged.
            let is_whole = self.share.count == 1;
            if (is_whole && tally.is_precise(&self.clusters.sizes))
                || precision
                    .resolves(largest, values.smallest_magnitude(0..values.rows(), 0..values.columns()))
            {
                tally.terms.floor = 0.0;
            }
            if !is_whole || tally.terms.floor == 0.0 {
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
    pub fn measure(&self, x: &Matrix<'_>, distance: Distance) -> Result<Tally> {
        let dims = x.shape().1;
        let Some((norm, transform)) = distance.parts(dims)? else { return precomputed::of_rows(self, x, 0) };
        let mut tally = runtime::alone_if(self.is_small(dims), || match x {
            Matrix::Dense(values) => self.dense(*values, norm, transform),
            Matrix::Sparse(rows) => sparse::tally(self, rows, norm, transform),
        })?;
        tally.terms.noise = if transform.is_angular() { UNIT_ROUNDING } else { 0.0 };
        Ok(tally)
    }
}

impl Clusters<'_> {
    /// Measures `sample`, or every row, against all clusters.
    pub fn tally(&self, x: &Matrix<'_>, distance: Distance, sample: Option<&[u32]>) -> Result<Tally> {
        let mut tally = Job { clusters: self, sample, share: Share::ALL }.measure(x, distance)?;
        tally.flush(&self.sizes);
        Ok(tally)
    }
}
