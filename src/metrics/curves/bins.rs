//! Probabilities in bins, beside how often they came true.

use super::problem::{Problem, Scratch};
use crate::metrics::options::choices;
use crate::numeric::sort::{order, sort};
use crate::numeric::zeros;
use crate::runtime::chunks::{reduce, task_rows};
use crate::runtime::error::Result;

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
    let sum = |rows| {
        let mut bins = zeros::<Bin>(count, 1)?;
        problem.for_each_block(rows, 0..1, &mut Scratch::default(), |_, scores, positive, weights| {
            for (row, (&score, &positive)) in scores.iter().zip(positive).enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let sample =
                    Bin { positives: f64::from(positive) * weight, probability: score * weight, weight };
                bins[edges.partition_point(|&edge| edge < score)].add(sample);
            }
        })?;
        Ok(bins)
    };
    reduce(rows, task_rows(rows, 4, count), sum, |whole, part| {
        whole.iter_mut().zip(part).for_each(|(whole, part)| whole.add(part))
    })
}

impl Bin {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.positives += other.positives;
        self.probability += other.probability;
        self.weight += other.weight;
    }
}
