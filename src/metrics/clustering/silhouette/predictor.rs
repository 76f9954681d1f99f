//! Predicts every row's silhouette from the moments of the clusters, in linear time.
//!
//! With `m` and `v` the mean and variance of the squared distance to a cluster, as in
//! [`bounds`](super::bounds), the mean distance is about the mean root of a gamma variable with those
//! moments. For `v`, the cluster's variance along the line from the centre of all rows stands in for that
//! along `u`. Nothing here needs to be right: a sample corrects the prediction.

use std::f64::consts::FRAC_1_PI;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::closed_form::ClosedForm;
use super::method::UNIT_ROUNDING;
use super::row_distances::{OtherClusters, RowDistances};
use super::source::DistanceSource;
use crate::distance::{Distance, Packer, Points, Transform};
use crate::input::{Label, Labels, Partition, Values};
use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::{LANES, first_lanes, load, vectorised};
use crate::numeric::tiles::{Norm, TILE_POINTS, Tiler};
use crate::numeric::wide::scale_towards;
use crate::numeric::{check_room, grown, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{self, Meter, checkpoint};
use crate::statistics::centroids::Centroids;

/// Some of the rows, with their clusters.
#[derive(Clone, Copy)]
pub struct RowChunk<'a> {
    points: Points<'a>,
    norm: Norm,
    codes: &'a [u32],
    clusters: usize,
}

/// What two passes over the rows learn of each cluster. Those of chunks and of both passes merge.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClusterShapes {
    centroids: Centroids,
    /// The sums of `(|w|^2 - E[|w|^2])^2`, and of the squares of `w` along the cluster's line.
    spreads: Vec<[f64; 2]>,
}

/// A guess at each row's silhouette.
#[derive(Serialize, Deserialize)]
pub struct Prediction {
    /// NaN for noise.
    pub(super) values: Vec<f64>,
    /// How far off each may be, in any unit.
    pub(super) risks: Vec<f32>,
    pub(super) kind: PredictionKind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum PredictionKind {
    Absent,
    Approximate,
    Exact,
}

impl Prediction {
    /// Adds the rows of the next chunk.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn append(&mut self, next: Self) -> Result<()> {
        crate::numeric::reserve(&mut self.values, next.values.len())?;
        crate::numeric::reserve(&mut self.risks, next.risks.len())?;
        self.values.extend(next.values);
        self.risks.extend(next.risks);
        Ok(())
    }
}

impl ClusterShapes {
    pub(super) fn new(centroids: Centroids) -> Self {
        Self { spreads: vec![[0.0; 2]; centroids.len()], centroids }
    }

    /// Adds another chunk, or the other pass.
    ///
    /// # Errors
    /// If the clusters or the columns differ in number.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        same_size("clusters", ("a chunk", other.spreads.len()), ("another", self.spreads.len()))?;
        same_size("columns", ("a chunk", other.centroids.dims), ("another", self.centroids.dims))?;
        for (cluster, (ours, theirs)) in self.spreads.iter_mut().zip(&other.spreads).enumerate() {
            self.centroids.absorb_cluster(cluster, &other.centroids, cluster);
            *ours = [ours[0] + theirs[0], ours[1] + theirs[1]];
        }
        Ok(())
    }
}

impl<'a> RowChunk<'a> {
    /// `codes` number the `clusters` of the whole data from 0, and give noise the number after the last.
    /// `None` if the distance has no predictor.
    ///
    /// # Errors
    /// If there is not one such code for each row.
    pub fn new(
        x: impl Into<Values<'a>>,
        codes: &'a [u32],
        clusters: usize,
        distance: Distance,
    ) -> Result<Option<Self>> {
        let x = x.into();
        x.check_matrix("X")?;
        super::cluster_sums::check_codes(codes, clusters, x.rows())?;
        let dense = DistanceSource::Rows(x.into(), distance).dense()?;
        let predictable = dense.filter(|(_, norm, _)| matches!(norm, Norm::Euclidean | Norm::Squared));
        Ok(predictable.map(|(values, norm, transform)| Self {
            points: Points { name: "X", values, transform },
            norm,
            codes,
            clusters,
        }))
    }

