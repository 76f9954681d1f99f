//! Each cluster's size, centroid and scatter, in one pass.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use ndarray::{ArrayViewMut2, Axis, aview1};

use super::clustered_rows::{for_each_block, strip_width};
use crate::distance::{Points, Transform};
use crate::input::Partition;
use crate::numeric::simd::{LANES, first_lanes, load, vectorised};
use crate::numeric::wide::{SAFE_FACTOR, UNDERFLOW_RISK, Wide};
use crate::numeric::{aligned, two_sum, zeros};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};

/// A point in two parts, `high + low`, so that a large offset rounds nothing away.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub high: &'a [f64],
    pub low: &'a [f64],
}

impl Place<'_> {
    #[inline(always)]
    pub fn squared_distance<S: Simd>(self, simd: S, other: Self) -> Wide {
        let (dims, mut sum) = (self.high.len(), f64x8::splat(simd, 0.0));
        let parts = [self.high, &other.high[..dims], &self.low[..dims], &other.low[..dims]];
        let whole = dims / LANES * LANES;
        for dim in (0..whole).step_by(LANES) {
            sum = add_squared_gap(simd, parts, dim..dim + LANES, sum);
        }
        if whole < dims {
            sum = add_squared_gap(simd, parts, whole..dims, sum);
        }
        match sum.reduce_sum() {
            sum @ UNDERFLOW_RISK..f64::INFINITY => sum.into(),
            _ => self.wide_squared_distance(other),
        }
    }

    #[cold]
    pub fn wide_squared_distance(self, other: Self) -> Wide {
        if self.high == other.high && self.low == other.low {
            return Wide::ZERO;
        }
        let gap =
            |dim: usize| (Wide::from(self.high[dim]) - other.high[dim]) + (self.low[dim] - other.low[dim]);
        (0..self.high.len()).map(gap).map(|gap| gap * gap).sum()
    }
}

#[inline(always)]
fn add_squared_gap<S: Simd>(simd: S, parts: [&[f64]; 4], dims: Range<usize>, sum: f64x8<S>) -> f64x8<S> {
    let gap = (load(simd, &parts[0][dims.clone()]) - load(simd, &parts[1][dims.clone()]))
        + (load(simd, &parts[2][dims.clone()]) - load(simd, &parts[3][dims]));
    gap.mul_add(gap, sum)
}

#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Centroids {
    pub dims: usize,
    pub sizes: Vec<usize>,
    pub high: Vec<f64>,
    pub low: Vec<f64>,
    /// The sum of squared distances to the centroid.
    pub scatter: Vec<Wide>,
}

impl Centroids {
    pub fn empty(clusters: usize, dims: usize) -> Result<Self> {
        let (high, low) = (zeros(clusters, dims)?, zeros(clusters, dims)?);
        Ok(Self { dims, sizes: zeros(clusters, 1)?, high, low, scatter: zeros(clusters, 1)? })
    }

    pub fn of(points: &Points<'_>, partition: &Partition<'_>) -> Result<Self> {
        let Some(width) = strip_width(points, partition.sizes.len()) else {
            return Self::by_rows(points, partition);
        };
        Self::by_strips(points, partition, width).or_else(|error| match error {
            // Its place is counted from the strip's first column.
            Error::NotFinite { .. } => points.values.check_finite(points.name).and(Err(error)),
            _ => Err(error),
        })
    }

    fn by_strips(points: &Points<'_>, partition: &Partition<'_>, width: usize) -> Result<Self> {
        let (clusters, dims) = (partition.sizes.len(), points.dims());
        let mut whole = Self::empty(clusters, dims)?;
        let [mut high, mut low] = [&mut whole.high, &mut whole.low]
            .map(|part| ArrayViewMut2::from_shape((clusters, dims), part).expect("allocated for this shape"));
        let places = high.axis_chunks_iter_mut(Axis(1), width).zip(low.axis_chunks_iter_mut(Axis(1), width));
        let strips = runtime::map(
            pieces(0..dims, width).zip(places),
            || (),
            |(), (columns, (mut high, mut low))| {
                let strip = Self::by_rows(&points.strip(columns), partition)?;
                for cluster in 0..clusters {
                    high.row_mut(cluster).assign(&aview1(strip.place(cluster).high));
                    low.row_mut(cluster).assign(&aview1(strip.place(cluster).low));
                }
                Ok((strip.sizes, strip.scatter))
            },
        )?;
        for (sizes, scatter) in strips {
            whole.scatter.iter_mut().zip(scatter).for_each(|(whole, part)| *whole += part);
            whole.sizes = sizes;
        }
        Ok(whole)
    }

