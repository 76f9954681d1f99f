//! What is known so far of each point's own cluster and its nearest other one.

use serde::{Deserialize, Serialize};

use super::Clusters;
use crate::numeric::simd::vectorised;

/// A cluster of which only some points have been measured.
pub struct Open {
    /// The entry of the first sum.
    pub first: usize,
    pub cluster: usize,
    pub seen: usize,
    pub sums: Vec<f64>,
}

/// How the sums were taken.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub skipped_clusters: bool,
    /// Mean distances below this may have lost digits.
    pub floor: f64,
    /// Mean distances below this are rounding, and count as zero.
    pub noise: f64,
}

/// One entry for each of `rows`. Its size does not depend on the number of clusters.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub rows: Vec<u32>,
    pub cluster: Vec<u32>,
    /// The sum of distances to the own cluster.
    pub own: Vec<f64>,
    /// The least mean distance to another cluster, and that cluster.
    pub nearest: Vec<f64>,
    pub neighbor: Vec<u32>,
    #[serde(skip)]
    pub open: Vec<Open>,
    pub terms: Terms,
}

impl Tally {
    pub fn new(clusters: &Clusters<'_>, rows: &[u32]) -> Self {
        Self {
            rows: rows.to_vec(),
            cluster: rows.iter().map(|&row| clusters.of_row[row as usize]).collect(),
            own: vec![0.0; rows.len()],
            nearest: vec![f64::INFINITY; rows.len()],
            neighbor: vec![0; rows.len()],
            open: vec![],
            terms: Terms::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Takes one entry's sum of distances to a whole cluster.
    pub fn record_one(&mut self, entry: usize, cluster: usize, size: usize, sum: f64) {
        let state = (&mut self.own[entry], &mut self.nearest[entry], &mut self.neighbor[entry]);
        update(state, self.cluster[entry], cluster as u32, size as f64, sum);
    }

    /// Takes the sums of distances to a whole cluster, for the entries from `first`.
    pub fn record(&mut self, first: usize, cluster: usize, size: usize, sums: &[f64]) {
        let entries = first..self.len().min(first + sums.len());
        let (own, nearest) = (&mut self.own[entries.clone()], &mut self.nearest[entries.clone()]);
        let (neighbor, of_entry) = (&mut self.neighbor[entries.clone()], &self.cluster[entries]);
        vectorised!(_ => record_all((own, nearest, neighbor), of_entry, cluster as u32, size as f64, sums));
    }

    /// Takes every entry's sum of distances to `count` of the `size` points of a cluster.
    pub fn record_part(&mut self, cluster: usize, count: usize, size: usize, sums: &[f64]) {
        if count == size {
            return self.record(0, cluster, size, sums);
        }
        let Some(at) = self.open.iter().position(|open| open.cluster == cluster) else {
            return self.open.push(Open {
                first: 0,
                cluster,
                seen: count,
                sums: sums[..self.rows.len()].to_vec(),
            });
        };
        let open = &mut self.open[at];
        open.seen += count;
        open.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        if open.seen == size {
            let sums = self.open.swap_remove(at).sums;
            self.record(0, cluster, size, &sums);
        }
    }

    /// The entries of all `parts`, one after another.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for part in parts {
            let before = whole.len();
            whole.open.extend(part.open.into_iter().map(|open| Open { first: before + open.first, ..open }));
            whole.rows.extend(part.rows);
            whole.cluster.extend(part.cluster);
            whole.own.extend(part.own);
            whole.nearest.extend(part.nearest);
            whole.neighbor.extend(part.neighbor);
        }
        whole
    }

    /// `a` and `b` of each entry; `None` for a cluster of one.
    pub fn means<'a>(&'a self, sizes: &'a [usize]) -> impl Iterator<Item = Option<(f64, f64)>> + Clone + 'a {
        (0..self.len()).map(|entry| {
            let others = sizes[self.cluster[entry] as usize] - 1;
            (others > 0).then(|| (self.own[entry] / others as f64, self.nearest[entry]))
        })
    }

    pub fn is_precise(&self, sizes: &[usize]) -> bool {
        self.means(sizes).flatten().all(|(a, b)| a.max(b) >= self.terms.floor) || self.terms.floor == 0.0
    }

    /// Adds other sums to a tally whose entries are all rows, in order.
    #[cfg(feature = "python")]
    pub fn absorb_by_row(&mut self, other: &Self) {
        for (entry, row) in other.rows.iter().map(|&row| row as usize).enumerate() {
            self.own[row] += other.own[entry];
            if other.nearest[entry].is_finite() {
                self.record_one(row, other.neighbor[entry] as usize, 1, other.nearest[entry]);
            }
        }
    }

    #[cfg(feature = "python")]
    pub fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        fn pick<T: Copy>(values: &[T], entries: &[usize]) -> Vec<T> {
            entries.iter().map(|&entry| values[entry]).collect()
        }
        let kept: Vec<usize> = (0..self.len()).filter(|&entry| keep(entry)).collect();
        let [rows, cluster, neighbor] =
            [&self.rows, &self.cluster, &self.neighbor].map(|values| pick(values, &kept));
        let [own, nearest] = [&self.own, &self.nearest].map(|values| pick(values, &kept));
        Self { rows, cluster, own, nearest, neighbor, open: vec![], terms: self.terms }
    }

    /// Treats distances that are mere rounding as zero.
    pub fn flush(&mut self, sizes: &[usize]) {
        let floor = self.terms.noise;
        for entry in (0..self.len()).filter(|_| floor > 0.0) {
            if self.nearest[entry] < floor
                && self.own[entry] < floor * sizes[self.cluster[entry] as usize] as f64
            {
                (self.own[entry], self.nearest[entry]) = (0.0, 0.0);
            }
        }
    }
}

#[inline(always)]
fn record_all(
    (own, nearest, neighbor): (&mut [f64], &mut [f64], &mut [u32]),
    of_entry: &[u32],
    cluster: u32,
    size: f64,
    sums: &[f64],
) {
    for (((own, nearest), neighbor), (&ours, &sum)) in
        own.iter_mut().zip(nearest).zip(neighbor).zip(of_entry.iter().zip(sums))
    {
        update((own, nearest, neighbor), ours, cluster, size, sum);
    }
}

/// Ties go to the lower cluster, so that the order of arrival does not matter.
#[inline(always)]
fn update(
    (own, nearest, neighbor): (&mut f64, &mut f64, &mut u32),
    ours: u32,
    cluster: u32,
    size: f64,
    sum: f64,
) {
    let mean = sum / size;
    let nearer = (ours != cluster) & ((mean < *nearest) | ((mean == *nearest) & (cluster < *neighbor)));
    *own += if ours == cluster { sum } else { 0.0 };
    *nearest = if nearer { mean } else { *nearest };
    *neighbor = if nearer { cluster } else { *neighbor };
}
