//! Silhouette values, and the figures drawn from them.

use std::cmp::Reverse;
use std::fmt;

use super::clusters::Clusters;
use super::row_distances::{OtherClusters, RowDistances};
use crate::input::Label;
use crate::numeric::{check_room, collected, precise_sum, reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::walk;
use crate::runtime::error::Result;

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
    /// The share of each cluster's values that are below 0.
    pub cluster_negative_shares: Vec<f64>,
    /// The most common of each cluster's `neighbors`; of equally common ones, the first.
    pub cluster_neighbors: Vec<Option<u32>>,
}

/// The score as a sample of rows estimates it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SilhouetteEstimate {
    /// An unbiased estimate of the mean value.
    pub estimate: f64,
    /// Its standard error, which falls to 0 as the sample grows to all rows.
    pub standard_error: f64,
}

impl SilhouetteEstimate {
    /// From the values of a uniform sample of `population` rows.
    pub(super) fn of_sample(values: &[f64], population: usize) -> Self {
        let count = values.len() as f64;
        let estimate = precise_sum(values.iter().copied()) / count;
        let variance =
            precise_sum(values.iter().map(|value| (value - estimate).powi(2))) / (count - 1.0).max(1.0);
        Self { estimate, standard_error: (variance / count * (1.0 - count / population as f64)).sqrt() }
    }
}

/// The mean of the values that are not NaN.
pub fn mean_of_scored(values: impl Iterator<Item = f64>) -> f64 {
    let mut count = 0usize;
    let sum = precise_sum(values.filter(|value| !value.is_nan()).inspect(|_| count += 1));
    sum / count as f64
}

/// What the report says of one cluster.
struct ClusterSummary {
    score: f64,
    negative_share: f64,
    neighbor: Option<u32>,
}

impl Clusters<'_> {
    /// The silhouette of each row; NaN for those that `found` does not have.
    pub fn values(&self, found: &RowDistances) -> Result<Vec<f64>> {
        self.by_row(&found.rows, found.values(&self.sizes), f64::NAN)
    }

    /// The cluster of each row; `None` for noise.
    pub fn memberships(&self) -> Result<Vec<Option<u32>>> {
        let rows = 0..self.of_row.len();
        collected(rows.len(), rows.map(|row| (!self.is_noise(row)).then_some(self.of_row[row])))
    }

    fn by_row<T: Copy>(&self, rows: &[u32], entries: impl Iterator<Item = T>, absent: T) -> Result<Vec<T>> {
        let mut placed = vec![];
        reserve(&mut placed, self.of_row.len())?;
        placed.resize(self.of_row.len(), absent);
        walk(rows.iter().zip(entries), 1, |(&row, entry)| placed[row as usize] = entry).map(|()| placed)
    }

    pub fn report(&self, found: &RowDistances) -> Result<SilhouetteReport> {
        let has_neighbors = found.provenance.others != OtherClusters::PooledMean;
        let neighbors = found.neighbor.iter().map(|&cluster| has_neighbors.then_some(cluster));
        let (values, neighbors) = (self.values(found)?, self.by_row(&found.rows, neighbors, None)?);
        let mut votes = zeros::<u32>(self.len(), 1)?;
        let summarise = |cluster| {
            checkpoint()?;
            let rows = self.order[self.positions(cluster)].iter().map(|&row| row as usize);
            let (mut scored, mut negative, mut leader) = (0usize, 0usize, None);
            let score = mean_of_scored(rows.clone().map(|row| {
                scored += usize::from(!values[row].is_nan());
                negative += usize::from(values[row] < 0.0);
                if let Some(neighbor) = neighbors[row] {
                    votes[neighbor as usize] += 1;
                    leader = leader.max(Some((votes[neighbor as usize], Reverse(neighbor))));
                }
                values[row]
            }));
            if rows.len() < votes.len() {
                rows.filter_map(|row| neighbors[row]).for_each(|neighbor| votes[neighbor as usize] = 0);
            } else {
                votes.fill(0);
            }
            let neighbor = leader.map(|(_, Reverse(neighbor))| neighbor);
            Ok(ClusterSummary { score, negative_share: negative as f64 / scored as f64, neighbor })
        };
        check_room(self.len(), 128)?;
        let summaries = (0..self.len()).map(summarise).collect::<Result<Vec<_>>>()?;
        checkpoint()?;
        Ok(SilhouetteReport {
            score: mean_of_scored(values.iter().copied()),
            macro_score: mean_of_scored(summaries.iter().map(|summary| summary.score)),
            coverage: self.order.len() as f64 / values.len() as f64,
            memberships: self.memberships()?,
            values,
            neighbors,
            clusters: self.labels(),
            cluster_sizes: self.sizes.clone(),
            cluster_scores: summaries.iter().map(|summary| summary.score).collect(),
            cluster_negative_shares: summaries.iter().map(|summary| summary.negative_share).collect(),
            cluster_neighbors: summaries.iter().map(|summary| summary.neighbor).collect(),
        })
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
        writeln!(f, "{:>width$} {:>9} {:>11} {:>9}  neighbor", "cluster", "size", "silhouette", "negative")?;
        for (cluster, name) in shown {
            if cluster > 0 && cluster == hidden.end {
                writeln!(f, "{:>width$} ({} more)", "...", hidden.len())?;
            }
            let (size, score) = (self.cluster_sizes[cluster], self.cluster_scores[cluster]);
            write!(
                f,
                "{name:>width$} {size:>9} {score:>11.4} {:>8.1}%",
                100.0 * self.cluster_negative_shares[cluster]
            )?;
            if let Some(neighbor) = self.cluster_neighbors[cluster] {
                write!(f, "  {}", self.clusters[neighbor as usize])?;
            }
            writeln!(f)?;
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
