//! Probabilities in bins, beside how often they came true.

use super::problem::{Problem, Scratch};
use crate::metrics::options::choices;
use crate::numeric::simd::vectorised;
use crate::numeric::sort::{order, sort};
use crate::numeric::{grown, zeros};
use crate::runtime::chunks::{reduce, task_rows};
use crate::runtime::error::Result;

const FEW_BINS: usize = 32;

/// Where the edges of the bins lie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinStrategy {
    /// Equally far apart.
    #[default]
    Uniform,
    /// So that bins hold about equally many samples.
    Quantile,
}

choices!(BinStrategy { "uniform" => Uniform, "quantile" => Quantile });

/// The weighted sums of one bin.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Bin {
    pub positives: f64,
    pub probability: f64,
    pub weight: f64,
}

/// The greatest number that stands for `step / steps`: as a quotient, as a multiple of `1 / steps`, or in
/// the type of the scores. A score that was meant to be the edge must not lie above it.
fn uniform_edge(step: usize, steps: usize, epsilon: f64) -> f64 {
    let edge = step as f64 / steps as f64;
    let spacing = libm::scalbn(epsilon, libm::ilogb(edge));
    edge.max(step as f64 * (steps as f64).recip()).max((edge / spacing).round_ties_even() * spacing)
}

/// Each edge is the greatest score at or below its percentile, so that no interpolation can round it.
fn quantile_edges(problem: &Problem<'_>, edges: &mut [f64]) -> Result<()> {
    let (mut scores, bins) = (problem.scores.to_vec()?, edges.len() + 1);
    let Some(weights) = problem.weights.0 else {
        // Floats without a sign order as their bits do.
        scores.iter_mut().for_each(|score| *score = score.abs());
        sort(bytemuck::cast_slice_mut(&mut scores))?;
        let last = scores.len() as u128 - 1;
        edges
            .iter_mut()
            .zip(1..)
            .for_each(|(edge, step)| *edge = scores[(last * step / bins as u128) as usize]);
        return Ok(());
    };
    // Whole weights count as repeats. Of others, the least counts as one sample.
    let weights = weights.to_vec()?;
    let least = weights.iter().copied().filter(|&weight| weight > 0.0).fold(f64::INFINITY, f64::min);
    let unit = if weights.iter().all(|weight| weight.fract() == 0.0) { 1.0 } else { least };
    // A smaller unit would move no edge, and the count of units could overflow.
    let unit = weights.iter().fold(unit, |unit, weight| unit.max(weight.abs() * 1e-30));
    let last = weights.iter().map(|weight| weight / unit).sum::<f64>() - 1.0;
    let (mut pending, mut seen) = (edges.iter_mut().zip(1..).peekable(), 0.0);
    for row in order(&scores)? {
        seen += weights[row as usize] / unit;
        while let Some((edge, _)) = pending.next_if(|(_, step)| seen * bins as f64 > last * f64::from(*step))
        {
            *edge = scores[row as usize];
        }
    }
    pending.for_each(|(edge, _)| *edge = 1.0);
    Ok(())
}

/// Counts the edges below each score. With few edges, comparing all in vectors beats searching them.
fn find_bins(edges: &[f64], scores: &[f64], places: &mut [usize]) {
    if edges.len() >= FEW_BINS {
        let found = scores.iter().map(|&score| edges.partition_point(|&edge| edge < score));
        return places.iter_mut().zip(found).for_each(|(place, found)| *place = found);
    }
    places.fill(0);
    vectorised!(_ => for &edge in edges {
        for (place, &score) in places.iter_mut().zip(scores) {
            *place += usize::from(edge < score);
        }
    });
}

/// The bins of one column of probabilities.
pub fn fill(problem: &Problem<'_>, count: usize, strategy: BinStrategy) -> Result<Vec<Bin>> {
    let (mut edges, rows) = (zeros::<f64>(count - 1, 1)?, problem.scores.rows());
    match strategy {
        BinStrategy::Quantile => quantile_edges(problem, &mut edges)?,
        BinStrategy::Uniform => {
            edges
                .iter_mut()
                .zip(1..)
                .for_each(|(edge, step)| *edge = uniform_edge(step, count, problem.scores.epsilon));
        }
    }
    // Additions to one bin would wait for each other, so rows take turns between two copies of a few bins.
    let second = if count <= FEW_BINS { count } else { 0 };
    let sum = |rows| {
        let (mut bins, mut places) = (zeros::<Bin>(count + second, 1)?, vec![]);
        problem.for_each_block(rows, 0..1, &mut Scratch::default(), |_, scores, positive, weights| {
            let (bins, places) = (&mut bins[..], grown(&mut places, scores.len()));
            find_bins(&edges, scores, places);
            for (row, ((&score, &positive), &place)) in scores.iter().zip(positive).zip(&*places).enumerate()
            {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let sample =
                    Bin { positives: f64::from(positive) * weight, probability: score * weight, weight };
                bins[place + row % 2 * second].add(sample);
            }
        })?;
        let (first, copies) = bins.split_at_mut(count);
        add_bins(first, copies);
        bins.truncate(count);
        Ok(bins)
    };
    reduce(rows, task_rows(rows, 4, count), sum, |whole, part| add_bins(whole, &part))
}

fn add_bins(whole: &mut [Bin], part: &[Bin]) {
    whole.iter_mut().zip(part).for_each(|(whole, &part)| whole.add(part));
}

impl Bin {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.positives += other.positives;
        self.probability += other.probability;
        self.weight += other.weight;
    }
}
