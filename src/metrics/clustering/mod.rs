//! Scores of a clustering from the data alone.

mod calinski_harabasz;
mod candidates;
mod davies_bouldin;
mod silhouette;
pub mod single_cell;
mod subset;

pub use calinski_harabasz::{CalinskiHarabaszScore, ClusterMoments, calinski_harabasz_score};
pub use candidates::{ClusteringEvaluation, ClusteringOptions, ClusteringScores, evaluate_clusterings};
#[cfg(feature = "python")]
pub(crate) use davies_bouldin::CentroidSums;
pub use davies_bouldin::davies_bouldin_score;
pub use silhouette::*;

use crate::input::{Labels, Partition, Values};
use crate::runtime::error::{Error, Result, same_size};

pub(crate) const DATA_FIRST: &str = "(X, labels)";

/// Points, one a row, and the cluster of each.
#[derive(Debug, Clone)]
pub struct Clustering<'a> {
    pub(crate) features: Values<'a>,
    pub(crate) labels: Labels<'a>,
    /// What the caller calls the features, for messages.
    pub(crate) name: &'static str,
}

impl<'a> Clustering<'a> {
    /// The rows of `x` under `labels`.
    pub fn new(x: impl Into<Values<'a>>, labels: impl Into<Labels<'a>>) -> Self {
        Self { features: x.into(), labels: labels.into(), name: "X" }
    }

    fn partition(&self) -> Result<Partition<'_>> {
        self.labels.check_order(DATA_FIRST)?;
        self.features.check_matrix(self.name)?;
        same_size("rows", ("labels", self.labels.len()), (self.name, self.features.rows()))?;
        Partition::new(&self.labels, "labels")
    }
}

/// The rule of every score here: at least two clusters, and not all of them singletons.
pub(crate) fn check_cluster_count(sizes: &[usize]) -> Result<()> {
    match sizes.len() {
        0 => Err(Error::Empty { argument: "labels" }),
        labels if labels == 1 || sizes.iter().all(|&size| size == 1) => Err(Error::LabelCount { labels }),
        _ => Ok(()),
    }
}
