//! Silhouette values, and the figures drawn from them.

use std::fmt;

use super::Clusters;
use super::tally::Tally;
use crate::input::Label;
use crate::numeric::precise_sum;

/// The silhouette of a clustering, whole and by cluster. It displays as a table.
#[derive(Debug, Clone, PartialEq)]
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
pub struct SilhouetteEstimate {
    /// The mean value of the sampled rows.
    pub estimate: f64,
    /// Its standard error, which falls to 0 as the sample grows to all rows.
    pub standard_error: f64,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    precise_sum(values) / count
}

impl Clusters<'_> {
    fn values<'a>(&'a self, tally: &'a Tally) -> impl Iterator<Item = f64> + Clone + 'a {
        tally.means(&self.sizes).map(|means| match means {
            Some((own, nearest)) if own != nearest => ((nearest - own) / own.max(nearest)).clamp(-1.0, 1.0),
            _ => 0.0,
        })
    }

    /// From a tally of every row but the noise.
    pub fn report(&self, tally: &Tally) -> SilhouetteReport {
        let rows = self.of_row.len();
        let (mut values, mut neighbors) = (vec![f64::NAN; rows], vec![None; rows]);
        for ((&row, value), &neighbor) in tally.rows.iter().zip(self.values(tally)).zip(&tally.neighbor) {
            (values[row as usize], neighbors[row as usize]) = (value, Some(neighbor));
        }
        let mean_of = |rows: &[u32]| mean(rows.iter().map(|&row| values[row as usize]));
        let cluster_scores: Vec<f64> =
            (0..self.len()).map(|cluster| mean_of(&self.order[self.positions(cluster)])).collect();
        SilhouetteReport {
            score: precise_sum(values.iter().copied().filter(|value| !value.is_nan()))
                / self.order.len() as f64,
            macro_score: mean(cluster_scores.iter().copied()),
            coverage: self.order.len() as f64 / rows as f64,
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

    /// From a tally of sampled rows.
    pub fn estimate(&self, tally: &Tally) -> SilhouetteEstimate {
        let (values, count) = (self.values(tally), tally.len() as f64);
        let estimate = precise_sum(values.clone()) / count;
        let variance = precise_sum(values.map(|value| (value - estimate).powi(2))) / (count - 1.0);
        let unsampled = 1.0 - count / self.order.len() as f64;
        SilhouetteEstimate { estimate, standard_error: (variance / count * unsampled).sqrt() }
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
