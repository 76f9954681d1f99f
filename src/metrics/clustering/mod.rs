//! Scores of a clustering from the data alone.

mod calinski_harabasz;
mod candidates;
mod davies_bouldin;
mod parts;
mod separation;
mod silhouette;
pub mod single_cell;
mod subset;

pub use calinski_harabasz::{CalinskiHarabaszScore, calinski_harabasz_score};
pub use candidates::{ClusteringEvaluation, ClusteringOptions, ClusteringScores, evaluate_clusterings};
pub use davies_bouldin::{CentroidSums, davies_bouldin_score};
pub use parts::PartialResult;
pub use silhouette::*;

pub use crate::input::Clustering;
pub(crate) use crate::input::DATA_FIRST;
use crate::input::{Label, Labels, Matrix};
use crate::runtime::error::{Error, Result, same_size};

/// The rule of every score here: at least two clusters, and not all of them singletons.
pub(crate) fn check_cluster_count(sizes: &[usize]) -> Result<()> {
    match sizes.len() {
        0 => Err(Error::Empty { argument: "labels" }),
        labels if labels == 1 || sizes.iter().all(|&size| size == 1) => Err(Error::LabelCount { labels }),
        _ => Ok(()),
    }
}

/// Checks all of X, where no kernel will read all of it.
pub(crate) fn check_points(x: &Matrix<'_>, labelled: usize) -> Result<()> {
    same_size("rows", ("labels", labelled), ("X", x.shape().0))?;
    let Matrix::Dense(values) = x else { return Ok(()) };
    values.check_matrix("X")?;
    values.largest_magnitude("X").map(drop)
}

/// Each row's cluster, numbered from 0 as in [`SilhouetteReport::memberships`]; `None` for `noise`.
///
/// # Errors
/// Labels that are not valid. Given `x`, also values that are not finite, or another number of rows.
pub fn cluster_memberships<'a>(
    x: Option<Matrix<'_>>,
    labels: impl Into<Labels<'a>>,
    noise: Option<&Label>,
) -> Result<Vec<Option<u32>>> {
    let labels = labels.into();
    x.iter().try_for_each(|x| check_points(x, labels.len()))?;
    Clusters::of_labels("X", &labels, noise)?.memberships()
}
