//! Euclidean silhouette that measures only the clusters that can be a point's nearest.
//!
//! Each point is measured against its likeliest neighbour first. That exact mean then rules out
//! every cluster whose lower bound lies above it.

use bytemuck::{Zeroable, cast_slice};

use super::all_pairs::{blocks, within_groups};
use super::bounds::Shape;
use super::job::{Job, pair_cycles};
use super::row_distances::RowDistances;
use crate::distance::Points;
use crate::numeric::grown;
use crate::numeric::panels::{Float, Line, PANEL, Panels, Span, covering};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, Tiler, block_points};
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
    panels: &'a Panels<T>,
    shapes: Vec<Shape>,
    centres: Panels<T>,
    /// The distances that the whole job is expected to take.
    pub pairs: f64,
}

impl<'a, T: Float> Skipping<'a, T> {
    /// `None` unless a trial on a few points shows that skipping takes fewer than `budget` cycles.
    pub fn plan(
        job: &'a Job<'a>,
        points: &'a Points<'a>,
        panels: &'a Panels<T>,
        budget: f64,
    ) -> Result<Option<Self>> {
        let (clusters, dims, budget) = (job.clusters, panels.dims(), budget / REQUIRED_GAIN);
        let (queries, pair, sizes) = (job.queries(), pair_cycles::<T>(dims), &clusters.sizes);
        let count = queries.len() as f64;
        let own_pairs = match job.sample {
            None => sizes.iter().map(|&size| (size as f64).powi(2) / 2.0).sum(),
            Some(rows) => {
                rows.iter().map(|&row| sizes[clusters.of_row[row as usize] as usize] as f64).sum::<f64>()
            }
        };
        let shape_cycles = |&size: &usize| {
            size as f64
                * (dims + 40 + usize::from(Shape::affords_covariance(size, dims)) * dims * dims / 16) as f64
        };
        let set_up = 5e4 + 1e3 * sizes.len() as f64 + sizes.iter().map(shape_cycles).sum::<f64>();
        let certain = own_pairs * pair + count * sizes.len() as f64 * (pair + BOUND_CYCLES);
        let smallest = sizes.iter().min().map_or(0.0, |&size| size as f64);
        let least = if sizes.len() == 2 { job.pairs() - own_pairs } else { count * (smallest + VISIT_PAIRS) };
        if set_up + certain + least * pair * if sizes.len() == 2 && job.sample.is_none() { 2.0 } else { 1.0 }
            > budget
        {
            return Ok(None);
        }
        let centroids = clusters.centroids(points)?;
        // Labels that ignore the data give a variance ratio near 1, and bounds that exclude nothing.
        if centroids.variance_ratio()? < 2.0 && centroids.scatter.iter().any(|scatter| !scatter.is_zero()) {
            return Ok(None);
        }
        let shapes = runtime::map(
            0..clusters.len(),
            || (),
            |(), cluster| {
                let rows = &clusters.order[clusters.positions(cluster)];
                Shape::of::<T>(points, rows, centroids.place(cluster), centroids.variance(cluster))
            },
        )?;
        let centres: Vec<f64> = shapes.iter().flat_map(|shape| shape.centre.iter().copied()).collect();
        let mut plan =
            Self { job, points, panels, centres: Panels::of_rows(&centres, dims)?, shapes, pairs: 0.0 };
        let stride = (queries.len() / 2048).max(64).min(queries.len().div_ceil(16));
        let trial: Vec<u32> = queries.iter().copied().step_by(stride).collect();
        let works = runtime::map(
            trial.chunks(plan.chunk()),
            || Search::new(&plan, None),
            |search, rows| search.run(points.pack(rows)?.all(), &mut job.start(rows)),
        )?;
        let scaled =
            |part: fn(&Work) -> f64| works.iter().map(part).sum::<f64>() * count / trial.len() as f64;
        let pairs = scaled(|work| work.pairs);
        plan.pairs = own_pairs + pairs;
        Ok((certain + pairs * pair + scaled(|work| work.other_cycles) < budget).then_some(plan))
    }

    /// Points searched together: many fill the tiles, but their distances to all centres are kept.
    fn chunk(&self) -> usize {
        let fitting = ((1 << 19) / self.shapes.len()).min((1 << 19) / self.panels.dims());
        (self.job.queries().len() / 16).min(fitting).clamp(128, 2048).next_multiple_of(PANEL)
    }

