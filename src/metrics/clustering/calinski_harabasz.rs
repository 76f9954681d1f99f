//! The Calinski-Harabasz variance ratio.

use super::check_cluster_count;
use crate::input::{Clustering, Labels, Values};
use crate::metrics::metric::{Metric, metric};
use crate::runtime::error::Result;
use crate::statistics::centroids::Centroids;
use crate::statistics::cluster_moments::Scatters;

metric! {
    /// [`calinski_harabasz_score`] as a [`Metric`], for data that comes in batches.
    CalinskiHarabaszScore {}: "calinski_harabasz_score" -> f64;
    statistic: Scatters = |_| Scatters;
    of_sums: |_, moments| {
        check_cluster_count(&moments.centroids.sizes)?;
        moments.centroids.variance_ratio()
    };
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