    /// The first pass.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn centroids(&self) -> Result<ClusterShapes> {
        let (labels, mut all) =
            (Labels::from(self.codes), Centroids::empty(self.clusters, self.points.dims())?);
        let partition = Partition::new(&labels, "labels")?;
        let present = Centroids::of(&self.points, &partition)?;
        for (own, label) in partition.labels().iter().enumerate() {
            if let Some(cluster) = Label::whole(label).filter(|&cluster| cluster < self.clusters as i128) {
                all.absorb_cluster(cluster as usize, &present, own);
            }
        }
        Ok(ClusterShapes::new(all))
    }

    /// The rows and the centroids of all chunks, in a unit in which nothing overflows.
    fn scaled(&self, shapes: &ClusterShapes) -> Result<(Points<'a>, Centroids)> {
        same_size("clusters", ("the shapes", shapes.spreads.len()), ("the chunk", self.clusters))?;
        same_size("columns", ("the shapes", shapes.centroids.dims), ("the chunk", self.points.dims()))?;
        if shapes.centroids.sizes.contains(&0) {
            return Err(Error::input("the shapes", "lack the first pass over some chunk"));
        }
        check_room(shapes.centroids.high.len(), 4 * size_of::<f64>())?;
        let (mut points, mut centroids) = (self.points, shapes.centroids.clone());
        if let Transform::Scale(scale) = &mut points.transform {
            *scale = scale_towards(centroids.reach(), if self.norm == Norm::Squared { 460 } else { 40 });
            centroids.scale(*scale);
        }
        Ok((points, centroids))
    }

    /// The second pass, given the first of all chunks.
    ///
    /// # Errors
    /// If `shapes` come from other data.
    pub fn spreads(&self, shapes: &ClusterShapes) -> Result<ClusterShapes> {
        let ((points, centroids), (rows, dims)) = (self.scaled(shapes)?, self.points.values.shape());
        let mut found = ClusterShapes::new(Centroids::empty(self.clusters, dims)?);
        if self.norm == Norm::Squared {
            return Ok(found);
        }
        let lines = centroids.outward_directions()?;
        let variances: Vec<f64> = (0..self.clusters).map(|cluster| centroids.variance(cluster)).collect();
        let summarise = |rows: Range<usize>| {
            let (mut sums, mut scratch) = (zeros::<[f64; 2]>(self.clusters, 1)?, vec![]);
            for rows in pieces(rows, 4 * points.values.block_rows()) {
                checkpoint()?;
                let block = points.lend(rows.clone(), &mut scratch);
                vectorised!(simd => for (row, cluster) in self.codes[rows].iter().map(|&code| code as usize).enumerate() {
                    if let Some(sums) = sums.get_mut(cluster) {
                        let from = cluster * dims;
                        let [squared, along] = offset_sums(simd, dims, [&block[row * dims..], &centroids.high[from..], &lines[from..]]);
                        *sums = [sums[0] + (squared - variances[cluster]).powi(2), sums[1] + along * along];
                    }
                });
            }
            Ok(sums)
        };
        found.spreads = reduce(rows, task_rows(rows, dims, self.clusters), summarise, |whole, part| {
            whole
                .as_flattened_mut()
                .iter_mut()
                .zip(part.as_flattened())
                .for_each(|(whole, part)| *whole += part);
        })?;
        Ok(found)
    }

    /// Given both passes over all chunks. The prediction is exact for distances with a closed form.
    ///
    /// # Errors
    /// If `shapes` come from other data, or a row has no correlation.
    pub fn predict(&self, shapes: &ClusterShapes) -> Result<Prediction> {
        let ((points, centroids), rows) = (self.scaled(shapes)?, self.codes.len());
        let kind =
            if self.norm == Norm::Squared { PredictionKind::Exact } else { PredictionKind::Approximate };
        let mut prediction = Prediction { values: zeros(rows, 1)?, risks: zeros(rows, 1)?, kind };
        if kind == PredictionKind::Exact {
            check_room(rows, 64)?;
            let scored: Vec<u32> =
                (0..rows as u32).filter(|&row| (self.codes[row as usize] as usize) < self.clusters).collect();
            let form = ClosedForm::of_centroids(centroids, &points);
            let mut found =
                form.of_rows(&scored, self.codes, OtherClusters::Nearest, &Meter::new(rows as f64))?;
            found.provenance.rounding_limit = if points.transform.is_angular() { UNIT_ROUNDING } else { 0.0 };
            prediction.values.fill(f64::NAN);
            scored
                .iter()
                .zip(found.values(&shapes.centroids.sizes))
                .for_each(|(&row, value)| prediction.values[row as usize] = value);
        } else if points.values.is_single_precision() {
            self.by_gamma::<f32>(&points, &centroids, shapes, &mut prediction)?;
        } else {
            self.by_gamma::<f64>(&points, &centroids, shapes, &mut prediction)?;
        }
        Ok(prediction)
    }

    fn by_gamma<T: Float>(
        &self,
        points: &Points<'_>,
        centroids: &Centroids,
        shapes: &ClusterShapes,
        out: &mut Prediction,
    ) -> Result<()> {
        let (dims, sizes) = (points.dims(), &centroids.sizes);
        let model = |cluster: usize| {
            let [radial, along] = shapes.spreads[cluster].map(|sum| sum / sizes[cluster] as f64);
            let variance = centroids.variance(cluster);
            Gamma { variance, radial, along: along.max(variance / dims as f64) }
        };
        let models: Vec<Gamma> = (0..self.clusters).map(model).collect();
        let centres = Panels::<T>::of_rows(&centroids.high, dims)?;
        let chunk = ((1 << 15) / dims.max(self.clusters) / TILE_POINTS).clamp(1, 8) * TILE_POINTS;
        let tasks = pieces(0..self.codes.len(), chunk)
            .zip(out.values.chunks_mut(chunk).zip(out.risks.chunks_mut(chunk)));
        let scratch =
            || (Packer::default(), Panels::<T>::default(), Tiler::new(Norm::Squared), vec![], vec![]);
        runtime::for_each(
            tasks,
            scratch,
            |(packer, queries, tiler, squares, means), (rows, (values, risks))| {
                let (rows, panels): (Vec<u32>, _) =
                    (rows.clone().map(|row| row as u32).collect(), rows.len().div_ceil(PANEL));
                queries.reshape(rows.len(), dims)?;
                packer.pack(points, &rows, queries.lines_mut())?;
                let mut found = RowDistances::new(&rows, self.codes, OtherClusters::Nearest);
                let squares: &mut [Line<f64>] = grown(squares, self.clusters * panels);
                let means: &mut [Line<f64>] = grown(means, panels);
                tiler.sweep(centres.all(), queries.all(), &mut |strip| {
                for cluster in strip.rows() {
                    let squares = &mut squares[cluster * panels..][..panels];
                    vectorised!(_ => {
                            let model = models[cluster];
                        for (panel, line) in squares.iter_mut().enumerate() {
                            *line = strip.line(cluster, panel).widened();
                        }
                        for (mean, &squared) in cast_slice_mut::<_, f64>(means).iter_mut().zip(cast_slice::<_, f64>(squares)) {
                            *mean = model.squared_mean_distance(squared);
                        }
                    });
                    found.record(0, cluster, 1, cast_slice(means));
                }
            })?;
                for (entry, (value, risk)) in values.iter_mut().zip(risks).enumerate() {
                    let (own, neighbor) = (found.cluster[entry] as usize, found.neighbor[entry] as usize);
                    let skew = |cluster: usize| {
                        models[cluster].skew(squares[cluster * panels + entry / PANEL][entry % PANEL])
                    };
                    (*value, *risk) = match sizes.get(own) {
                        None => (f64::NAN, 0.0),
                        Some(1) => (0.0, 0.0),
                        Some(&size) => {
                            let (a, b) = (
                                found.own[entry].sqrt() * size as f64 / (size - 1) as f64,
                                found.other[entry].sqrt(),
                            );
                            let value = (b - a) / a.max(b);
                            // The moments of a small cluster rest on few rows.
                            let risk = (skew(own) + skew(neighbor)).min(MOST_RISK) + (size as f64).recip();
                            (if value.is_finite() { value } else { 0.0 }, risk as f32)
                        }
                    };
                }
                Ok(())
            },
        )
    }
}

