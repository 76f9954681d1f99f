//! Silhouette values, and the figures drawn from them.

use std::fmt;

use super::clusters::Clusters;
use super::row_distances::{OtherClusters, RowDistances};
use crate::input::Label;
use crate::numeric::precise_sum;

/// The silhouette of a clustering, whole and by cluster. It displays as a table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SilhouetteReport {
    /// The mean value, noise aside.
    pub score: f64,
    /// The mean of `cluster_scores`, in which a small cluster counts as much as a large one.
    pub macro_score: f64,
    /// The share of rows that are not noise.
    pub coverage: f64,
    /// Each row's silhouette; NaN for noise.
    pub values: Vec<f64>,
    /// Each row's own cluster, as an index into `clusters`; `None` for noise.
    pub memberships: Vec<Option<u32>>,
    /// Each row's nearest other cluster, as an index into `clusters`; `None` for noise.
    pub neighbors: Vec<Option<u32>>,
    /// The labels in increasing order, noise aside.
    pub clusters: Vec<Label>,
    /// The rows in each cluster.
    pub cluster_sizes: Vec<usize>,
    /// The mean value in each cluster.
    pub cluster_scores: Vec<f64>,
}

/// The score as a sample of rows estimates it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SilhouetteEstimate {
    /// The mean value of the sampled rows.
    pub estimate: f64,
    /// Its standard error, which falls to 0 as the sample grows to all rows.
    pub standard_error: f64,
}

impl SilhouetteEstimate {
    /// From the values of a uniform sample of `population` rows.
    pub(super) fn of_sample(values: &[f64], population: usize) -> Self {
        let count = values.len() as f64;
        let estimate = precise_sum(values.iter().copied()) / count;
        let variance = precise_sum(values.iter().map(|value| (value - estimate).powi(2))) / (count - 1.0);
        Self { estimate, standard_error: (variance / count * (1.0 - count / population as f64)).sqrt() }
    }
}

/// The mean of the values that are not NaN.
pub fn mean_of_scored(values: impl Iterator<Item = f64>) -> f64 {
    let mut count = 0usize;
    let sum = precise_sum(values.filter(|value| !value.is_nan()).inspect(|_| count += 1));
    sum / count as f64
}

impl Clusters<'_> {
    /// The silhouette of each row; NaN for those that `found` does not have.
    pub fn values(&self, found: &RowDistances) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.of_row.len()];
        found
            .rows
            .iter()
            .zip(found.values(&self.sizes))
            .for_each(|(&row, value)| values[row as usize] = value);
        values
    }

    pub fn report(&self, found: &RowDistances) -> SilhouetteReport {
        let (values, mut neighbors) = (self.values(found), vec![None; self.of_row.len()]);
        if found.provenance.others != OtherClusters::PooledMean {
            found
                .rows
                .iter()
                .zip(&found.neighbor)
                .for_each(|(&row, &cluster)| neighbors[row as usize] = Some(cluster));
        }
        let rows_of = |cluster| self.order[self.positions(cluster)].iter().map(|&row| row as usize);
        let cluster_scores: Vec<f64> =
            (0..self.len()).map(|cluster| mean_of_scored(rows_of(cluster).map(|row| values[row]))).collect();
        SilhouetteReport {
            score: mean_of_scored(values.iter().copied()),
            macro_score: mean_of_scored(cluster_scores.iter().copied()),
            coverage: self.order.len() as f64 / values.len() as f64,
            memberships: self
                .of_row
                .iter()
                .map(|&cluster| (cluster < self.len() as u32).then_some(cluster))
                .collect(),
            values,
            neighbors,
            clusters: self.labels(),
            cluster_sizes: self.sizes.clone(),
            cluster_scores,
        }
    }
}

/// Clusters shown at each end of a long table.
const TABLE_END: usize = 10;

impl fmt::Display for SilhouetteReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.clusters.len();
        let hidden = if count > 3 * TABLE_END { TABLE_END..count - TABLE_END } else { 0..0 };
        let shown = (0..count).filter(|cluster| !hidden.contains(cluster));
        let shown: Vec<_> = shown.map(|cluster| (cluster, self.clusters[cluster].to_string())).collect();
        let width = shown.iter().map(|(_, name)| name.chars().count()).fold("cluster".len(), usize::max);
        writeln!(f, "{:>width$} {:>9} {:>11}", "cluster", "size", "silhouette")?;
        for (cluster, name) in shown {
            if cluster > 0 && cluster == hidden.end {
                writeln!(f, "{:>width$} ({} more)", "...", hidden.len())?;
            }
            writeln!(
                f,
                "{name:>width$} {:>9} {:>11.4}",
                self.cluster_sizes[cluster], self.cluster_scores[cluster]
            )?;
        }
        writeln!(
            f,
            "{:>width$} {:>9} {:>11.4}",
            "all",
            self.cluster_sizes.iter().sum::<usize>(),
            self.score
        )?;
        write!(f, "{:>width$} {:>9} {:>11.4}", "macro", "", self.macro_score)?;
        if self.coverage < 1.0 {
            // A little noise must not round to none.
            let percent = (100.0 * self.coverage).min(99.9);
            write!(f, "\n{percent:.1}% of the rows are scored; the rest are noise")?;
        }
        Ok(())
    }
}
