//! Manhattan silhouette without pairs. Along a sorted axis, each step adds its length once for
//! every member of a cluster that lies behind; all terms are positive, so nothing cancels.

use std::sync::Mutex;

use fearless_simd::{f64x8, prelude::*};

use super::clusters::Clusters;
use super::job::Job;
use super::row_distances::RowDistances;
use crate::distance::Points;
use crate::numeric::panels::Float;
use crate::numeric::simd::{LANES, load, vectorised};
use crate::numeric::{grown, sort, zeros};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{self, Meter, lock};

/// Cycles to sort one value, and to sweep it both ways for eight clusters.
const SORT_CYCLES: usize = 50;
const SWEEP_CYCLES: usize = 14;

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
    let meter = Meter::new(cycles(clusters, dims));
    let axes = runtime::map(0..dims, Vec::new, |scratch, dim| {
        let column = points.values.lend(0..points.values.rows(), dim..dim + 1, scratch);
        let mut values: Vec<f64> = rows.iter().map(|&row| column[row as usize]).collect();
        points.transform.apply(&mut values, 1);
        let points = sort::order(&values)?;
        let mut previous = values[points[0] as usize];
        let step = |&point: &u32| {
            T::rounded(values[point as usize] - std::mem::replace(&mut previous, values[point as usize]))
        };
        let steps = points.iter().map(step).collect();
        meter.advance(rows.len() * SORT_CYCLES)?;
        Ok(Axis { points, steps })
    })?;
    let of_point: Vec<u32> = rows.iter().map(|&row| clusters.of_row[row as usize]).collect();
    let queries = job.queries_as_stored();
    let point_of = |row: &u32| rows.partition_point(|other| other < row);
    let sampled: Option<Vec<usize>> = job.sample.map(|sample| sample.iter().map(point_of).collect());
    let found = Mutex::new(job.start(&queries));
    runtime::for_each(job.shard.of(pieces(0..clusters.len(), LANES)), Vec::new, |column, group| {
        let mut sums = zeros::<[f64; LANES]>(rows.len(), 1)?;
        for axis in &axes {
            vectorised!(simd => sweep(simd, axis, &of_point, group.start, &mut sums));
            meter.advance(rows.len() * SWEEP_CYCLES)?;
        }
        for entries in pieces(0..queries.len(), 512) {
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

/// Adds each point's distances along one axis to the eight clusters from `first`.
#[inline(always)]
fn sweep<S: Simd, T: Float>(
    simd: S,
    axis: &Axis<T>,
    of_point: &[u32],
    first: usize,
    sums: &mut [[f64; LANES]],
) {
    let (zero, clusters) = (f64x8::splat(simd, 0.0), f64x8::from_fn(simd, |lane| (first + lane) as f64));
    let count = axis.points.len();
    // Forwards and backwards at once: the two chains of additions overlap.
    let (mut behind, mut distances) = ([zero; 2], [zero; 2]);
    for rank in 0..count {
        let back = count - 1 - rank;
        let steps = [axis.steps[rank].into(), axis.steps.get(back + 1).map_or(0.0, |&step| step.into())];
        for (way, point) in [axis.points[rank], axis.points[back]].into_iter().enumerate() {
            distances[way] = behind[way].mul_add(steps[way], distances[way]);
            let sum = &mut sums[point as usize];
            (load(simd, sum) + distances[way]).store_array(sum);
            behind[way] += clusters.simd_eq(f64::from(of_point[point as usize])).select(zero + 1.0, zero);
        }
    }
}
