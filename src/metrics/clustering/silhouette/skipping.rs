//! Euclidean silhouette that measures only the clusters that can be a point's nearest.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::all_pairs::within_groups;
use super::block_sums::{BlockSums, Packing};
use super::bounds::Shape;
use super::job::{Job, pair_cycles};
use super::projections::Projection;
use super::row_distances::RowDistances;
use super::search::{Bounds, Search, gather};
use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, block_points};
use crate::numeric::{check_room, reserve};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{self, Meter};

/// Skipping must promise to beat all pairs by this factor, since its cost is only estimated.
const REQUIRED_GAIN: f64 = 1.15;
/// Gathering a point and rounding a cluster up to whole tiles cost about this many pairs.
const VISIT_PAIRS: f64 = 64.0;
/// Cycles to test one point against one cluster's rough bound, beyond the distance to its centre.
const BOUND_CYCLES: f64 = 3.0;

pub struct Skipping<'a, T> {
    job: &'a Job<'a>,
    points: &'a Points<'a>,
    pub bounds: Bounds<T>,
    /// The distances that the whole job is expected to take.
    pub pairs: f64,
}

/// What a trial on a few points foresees for all of them.
#[derive(Default)]
struct Forecast {
    /// For each cluster, the points that visit it, and those of them that a tighter bound might spare.
    visits: Vec<f64>,
    avoidable: Vec<f64>,
    projection_cycles: f64,
}

impl<'a, T: Float> Skipping<'a, T> {
    /// `None` unless a trial on a few points shows that skipping takes fewer than `budget` cycles.
    pub fn plan(job: &'a Job<'a>, points: &'a Points<'a>, budget: f64) -> Result<Option<Self>> {
        let (clusters, dims, budget) = (job.clusters, points.dims(), budget / REQUIRED_GAIN);
        let (count, pair) = (job.queries().len() as f64, pair_cycles::<T>(dims));
        let sizes: Vec<f64> =
            (0..clusters.len()).map(|cluster| job.members.positions(cluster).len() as f64).collect();
        let own_pairs = match job.sample {
            None => sizes.iter().map(|size| size * size / 2.0).sum(),
            Some(rows) => rows.iter().map(|&row| sizes[clusters.of_row[row as usize] as usize]).sum::<f64>(),
        };
        let set_up = 5e4 + 1e3 * sizes.len() as f64 + (clusters.order.len() * (dims + 40)) as f64;
        let certain = own_pairs * pair + count * sizes.len() as f64 * (pair + BOUND_CYCLES);
        let least = match (sizes.len(), job.sample) {
            (2, None) => 2.0 * (job.pairs() - own_pairs),
            (2, Some(_)) => job.pairs() - own_pairs,
            _ => count * (sizes.iter().copied().fold(f64::INFINITY, f64::min) + VISIT_PAIRS),
        };
        if set_up + certain + least * pair > budget {
            return Ok(None);
        }
        let centroids = clusters.centroids(points)?;
        // Labels that ignore the data give a variance ratio near 1, and bounds that exclude nothing.
        if centroids.variance_ratio()? < 2.0 && centroids.scatter.iter().any(|scatter| !scatter.is_zero()) {
            return Ok(None);
        }
        check_room(centroids.high.len(), 3 * size_of::<f64>())?;
        let rows = |cluster| &clusters.order[clusters.positions(cluster)];
        let shapes = runtime::map(
            0..clusters.len(),
            || (),
            |(), cluster| {
                Shape::of::<T>(points, rows(cluster), centroids.place(cluster), centroids.variance(cluster))
            },
        )?;
        let centres: Vec<f64> = shapes.iter().flat_map(|shape| shape.centre.iter().copied()).collect();
        let projections = shapes.iter().map(|_| vec![]).collect();
        let bounds = Bounds { centres: Panels::of_rows(&centres, dims)?, shapes, projections };
        let mut plan = Self { job, points, bounds, pairs: 0.0 };
        let visit_cycles = |cluster: usize| (sizes[cluster] + VISIT_PAIRS) * pair;
        let cycles = |forecast: &Forecast| {
            let visits =
                forecast.visits.iter().enumerate().map(|(cluster, visits)| visits * visit_cycles(cluster));
            certain + visits.sum::<f64>() + forecast.projection_cycles
        };
        // Projections take a covariance, so a cluster gets them only if the rough bound leaves enough to gain.
        let mut forecast = plan.forecast()?;
        let gain = |cluster: usize| {
            let set_up = Projection::<T>::set_up_cycles(clusters.sizes[cluster], dims);
            forecast.avoidable[cluster] * (visit_cycles(cluster) - 2.0 * PANEL as f64 * pair) - set_up
        };
        let gains: Vec<f64> = (0..clusters.len()).map(|cluster| gain(cluster).max(0.0)).collect();
        if cycles(&forecast) - gains.iter().sum::<f64>() > budget {
            return Ok(None);
        }
        if gains.iter().any(|&gain| gain > 0.0) {
            let Bounds { shapes, projections, .. } = &mut plan.bounds;
            let wanted =
                shapes.iter_mut().zip(projections).enumerate().filter(|(cluster, _)| gains[*cluster] > 0.0);
            runtime::for_each(
                wanted,
                || (),
                |(), (cluster, (shape, out))| {
                    *out = Projection::all_of(
                        points,
                        rows(cluster),
                        centroids.place(cluster),
                        shape,
                        visit_cycles(cluster),
                    )?;
                    Ok(())
                },
            )?;
            forecast = plan.forecast()?;
        }
        plan.pairs =
            own_pairs + forecast.visits.iter().zip(&sizes).map(|(visits, size)| visits * size).sum::<f64>();
        Ok((cycles(&forecast) < budget).then_some(plan))
    }