    pub fn measure(&self) -> Result<RowDistances> {
        let (clusters, queries, meter) = (self.job.clusters, self.job.queries(), Meter::new(self.pairs));
        let tasks = self.job.shard.of(pieces(0..queries.len(), self.chunk()));
        let parts = runtime::map(
            tasks,
            || Search::new(self, Some(&meter)),
            |search, range| {
                let mut found = self.job.start(&queries[range.clone()]);
                if self.job.sample.is_none() {
                    search.run(self.panels.span(range), &mut found)?;
                } else {
                    let packed = self.points.pack(&queries[range])?;
                    search.run(packed.all(), &mut found)?;
                    search.measure_each(&packed.all(), found.cluster.clone(), &mut found)?;
                }
                Ok(found)
            },
        )?;
        let mut found = RowDistances::concat(parts);
        if self.job.sample.is_none() {
            let each_cluster = (0..clusters.len()).map(|cluster| clusters.positions(cluster));
            let within = within_groups(self.job, self.panels, Norm::Euclidean, each_cluster, &meter)?;
            if self.job.shard.count == 1 {
                found.own = within.own;
            } else {
                found = RowDistances::concat([found, within]);
            }
        }
        found.provenance.skipped_clusters = true;
        Ok(found)
    }
}

#[derive(Default)]
struct Work {
    pairs: f64,
    other_cycles: f64,
}

/// One thread's search for the nearest clusters of a chunk of points.
struct Search<'a, T> {
    plan: &'a Skipping<'a, T>,
    /// `None` in a trial, which counts its work and guesses each mean instead of measuring it.
    meter: Option<&'a Meter>,
    work: Work,
    tiler: Tiler<T>,
    /// For each cluster, the distances of the chunk's panels to its centre.
    to_centres: Vec<Line<f64>>,
    gathered: Panels<T>,
    scratch: Vec<Line<f64>>,
}

impl<'a, T: Float> Search<'a, T> {
    fn new(plan: &'a Skipping<'a, T>, meter: Option<&'a Meter>) -> Self {
        let (tiler, gathered) = (Tiler::new(Norm::Euclidean), Panels::default());
        Self { plan, meter, work: Work::default(), tiler, to_centres: vec![], gathered, scratch: vec![] }
    }

    /// `queries` starts with a panel, and `found` has an entry for each.
    fn run(&mut self, queries: Span<'_, T>, found: &mut RowDistances) -> Result<Work> {
        let (shapes, count) = (&self.plan.shapes, found.len());
        self.measure_centres(&queries)?;
        let (mut least, mut likeliest) = (vec![f64::INFINITY; count], vec![0u32; count]);
        for (cluster, shape) in (0..).zip(shapes) {
            let distances = self.distances(cluster as usize, count);
            vectorised!(_ => for (((least, likeliest), &own), distance) in
                least.iter_mut().zip(&mut likeliest).zip(&found.cluster).zip(distances)
            {
                let mean_square = distance * distance + shape.variance;
                let nearer = (mean_square < *least) & (own != cluster);
                *least = if nearer { mean_square } else { *least };
                *likeliest = if nearer { cluster } else { *likeliest };
            });
        }
        self.measure_each(&queries, likeliest.clone(), found)?;
        let mut possible = vec![false; count];
        for (cluster, shape) in shapes.iter().enumerate() {
            let distances = self.distances(cluster, count);
            vectorised!(_ => for ((possible, (&own, &likeliest)), (&distance, &best)) in
                possible.iter_mut().zip(found.cluster.iter().zip(&likeliest)).zip(distances.iter().zip(&found.other))
            {
                let known = (own == cluster as u32) | (likeliest == cluster as u32);
                *possible = !(known | shape.is_beyond::<T>(best, distance, shape.rough_variance(distance)));
            });
            if possible.contains(&true) {
                let mut entries: Vec<usize> = (0..count).filter(|&entry| possible[entry]).collect();
                self.sift(&queries, &mut entries, cluster, found)?;
                self.measure(&queries, &entries, cluster, found)?;
            }
        }
        Ok(std::mem::take(&mut self.work))
    }

