//! The rows of each cluster.

use std::ops::Deref;

use super::super::{DATA_FIRST, check_cluster_count};
use super::sorted_rows::SortedRows;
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
    /// The cluster of each row; for noise, the number of clusters.
    pub of_row: Vec<u32>,
    /// All rows but the noise.
    sorted: SortedRows,
}

impl Deref for Clusters<'_> {
    type Target = SortedRows;

    fn deref(&self) -> &SortedRows {
        &self.sorted
    }
}

impl<'a> Clusters<'a> {
    pub fn new(
        name: &'static str,
        x: &Matrix<'_>,
        labels: &'a Labels<'_>,
        noise: Option<&Label>,
    ) -> Result<Self> {
        check_shapes(name, x, labels)?;
        Self::of_labels(name, labels, noise)?.scorable()
    }

    /// Refuses a number of clusters that has no score.
    pub fn scorable(self) -> Result<Self> {
        self.check_count().map(|()| self)
    }

    pub fn check_count(&self) -> Result<()> {
        if self.sizes.is_empty() && self.noise.is_some() {
            return Err(Error::LabelCount { labels: 0 });
        }
        check_cluster_count(&self.sizes)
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
        let mut sorted = SortedRows::new(0..of_row.len() as u32, &of_row, &sizes)?;
        sorted.order.truncate(sorted.starts[sizes.len()]);
        Ok(Self { name, partition, noise, sizes, of_row, sorted })
    }

    #[inline]
    pub fn is_noise(&self, row: usize) -> bool {
        self.of_row[row] as usize == self.len()
    }

    /// The chance that two rows are in the same cluster.
    pub fn concentration(&self) -> f64 {
        self.sizes.iter().map(|&size| (size as f64 / self.order.len() as f64).powi(2)).sum()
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
        (0..self.of_row.len() as u32).filter(|&row| !self.is_noise(row as usize)).collect()
    }

    /// Checks the rows to score, leaves out noise, and sorts them by cluster.
    pub fn sample(&self, rows: &[usize]) -> Result<Vec<u32>> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.of_row.len()) {
            return Err(Error::parameter("rows", "rows of the data", row));
        }
        let sample = self.by_cluster(rows.iter().copied())?;
        if let Some(pair) = sample.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::parameter("rows", "distinct", format!("row {} twice", pair[0])));
        }
        if sample.is_empty() {
            return Err(Error::parameter("rows", "at least one row that is not noise", "none"));
        }
        Ok(sample)
    }

    /// Those of `rows` that are not noise, sorted by cluster.
    pub fn by_cluster(&self, rows: impl ExactSizeIterator<Item = usize>) -> Result<Vec<u32>> {
        let mut keys = zeros::<u64>(rows.len(), 1)?;
        keys.iter_mut()
            .zip(rows)
            .for_each(|(key, row)| *key = u64::from(self.of_row[row]) << 32 | row as u64);
        sort::sort(&mut keys)?;
        keys.truncate(keys.partition_point(|&key| key >> 32 < self.len() as u64));
        Ok(keys.into_iter().map(|key| key as u32).collect())
    }
}

/// Refuses anything but a matrix with a label for each row.
pub fn check_shapes(name: &'static str, x: &Matrix<'_>, labels: &Labels<'_>) -> Result<()> {
    labels.check_order(DATA_FIRST)?;
    match x {
        Matrix::Dense(values) => values.check_matrix(name)?,
        Matrix::Sparse(rows) if rows.columns() == 0 => return Err(Error::Empty { argument: name }),
        Matrix::Sparse(_) => {}
    }
    same_size("rows", ("labels", labels.len()), (name, x.shape().0))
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
