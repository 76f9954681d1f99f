//! The Davies-Bouldin index.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::separation::worst_ratios;
use super::{Clustering, check_cluster_count};
use crate::distance::Points;
use crate::input::{Labels, Partition, Values};
use crate::numeric::simd::{LANES, first_lanes, load, vectorised};
use crate::numeric::wide::{UNDERFLOW_RISK, Wide};
use crate::numeric::{collected, reserve, two_sum, zeros};
use crate::runtime::chunks::{reduce, task_rows};
use crate::runtime::error::Result;
use crate::runtime::error::same_size;
use crate::runtime::{Warning, warn};
use crate::statistics::Summed;
use crate::statistics::centroids::{Centroids, Place};
use crate::statistics::cluster_moments::Scatters;
use crate::statistics::clustered_rows::{for_each_block, strip_width};

/// Above this ratio of spread to separation, the rounding of a centroid would show in the score.
const NEARLY_COINCIDENT: f64 = 1e5;
/// Above this ratio, a separation is within the rounding of even a refined centroid.
const COINCIDENT: f64 = 1e27;

/// The mean over clusters of `max_j (s_i + s_j) / |c_i - c_j|`, where `s` is the mean distance to the centroid `c`.
///
/// At least 0, and lower is better. Pairs whose centroids coincide are skipped, with a warning.
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or a number of labels outside `2..n`.
pub fn davies_bouldin_score<'a>(x: impl Into<Values<'a>>, labels: impl Into<Labels<'a>>) -> Result<f64> {
    Clustering::new(x, labels).davies_bouldin()
}

impl Clustering<'_> {
    pub(crate) fn davies_bouldin(&self) -> Result<f64> {
        let (partition, points) = (self.partition()?, Points::plain(self.name, self.features));
        let centroids = Centroids::of(&points, &partition)?;
        check_cluster_count(&centroids.sizes)?;
        let distances = distance_sums(&points, &partition, &centroids)?;
        let index = index(centroids, &distances, |centroids| {
            residual_sums(&points, &partition, centroids).map(Some)
        })?;
        Ok(index.expect("residuals were given"))
    }
}

/// The second pass of Davies-Bouldin over data in batches: sums about the centroids of the first, which
/// is the summary of [`CalinskiHarabaszScore`](super::CalinskiHarabaszScore).
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct CentroidSums {
    distances: Vec<Wide>,
    /// Empty unless asked for.
    residuals: Vec<Residual>,
}

impl CentroidSums {
    /// Adds the sums of another batch.
    pub fn add(&mut self, other: Self) {
        self.distances.iter_mut().zip(other.distances).for_each(|(ours, theirs)| *ours += theirs);
        self.residuals.iter_mut().zip(other.residuals).for_each(|(ours, theirs)| add_residual(ours, theirs));
    }

    /// The sums of one batch. `refine` also takes what tells nearly coincident centroids apart.
    ///
    /// # Errors
    /// If the batch is invalid, or the first pass did not see it.
    pub fn of(first_pass: &Summed<Scatters>, batch: &Clustering<'_>, refine: bool) -> Result<Self> {
        let moments = first_pass.sums()?;
        same_size("columns", ("X", batch.features.columns()), ("the first pass", moments.centroids.dims))?;
        let (partition, points) = (batch.partition()?, Points::plain(batch.name, batch.features));
        let (dims, count) = (moments.centroids.dims, moments.labels.len());
        let place = |label| {
            moments.labels.binary_search(label).map_err(|_| crate::runtime::error::Error::changed("labels"))
        };
        partition.check_room_for_labels(2)?;
        let places = partition.labels().iter().map(place).collect::<Result<Vec<_>>>()?;
        let mut present = Centroids::empty(places.len(), dims)?;
        places
            .iter()
            .enumerate()
            .for_each(|(own, &place)| present.absorb_cluster(own, &moments.centroids, place));
        let mut sums = CentroidSums {
            distances: zeros(count, 1)?,
            residuals: zeros(count, if refine { dims } else { 0 })?,
        };
        places
            .iter()
            .zip(distance_sums(&points, &partition, &present)?)
            .for_each(|(&place, sum)| sums.distances[place] = sum);
        if refine {
            for (place, residuals) in
                places.iter().zip(residual_sums(&points, &partition, &present)?.chunks(dims))
            {
                sums.residuals[place * dims..][..dims].copy_from_slice(residuals);
            }
        }
        Ok(sums)
    }

