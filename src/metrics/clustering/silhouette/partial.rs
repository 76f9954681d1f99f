//! What some shards have measured, in a form that merges with what the others have.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::row_distances::{Provenance, RowDistances};
use super::source::DistanceSource;
use crate::distance::Distance;
use crate::numeric::collected;
use crate::runtime::error::{Error, Result};

/// Some rows' sums of distances to `seen` of the rows of a cluster.
#[derive(Serialize, Deserialize)]
struct Unfinished {
    rows: Vec<u32>,
    cluster: usize,
    seen: usize,
    sums: Vec<f64>,
}

/// What all shards of a request have in common, beyond its labels.
#[derive(PartialEq, Serialize, Deserialize)]
struct Division {
    /// `None` for a metric of the caller's.
    distance: Option<Distance>,
    sample: Option<Vec<u32>>,
    shard_count: usize,
}

fn distance(source: DistanceSource<'_>) -> Option<Distance> {
    match source {
        DistanceSource::Rows(_, distance) => Some(distance),
        DistanceSource::MatrixRows { .. } => Some(Distance::Precomputed),
        DistanceSource::Blocks(_) => None,
    }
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
    division: Division,
    /// The index of each shard that it holds, and the rows that the shard's source had.
    shards: Vec<(usize, Range<usize>)>,
}

impl PartialSilhouette {
    pub(super) fn measure(job: &Job<'_>, source: DistanceSource<'_>) -> Result<Self> {
        let (mut measured, all_rows) = (job.attempt(source, 0)?, job.clusters.of_row.len());
        let mut distances = job.start(&collected(all_rows, 0..all_rows as u32)?);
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
        let rows = match source {
            DistanceSource::MatrixRows { rows, first } => first..first + rows.shape().0,
            _ => 0..all_rows,
        };
        let division = Division {
            distance: distance(source),
            sample: job.sample.map(<[u32]>::to_vec),
            shard_count: job.shard.count,
        };
        let shards = Vec::from_iter((!rows.is_empty()).then_some((job.shard.index, rows)));
        Ok(Self { distances, unfinished, sizes: job.clusters.sizes.clone(), division, shards })
    }

    /// Adds other shards of the same request.
    ///
    /// # Errors
    /// If it holds one of them already, they are of another request, or another method measured them.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        let mut shards = [&self.shards[..], &other.shards].concat();
        shards.sort_by_key(|(index, rows)| (*index, rows.start));
        if shards.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1.end > pair[1].1.start) {
            return Err(Error::input("the shards", "overlap: each must be merged once"));
        }
        if self.division != other.division {
            return Err(Error::input("the shards", "differ in their distance, their rows or their count"));
        }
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
        self.shards = shards;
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
    pub(super) fn of(&self, job: &Job<'_>, source: DistanceSource<'_>) -> Result<RowDistances> {
        if (self.division.distance, self.distances.provenance.others) != (distance(source), job.others) {
            return Err(Error::input(
                "the merged shards",
                "were measured for another distance or rule for other clusters",
            ));
        }
        let covered: usize = self.shards.iter().map(|(_, rows)| rows.len()).sum();
        let is_whole = Some(covered) == self.distances.len().checked_mul(self.division.shard_count);
        let fits = is_whole && self.distances.cluster == job.clusters.of_row && self.unfinished.is_empty();
        let found = if fits { self.distances.of_rows(job.queries(), self.distances.len())? } else { None };
        found.ok_or_else(|| Error::input("the merged shards", "lack a shard, or come from other labels"))
    }
}