    fn measure_centres(&mut self, queries: &Span<'_, T>) -> Result<()> {
        let panels = covering(&queries.points);
        let out = grown(&mut self.to_centres, self.plan.shapes.len() * panels.len());
        for columns in blocks(queries.points.clone(), block_points(queries.panels.dims())) {
            self.tiler.sweep(self.plan.centres.all(), queries.panels.span(columns.clone()), &mut |strip| {
                vectorised!(_ => for cluster in strip.rows() {
                    for panel in covering(&columns) {
                        out[cluster * panels.len() + panel - panels.start] = strip.line(cluster, panel).widened();
                    }
                });
            })?;
        }
        Ok(())
    }

    fn distances(&self, cluster: usize, count: usize) -> &[f64] {
        &cast_slice(&self.to_centres[cluster * count.div_ceil(PANEL)..])[..count]
    }

    fn gather(&mut self, queries: &Span<'_, T>, entries: &[usize]) -> Result<()> {
        let points: Vec<usize> = entries.iter().map(|entry| queries.points.start + entry).collect();
        self.gathered.gather(queries.panels, &points)
    }

    /// Drops the entries that the exact variance rules out, where that is cheaper than measuring them.
    fn sift(
        &mut self,
        queries: &Span<'_, T>,
        entries: &mut Vec<usize>,
        cluster: usize,
        found: &RowDistances,
    ) -> Result<()> {
        let (shape, dims) = (&self.plan.shapes[cluster], queries.panels.dims());
        let cycles = (dims * dims / 24 + 2 * dims + 8) as f64;
        if !shape.has_covariance()
            || 2.0 * cycles > self.plan.job.clusters.sizes[cluster] as f64 * pair_cycles::<T>(dims)
        {
            return Ok(());
        }
        self.work.other_cycles += cycles * entries.len() as f64;
        self.gather(queries, entries)?;
        let mut variances = vec![Line::zeroed(); entries.len().div_ceil(PANEL)];
        for (panel, out) in variances.iter_mut().enumerate() {
            *out = vectorised!(simd => shape.exact_variances(simd, self.gathered.panel(panel), &mut self.scratch));
        }
        let (distances, mut variances) =
            (self.distances(cluster, found.len()), cast_slice::<_, f64>(&variances).iter());
        entries.retain(|&entry| {
            variances.next().is_none_or(|&v| !shape.is_beyond::<T>(found.other[entry], distances[entry], v))
        });
        Ok(())
    }

    /// Measures each entry against the cluster that `targets` gives for it.
    fn measure_each(
        &mut self,
        queries: &Span<'_, T>,
        targets: Vec<u32>,
        found: &mut RowDistances,
    ) -> Result<()> {
        let mut entries: Vec<usize> = (0..targets.len()).collect();
        entries.sort_by_key(|&entry| targets[entry]);
        entries
            .chunk_by(|&a, &b| targets[a] == targets[b])
            .try_for_each(|entries| self.measure(queries, entries, targets[entries[0]] as usize, found))
    }

    fn measure(
        &mut self,
        queries: &Span<'_, T>,
        entries: &[usize],
        cluster: usize,
        found: &mut RowDistances,
    ) -> Result<()> {
        let (plan, members) = (self.plan, self.plan.job.clusters.positions(cluster));
        let (size, dims) = (members.len(), plan.panels.dims());
        let Some(meter) = self.meter else {
            self.work.pairs += (entries.len() * size) as f64;
            self.work.other_cycles += entries.len() as f64 * VISIT_PAIRS * pair_cycles::<T>(dims);
            for &entry in entries {
                let mean_square =
                    self.distances(cluster, found.len())[entry].powi(2) + plan.shapes[cluster].variance;
                found.record_one(entry, cluster, size, mean_square.sqrt() * size as f64);
            }
            return Ok(());
        };
        if entries.is_empty() {
            return Ok(());
        }
        self.gather(queries, entries)?;
        let mut sums = vec![Line::<f64>::zeroed(); entries.len().div_ceil(PANEL)];
        for columns in blocks(members, block_points(dims)) {
            self.tiler.sweep(self.gathered.all(), plan.panels.span(columns.clone()), &mut |strip| {
                vectorised!(simd => sums[strip.rows().start / PANEL].add(simd, &strip.row_sums(simd, columns.clone())));
            })?;
            meter.advance(entries.len() * columns.len())?;
        }
        for (&entry, &sum) in entries.iter().zip(cast_slice(&sums)) {
            found.record_one(entry, cluster, size, sum);
        }
        Ok(())
    }
}
