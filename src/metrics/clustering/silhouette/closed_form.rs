//! Squared Euclidean, cosine and correlation silhouettes without pairs: the mean squared
//! distance to a cluster is the squared distance to its centroid plus its variance.

use bytemuck::cast_slice;

use super::clusters::Clusters;
use super::job::{Job, pair_cycles};
use super::row_distances::{OtherClusters, RowDistances};
use crate::distance::{Packer, Points, Transform};
use crate::numeric::grown;
use crate::numeric::panels::{Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, TILE_POINTS, Tiler};
use crate::runtime::error::Result;
use crate::runtime::{self, Meter};
use crate::statistics::centroids::Centroids;

/// A cluster as the closed form sees it.
#[derive(Clone, Copy)]
pub struct Spread {
    pub size: usize,
    pub variance: f64,
    /// Rows of zeros, which cosine puts at distance 1 from every other row, even from each other.
    pub blanks: usize,
}

impl Spread {
    /// The sum of squared distances from a point that is `squared` from the centroid.
    /// A blank row's distances are those of the origin, plus 1; to itself it has none.
    #[inline(always)]
    pub fn sum(&self, squared: f64, is_blank: bool, is_member: bool) -> f64 {
        let as_blank = self.size as f64 - if is_member { 2.0 } else { 0.0 };
        self.size as f64 * (squared + self.variance)
            + self.blanks as f64
            + if is_blank { as_blank } else { 0.0 }
    }
}

pub struct ClosedForm<'a> {
    points: &'a Points<'a>,
    centroids: Centroids,
    spreads: Vec<Spread>,
}

fn squared_length(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum()
}

impl<'a> ClosedForm<'a> {
    pub fn new(clusters: &Clusters<'_>, points: &'a Points<'a>) -> Result<Self> {
        let form = Self::of_centroids(clusters.centroids(points)?, points);
        if points.transform == Transform::CentredUnit && form.has_blank_rows() {
            // Reading a constant row refuses it, and a sample might never read it.
            let mut scratch = vec![];
            for rows in clusters.members().chunks(PANEL) {
                runtime::checkpoint()?;
                points.gather(rows, &mut scratch)?;
            }
        }
        Ok(form)
    }

    /// The centroids may be those of more rows than `points`.
    pub fn of_centroids(centroids: Centroids, points: &'a Points<'a>) -> Self {
        let spread = |cluster: usize| {
            let (size, variance) = (centroids.sizes[cluster], centroids.variance(cluster));
            // The mean squared length of unit rows falls short of 1 by the share of blank ones.
            let shortfall = || 1.0 - variance - squared_length(centroids.place(cluster).high);
            let blanks =
                if points.transform.is_angular() { (size as f64 * shortfall()).round() } else { 0.0 };
            Spread { size, variance, blanks: blanks as usize }
        };
        Self { points, spreads: (0..centroids.len()).map(spread).collect(), centroids }
    }

    pub fn has_blank_rows(&self) -> bool {
        self.spreads.iter().any(|spread| spread.blanks > 0)
    }

    pub fn cycles(&self, job: &Job<'_>) -> f64 {
        job.queries().len() as f64
            * self.spreads.len() as f64
            * (pair_cycles::<f64>(self.points.dims()) + 1.0)
    }

    pub fn measure(&self, job: &Job<'_>) -> Result<RowDistances> {
        job.check_room()?;
        let rows = job.queries_as_stored();
        let rows = &rows[job.shard.range(rows.len(), 0)];
        self.of_rows(rows, &job.clusters.of_row, job.others, &job.meter(rows.len() as f64)?)
    }

    pub fn of_rows(
        &self,
        rows: &[u32],
        of_row: &[u32],
        others: OtherClusters,
        meter: &Meter,
    ) -> Result<RowDistances> {
        let dims = self.points.dims();
        let centres = Panels::<f64>::of_rows(&self.centroids.high, dims)?;
        // Beside a large offset, the rounding of a centroid is a visible part of the distance to it.
        let is_rounded = |(cluster, spread): (usize, &Spread)| {
            squared_length(self.centroids.place(cluster).low) > 1e-24 * spread.variance
        };
        let rounded: Vec<bool> = self.spreads.iter().enumerate().map(is_rounded).collect();
        let has_blank_rows = self.has_blank_rows();
        let chunk = ((1 << 15) / dims / TILE_POINTS).clamp(1, 8) * TILE_POINTS;
        let scratch = || (Packer::default(), Panels::<f64>::default(), Tiler::new(Norm::Squared), vec![]);
        let parts = runtime::map(rows.chunks(chunk), scratch, |(packer, queries, tiler, sums), rows| {
            queries.reshape(rows.len(), dims)?;
            packer.pack(self.points, rows, queries.lines_mut())?;
            let is_blank =
                |entry: usize| queries.panel(entry / PANEL).iter().all(|line| line[entry % PANEL] == 0.0);
            let blanks: Vec<bool> = (0..rows.len()).map(|entry| has_blank_rows && is_blank(entry)).collect();
            let (mut found, lines) =
                (RowDistances::new(rows, of_row, others), grown(sums, rows.len().div_ceil(PANEL)));
            tiler.sweep(centres.all(), queries.all(), &mut |strip| {
                vectorised!(_ => for cluster in strip.rows() {
                    let spread = self.spreads[cluster];
                    for (panel, line) in lines.iter_mut().enumerate() {
                        *line = *strip.line(cluster, panel);
                        if rounded[cluster] {
                            self.correct(cluster, queries.panel(panel), line);
                        }
                    }
                    let squares = bytemuck::cast_slice_mut::<_, f64>(lines).iter_mut();
                    for ((squared, &is_blank), &own) in squares.zip(&blanks).zip(&found.cluster) {
                        *squared = spread.sum(*squared, is_blank, own == cluster as u32);
                    }
                    found.record(0, cluster, spread.size, cast_slice(lines));
                });
            })?;
            meter.advance(rows.len())?;
            Ok(found)
        })?;
        RowDistances::concat(parts)
    }

    /// Turns squared distances to the rounded centroid into those to the true one.
    #[inline(always)]
    fn correct(&self, cluster: usize, panel: &[Line<f64>], squared: &mut Line<f64>) {
        let (centroid, mut total) = (self.centroids.place(cluster), *squared);
        for (line, (high, low)) in panel.iter().zip(centroid.high.iter().zip(centroid.low)) {
            for lane in 0..PANEL {
                total[lane] += low * (low - 2.0 * (line[lane] - high));
            }
        }
        *squared = total;
    }
}
