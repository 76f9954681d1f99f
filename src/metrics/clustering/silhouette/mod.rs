//! The exact silhouette. Every method finds each point's mean distance to its own cluster and
//! to the nearest other one, and none stores the matrix of distances.

mod all_pairs;
mod block_sums;
mod bounds;
mod closed_form;
mod cluster_sums;
mod clusters;
mod estimate;
mod gamma;
mod job;
mod labelings;
mod method;
mod moments;
mod partial;
mod precomputed;
mod predictor;
mod products;
mod projections;
mod random;
mod repeats;
mod report;
mod request;
mod row_distances;
mod sampler;
mod search;
mod shared_sweep;
mod skipping;
mod sorted_axes;
mod sorted_rows;
mod source;
mod sparse;
mod symmetric;
#[cfg(test)]
mod tests;

pub(crate) use clusters::Clusters;
pub use job::Shard;
pub use partial::PartialSilhouette;
pub(crate) use report::mean_of_scored;
pub use report::{SilhouetteEstimate, SilhouetteReport};
pub use request::SilhouetteRequest;
pub use row_distances::OtherClusters;
pub use sampler::Sampling;
pub use source::{DistanceBlocks, DistanceSource};
pub(super) use {clusters::check_shapes, estimate::scores_of_each};

use crate::distance::Distance;
use crate::input::{Label, Labels, Matrix};
use crate::runtime::error::Result;

/// The steps of [`SilhouetteRequest::estimate`], for data in chunks that no machine holds together.
///
/// 1. Merge [`RowChunk::centroids`](chunked::RowChunk::centroids) of all chunks, and then their
///    [`spreads`](chunked::RowChunk::spreads).
/// 2. Append each chunk's [`PredictedValues`](chunked::PredictedValues), and give the whole to a [`Sampler`](chunked::Sampler).
/// 3. For the rows that it asks for, merge each chunk's [`ClusterSums`](chunked::ClusterSums), and record their values.
pub mod chunked {
    pub use super::cluster_sums::ClusterSums;
    pub use super::predictor::{ClusterShapes, PredictedValues, RowChunk};
    pub use super::sampler::{Sampler, SamplerStep};
}

/// The mean of [`silhouette_samples`]. In [-1, 1], and higher is better.
///
/// # Errors
/// As for [`silhouette_samples`].
pub fn silhouette_score<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    distance: Distance,
) -> Result<f64> {
    SilhouetteRequest::new(x, labels, distance).score()
}

/// `(b - a) / max(a, b)` for each row, where `a` is its mean distance to the rest of its cluster
/// and `b` its least mean distance to another cluster. A cluster of one scores 0.
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, a number of labels outside `2..n`, or
/// precomputed distances that are not square, are negative beyond rounding, have a diagonal other
/// than zero or, in a sparse matrix, are mostly absent.
pub fn silhouette_samples<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    distance: Distance,
) -> Result<Vec<f64>> {
    SilhouetteRequest::new(x, labels, distance).values()
}

/// Every figure that one pass gives. Rows labelled `noise` take no part.
///
/// # Errors
/// As for [`silhouette_samples`], counting only the other rows.
pub fn silhouette_report<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    distance: Distance,
    noise: Option<&Label>,
) -> Result<SilhouetteReport> {
    SilhouetteRequest { noise: noise.cloned(), ..SilhouetteRequest::new(x, labels, distance) }.report()
}

/// Estimates the score from the exact values of `rows`, each measured against all rows.
///
/// The estimate is unbiased if `rows` is a uniform sample drawn without replacement.
/// [`SilhouetteRequest::estimate`] draws its own rows, and has a far smaller error for as many.
///
/// # Errors
/// As for [`silhouette_samples`], or if `rows` are not at least two distinct rows of `x`.
pub fn silhouette_estimate<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    distance: Distance,
    rows: &[usize],
) -> Result<SilhouetteEstimate> {
    SilhouetteRequest { rows: Some(rows), ..SilhouetteRequest::new(x, labels, distance) }.estimate_from_rows()
}
