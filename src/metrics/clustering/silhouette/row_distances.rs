//! What is known so far of each row's distances to its own cluster and to the others.

use serde::{Deserialize, Serialize};

use crate::numeric::simd::vectorised;
use crate::numeric::{check_room, reserve};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// How a row's distances to the other clusters become the silhouette's `b`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OtherClusters {
    /// The least mean distance to another cluster, as the silhouette is defined.
    #[default]
    Nearest,
    /// The mean distance to all rows of other clusters.
    PooledMean,
    /// The greatest mean distance to another cluster.
    Furthest,
}

/// Sums of distances to `seen` of the rows of a cluster, for the entries from `first`.
pub struct PartialSums {
    pub first: usize,
    pub cluster: usize,
    pub seen: usize,
    pub sums: Vec<f64>,
}

/// How the distances were measured. Shards merge only if they agree on this.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub others: OtherClusters,
    pub skipped_clusters: bool,
    /// Mean distances below this may have lost digits to underflow.
    pub underflow_limit: f64,
    /// Mean distances below this are rounding error, and count as zero.
    pub rounding_limit: f64,
}

/// One entry for each of `rows`. Its size does not depend on the number of clusters.
#[derive(Default, Serialize, Deserialize)]
pub struct RowDistances {
    pub rows: Vec<u32>,
    pub cluster: Vec<u32>,
    /// The sum of distances to the own cluster.
    pub own: Vec<f64>,
    /// The least mean distance to another cluster; infinite before any is measured. For the furthest
    /// cluster it is the least negated mean, and for the pooled mean the sum of all distances.
    pub other: Vec<f64>,
    /// The cluster that gave `other`.
    pub neighbor: Vec<u32>,
    #[serde(skip)]
    pub partial: Vec<PartialSums>,
    pub provenance: Provenance,
    /// How many distances off the diagonal a sparse precomputed matrix leaves out.
    pub absent: u64,
    /// If only distinct rows have entries, the one that stands for each row. Otherwise empty.
    pub representatives: Vec<u32>,
}

