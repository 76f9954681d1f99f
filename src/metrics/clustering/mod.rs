//! Scores of a clustering from the data alone.

mod calinski_harabasz;
mod candidates;
mod davies_bouldin;
mod silhouette;
pub mod single_cell;
mod subset;

pub use calinski_harabasz::{CalinskiHarabaszScore, calinski_harabasz_score};
pub use candidates::{ClusteringEvaluation, ClusteringOptions, ClusteringScores, evaluate_clusterings};
pub use davies_bouldin::CentroidSums;
pub use davies_bouldin::davies_bouldin_score;
pub use silhouette::*;

pub use crate::input::Clustering;
pub(crate) use crate::input::DATA_FIRST;
use crate::runtime::error::{Error, Result};

/// The rule of every score here: at least two clusters, and not all of them singletons.
pub(crate) fn check_cluster_count(sizes: &[usize]) -> Result<()> {
    match sizes.len() {
        0 => Err(Error::Empty { argument: "labels" }),
        labels if labels == 1 || sizes.iter().all(|&size| size == 1) => Err(Error::LabelCount { labels }),
        _ => Ok(()),
    }
}
