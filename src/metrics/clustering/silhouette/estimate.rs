//! The score of one or more labelings to a given accuracy, from data that is all here.

use super::clusters::Clusters;
use super::job::{Stage, pair_cycles};
use super::labelings::values_of_each;
use super::predictor::{ClusterShapes, PredictedValues, RowChunk};
use super::report::{SilhouetteEstimate, mean_of_scored};
use super::sampler::{Sampler, SamplerStep, Sampling};
use super::sorted_axes;
use super::source::DistanceSource;
use crate::distance::{Distance, Points};
use crate::input::Matrix;
use crate::numeric::tiles::Norm;
use crate::runtime::error::Result;

/// The passes of the predictor cost about this many pairs a row, and three more for each cluster.
const PREDICTOR_PAIRS: usize = 100;

/// The scores, exact if `sampling` is `None` or if that costs less.
pub fn scores_of_each(
    source: DistanceSource<'_>,
    labelings: &[&Clusters<'_>],
    sampling: Option<Sampling>,
    seed: u64,
) -> Result<Vec<SilhouetteEstimate>> {
    let exact = |labelings: &[&Clusters<'_>], stage| -> Result<Vec<SilhouetteEstimate>> {
        let score = |values: Vec<f64>| SilhouetteEstimate {
            estimate: mean_of_scored(values.into_iter()),
            standard_error: 0.0,
        };
        Ok(values_of_each(source, labelings, None, stage)?.into_iter().map(score).collect())
    };
    let Some(sampling) = sampling else { return exact(labelings, Stage::WHOLE) };
    let is_cheap = labelings
        .iter()
        .map(|clusters| is_exact_cheaper(source, clusters, sampling))
        .collect::<Result<Vec<_>>>()?;
    let [cheap, sampled] = [true, false].map(|wanted| {
        labelings
            .iter()
            .zip(&is_cheap)
            .filter(|(_, cheap)| **cheap == wanted)
            .map(|(clusters, _)| *clusters)
            .collect::<Vec<_>>()
    });
    let mut done = cheap.len() as f64 / labelings.len() as f64;
    let (mut cheap, mut estimates) = (exact(&cheap, Stage::WHOLE.part(0.0, done))?.into_iter(), vec![]);
    if !sampled.is_empty() {
        let predictions =
            sampled.iter().map(|clusters| predict(source, clusters, sampling)).collect::<Result<_>>()?;
        let mut sampler = Sampler::new(predictions, sampling, seed)?;
        // The rounds to come are unknown: the first is mostly a trial, and the second mostly the last.
        let mut shares = std::iter::once(if matches!(sampling, Sampling::Rows(_)) { 1.0 } else { 0.2 })
            .chain(std::iter::repeat(0.9));
        estimates = loop {
            let start = done;
            done += (1.0 - done) * shares.next().unwrap_or(0.0);
            let stage = Stage::WHOLE.part(start, done);
            match sampler.step()? {
                SamplerStep::Measure(rows) => {
                    sampler.record(&values_of_each(source, &sampled, Some(&rows), stage)?)?
                }
                SamplerStep::ScoreAll => break exact(&sampled, Stage::WHOLE.part(start, 1.0))?,
                SamplerStep::Done(estimates) => break estimates,
            }
        };
    }
    let mut estimates = estimates.into_iter();
    Ok(is_cheap
        .into_iter()
        .filter_map(|is_cheap| if is_cheap { cheap.next() } else { estimates.next() })
        .collect())
}

fn is_exact_cheaper(source: DistanceSource<'_>, clusters: &Clusters<'_>, sampling: Sampling) -> Result<bool> {
    let (rows, has_tolerance) = (clusters.order.len(), matches!(sampling, Sampling::Tolerance(_)));
    let sample = sampling.first_rows(true)?;
    let DistanceSource::Rows(x, distance) = source else { return Ok(sample >= rows) };
    let dims = x.shape().1;
    // Checking a precomputed matrix reads it once, and so does scoring it.
    let Some((norm, _)) = distance.parts(dims)? else { return Ok(has_tolerance || sample >= rows) };
    let is_dense = matches!(x, Matrix::Dense(_));
    let by_sample = sample as f64 * rows as f64 * pair_cycles::<f64>(dims);
    let by_axes =
        is_dense && sorted_axes::applies(norm, dims) && sorted_axes::cycles(clusters, dims) < by_sample;
    let by_pairs = rows as f64 / 2.0 * if is_dense { clusters.share_of_pairs(norm) } else { 1.0 };
    let is_small =
        has_tolerance && by_pairs < (sample + PREDICTOR_PAIRS + 2 * clusters.len().min(sample)) as f64;
    Ok(norm == Norm::Squared || by_axes || is_small || sample >= rows)
}

fn predict(
    source: DistanceSource<'_>,
    clusters: &Clusters<'_>,
    sampling: Sampling,
) -> Result<PredictedValues> {
    if let DistanceSource::Rows(Matrix::Dense(values), distance) = source {
        if distance == Distance::Precomputed {
            values.largest_magnitude(clusters.name)?;
        }
        // Predicting takes each row's distance to every centroid, which must not dwarf the sample.
        if clusters.len() <= 4 * sampling.first_rows(true)?.max(64)
            && let Some(chunk) = RowChunk::new(values, &clusters.of_row, clusters.len(), distance)?
        {
            let mut shapes = ClusterShapes::new(clusters.centroids(&Points::plain(clusters.name, values))?)?;
            shapes.merge(&chunk.spreads(&shapes)?)?;
            return chunk.predict(&shapes);
        }
    }
    PredictedValues::absent(&clusters.of_row, &clusters.sizes)
}
