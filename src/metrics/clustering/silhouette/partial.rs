//! What some shards have measured, in a form that merges with what the others have.

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::row_distances::{Provenance, RowDistances};
use crate::runtime::error::{Error, Result};

/// Some rows' sums of distances to `seen` of the rows of a cluster.
#[derive(Serialize, Deserialize)]
struct Unfinished {
    rows: Vec<u32>,
    cluster: usize,
    seen: usize,
    sums: Vec<f64>,
}

/// The distances of one or more shards of a [`SilhouetteRequest`](super::SilhouetteRequest).
///
/// Serde carries it between machines that run the same version. It is not a format to store.
#[derive(Serialize, Deserialize)]
pub struct PartialSilhouette {
    /// An entry for every row, measured or not.
    distances: RowDistances,
    unfinished: Vec<Unfinished>,
    sizes: Vec<usize>,
}

impl PartialSilhouette {
    pub(super) fn new(job: &Job<'_>, mut measured: RowDistances) -> Self {
        let mut distances = job.start(&(0..job.clusters.of_row.len() as u32).collect::<Vec<_>>());
        distances.provenance = Provenance { others: job.others, ..measured.provenance };
        distances.representatives = std::mem::take(&mut measured.representatives);
        let unfinished = std::mem::take(&mut measured.partial).into_iter().map(|partial| Unfinished {
            rows: measured.rows[partial.first..][..partial.sums.len()].to_vec(),
            cluster: partial.cluster,
            seen: partial.seen,
            sums: partial.sums,
        });
        let unfinished = unfinished.collect();
        distances.absorb(&measured, |entry| measured.rows[entry] as usize);
        Self { distances, unfinished, sizes: job.clusters.sizes.clone() }
    }

    /// Adds other shards of the same request.
    ///
    /// # Errors
    /// If they come from other labels, or were measured by another method.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        // Methods divide the work differently, and a close choice could go either way on unlike processors.
        if self.distances.provenance != other.distances.provenance
            || self.distances.cluster != other.distances.cluster
            || self.distances.representatives != other.distances.representatives
        {
            return Err(Error::input(
                "X",
                "was measured differently by two workers; give them the same data, version and LODESTAR_SIMD",
            ));
        }
        self.distances.absorb(&other.distances, |row| row);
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
                self.distances.record_one(row as usize, part.cluster, part.seen, sum);
            }
        }
        Ok(())
    }

    /// The distances of the job's rows.
    pub(super) fn of(&self, job: &Job<'_>) -> Result<RowDistances> {
        let fits = self.distances.cluster == job.clusters.of_row && self.unfinished.is_empty();
        let found = if fits { self.distances.of_rows(job.queries(), self.distances.len())? } else { None };
        found.ok_or_else(|| Error::input("the merged shards", "lack a shard, or come from other labels"))
    }
}