    /// The index from the sums of all batches; `None` if they must be taken again with `refine`.
    ///
    /// # Errors
    /// A number of labels outside `2..n`.
    pub fn davies_bouldin(self, first_pass: &Summed<Scatters>) -> Result<Option<f64>> {
        let moments = first_pass.sums()?;
        same_size("clusters", ("the sums", self.distances.len()), ("the first pass", moments.labels.len()))?;
        check_cluster_count(&moments.centroids.sizes)?;
        first_pass.check_room_for_copy()?;
        index(moments.centroids.clone(), &self.distances, |_| {
            Ok(Some(self.residuals).filter(|residuals| !residuals.is_empty()))
        })
    }
}

/// Each cluster's sum of distances to its centroid.
fn distance_sums(points: &Points<'_>, partition: &Partition<'_>, centroids: &Centroids) -> Result<Vec<Wide>> {
    let (rows, dims, clusters) = (partition.rows(), centroids.dims, centroids.len());
    let add = |whole: &mut Vec<Wide>, part: Vec<Wide>| {
        whole.iter_mut().zip(part).for_each(|(whole, part)| *whole += part);
    };
    let of_rows = |rows| {
        let (mut sums, mut wide_sums) = (zeros::<f64>(clusters, 1)?, zeros::<Wide>(clusters, 1)?);
        let ordinary = &mut sums[..];
        for_each_distance(
            (points, partition, centroids),
            [rows, 0..dims],
            #[inline(always)]
            |cluster, squared| match squared {
                Squared::Ordinary(squared) => ordinary[cluster] += squared.sqrt(),
                Squared::Extreme(squared) => wide_sums[cluster] += squared.sqrt(),
            },
        )?;
        wide_sums.iter_mut().zip(sums).for_each(|(wide, sum)| *wide += sum);
        Ok(wide_sums)
    };
    let Some(width) = strip_width(points, clusters) else {
        return reduce(rows, task_rows(rows, dims, clusters), of_rows, add);
    };
    let of_columns = |columns| {
        let mut squares = vec![];
        reserve(&mut squares, rows)?;
        for_each_distance((points, partition, centroids), [0..rows, columns], |_, squared| match squared {
            Squared::Ordinary(squared) => squares.push(squared.into()),
            Squared::Extreme(squared) => squares.push(squared),
        })?;
        Ok(squares)
    };
    let (squares, mut sums) = (reduce(dims, width, of_columns, add)?, zeros::<Wide>(clusters, 1)?);
    for (squared, &cluster) in squares.iter().zip(partition.lend(0..rows, &mut Default::default())) {
        sums[cluster as usize] += squared.sqrt();
    }
    Ok(sums)
}

enum Squared {
    Ordinary(f64),
    /// Zero, or out of float64's range.
    Extreme(Wide),
}

/// Hands `visit` each row's cluster, and its squared distance to the centroid along some columns.
fn for_each_distance(
    (points, partition, centroids): (&Points<'_>, &Partition<'_>, &Centroids),
    [rows, columns]: [Range<usize>; 2],
    mut visit: impl FnMut(usize, Squared),
) -> Result<()> {
    let origin = zeros::<f64>(columns.len(), 1)?;
    for_each_block(&points.strip(columns.clone()), partition, rows, |block, groups| {
        vectorised!(simd => {
            // Locals stay in registers, where what is captured would be read again after each visit.
            let (block, dims, stride) = (block, columns.len(), centroids.dims);
            let (highs, lows) = (&centroids.high[columns.start..], &centroids.low[columns.start..]);
            for (row, &group) in groups.iter().enumerate() {
                let (values, first) = (&block[row * dims..], group as usize * stride);
                let (high, low) = (&highs[first..], &lows[first..]);
                visit(group as usize, match squared_distance(simd, values, Place { high, low }, dims) {
                    squared @ UNDERFLOW_RISK..f64::INFINITY => Squared::Ordinary(squared),
                    _ => {
                        let point = Place { high: &values[..dims], low: &origin };
                        Squared::Extreme(point.wide_squared_distance(Place { high: &high[..dims], low: &low[..dims] }))
                    }
                });
            }
        });
    })
}

