//! Exact values of a few rows from distances that come a chunk of the data at a time.

use serde::{Deserialize, Serialize};

use super::row_distances::{OtherClusters, RowDistances};
use crate::input::Values;
use crate::numeric::zeros;
use crate::runtime::checkpoint;
use crate::runtime::error::{Error, Result, same_size};

/// The sums of distances from some rows to each cluster. Those of the chunks of the data add up.
#[derive(Serialize, Deserialize)]
pub struct ClusterSums {
    /// The clusters, and then noise.
    width: usize,
    sums: Vec<f64>,
}

pub(super) fn check_codes(codes: &[u32], clusters: usize, rows: usize) -> Result<()> {
    same_size("rows", ("labels", codes.len()), ("X", rows))?;
    match codes.iter().max() {
        Some(&code) if code as usize > clusters => {
            Err(Error::parameter("a code", "at most the number of clusters", code))
        }
        _ => Ok(()),
    }
}

impl ClusterSums {
    /// For `rows` rows, before any distance is added.
    ///
    /// # Errors
    /// If the sums do not fit in memory.
    pub fn new(rows: usize, clusters: usize) -> Result<Self> {
        Ok(Self { width: clusters + 1, sums: zeros(rows, clusters + 1)? })
    }

    /// Adds the distances from the rows that start at `first` to a chunk with these `codes`.
    /// `own_columns` gives each row's place in the chunk, if it is there.
    ///
    /// # Errors
    /// Sizes that disagree, or a sum that is not finite.
    pub fn add(
        &mut self,
        first: usize,
        distances: Values<'_>,
        codes: &[u32],
        own_columns: &[Option<usize>],
    ) -> Result<()> {
        check_codes(codes, self.width - 1, distances.columns())?;
        same_size("rows", ("own_columns", own_columns.len()), ("distances", distances.rows()))?;
        let mut scratch = zeros(codes.len(), 1)?;
        for (row, own) in own_columns.iter().enumerate() {
            checkpoint()?;
            let sums = self.sums.chunks_exact_mut(self.width).nth(first + row);
            let sums = sums.ok_or_else(|| Error::input("the metric", "gives too many rows"))?;
            distances.copy_block(row..row + 1, 0..codes.len(), &mut scratch, codes.len());
            if let Some(distance) = own.and_then(|own| scratch.get_mut(own)) {
                *distance = 0.0;
            }
            codes.iter().zip(&scratch).for_each(|(&code, distance)| sums[code as usize] += distance);
            if !sums[..self.width - 1].iter().all(|sum| sum.is_finite()) {
                return Err(Error::input("the metric", "gives distances whose sum is not finite"));
            }
        }
        Ok(())
    }

    /// Adds the sums over another chunk.
    ///
    /// # Errors
    /// If they are of another shape.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        same_size("sums", ("a chunk", other.sums.len()), ("another", self.sums.len()))?;
        self.sums.iter_mut().zip(&other.sums).for_each(|(ours, theirs)| *ours += theirs);
        Ok(())
    }

    /// Once every chunk is added, the silhouette of each row, given its code and the clusters' sizes.
    ///
    /// # Errors
    /// Sizes that disagree, or a row that is noise.
    pub fn values(&self, codes: &[u32], sizes: &[usize]) -> Result<Vec<f64>> {
        same_size("clusters", ("sizes", sizes.len()), ("the sums", self.width - 1))?;
        super::super::check_cluster_count(sizes)?;
        check_codes(codes, sizes.len() - 1, self.sums.len() / self.width)?;
        let mut found =
            RowDistances::new(&(0..codes.len() as u32).collect::<Vec<_>>(), codes, OtherClusters::Nearest);
        for (entry, sums) in self.sums.chunks_exact(self.width).enumerate() {
            sizes
                .iter()
                .enumerate()
                .for_each(|(cluster, &size)| found.record_one(entry, cluster, size, sums[cluster]));
        }
        Ok(found.values(sizes).collect())
    }
}