/// Beyond this, the moments say little of the mean distance.
const MOST_RISK: f64 = 4.0;

/// `|w|^2` and `w . line` for `w = row - centre`. The slices may run on past `dims`.
#[inline(always)]
fn offset_sums<S: Simd>(simd: S, dims: usize, [row, centre, line]: [&[f64]; 3]) -> [f64; 2] {
    let (whole, zero) = (dims / LANES * LANES, f64x8::splat(simd, 0.0));
    let (mut squared, mut along) = (zero, zero);
    let vectors = row[..whole].chunks_exact(LANES).zip(centre[..whole].chunks_exact(LANES));
    for ((row, centre), line) in vectors.zip(line[..whole].chunks_exact(LANES)) {
        let offset = load(simd, row) - load(simd, centre);
        (squared, along) = (offset.mul_add(offset, squared), offset.mul_add(load(simd, line), along));
    }
    if whole < dims {
        let offset = first_lanes(simd, dims - whole)
            .select(load(simd, &row[whole..]) - load(simd, &centre[whole..]), zero);
        (squared, along) =
            (offset.mul_add(offset, squared), offset.mul_add(load(simd, &line[whole..]), along));
    }
    [squared.reduce_sum(), along.reduce_sum()]
}

/// One cluster, as seen from a point whose squared distance to its centroid is `squared`.
#[derive(Clone, Copy)]
struct Gamma {
    variance: f64,
    radial: f64,
    along: f64,
}

impl Gamma {
    /// `v / m^2`.
    #[inline(always)]
    fn skew(self, squared: f64) -> f64 {
        let m = squared + self.variance;
        (self.radial + 4.0 * self.along * squared) / (m * m + f64::MIN_POSITIVE)
    }

    /// A rational fit to `E[sqrt Z]^2`, true to second order in the skew and in the limit of a large one.
    #[inline(always)]
    fn squared_mean_distance(self, squared: f64) -> f64 {
        const BEND: f64 = 2.186;
        let skew = self.skew(squared);
        let fit =
            (squared + self.variance) * (BEND + skew) / (BEND + skew * (1.0 + BEND / 4.0 + FRAC_1_PI * skew));
        // No mean distance is less than that to the centroid.
        if fit > squared { fit } else { squared }
    }
}
