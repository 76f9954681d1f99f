//! The rows of each cluster. A *position* is a place in the list of rows sorted by cluster.

use std::ops::Range;

use super::super::{DATA_FIRST, check_cluster_count};
use crate::distance::Points;
use crate::input::{Label, Labels, Matrix, Partition};
use crate::numeric::{check_room, sort, zeros};
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::centroids::Centroids;

pub struct Clusters<'a> {
    /// What the caller calls the matrix, for messages.
    pub name: &'static str,
    partition: Partition<'a>,
    noise: Option<usize>,
    pub sizes: Vec<usize>,
    /// The first position of each cluster, and then the end.
    starts: Vec<usize>,
    /// The cluster of each row; for noise, the number of clusters.
    pub of_row: Vec<u32>,
    /// The row at each position. Noise has none.
    pub order: Vec<u32>,
}

impl<'a> Clusters<'a> {
    pub fn new(
        name: &'static str,
        x: &Matrix<'_>,
        labels: &'a Labels<'_>,
        noise: Option<&Label>,
    ) -> Result<Self> {
        labels.check_order(DATA_FIRST)?;
        match x {
            Matrix::Dense(values) => values.check_matrix(name)?,
            Matrix::Sparse(rows) if rows.columns() == 0 => return Err(Error::Empty { argument: name }),
            Matrix::Sparse(_) => {}
        }
        same_size("rows", ("labels", labels.len()), (name, x.shape().0))?;
        Self::of_labels(name, labels, noise)?.scorable()
    }

    /// Refuses a number of clusters that has no score.
    pub fn scorable(self) -> Result<Self> {
        if self.sizes.is_empty() && self.noise.is_some() {
            return Err(Error::LabelCount { labels: 0 });
        }
        check_cluster_count(&self.sizes).map(|()| self)
    }

    pub fn of_labels(name: &'static str, labels: &'a Labels<'_>, noise: Option<&Label>) -> Result<Self> {
        labels.check_order(DATA_FIRST)?;
        // Orders, distances and results each have an entry a row.
        check_room(labels.len(), 64)?;
        let partition = Partition::as_listed(labels, "labels")?;
        let (mut sizes, mut of_row) = (partition.sizes.clone(), partition.to_vec());
        let noise = match noise {
            Some(noise) => find_noise(&partition.labels(), noise)?,
            None => None,
        };
        if let Some(noise) = noise {
            sizes.remove(noise);
            for cluster in &mut of_row {
                *cluster = if *cluster as usize == noise {
                    sizes.len() as u32
                } else {
                    *cluster - u32::from(*cluster as usize > noise)
                };
            }
        }
        let mut starts = vec![0];
        sizes.iter().for_each(|size| starts.push(starts[starts.len() - 1] + size));
        let (mut next, mut order) = (starts.clone(), vec![0; of_row.len()]);
        for (row, &cluster) in of_row.iter().enumerate() {
            order[next[cluster as usize]] = row as u32;
            next[cluster as usize] += 1;
        }
        order.truncate(starts[sizes.len()]);
        Ok(Self { name, partition, noise, sizes, starts, of_row, order })
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn labels(&self) -> Vec<Label> {
        let mut labels = self.partition.labels();
        self.noise.map(|noise| labels.remove(noise));
        labels
    }

    pub fn centroids(&self, points: &Points<'_>) -> Result<Centroids> {
        let mut centroids = Centroids::of(points, &self.partition)?;
        if let Some(noise) = self.noise {
            centroids.remove(noise);
        }
        Ok(centroids)
    }

    /// The rows that are not noise, in their own order.
    pub fn members(&self) -> Vec<u32> {
        (0..self.of_row.len() as u32)
            .filter(|&row| (self.of_row[row as usize] as usize) < self.len())
            .collect()
    }

    #[inline]
    pub fn positions(&self, cluster: usize) -> Range<usize> {
        self.starts[cluster]..self.starts[cluster + 1]
    }

    /// The clusters that have any of `positions`.
    #[inline]
    pub fn within(&self, positions: &Range<usize>) -> Range<usize> {
        let at = |position: usize| self.of_row[self.order[position] as usize] as usize;
        at(positions.start)..at(positions.end - 1) + 1
    }

    /// Those of `positions` that are in `cluster`.
    #[inline]
    pub fn part(&self, cluster: usize, positions: &Range<usize>) -> Range<usize> {
        self.starts[cluster].max(positions.start)..self.starts[cluster + 1].min(positions.end)
    }

    /// Checks the rows to score, leaves out noise, and sorts them by cluster.
    pub fn sample(&self, rows: &[usize]) -> Result<Vec<u32>> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.of_row.len()) {
            return Err(Error::parameter("rows", "rows of the data", row));
        }
        let mut keys = zeros::<u64>(rows.len(), 1)?;
        keys.iter_mut()
            .zip(rows)
            .for_each(|(key, &row)| *key = u64::from(self.of_row[row]) << 32 | row as u64);
        sort::sort(&mut keys)?;
        if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::parameter("rows", "distinct", format!("row {} twice", pair[0] as u32)));
        }
        keys.truncate(keys.partition_point(|&key| key >> 32 < self.len() as u64));
        if keys.is_empty() {
            return Err(Error::parameter("rows", "at least one row that is not noise", "none"));
        }
        Ok(keys.into_iter().map(|key| key as u32).collect())
    }
}

fn find_noise(labels: &[Label], noise: &Label) -> Result<Option<usize>> {
    if labels.first().is_some_and(|label| label.kind() != noise.kind()) {
        return Err(Error::parameter(
            "noise_label",
            "a number or a string, or whatever else the labels are",
            noise,
        ));
    }
    Ok(labels.iter().position(|label| label == noise))
}