    fn forecast(&self) -> Result<Forecast> {
        let (queries, shapes) = (self.job.queries(), &self.bounds.shapes);
        let stride = (queries.len() / 2048).max(64).min(queries.len().div_ceil(32));
        let trial: Vec<u32> = queries.iter().copied().step_by(stride).collect();
        let blank = || Forecast {
            visits: vec![0.0; shapes.len()],
            avoidable: vec![0.0; shapes.len()],
            ..Forecast::default()
        };
        let parts = runtime::map(
            trial.chunks(self.chunk(trial.len())),
            || Search::new(&self.bounds),
            |search, rows| {
                let (mut part, packed) = (blank(), self.points.pack(rows)?);
                part.projection_cycles =
                    search.run(packed.all(), &mut self.job.start(rows), &mut |visit, found| {
                        let shape = &shapes[visit.cluster];
                        let is_avoidable = |entry: &&usize| {
                            let distance = visit.distances[**entry];
                            !visit.is_first
                                && shape.is_beyond::<T>(
                                    found.other[**entry],
                                    distance,
                                    shape.spherical_variance(distance),
                                )
                        };
                        part.visits[visit.cluster] += visit.entries.len() as f64;
                        part.avoidable[visit.cluster] +=
                            visit.entries.iter().filter(is_avoidable).count() as f64;
                        visit.bound(shape, found);
                        Ok(())
                    })?;
                Ok(part)
            },
        )?;
        let (mut whole, scale) = (blank(), queries.len() as f64 / trial.len() as f64);
        for part in parts {
            whole.projection_cycles += scale * part.projection_cycles;
            for cluster in 0..shapes.len() {
                whole.visits[cluster] += scale * part.visits[cluster];
                whole.avoidable[cluster] += scale * part.avoidable[cluster];
            }
        }
        Ok(whole)
    }

    /// Points searched together: many fill the tiles, but their distances to all centres are kept.
    fn chunk(&self, queries: usize) -> usize {
        let fitting = ((1 << 19) / self.bounds.shapes.len()).min((1 << 20) / self.points.dims());
        (queries / 16).min(fitting).clamp(128, 2048).next_multiple_of(PANEL)
    }

    pub fn measure(&self) -> Result<RowDistances> {
        let meter = self.job.meter(self.pairs)?;
        let mut found = match self.job.sample {
            None => self.of_all(&meter)?,
            Some(sample) => self.of_sample(&sample[self.job.shard.range(sample.len(), 0)], &meter)?,
        };
        found.provenance.skipped_clusters = true;
        Ok(found)
    }

