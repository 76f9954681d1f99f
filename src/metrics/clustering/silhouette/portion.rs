//! What one of several machines has measured, in a form that merges with what the others have.

use serde::{Deserialize, Serialize};

use super::Clusters;
use super::method::{Job, Share};
use super::tally::Tally;
use crate::distance::Distance;
use crate::input::Matrix;
use crate::runtime::error::{Error, Result};

/// Some rows' sums of distances to `seen` of the points of a cluster.
#[derive(Serialize, Deserialize)]
struct Unfinished {
    rows: Vec<u32>,
    cluster: usize,
    seen: usize,
    sums: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Portion {
    /// An entry for every row, measured or not.
    tally: Tally,
    unfinished: Vec<Unfinished>,
    sizes: Vec<usize>,
}

impl Clusters<'_> {
    /// Of the rows from `first` of a matrix of distances.
    pub fn portion_of_rows(
        &self,
        rows: &Matrix<'_>,
        first: usize,
        sample: Option<&[u32]>,
    ) -> Result<Portion> {
        Ok(Portion::new(
            self,
            super::precomputed::of_rows(&Job { clusters: self, sample, share: Share::ALL }, rows, first)?,
        ))
    }

    pub fn portion(
        &self,
        x: &Matrix<'_>,
        distance: Distance,
        sample: Option<&[u32]>,
        share: Share,
    ) -> Result<Portion> {
        Ok(Portion::new(self, Job { clusters: self, sample, share }.measure(x, distance)?))
    }
}

impl Portion {
    pub fn new(clusters: &Clusters<'_>, mut measured: Tally) -> Self {
        let mut tally = Tally::new(clusters, &(0..clusters.of_row.len() as u32).collect::<Vec<_>>());
        tally.terms = measured.terms;
        let open = std::mem::take(&mut measured.open).into_iter().map(|open| Unfinished {
            rows: measured.rows[open.first..][..open.sums.len()].to_vec(),
            cluster: open.cluster,
            seen: open.seen,
            sums: open.sums,
        });
        let unfinished = open.collect();
        tally.absorb_by_row(&measured);
        Self { tally, unfinished, sizes: clusters.sizes.clone() }
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        // Methods divide the work differently, and a close choice could go either way on unlike processors.
        if self.tally.terms != other.tally.terms || self.sizes != other.sizes {
            return Err(Error::input(
                "X",
                "was measured differently by two workers; give them the same data, version and LODESTAR_SIMD",
            ));
        }
        self.tally.absorb_by_row(&other.tally);
        self.unfinished.extend(other.unfinished);
        self.unfinished.sort_by_key(|part| (part.rows[0], part.cluster));
        self.unfinished.dedup_by(|next, kept| {
            let same = (next.rows[0], next.cluster) == (kept.rows[0], kept.cluster);
            if same {
                kept.seen += next.seen;
                kept.sums.iter_mut().zip(&next.sums).for_each(|(kept, next)| *kept += next);
            }
            same
        });
        for part in self.unfinished.extract_if(.., |part| part.seen == self.sizes[part.cluster]) {
            for (&row, sum) in part.rows.iter().zip(part.sums) {
                self.tally.record_one(row as usize, part.cluster, part.seen, sum);
            }
        }
        Ok(())
    }

    /// Once all shares are merged: whether the result stands, or another attempt must be made.
    pub fn is_precise(&self) -> bool {
        self.measured().is_precise(&self.sizes)
    }

    /// The rows that were measured.
    pub fn measured(&self) -> Tally {
        let mut tally = self.tally.filtered(|entry| self.tally.nearest[entry].is_finite());
        tally.flush(&self.sizes);
        tally
    }
}
