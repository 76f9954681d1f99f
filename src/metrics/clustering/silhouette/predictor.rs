//! Predicts every row's silhouette from the moments of the clusters, in linear time.
//!
//! Nothing here needs to be right: a sample corrects the prediction.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::closed_form::ClosedForm;
use super::gamma::{Gamma, RadialSums};
use super::method::UNIT_ROUNDING;
use super::row_distances::{OtherClusters, RowDistances};
use super::source::DistanceSource;
use super::symmetric::add_multiple;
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
    spreads: Spreads,
}

#[derive(Clone, Serialize, Deserialize)]
struct Spreads {
    radial: Vec<RadialSums>,
    /// For each cluster, the sum of its tail's offsets from the centroid.
    tail_offsets: Vec<f64>,
}

impl Spreads {
    fn new(clusters: usize, dims: usize) -> Result<Self> {
        Ok(Self { radial: zeros(clusters, 1)?, tail_offsets: zeros(clusters, dims)? })
    }

    fn add(&mut self, other: &Self) {
        add_multiple(cast_slice_mut(&mut self.radial), 1.0, cast_slice(&other.radial));
        add_multiple(&mut self.tail_offsets, 1.0, &other.tail_offsets);
    }
}

/// A guess at each row's silhouette.
#[derive(Serialize, Deserialize)]
pub struct PredictedValues {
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

impl PredictedValues {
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
    pub(super) fn new(centroids: Centroids) -> Result<Self> {
        Ok(Self { spreads: Spreads::new(centroids.len(), centroids.dims)?, centroids })
    }

    /// Adds another chunk, or the other pass.
    ///
    /// # Errors
    /// If the clusters or the columns differ in number.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        same_size("clusters", ("a chunk", other.centroids.len()), ("another", self.centroids.len()))?;
        same_size("columns", ("a chunk", other.centroids.dims), ("another", self.centroids.dims))?;
        (0..self.centroids.len())
            .for_each(|cluster| self.centroids.absorb_cluster(cluster, &other.centroids, cluster));
        self.spreads.add(&other.spreads);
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
        ClusterShapes::new(all)
    }

    /// The rows and the centroids of all chunks, in a unit in which nothing overflows.
    fn scaled(&self, shapes: &ClusterShapes) -> Result<(Points<'a>, Centroids)> {
        same_size("clusters", ("the shapes", shapes.centroids.len()), ("the chunk", self.clusters))?;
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
        let mut found = ClusterShapes::new(Centroids::empty(self.clusters, dims)?)?;
        if self.norm == Norm::Squared {
            return Ok(found);
        }
        let lines = centroids.outward_directions()?;
        let variances: Vec<f64> = (0..self.clusters).map(|cluster| centroids.variance(cluster)).collect();
        let summarise = |rows: Range<usize>| {
            let (mut sums, mut scratch) = (Spreads::new(self.clusters, dims)?, vec![]);
            for rows in pieces(rows, 4 * points.values.block_rows()) {
                checkpoint()?;
                let block = points.lend(rows.clone(), &mut scratch);
                vectorised!(simd => for (row, cluster) in self.codes[rows].iter().map(|&code| code as usize).enumerate() {
                    if let Some(radial) = sums.radial.get_mut(cluster) {
                        let from = cluster * dims;
                        let [squared, along] = offset_sums(simd, dims, [&block[row * dims..], &centroids.high[from..], &lines[from..]]);
                        if radial.add(squared, along, variances[cluster]) {
                            let offsets = &mut sums.tail_offsets[from..][..dims];
                            add_multiple(offsets, 1.0, &block[row * dims..]);
                            add_multiple(offsets, -1.0, &centroids.high[from..]);
                        }
                    }
                });
            }
            Ok(sums)
        };
        let chunk = task_rows(rows, dims, self.clusters * dims);
        found.spreads = reduce(rows, chunk, summarise, |whole, part| whole.add(&part))?;
        Ok(found)
    }

    /// Given both passes over all chunks. The prediction is exact for distances with a closed form.
    ///
    /// # Errors
    /// If `shapes` come from other data, or a row has no correlation.
    pub fn predict(&self, shapes: &ClusterShapes) -> Result<PredictedValues> {
        let ((points, centroids), rows) = (self.scaled(shapes)?, self.codes.len());
        let kind =
            if self.norm == Norm::Squared { PredictionKind::Exact } else { PredictionKind::Approximate };
        let mut prediction = PredictedValues { values: zeros(rows, 1)?, risks: zeros(rows, 1)?, kind };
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
        out: &mut PredictedValues,
    ) -> Result<()> {
        let (dims, sizes) = (points.dims(), &centroids.sizes);
        let (lines, mut centres) = (centroids.outward_directions()?, centroids.high.clone());
        let model = |(cluster, centre): (usize, &mut [f64])| {
            let Spreads { radial, tail_offsets } = &shapes.spreads;
            Gamma::new(
                radial[cluster],
                sizes[cluster],
                &tail_offsets[cluster * dims..],
                &lines[cluster * dims..],
                centre,
            )
        };
        let models: Vec<Gamma> = centres.chunks_exact_mut(dims).enumerate().map(model).collect();
        let centres = Panels::<T>::of_rows(&centres, dims)?;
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
                            *mean = model.mean_distance(squared);
                        }
                    });
                    found.record(0, cluster, 1, cast_slice(means));
                }
            })?;
                for (entry, (value, risk)) in values.iter_mut().zip(risks).enumerate() {
                    let (own, neighbor) = (found.cluster[entry] as usize, found.neighbor[entry] as usize);
                    let risk_of = |cluster: usize| {
                        models[cluster].risk(squares[cluster * panels + entry / PANEL][entry % PANEL])
                    };
                    (*value, *risk) = match sizes.get(own) {
                        None => (f64::NAN, 0.0),
                        Some(1) => (0.0, 0.0),
                        Some(&size) => {
                            let (a, b) =
                                (found.own[entry] * size as f64 / (size - 1) as f64, found.other[entry]);
                            let value = (b - a) / a.max(b);
                            // The moments of a small cluster rest on few rows.
                            let risk = risk_of(own) + risk_of(neighbor) + (size as f64).recip();
                            (if value.is_finite() { value } else { 0.0 }, risk as f32)
                        }
                    };
                }
                Ok(())
            },
        )
    }
}

/// `|w|^2` and `w . line` for `w = row - centre`. The slices may run on past `dims`.
#[inline(always)]
fn offset_sums<S: Simd>(simd: S, dims: usize, [row, centre, line]: [&[f64]; 3]) -> [f64; 2] {
    let (whole, zero) = (dims / LANES * LANES, f64x8::splat(simd, 0.0));
    let (mut squared, mut along) = (zero, zero);
    let vectors = row[..whole].as_chunks::<LANES>().0.iter().zip(centre[..whole].as_chunks::<LANES>().0);
    for ((row, centre), line) in vectors.zip(line[..whole].as_chunks::<LANES>().0) {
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
