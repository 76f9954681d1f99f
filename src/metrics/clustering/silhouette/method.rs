//! Picks the cheapest exact method. Costs depend on the data alone, never on timing or threads.

use super::closed_form::ClosedForm;
use super::job::{Job, Shard, pair_cycles};
use super::repeats::Repeats;
use super::row_distances::{OtherClusters, RowDistances};
use super::skipping::Skipping;
use super::source::DistanceSource;
use super::{all_pairs, precomputed, sorted_axes, sparse};
use crate::distance::{Distance, Points, Precision, Transform, among_deep_rows};
use crate::input::{Matrix, Values};
use crate::numeric::panels::Float;
use crate::numeric::tiles::Norm;
use crate::runtime;
use crate::runtime::chunks::{reduce, task_rows};
use crate::runtime::error::{Error, Result};

/// Squared distances between unit rows below this are the rounding of the rows themselves.
pub const UNIT_ROUNDING: f64 = 1e-29;

#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    pub points: Points<'a>,
    pub norm: Norm,
    /// Whether float32 tiles will do.
    pub single: bool,
    pub underflow_limit: f64,
}

impl Job<'_> {
    /// The distances of a job that is not sharded.
    pub fn measure(&self, source: DistanceSource<'_>) -> Result<RowDistances> {
        self.complete(source, self.attempt(source, 0)?)
    }

    /// Checks the first attempt, whole or merged from shards, and measures again while digits were lost.
    pub fn complete(&self, source: DistanceSource<'_>, mut found: RowDistances) -> Result<RowDistances> {
        precomputed::check_mostly_present(self.clusters, found.absent)?;
        let mut attempts = 1;
        while !found.is_precise(&self.clusters.sizes) && self.may_underflow(source, attempts - 1)? {
            found = self.attempt(source, attempts)?;
            attempts += 1;
        }
        if found.representatives.is_empty() {
            return Ok(found);
        }
        found
            .of_rows(self.queries(), self.clusters.of_row.len())?
            .ok_or_else(|| Error::input(self.clusters.name, "changed during the call"))
    }

    /// Measures this job's shard, once `failures` precisions have proved too coarse.
    pub fn attempt(&self, source: DistanceSource<'_>, failures: usize) -> Result<RowDistances> {
        let (x, distance) = match source {
            DistanceSource::Rows(x @ Matrix::Sparse(_), Distance::Haversine) if x.shape().1 == 2 => {
                // Two columns are no larger dense.
                let mut dense = crate::numeric::zeros(x.shape().0, 2)?;
                let places = ndarray::aview2(x.lend_rows(0..x.shape().0, &mut dense).as_chunks::<2>().0);
                return self.attempt(DistanceSource::Rows(places.into(), Distance::Haversine), failures);
            }
            DistanceSource::Rows(x, distance) => (x, distance),
            DistanceSource::MatrixRows { rows, first } => return precomputed::of_rows(self, &rows, first),
            DistanceSource::Blocks(metric) => return precomputed::of_blocks(self, metric),
        };
        let dims = x.shape().1;
        let Some((norm, transform)) = distance.parts(dims)? else { return precomputed::of_rows(self, &x, 0) };
        let among_deep_rows = match (x, self.sample, self.shard) {
            (Matrix::Dense(values), None, Shard::WHOLE) => {
                among_deep_rows(Points { name: self.clusters.name, values, transform }, norm)?
            }
            _ => None,
        };
        let mut found = runtime::single_threaded_if(self.is_small(dims), || match (x, &among_deep_rows) {
            (_, Some(distances)) => precomputed::of_rows(self, &Values::from(distances).into(), 0),
            (Matrix::Dense(values), _) => self.dense(self.tiling(values, norm, transform, failures)?),
            (Matrix::Sparse(rows), _) => sparse::measure(self, &rows, norm, transform),
        })?;
        found.provenance.rounding_limit = if transform.is_angular() { UNIT_ROUNDING } else { 0.0 };
        Ok(found)
    }

    fn precision(&self, values: Values<'_>, norm: Norm, failures: usize) -> Precision {
        let norm = if sorted_axes::applies(norm, values.columns()) { Norm::Manhattan } else { norm };
        let single = values.is_single_precision() && !self.is_small(values.columns());
        Precision::ladder(norm, single).nth(failures).expect("the last precision cannot underflow")
    }

    /// False if the data has no two values close enough to underflow, so that tiny distances are true zeros.
    fn may_underflow(&self, source: DistanceSource<'_>, failures: usize) -> Result<bool> {
        let Some((values, norm, _)) = source.dense()? else { return Ok(false) };
        let (rows, dims) = values.shape();
        let scan = |rows| Ok(values.smallest_magnitude(rows, 0..dims));
        let smallest =
            reduce(rows, task_rows(rows, dims, 1), scan, |least: &mut f64, part| *least = least.min(part))?;
        let largest = values.largest_magnitude(self.clusters.name)?;
        Ok(!self.precision(values, norm, failures).resolves(largest, smallest))
    }

    /// How the tiles are to read and measure dense rows.
    pub fn tiling<'a>(
        &self,
        values: Values<'a>,
        norm: Norm,
        transform: Transform,
        failures: usize,
    ) -> Result<Tiling<'a>> {
        let name = self.clusters.name;
        if !matches!(transform, Transform::Scale(_)) {
            return Ok(Tiling {
                points: Points { name, values, transform },
                norm,
                single: false,
                underflow_limit: 0.0,
            });
        }
        let precision = self.precision(values, norm, failures);
        let transform = Transform::Scale(precision.scale(values.largest_magnitude(name)?));
        let points = Points { name, values, transform };
        Ok(Tiling {
            points,
            norm: precision.norm,
            single: precision.single,
            underflow_limit: precision.floor,
        })
    }

    fn dense(&self, tiling: Tiling<'_>) -> Result<RowDistances> {
        let mut found = match tiling.single {
            true => self.by_norm::<f32>(&tiling.points, tiling.norm)?,
            false => self.by_norm::<f64>(&tiling.points, tiling.norm)?,
        };
        found.provenance.underflow_limit = tiling.underflow_limit;
        Ok(found)
    }

    fn by_norm<T: Float>(&self, points: &Points<'_>, norm: Norm) -> Result<RowDistances> {
        let all_pairs = self.pairs() * pair_cycles::<T>(points.dims());
        if norm == Norm::Manhattan && sorted_axes::cycles(self.clusters, points.dims()) < all_pairs {
            return sorted_axes::measure::<T>(self, points);
        }
        if norm == Norm::Squared {
            let closed_form = ClosedForm::new(self.clusters, points)?;
            if closed_form.has_blank_rows() || closed_form.cycles(self) < all_pairs {
                return closed_form.measure(self);
            }
        }
        if self.sample.is_none() && Repeats::are_common(self.clusters, points.values)? {
            let Repeats { distinct, representatives } = Repeats::of(self.clusters, points.values)?;
            let found = Job { members: &distinct, ..*self }.by_pairs::<T>(points, norm)?;
            return Ok(RowDistances { representatives, ..found });
        }
        self.by_pairs::<T>(points, norm)
    }

    fn by_pairs<T: Float>(&self, points: &Points<'_>, norm: Norm) -> Result<RowDistances> {
        if (norm, self.others) == (Norm::Euclidean, OtherClusters::Nearest)
            && let Some(skipping) =
                Skipping::<T>::plan(self, points, self.pairs() * pair_cycles::<T>(points.dims()))?
        {
            return skipping.measure();
        }
        all_pairs::measure::<T>(self, points, norm)
    }
}