    fn of_all(&self, meter: &Meter) -> Result<RowDistances> {
        let (job, order) = (self.job, &self.job.members.order);
        let panels = self.points.pack::<T>(order)?;
        job.check_room()?;
        let parts = runtime::map(
            job.shard.of(pieces(0..order.len(), self.chunk(order.len()))),
            || (Search::new(&self.bounds), BlockSums::new(job.members, Norm::Euclidean), Panels::default()),
            |(search, sums, gathered), positions| {
                let (mut found, queries) = (job.start(&order[positions.clone()]), panels.span(positions));
                search.run(queries.clone(), &mut found, &mut |visit, found| {
                    gather(gathered, &queries, visit.entries)?;
                    let members = job.members.positions(visit.cluster);
                    let totals = totals(sums, gathered, Packing::Whole(&panels), members, meter)?;
                    for (&entry, &sum) in visit.entries.iter().zip(cast_slice(&totals)) {
                        found.record_one(entry, visit.cluster, job.clusters.sizes[visit.cluster], sum);
                    }
                    Ok(())
                })?;
                Ok(found)
            },
        )?;
        let found = RowDistances::concat(parts)?;
        let each_cluster = (0..job.clusters.len()).map(|cluster| job.members.positions(cluster));
        let within = within_groups(job, &panels, Norm::Euclidean, each_cluster, meter)?;
        Ok(if job.shard.count == 1 {
            RowDistances { own: within.own, ..found }
        } else {
            RowDistances::concat([found, within])?
        })
    }

    /// Lists every visit first, so that each cluster is read once and need not be kept.
    fn of_sample(&self, sample: &[u32], meter: &Meter) -> Result<RowDistances> {
        let (job, mut found) = (self.job, self.job.start(sample));
        let visits = runtime::map(
            pieces(0..sample.len(), self.chunk(sample.len())),
            || Search::new(&self.bounds),
            |search, chunk| {
                let rows = &sample[chunk.clone()];
                let mut visits: Vec<[u32; 2]> =
                    chunk.clone().map(|entry| [found.cluster[entry], entry as u32]).collect();
                search.run(self.points.pack(rows)?.all(), &mut job.start(rows), &mut |visit, bounded| {
                    reserve(&mut visits, visit.entries.len())?;
                    visits.extend(
                        visit
                            .entries
                            .iter()
                            .map(|entry| [visit.cluster as u32, (chunk.start + entry) as u32]),
                    );
                    visit.bound(&self.bounds.shapes[visit.cluster], bounded);
                    Ok(())
                })?;
                Ok(visits)
            },
        )?;
        let mut visitors = vec![vec![]; job.clusters.len()];
        for [cluster, entry] in visits.into_iter().flatten() {
            reserve(&mut visitors[cluster as usize], 1)?;
            visitors[cluster as usize].push(entry as usize);
        }
        let (block, mut tasks) = (block_points(self.points.dims()), vec![]);
        for (cluster, entries) in visitors.iter().enumerate() {
            let members = job.members.positions(cluster);
            let parts = pieces(members.clone(), members.len().div_ceil(16).max(16 * block));
            tasks.extend(
                entries
                    .chunks(8 * block)
                    .flat_map(|entries| parts.clone().map(move |part| (cluster, entries, part))),
            );
        }
        let parts = runtime::map(
            tasks.iter(),
            || BlockSums::new(job.members, Norm::Euclidean),
            |sums, (_, entries, members)| {
                let queries =
                    self.points.pack::<T>(&entries.iter().map(|&entry| sample[entry]).collect::<Vec<_>>())?;
                totals(sums, &queries, Packing::ByBlock(self.points), members.clone(), meter)
            },
        )?;
        let mut running = vec![0.0; sample.len()];
        for ((cluster, entries, members), totals) in tasks.into_iter().zip(parts) {
            for (&entry, sum) in entries.iter().zip(cast_slice::<_, f64>(&totals)) {
                running[entry] += sum;
                if members.end == job.members.positions(cluster).end {
                    found.record_one(
                        entry,
                        cluster,
                        job.clusters.sizes[cluster],
                        std::mem::take(&mut running[entry]),
                    );
                }
            }
        }
        Ok(found)
    }
}

/// Each query's sum of distances to some members of one cluster.
fn totals<T: Float>(
    sums: &mut BlockSums<'_, T>,
    queries: &Panels<T>,
    packing: Packing<'_, T>,
    members: Range<usize>,
    meter: &Meter,
) -> Result<Vec<Line<f64>>> {
    let mut totals = vec![Line::<f64>::zeroed(); queries.len().div_ceil(PANEL)];
    sums.sweep(queries, packing, members, |sums, pairs| {
        vectorised!(simd => for (_, lines) in sums.by_run() {
            for (total, line) in totals.iter_mut().zip(lines) {
                total.add(simd, line);
            }
        });
        meter.advance(pairs)
    })?;
    Ok(totals)
}
