//! A silhouette to compute, with every choice by name.

use super::clusters::Clusters;
use super::estimate::scores_of_each;
use super::job::{Job, Shard};
use super::partial::PartialSilhouette;
use super::report::{SilhouetteEstimate, SilhouetteReport, mean_of_scored};
use super::row_distances::{OtherClusters, RowDistances};
use super::sampler::Sampling;
use super::source::DistanceSource;
use crate::distance::Distance;
use crate::input::{Label, Labels, Matrix};
use crate::runtime::error::{Error, Result};

/// A silhouette to compute. Make one with [`new`](Self::new), and set the fields that differ.
///
/// ```
/// use lodestar_metrics::ndarray::array;
/// use lodestar_metrics::{Distance, OtherClusters, SilhouetteRequest};
///
/// let x = array![[0.0], [1.0], [5.0], [10.0]];
/// let mut request = SilhouetteRequest::new(&x, &[0, 0, 1, 2], Distance::Euclidean);
/// request.others = OtherClusters::Furthest;
/// request.rows = Some(&[0]);
/// assert_eq!(request.score()?, 0.9);
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
///
/// # Errors
/// Its methods fail as [`silhouette_samples`](super::silhouette_samples) does, noise aside.
#[derive(Clone)]
#[non_exhaustive]
pub struct SilhouetteRequest<'a> {
    /// Where the distances come from.
    pub source: DistanceSource<'a>,
    /// The cluster of each row.
    pub labels: Labels<'a>,
    /// Rows with this label are neither scored nor measured against.
    pub noise: Option<Label>,
    /// The distinct rows to score, each against all rows; `None` for all.
    pub rows: Option<&'a [usize]>,
    /// How the distances to other clusters become one.
    pub others: OtherClusters,
    /// The part of the work that [`measure_shard`](Self::measure_shard) does.
    pub shard: Shard,
    /// All shards, merged. Results then come from them, unless they need more precision.
    pub merged: Option<&'a PartialSilhouette>,
}

impl<'a> SilhouetteRequest<'a> {
    /// The usual silhouette of every row of `x`.
    pub fn new(x: impl Into<Matrix<'a>>, labels: impl Into<Labels<'a>>, distance: Distance) -> Self {
        Self::from_source(DistanceSource::Rows(x.into(), distance), labels)
    }

    /// The same, from any source of distances.
    pub fn from_source(source: DistanceSource<'a>, labels: impl Into<Labels<'a>>) -> Self {
        let (labels, others, shard) = (labels.into(), OtherClusters::Nearest, Shard::WHOLE);
        Self { source, labels, noise: None, rows: None, others, shard, merged: None }
    }

    /// The mean value of the scored rows.
    pub fn score(&self) -> Result<f64> {
        self.values().map(|values| mean_of_scored(values.into_iter()))
    }

    /// Each row's silhouette; NaN for rows that are not scored.
    pub fn values(&self) -> Result<Vec<f64>> {
        self.conclude(|clusters, found| clusters.values(found))
    }

    /// Every figure that one pass gives.
    pub fn report(&self) -> Result<SilhouetteReport> {
        self.conclude(|clusters, found| clusters.report(found))
    }

    /// An unbiased estimate of the score, from a prediction of every row and the exact values of a sample.
    /// Where an exact method costs less, it gives the score with a standard error of 0.
    ///
    /// It draws its own rows and takes the nearest cluster, so `rows` and `others` must be as they were made.
    pub fn estimate(&self, sampling: Sampling, seed: u64) -> Result<SilhouetteEstimate> {
        let is_partial = matches!(self.source, DistanceSource::MatrixRows { .. }) || self.merged.is_some();
        if self.rows.is_some() || self.others != OtherClusters::Nearest || is_partial {
            return Err(Error::Unsupported {
                what: "an estimate of chosen rows, of shards or of other clusters than the nearest",
            });
        }
        Ok(scores_of_each(self.source, &[&self.clusters()?], Some(sampling), seed)?[0])
    }

    /// The mean value of `rows`, as an estimate of the score. It is unbiased if they are a uniform sample.
    pub(super) fn estimate_from_rows(&self) -> Result<SilhouetteEstimate> {
        let (values, population) = self.conclude(|clusters, found| {
            Ok((found.values(&clusters.sizes).collect::<Vec<_>>(), clusters.order.len()))
        })?;
        match values.len() {
            ..2 => Err(Error::parameter("sample_size", "at least 2", values.len())),
            _ => Ok(SilhouetteEstimate::of_sample(&values, population)),
        }
    }

    /// The distances of one shard, or of the rows that the source holds, to merge with the rest.
    pub fn measure_shard(&self) -> Result<PartialSilhouette> {
        if self.shard.index >= self.shard.count {
            return Err(Error::parameter("shard.index", "less than shard.count", self.shard.index));
        }
        self.with_job(|job| PartialSilhouette::measure(&Job { shard: self.shard, ..*job }, self.source))
    }

    fn clusters(&self) -> Result<Clusters<'_>> {
        match &self.source {
            DistanceSource::Rows(x, _) => Clusters::new("X", x, &self.labels, self.noise.as_ref()),
            _ => Clusters::of_labels("X", &self.labels, self.noise.as_ref())?.scorable(),
        }
    }

    fn with_job<T>(&self, then: impl FnOnce(&Job<'_>) -> Result<T>) -> Result<T> {
        let clusters = self.clusters()?;
        let sample = self.rows.map(|rows| clusters.sample(rows)).transpose()?;
        then(&Job { sample: sample.as_deref(), others: self.others, ..Job::whole(&clusters) })
    }

    fn conclude<T>(&self, summarise: impl FnOnce(&Clusters<'_>, &RowDistances) -> Result<T>) -> Result<T> {
        self.with_job(|job| {
            let found = match (self.merged, self.source) {
                (Some(merged), source) => job.complete(source, merged.of(job, source)?)?,
                (None, DistanceSource::MatrixRows { .. }) => {
                    return Err(Error::input("X", "is part of a matrix, so it needs its shards merged"));
                }
                (None, source) => job.measure(source)?,
            };
            summarise(job.clusters, &found)
        })
    }
}

impl Clusters<'_> {
    /// The usual silhouette of all rows, or of a `sample` that is sorted by cluster. Other rows are NaN.
    pub fn values_of(&self, x: Matrix<'_>, distance: Distance, sample: Option<&[u32]>) -> Result<Vec<f64>> {
        self.values(&Job { sample, ..Job::whole(self) }.measure(DistanceSource::Rows(x, distance))?)
    }
}