    fn by_rows(points: &Points<'_>, partition: &Partition<'_>) -> Result<Self> {
        let (rows, dims, clusters) = (partition.rows(), points.dims(), partition.sizes.len());
        let summarise = |rows: Range<usize>| {
            let mut sums = PivotSums::new(clusters, dims)?;
            for_each_block(points, partition, rows.clone(), |block, groups| {
                vectorised!(simd => sums.add(simd, block, groups));
            })?;
            let mut centroids = Self::empty(clusters, dims)?;
            let in_range = match sums.finish(&mut centroids) {
                Scatter::Ordinary => true,
                Scatter::Tiny => points.values.smallest_magnitude(rows.clone(), 0..dims) >= SAFE_FACTOR,
                Scatter::NotFinite => false,
            };
            if in_range { Ok(centroids) } else { Self::row_by_row(points, partition, rows) }
        };
        reduce(rows, task_rows(rows, dims, clusters * dims), summarise, |whole, part| {
            (0..clusters).for_each(|cluster| whole.absorb_cluster(cluster, &part, cluster));
        })
    }

    /// The cold path: names a bad value, or gets by without squaring anything in float64.
    #[cold]
    fn row_by_row(points: &Points<'_>, partition: &Partition<'_>, rows: Range<usize>) -> Result<Self> {
        let (dims, mut finite) = (points.dims(), true);
        let (mut centroids, low) = (Self::empty(partition.sizes.len(), dims)?, vec![0.0; dims]);
        for_each_block(points, partition, rows, |block, groups| {
            finite &= block.iter().all(|value| value.is_finite());
            for (high, &group) in block.chunks_exact(dims).zip(groups) {
                centroids.absorb(group as usize, 1, Place { high, low: &low }, Wide::ZERO);
            }
        })?;
        if !finite {
            points.values.check_finite(points.name)?;
        }
        Ok(centroids)
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    #[inline(always)]
    pub fn place(&self, cluster: usize) -> Place<'_> {
        let dims = cluster * self.dims..(cluster + 1) * self.dims;
        Place { high: &self.high[dims.clone()], low: &self.low[dims] }
    }

    /// The mean squared distance to the centroid.
    pub fn variance(&self, cluster: usize) -> f64 {
        (self.scatter[cluster] / self.sizes[cluster] as f64).value()
    }

    pub fn absorb_cluster(&mut self, cluster: usize, other: &Self, theirs: usize) {
        self.absorb(cluster, other.sizes[theirs], other.place(theirs), other.scatter[theirs]);
    }

    /// Adds a group of points to a cluster (Chan, Golub and LeVeque's update).
    fn absorb(&mut self, cluster: usize, size: usize, place: Place<'_>, scatter: Wide) {
        let (before, dims) = (self.sizes[cluster], cluster * self.dims..(cluster + 1) * self.dims);
        self.sizes[cluster] += size;
        self.scatter[cluster] += scatter;
        if before == 0 {
            self.high[dims.clone()].copy_from_slice(place.high);
            self.low[dims].copy_from_slice(place.low);
        } else if size > 0 {
            let share = size as f64 / (before + size) as f64;
            vectorised!(simd => {
                let gap = self.place(cluster).squared_distance(simd, place);
                self.scatter[cluster] += gap * (before as f64 * share);
                let ours = self.high[dims.clone()].iter_mut().zip(&mut self.low[dims]);
                for ((high, low), (their_high, their_low)) in ours.zip(place.high.iter().zip(place.low)) {
                    // In halves, since the gap between two floats need not be one.
                    let step = ((their_high * 0.5 - *high * 0.5) + (their_low - *low) * 0.5) * share;
                    let (sum, lost) = two_sum(*high * 0.5, *low * 0.5 + step);
                    (*high, *low) = (sum * 2.0, lost * 2.0);
                }
            });
        }
    }

    pub fn remove(&mut self, cluster: usize) {
        self.sizes.remove(cluster);
        self.scatter.remove(cluster);
        for part in [&mut self.high, &mut self.low] {
            part.drain(cluster * self.dims..(cluster + 1) * self.dims);
        }
    }

    /// At least the magnitude of any value of any row, unless that exceeds the largest float.
    pub fn reach(&self) -> f64 {
        let spread = self.scatter.iter().map(|scatter| scatter.sqrt().value()).fold(0.0, f64::max);
        (self.high.iter().map(|value| value.abs()).fold(0.0, f64::max) + spread).min(f64::MAX)
    }

    /// As if every row were multiplied by a power of two.
    pub fn scale(&mut self, factor: f64) {
        self.high.iter_mut().chain(&mut self.low).for_each(|value| *value *= factor);
        self.scatter.iter_mut().for_each(|scatter| *scatter = *scatter * factor * factor);
    }

    /// For each cluster, the unit vector from the centroid of all rows to its own; zero if they coincide.
    pub fn outward_directions(&self) -> Result<Vec<f64>> {
        let (all, mut directions) = (self.pooled()?, zeros::<f64>(self.len(), self.dims)?);
        for (direction, high) in directions.chunks_exact_mut(self.dims).zip(self.high.chunks_exact(self.dims))
        {
            direction
                .iter_mut()
                .zip(high.iter().zip(&all.high))
                .for_each(|(out, (own, all))| *out = own - all);
        }
        Transform::Unit.apply(&mut directions, self.dims);
        Ok(directions)
    }

