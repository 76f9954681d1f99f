//! The Calinski-Harabasz variance ratio.

use super::{Clustering, check_cluster_count};
use crate::distance::Points;
use crate::input::{Label, Labels, Values, united};
use crate::runtime::error::{Result, same_size};
use crate::statistics::centroids::Centroids;
use crate::statistics::summary::{Metric, Summary, check_countable};

/// Each cluster's size, centroid and scatter, keyed by its label.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct ClusterMoments {
    pub(super) labels: Vec<Label>,
    pub(super) centroids: Centroids,
}

impl Summary for ClusterMoments {
    const KIND: &str = "cluster moments";

    fn merge(&mut self, other: Self) -> Result<()> {
        if self.labels.is_empty() {
            *self = other;
        } else if !other.labels.is_empty() {
            let dims = self.centroids.dims;
            same_size("columns", ("X", other.centroids.dims), ("the earlier data", dims))?;
            check_countable(
                self.centroids.sizes.iter().chain(&other.centroids.sizes).map(|&size| size as f64).sum(),
            )?;
            let (labels, [ours, theirs]) = united("labels", &self.labels, &other.labels)?;
            if labels.len() > self.labels.len() {
                let mut grown = Centroids::empty(labels.len(), dims)?;
                ours.iter()
                    .enumerate()
                    .for_each(|(from, &to)| grown.absorb_cluster(to, &self.centroids, from));
                *self = Self { labels, centroids: grown };
            }
            theirs
                .iter()
                .enumerate()
                .for_each(|(from, &to)| self.centroids.absorb_cluster(to, &other.centroids, from));
        }
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        let Centroids { dims, sizes, high, low, scatter } = &self.centroids;
        crate::input::is_label_set(&self.labels)
            && [sizes.len(), scatter.len()] == [self.labels.len(); 2]
            && sizes.iter().all(|&size| size > 0 && *dims > 0)
            && check_countable(sizes.iter().map(|&size| size as f64).sum()).is_ok()
            && [Some(high.len()), Some(low.len())] == [dims.checked_mul(sizes.len()); 2]
    }
}

/// [`calinski_harabasz_score`] as a [`Metric`], for data that comes in batches.
#[derive(Debug, Clone, Copy, Default)]
pub struct CalinskiHarabaszScore;

impl Metric for CalinskiHarabaszScore {
    type Data<'a> = Clustering<'a>;
    type Summary = ClusterMoments;
    type Output = f64;

    fn summarise(&self, data: &Clustering<'_>) -> Result<ClusterMoments> {
        let partition = data.partition()?;
        let centroids = Centroids::of(&Points::plain(data.name, data.features), &partition)?;
        Ok(ClusterMoments { labels: partition.labels(), centroids })
    }

    fn finish(&self, moments: &ClusterMoments) -> Result<f64> {
        check_cluster_count(&moments.centroids.sizes)?;
        moments.centroids.variance_ratio()
    }
}

impl Centroids {
    pub(super) fn variance_ratio(&self) -> Result<f64> {
        let (samples, clusters) = (self.sizes.iter().sum::<usize>(), self.len());
        let (between, within) = self.between_and_within()?;
        let freedom = (samples - clusters) as f64 / (clusters - 1) as f64;
        Ok(if within.is_zero() { 1.0 } else { (between / within * freedom).value() })
    }
}

/// `(B / (k - 1)) / (W / (n - k))`, the scatter between clusters over that within them.
///
/// At least 0, and higher is better. It is exactly 1 when no cluster has any spread.
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or a number of labels outside `2..n`.
pub fn calinski_harabasz_score<'a>(x: impl Into<Values<'a>>, labels: impl Into<Labels<'a>>) -> Result<f64> {
    CalinskiHarabaszScore.evaluate(&Clustering::new(x, labels))
}
