//! Manhattan silhouette without pairs. Along a sorted axis, each step adds its length once for
//! every member of a cluster that lies behind; all terms are positive, so nothing cancels.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{f64x8, prelude::*};

use super::clusters::Clusters;
use super::job::Job;
use super::row_distances::RowDistances;
use super::sorted_rows::STRETCH;
use crate::distance::Points;
use crate::numeric::panels::Float;
use crate::numeric::simd::{LANES, load, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::{check_room, grown, sort, zeros};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{self, checkpoint, lock};

/// Cycles to sort one value, and to sweep it both ways for eight clusters.
const SORT_CYCLES: usize = 50;
const SWEEP_CYCLES: usize = 14;

pub fn applies(norm: Norm, dims: usize) -> bool {
    norm == Norm::Manhattan
        || (dims == 1 && matches!(norm, Norm::Euclidean | Norm::Chebyshev | Norm::Minkowski(_)))
}

pub fn cycles(clusters: &Clusters<'_>, dims: usize) -> f64 {
    clusters.order.len() as f64
        * dims as f64
        * (SORT_CYCLES + SWEEP_CYCLES * clusters.len().div_ceil(LANES)) as f64
}

/// The points in the order of one coordinate, and the step from each one's predecessor.
struct Axis<T> {
    points: Vec<u32>,
    steps: Vec<T>,
}

pub fn measure<T: Float>(job: &Job<'_>, points: &Points<'_>) -> Result<RowDistances> {
    let (clusters, dims, rows) = (job.clusters, points.dims(), job.clusters.members());
    let meter = job.meter(cycles(clusters, dims))?;
    let axes = runtime::map(0..dims, Vec::new, |scratch, dim| {
        let mut values = zeros::<f64>(rows.len(), 1)?;
        for (values, rows) in values.chunks_mut(STRETCH / 16).zip(rows.chunks(STRETCH / 16)) {
            checkpoint()?;
            let span = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
            let column = points.values.lend(span.clone(), dim..dim + 1, scratch);
            values.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row as usize - span.start]);
            points.transform.apply(values, 1);
        }
        let (points, mut steps) = (sort::order(&values)?, zeros::<T>(rows.len(), 1)?);
        let mut previous = values[points[0] as usize];
        for (steps, points) in steps.chunks_mut(STRETCH).zip(points.chunks(STRETCH)) {
            checkpoint()?;
            for (step, value) in steps.iter_mut().zip(points.iter().map(|&point| values[point as usize])) {
                *step = T::rounded(value - std::mem::replace(&mut previous, value));
            }
        }
        meter.advance(rows.len() * SORT_CYCLES)?;
        Ok(Axis { points, steps })
    })?;
    check_room(rows.len(), 48)?;
    let of_point: Vec<u32> = rows.iter().map(|&row| clusters.of_row[row as usize]).collect();
    checkpoint()?;
    let queries = job.queries_as_stored();
    checkpoint()?;
    let point_of = |row: &u32| rows.partition_point(|other| other < row);
    let sampled: Option<Vec<usize>> = job.sample.map(|sample| sample.iter().map(point_of).collect());
    let found = Mutex::new(job.start(&queries));
    checkpoint()?;
    runtime::for_each(job.shard.of(pieces(0..clusters.len(), LANES)), Vec::new, |column, group| {
        let mut sums = zeros::<[f64; LANES]>(rows.len(), 1)?;
        // A sweep writes at random, and would fault in all these pages between two checkpoints.
        for sums in sums.chunks_mut(STRETCH / 16) {
            checkpoint()?;
            sums.fill([0.0; LANES]);
        }
        for axis in &axes {
            let mut carried = Carried::default();
            for ranks in pieces(0..rows.len(), STRETCH / 4) {
                vectorised!(simd => sweep(simd, axis, ranks.clone(), &of_point, group.start, &mut carried, &mut sums));
                meter.advance(ranks.len() * SWEEP_CYCLES)?;
            }
        }
        for entries in pieces(0..queries.len(), 512) {
            checkpoint()?;
            let mut found = lock(&found);
            for cluster in group.clone() {
                let column = grown(column, entries.len());
                for (out, entry) in column.iter_mut().zip(entries.clone()) {
                    *out =
                        sums[sampled.as_ref().map_or(entry, |points| points[entry])][cluster - group.start];
                }
                found.record(entries.start, cluster, clusters.sizes[cluster], column);
            }
        }
        Ok(())
    })?;
    Ok(std::mem::take(&mut lock(&found)))
}

/// Forwards and backwards: each cluster's members that lie behind, and the distances to them.
#[derive(Default)]
struct Carried {
    behind: [[f64; LANES]; 2],
    distances: [[f64; LANES]; 2],
}

/// Adds each point's distances along one axis to the eight clusters from `first`.
#[inline(always)]
fn sweep<S: Simd, T: Float>(
    simd: S,
    axis: &Axis<T>,
    ranks: Range<usize>,
    of_point: &[u32],
    first: usize,
    carried: &mut Carried,
    sums: &mut [[f64; LANES]],
) {
    let (zero, clusters) = (f64x8::splat(simd, 0.0), f64x8::from_fn(simd, |lane| (first + lane) as f64));
    let count = axis.points.len();
    // Forwards and backwards at once: the two chains of additions overlap.
    let mut behind = [load(simd, &carried.behind[0]), load(simd, &carried.behind[1])];
    let mut distances = [load(simd, &carried.distances[0]), load(simd, &carried.distances[1])];
    for rank in ranks {
        let back = count - 1 - rank;
        let steps = [axis.steps[rank].into(), axis.steps.get(back + 1).map_or(0.0, |&step| step.into())];
        for (way, point) in [axis.points[rank], axis.points[back]].into_iter().enumerate() {
            distances[way] = behind[way].mul_add(steps[way], distances[way]);
            let sum = &mut sums[point as usize];
            (load(simd, sum) + distances[way]).store_array(sum);
            behind[way] += clusters.simd_eq(f64::from(of_point[point as usize])).select(zero + 1.0, zero);
        }
    }
    *carried = Carried { behind: [*behind[0], *behind[1]], distances: [*distances[0], *distances[1]] };
}