    /// One cluster of all the centroids, each weighted by its size.
    fn pooled(&self) -> Result<Self> {
        let mut all = Self::empty(1, self.dims)?;
        (0..self.len())
            .for_each(|cluster| all.absorb(0, self.sizes[cluster], self.place(cluster), Wide::ZERO));
        Ok(all)
    }

    /// The scatter between clusters and within them.
    pub fn between_and_within(&self) -> Result<(Wide, Wide)> {
        Ok((self.pooled()?.scatter[0], self.scatter.iter().copied().sum()))
    }
}

enum Scatter {
    Ordinary,
    Tiny,
    NotFinite,
}

/// For each cluster: a vector of summed squares, then a pivot and summed offsets for every eight coordinates.
struct PivotSums {
    dims: usize,
    counts: Vec<usize>,
    /// Has a vector to spare, so that none need straddle two cache lines.
    padded: Vec<[f64; LANES]>,
}

impl PivotSums {
    fn new(clusters: usize, dims: usize) -> Result<Self> {
        let padded = zeros(clusters.saturating_mul(1 + 2 * dims.div_ceil(LANES)).saturating_add(1), 1)?;
        Ok(Self { dims, counts: zeros(clusters, 1)?, padded })
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, block: &[f64], groups: &[u32]) {
        let (dims, vectors, zero) = (self.dims, self.dims.div_ceil(LANES), f64x8::splat(simd, 0.0));
        let last_lanes = first_lanes(simd, dims - (vectors - 1) * LANES);
        let (states, counts) =
            (aligned(self.padded.as_flattened_mut()).as_chunks_mut().0, &mut self.counts[..]);
        for (row, &group) in groups.iter().enumerate() {
            // The last vector reads on into the next row, and is masked.
            let (values, count) = (&block[row * dims..], &mut counts[group as usize]);
            let state = &mut states[group as usize * (1 + 2 * vectors)..][..1 + 2 * vectors];
            if *count & count.wrapping_sub(1) == 0 && !(1..16).contains(count) {
                move_pivot(state, *count, &values[..dims]);
            }
            *count += 1;
            let (squares, pairs) = state.split_at_mut(1);
            let (last, pairs) =
                pairs.as_chunks_mut::<2>().0.split_last_mut().expect("at least one coordinate");
            let mut squared = zero;
            for ([pivot, sum], values) in pairs.iter_mut().zip(values.as_chunks::<LANES>().0) {
                let offset = load(simd, values) - load(simd, pivot);
                (load(simd, sum) + offset).store_array(sum);
                squared = offset.mul_add(offset, squared);
            }
            let offset =
                last_lanes.select(load(simd, &values[(vectors - 1) * LANES..]) - load(simd, &last[0]), zero);
            (load(simd, &last[1]) + offset).store_array(&mut last[1]);
            (load(simd, &squares[0]) + offset.mul_add(offset, squared)).store_array(&mut squares[0]);
        }
    }

    fn finish(mut self, out: &mut Centroids) -> Scatter {
        let (dims, mut verdict) = (self.dims, Scatter::Ordinary);
        let states = aligned(self.padded.as_flattened_mut()).as_chunks::<LANES>().0;
        for (cluster, state) in
            states.chunks(1 + 2 * dims.div_ceil(LANES)).take(self.counts.len()).enumerate()
        {
            let count = self.counts[cluster].max(1) as f64;
            let mut scatter: f64 = state[0].iter().sum();
            for dim in 0..dims {
                let [pivot, sum] = [1, 2].map(|field| state[dim / LANES * 2 + field][dim % LANES]);
                (out.high[cluster * dims + dim], out.low[cluster * dims + dim]) = two_sum(pivot, sum / count);
                scatter -= sum * (sum / count);
            }
            if !scatter.is_finite() {
                return Scatter::NotFinite;
            }
            if scatter < UNDERFLOW_RISK && count > 1.0 {
                verdict = Scatter::Tiny;
            }
            out.scatter[cluster] = scatter.max(0.0).into();
        }
        out.sizes = self.counts;
        verdict
    }
}

/// Starts at the first row, then follows the mean, so that an outlier there costs few digits.
#[cold]
fn move_pivot(state: &mut [[f64; LANES]], count: usize, row: &[f64]) {
    let (squares, pairs) = state.split_at_mut(1);
    for ([pivot, sum], values) in pairs.as_chunks_mut::<2>().0.iter_mut().zip(row.chunks(LANES)) {
        if count == 0 {
            pivot[..values.len()].copy_from_slice(values);
            continue;
        }
        for lane in 0..LANES {
            let moved = pivot[lane] + sum[lane] / count as f64;
            let step = moved - pivot[lane];
            let rest = sum[lane] - step * count as f64;
            squares[0][lane] -= step * (sum[lane] + rest);
            (pivot[lane], sum[lane]) = (moved, rest);
        }
    }
}
