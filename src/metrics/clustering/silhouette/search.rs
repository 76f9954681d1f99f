//! The search for the clusters that can be a point's nearest.
//!
//! Each point visits its likeliest neighbour first. That mean then rules out every cluster whose
//! lower bound lies above it.

use bytemuck::cast_slice;

use super::block_sums::blocks;
use super::bounds::Shape;
use super::projections::Projection;
use super::row_distances::RowDistances;
use crate::numeric::grown;
use crate::numeric::panels::{Float, Line, PANEL, Panels, Span, covering};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, Tiler, block_points};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// Cycles to gather one coordinate of a point.
const GATHER_CYCLES: f64 = 1.3;

/// What is known of each cluster without measuring it.
pub struct Bounds<T> {
    pub shapes: Vec<Shape>,
    pub projections: Vec<Vec<Projection<T>>>,
    pub centres: Panels<T>,
}

/// Some of a chunk's points, and a cluster that they cannot rule out.
pub struct Visit<'a> {
    pub cluster: usize,
    pub entries: &'a [usize],
    /// Whether it is their likeliest neighbour, which no bound could have spared them.
    pub is_first: bool,
    /// From every point of the chunk to the cluster's centre.
    pub distances: &'a [f64],
}

impl Visit<'_> {
    /// Records an upper bound in place of each mean distance. It rules out less, but takes no measuring.
    pub fn bound(&self, shape: &Shape, found: &mut RowDistances) {
        for &entry in self.entries {
            found.record_one(entry, self.cluster, 1, shape.at_most(self.distances[entry]));
        }
    }
}

/// One thread's search for a chunk of points at a time.
pub struct Search<'a, T> {
    bounds: &'a Bounds<T>,
    tiler: Tiler<T>,
    /// For each cluster, the distances of the chunk's panels to its centre.
    to_centres: Vec<Line<f64>>,
    gathered: Panels<T>,
    projected: Vec<Line<f64>>,
}

/// Makes `gathered` a copy of some entries of `queries`.
pub fn gather<T: Float>(gathered: &mut Panels<T>, queries: &Span<'_, T>, entries: &[usize]) -> Result<()> {
    let points: Vec<usize> = entries.iter().map(|entry| queries.points.start + entry).collect();
    gathered.gather(queries.panels, &points)
}

impl<'a, T: Float> Search<'a, T> {
    pub fn new(bounds: &'a Bounds<T>) -> Self {
        let tiler = Tiler::new(Norm::Euclidean);
        Self { bounds, tiler, to_centres: vec![], gathered: Panels::default(), projected: vec![] }
    }

    /// Calls `visit`, which must record the mean distances or upper bounds on them, and returns the cycles
    /// spent on projections. `queries` starts with a panel, and `found` has an entry for each.
    pub fn run(
        &mut self,
        queries: Span<'_, T>,
        found: &mut RowDistances,
        visit: &mut dyn FnMut(&Visit<'_>, &mut RowDistances) -> Result<()>,
    ) -> Result<f64> {
        let (shapes, count) = (&self.bounds.shapes, found.len());
        self.measure_centres(&queries)?;
        let to_centres = std::mem::take(&mut self.to_centres);
        let distances =
            |cluster: usize| &cast_slice::<_, f64>(&to_centres[cluster * count.div_ceil(PANEL)..])[..count];
        let (mut least, mut likeliest) = (vec![f64::INFINITY; count], vec![0u32; count]);
        for (cluster, shape) in (0..).zip(shapes) {
            let distances = distances(cluster as usize);
            vectorised!(_ => for (((least, likeliest), &own), distance) in
                least.iter_mut().zip(&mut likeliest).zip(&found.cluster).zip(distances)
            {
                let mean_square = distance * distance + shape.variance;
                let nearer = (mean_square < *least) & (own != cluster);
                *least = if nearer { mean_square } else { *least };
                *likeliest = if nearer { cluster } else { *likeliest };
            });
        }
        let mut entries: Vec<usize> = (0..count).collect();
        entries.sort_by_key(|&entry| likeliest[entry]);
        for entries in entries.chunk_by(|&a, &b| likeliest[a] == likeliest[b]) {
            let cluster = likeliest[entries[0]] as usize;
            visit(&Visit { cluster, entries, is_first: true, distances: distances(cluster) }, found)?;
        }
        let (mut possible, mut cycles) = (vec![false; count], 0.0);
        for (cluster, shape) in shapes.iter().enumerate() {
            let distances = distances(cluster);
            vectorised!(_ => for ((possible, (&own, &likeliest)), (&distance, &best)) in
                possible.iter_mut().zip(found.cluster.iter().zip(&likeliest)).zip(distances.iter().zip(&found.other))
            {
                let known = (own == cluster as u32) | (likeliest == cluster as u32);
                *possible = !(known | shape.is_beyond::<T>(best, distance, shape.rough_variance(distance)));
            });
            if !possible.contains(&true) {
                continue;
            }
            entries.clear();
            entries.extend((0..count).filter(|&entry| possible[entry]));
            for projection in &self.bounds.projections[cluster] {
                cycles += self.sift(&queries, &mut entries, projection, |entry, projected| {
                    let v = projection.variance(projected, distances[entry]);
                    !shape.is_beyond::<T>(found.other[entry], distances[entry], v)
                })?;
            }
            if !entries.is_empty() {
                visit(&Visit { cluster, entries: &entries, is_first: false, distances }, found)?;
            }
        }
        self.to_centres = to_centres;
        Ok(cycles)
    }

    fn measure_centres(&mut self, queries: &Span<'_, T>) -> Result<()> {
        let panels = covering(&queries.points);
        crate::numeric::check_room(self.bounds.shapes.len() * panels.len(), size_of::<Line<f64>>())?;
        let out = grown(&mut self.to_centres, self.bounds.shapes.len() * panels.len());
        for columns in blocks(queries.points.clone(), block_points(queries.panels.dims())) {
            checkpoint()?;
            self.tiler.sweep(self.bounds.centres.all(), queries.panels.span(columns.clone()), &mut |strip| {
                vectorised!(_ => for cluster in strip.rows() {
                    for panel in covering(&columns) {
                        out[cluster * panels.len() + panel - panels.start] = strip.line(cluster, panel).widened();
                    }
                });
            })?;
        }
        Ok(())
    }

    /// Keeps the entries that remain possible given their projection, and returns the cycles that took.
    fn sift(
        &mut self,
        queries: &Span<'_, T>,
        entries: &mut Vec<usize>,
        projection: &Projection<T>,
        remains: impl Fn(usize, f64) -> bool,
    ) -> Result<f64> {
        checkpoint()?;
        let in_place = queries.points.len() as f64 * projection.cycles();
        let gathering =
            entries.len() as f64 * (projection.cycles() + GATHER_CYCLES * queries.panels.dims() as f64);
        if in_place < gathering {
            let panels = covering(&queries.points);
            projection.project(queries.panels, panels.start, grown(&mut self.projected, panels.len()));
            entries.retain(|&entry| remains(entry, self.projected[entry / PANEL][entry % PANEL]));
        } else if !entries.is_empty() {
            gather(&mut self.gathered, queries, entries)?;
            projection.project(&self.gathered, 0, grown(&mut self.projected, entries.len().div_ceil(PANEL)));
            let mut projected = cast_slice::<_, f64>(&self.projected).iter();
            entries.retain(|&entry| projected.next().is_none_or(|&projected| remains(entry, projected)));
        }
        Ok(in_place.min(gathering))
    }
}