/// Between the first `dims` of `values` and of a centroid. The last vector reads on past them, and is masked.
#[inline(always)]
fn squared_distance<S: Simd>(simd: S, values: &[f64], Place { high, low }: Place<'_>, dims: usize) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
    let (whole, mut sum) = (dims / LANES * LANES, zero);
    let centroid = high[..whole].as_chunks::<LANES>().0.iter().zip(low[..whole].as_chunks::<LANES>().0);
    for (values, (high, low)) in values[..whole].as_chunks::<LANES>().0.iter().zip(centroid) {
        let gap = (load(simd, values) - load(simd, high)) - load(simd, low);
        sum = gap.mul_add(gap, sum);
    }
    if whole < dims {
        let gap = (load(simd, &values[whole..]) - load(simd, &high[whole..])) - load(simd, &low[whole..]);
        sum += first_lanes(simd, dims - whole).select(gap * gap, zero);
    }
    sum.reduce_sum()
}

/// A sum in twice float64's precision.
type Residual = [f64; 2];

fn add_residual(total: &mut Residual, [high, low]: Residual) {
    let (sum, lost) = two_sum(total[0], high);
    *total = [sum, total[1] + (lost + low)];
}

/// The sum of `x - centroid.high` for each cluster and coordinate.
fn residual_sums(
    points: &Points<'_>,
    partition: &Partition<'_>,
    centroids: &Centroids,
) -> Result<Vec<Residual>> {
    let (rows, dims) = (partition.rows(), centroids.dims);
    let summarise = |rows| {
        let mut sums = zeros::<Residual>(centroids.len(), dims)?;
        for_each_block(points, partition, rows, |block, groups| {
            for (row, &group) in block.chunks_exact(dims).zip(groups) {
                let first = group as usize * dims;
                for ((sum, value), high) in sums[first..].iter_mut().zip(row).zip(&centroids.high[first..]) {
                    add_residual(sum, two_sum(*value, -high).into());
                }
            }
        })?;
        Ok(sums)
    };
    reduce(rows, task_rows(rows, dims, centroids.high.len()), summarise, |whole, part| {
        whole.iter_mut().zip(part).for_each(|(whole, part)| add_residual(whole, part));
    })
}

/// `residuals` is asked for only if two centroids nearly coincide; without them there is then no result.
fn index(
    mut centroids: Centroids,
    distances: &[Wide],
    residuals: impl FnOnce(&Centroids) -> Result<Option<Vec<Residual>>>,
) -> Result<Option<f64>> {
    let spreads = distances.iter().zip(&centroids.sizes).map(|(&sum, &size)| sum / size as f64);
    let spreads = collected(distances.len(), spreads)?;
    let mut ratios = worst_ratios(&centroids, &spreads, NEARLY_COINCIDENT)?;
    if ratios.skipped {
        let Some(residuals) = residuals(&centroids)? else { return Ok(None) };
        for (at, [high, low]) in residuals.into_iter().enumerate() {
            if (high + low).is_finite() {
                centroids.low[at] = (high + low) / centroids.sizes[at / centroids.dims] as f64;
            }
        }
        ratios = worst_ratios(&centroids, &spreads, COINCIDENT)?;
    }
    if ratios.skipped {
        warn(Warning::CoincidentCentroids);
    }
    Ok(Some(ratios.sum / centroids.len() as f64))
}