impl RowDistances {
    pub fn new(rows: &[u32], cluster_of_row: &[u32], others: OtherClusters) -> Self {
        Self {
            rows: rows.to_vec(),
            cluster: rows.iter().map(|&row| cluster_of_row[row as usize]).collect(),
            own: vec![0.0; rows.len()],
            other: vec![f64::INFINITY; rows.len()],
            neighbor: vec![0; rows.len()],
            provenance: Provenance { others, ..Provenance::default() },
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// What turns a sum over a cluster of `size` into a candidate for `other`.
    fn divisor(&self, size: usize) -> f64 {
        match self.provenance.others {
            OtherClusters::Nearest => size as f64,
            OtherClusters::PooledMean => 1.0,
            OtherClusters::Furthest => -(size as f64),
        }
    }

    /// Takes one entry's sum of distances to a whole cluster.
    pub fn record_one(&mut self, entry: usize, cluster: usize, size: usize, sum: f64) {
        if self.cluster[entry] as usize == cluster {
            self.own[entry] += sum;
        } else {
            self.offer(entry, cluster as u32, sum / self.divisor(size));
        }
    }

    fn offer(&mut self, entry: usize, cluster: u32, candidate: f64) {
        let (other, neighbor) = (&mut self.other[entry], &mut self.neighbor[entry]);
        if self.provenance.others == OtherClusters::PooledMean {
            *other = pooled(*other, candidate);
        } else if is_less((candidate, cluster), (*other, *neighbor)) {
            (*other, *neighbor) = (candidate, cluster);
        }
    }

    /// Takes the sums of distances to a whole cluster, for the entries from `first`.
    pub fn record(&mut self, first: usize, cluster: usize, size: usize, sums: &[f64]) {
        let entries = first..self.len().min(first + sums.len());
        let (divisor, pools) = (self.divisor(size), self.provenance.others == OtherClusters::PooledMean);
        let state = (
            &mut self.own[entries.clone()],
            &mut self.other[entries.clone()],
            &mut self.neighbor[entries.clone()],
        );
        let (of_entry, cluster) = (&self.cluster[entries], cluster as u32);
        if pools {
            vectorised!(_ => record_all::<true>(state, of_entry, cluster, divisor, sums));
        } else {
            vectorised!(_ => record_all::<false>(state, of_entry, cluster, divisor, sums));
        }
    }

    /// Takes every entry's sum of distances to `count` of the `size` rows of a cluster.
    pub fn record_part(&mut self, cluster: usize, count: usize, size: usize, sums: &[f64]) {
        if count == size {
            return self.record(0, cluster, size, sums);
        }
        let Some(at) = self.partial.iter().position(|partial| partial.cluster == cluster) else {
            let sums = sums[..self.rows.len()].to_vec();
            return self.partial.push(PartialSums { first: 0, cluster, seen: count, sums });
        };
        let partial = &mut self.partial[at];
        partial.seen += count;
        partial.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        if partial.seen == size {
            let sums = self.partial.swap_remove(at).sums;
            self.record(0, cluster, size, &sums);
        }
    }

    /// The entries of all `parts`, one after another.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut parts = parts.into_iter();
        let (mut whole, rest) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
        let more = rest.iter().map(Self::len).sum();
        [&mut whole.rows, &mut whole.cluster, &mut whole.neighbor]
            .into_iter()
            .try_for_each(|column| reserve(column, more))?;
        [&mut whole.own, &mut whole.other].into_iter().try_for_each(|column| reserve(column, more))?;
        for (index, part) in rest.into_iter().enumerate() {
            if index % 256 == 255 {
                checkpoint()?;
            }
            let before = whole.len();
            let moved = |partial: PartialSums| PartialSums { first: before + partial.first, ..partial };
            whole.partial.extend(part.partial.into_iter().map(moved));
            whole.rows.extend(part.rows);
            whole.cluster.extend(part.cluster);
            whole.own.extend(part.own);
            whole.other.extend(part.other);
            whole.neighbor.extend(part.neighbor);
        }
        Ok(whole)
    }

    /// Adds the whole clusters that `part` has measured. `entry_of` gives our entry for each of its own.
    pub fn absorb(&mut self, part: &Self, entry_of: impl Fn(usize) -> usize) {
        self.absent += part.absent;
        for theirs in 0..part.len() {
            self.own[entry_of(theirs)] += part.own[theirs];
            if part.other[theirs].is_finite() {
                self.offer(entry_of(theirs), part.neighbor[theirs], part.other[theirs]);
            }
        }
    }

    /// The chosen entries.
    pub fn select(&self, entries: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], entries: &[u32]) -> Vec<T> {
            entries.iter().map(|&entry| values[entry as usize]).collect()
        }
        let [rows, cluster, neighbor] =
            [&self.rows, &self.cluster, &self.neighbor].map(|values| pick(values, entries));
        let [own, other] = [&self.own, &self.other].map(|values| pick(values, entries));
        Self { rows, cluster, own, other, neighbor, partial: vec![], representatives: vec![], ..*self }
    }

    /// An entry for each of `rows`: its own or its representative's. `None` if one was not measured.
    pub fn of_rows(&self, rows: &[u32], all_rows: usize) -> Result<Option<Self>> {
        check_room(all_rows, 40)?;
        let mut entry_of_row = vec![None; all_rows];
        for (entry, &row) in self.rows.iter().enumerate() {
            entry_of_row[row as usize] = self.other[entry].is_finite().then_some(entry as u32);
        }
        checkpoint()?;
        let entry =
            |&row: &u32| entry_of_row[*self.representatives.get(row as usize).unwrap_or(&row) as usize];
        let entries: Option<Vec<u32>> = rows.iter().map(entry).collect();
        checkpoint()?;
        Ok(entries.map(|entries| Self { rows: rows.to_vec(), ..self.select(&entries) }))
    }

    /// `a` and `b` of each entry; `None` for a cluster of one.
    #[inline]
    fn means<'a>(&'a self, sizes: &'a [usize]) -> impl ExactSizeIterator<Item = Option<(f64, f64)>> + 'a {
        let total: usize = sizes.iter().sum();
        (0..self.len()).map(move |entry| {
            let size = sizes[self.cluster[entry] as usize];
            let b = match self.provenance.others {
                OtherClusters::Nearest => self.other[entry],
                OtherClusters::PooledMean => self.other[entry] / (total - size) as f64,
                OtherClusters::Furthest => -self.other[entry],
            };
            (size > 1).then(|| (self.own[entry] / (size - 1) as f64, b))
        })
    }

    pub fn is_precise(&self, sizes: &[usize]) -> bool {
        let limit = self.provenance.underflow_limit;
        limit == 0.0 || self.means(sizes).all(|means| means.is_none_or(|(a, b)| a.max(b) >= limit))
    }

    /// The silhouette of each entry.
    pub fn values<'a>(&'a self, sizes: &'a [usize]) -> impl ExactSizeIterator<Item = f64> + 'a {
        self.means(sizes).map(|means| match means {
            Some((a, b)) if a != b && a.abs().max(b.abs()) >= self.provenance.rounding_limit => {
                ((b - a) / a.max(b)).clamp(-1.0, 1.0)
            }
            _ => 0.0,
        })
    }
}

/// Ties go to the lower cluster, so that the order of arrival does not matter.
#[inline(always)]
fn is_less((mean, cluster): (f64, u32), (least, neighbor): (f64, u32)) -> bool {
    (mean < least) | ((mean == least) & (cluster < neighbor))
}

#[inline(always)]
fn pooled(total: f64, sum: f64) -> f64 {
    if total == f64::INFINITY { sum } else { total + sum }
}

#[inline(always)]
fn record_all<const POOLS: bool>(
    (own, other, neighbor): (&mut [f64], &mut [f64], &mut [u32]),
    of_entry: &[u32],
    cluster: u32,
    divisor: f64,
    sums: &[f64],
) {
    for (((own, other), neighbor), (&ours, &sum)) in
        own.iter_mut().zip(other).zip(neighbor).zip(of_entry.iter().zip(sums))
    {
        *own += if ours == cluster { sum } else { 0.0 };
        if POOLS {
            *other = if ours == cluster { *other } else { pooled(*other, sum) };
        } else {
            let mean = sum / divisor;
            let nearer = (ours != cluster) & is_less((mean, cluster), (*other, *neighbor));
            *other = if nearer { mean } else { *other };
            *neighbor = if nearer { cluster } else { *neighbor };
        }
    }
}
