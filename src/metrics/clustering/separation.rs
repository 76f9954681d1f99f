//! Each cluster's worst ratio of spread to separation.
//!
//! With many clusters, the distance kernels first measure between the centroids' `high` parts. That bounds each
//! ratio, and only the pairs that could be a cluster's worst are measured in full.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};

use crate::distance::{Distance, DistanceMatrix, pairwise_distances};
use crate::numeric::panels::Float;
use crate::numeric::simd::vectorised;
use crate::numeric::wide::Wide;
use crate::numeric::{collected, grown};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{pieces, reduce};
use crate::runtime::error::Result;
use crate::statistics::centroids::Centroids;

/// Separations that are held at once, unless that leaves too few rows to make up for packing all centroids.
const HELD_PAIRS: usize = 1 << 20;
const LEAST_ROWS: usize = 96;

#[derive(Default)]
pub struct Ratios {
    /// The sum over clusters of the largest ratio below the limit.
    pub sum: f64,
    pub skipped: bool,
}

impl Ratios {
    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.skipped |= other.skipped;
    }
}

pub fn worst_ratios(centroids: &Centroids, spreads: &[Wide], limit: f64) -> Result<Ratios> {
    let (clusters, job) = (centroids.len(), Job { centroids, spreads, limit });
    // With few clusters, screening costs more than the pairs that it spares.
    if clusters < 6 || clusters * clusters * (centroids.dims + 32) < 1 << 15 {
        return job.ratios(0..clusters, None);
    }
    let (mut screen, mut ratios) = (Screen::new(centroids, spreads)?, Ratios::default());
    for rows in pieces(0..clusters, (HELD_PAIRS / clusters).max(LEAST_ROWS)) {
        screen.measure(centroids, rows.clone())?;
        ratios.add(job.ratios(rows, Some(&screen))?);
    }
    Ok(ratios)
}

struct Job<'a> {
    centroids: &'a Centroids,
    spreads: &'a [Wide],
    limit: f64,
}

impl Job<'_> {
    fn ratios(&self, rows: Range<usize>, screen: Option<&Screen>) -> Result<Ratios> {
        let Self { centroids, spreads, limit } = *self;
        let summarise = |part: Range<usize>| {
            let (mut ratios, mut bounds) = (Ratios::default(), vec![]);
            checkpoint()?;
            vectorised!(simd => for cluster in rows.start + part.start..rows.start + part.end {
                let likeliest = screen.map(|screen| screen.bound(cluster, grown(&mut bounds, centroids.len())));
                let mut worst: f64 = 0.0;
                for other in likeliest.into_iter().chain((0..centroids.len()).filter(|&other| Some(other) != likeliest)) {
                    if other == cluster || bounds.get(other).is_some_and(|&bound| bound < worst) {
                        continue;
                    }
                    let separation = centroids.place(cluster).squared_distance(simd, centroids.place(other)).sqrt();
                    match ((spreads[cluster] + spreads[other]) / separation).value() {
                        ratio if ratio < limit => worst = worst.max(ratio),
                        _ => ratios.skipped = true,
                    }
                }
                ratios.sum += worst;
            });
            Ok(ratios)
        };
        let chunk = (1 << 18) / (centroids.len() * (centroids.dims + 32)) + 1;
        reduce(rows.len(), chunk, summarise, Ratios::add)
    }
}

struct Screen {
    /// A positive upper bound on each cluster's spread.
    spreads: Vec<f64>,
    /// An upper bound on the length of each centroid's `low` part.
    slack: Vec<f64>,
    first_row: usize,
    separations: Array2<f64>,
}

impl Screen {
    fn new(centroids: &Centroids, spreads: &[Wide]) -> Result<Self> {
        let largest =
            |low: &[f64]| vectorised!(_ => low.iter().fold(0, |most, value| value.abs().to_bits().max(most)));
        let length = |low| f64::from_bits(largest(low)) * centroids.dims as f64 + f64::MIN_POSITIVE;
        Ok(Self {
            spreads: collected(
                spreads.len(),
                spreads.iter().map(|spread| spread.value() + f64::MIN_POSITIVE),
            )?,
            slack: collected(spreads.len(), centroids.low.chunks(centroids.dims).map(length))?,
            first_row: 0,
            separations: Array2::default((0, 0)),
        })
    }

    fn measure(&mut self, centroids: &Centroids, rows: Range<usize>) -> Result<()> {
        let all =
            ArrayView2::from_shape((centroids.len(), centroids.dims), &centroids.high).expect("a row each");
        let others = (rows.len() < centroids.len()).then(|| all.into());
        self.first_row = rows.start;
        match pairwise_distances(all.slice(s![rows, ..]), others, Distance::Euclidean)? {
            DistanceMatrix::F64(separations) => self.separations = separations,
            DistanceMatrix::F32(_) => unreachable!("centroids are float64"),
        }
        Ok(())
    }

    /// Writes a bound on the ratio with each cluster, and returns the cluster with the highest.
    #[inline(always)]
    fn bound(&self, cluster: usize, bounds: &mut [f64]) -> usize {
        let (spread, slack) = (self.spreads[cluster], self.slack[cluster]);
        let separations = self.separations.row(cluster - self.first_row).to_slice().expect("row-major");
        let others = separations.iter().zip(self.spreads.iter().zip(&self.slack));
        for (bound, (separation, (their_spread, their_slack))) in bounds.iter_mut().zip(others) {
            let least = separation.min(f64::MAX) * (1.0 - f64::DISTANCE_ERROR) - (slack + their_slack);
            *bound = (spread + their_spread) / if least > 0.0 { least } else { 0.0 };
        }
        bounds[cluster] = 0.0;
        // The bits of floats that are not negative sort as they do, and their maximum is taken in vectors.
        let highest = bounds.iter().fold(0, |most, bound| bound.to_bits().max(most));
        bounds.iter().position(|bound| bound.to_bits() == highest).unwrap_or(cluster)
    }
}
