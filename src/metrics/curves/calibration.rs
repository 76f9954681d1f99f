//! How often a predicted probability comes true.

use super::problem::{Problem, Scratch, check_binary};
use super::retained::RetainedScores;
use crate::input::{ClassScores, Label};
use crate::numeric::sort::sort;
use crate::numeric::zeros;
use crate::runtime::chunks::{reduce, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::retained::from_retained_rows;

/// Where the edges of the bins lie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum BinStrategy {
    /// Equally far apart.
    #[default]
    Uniform,
    /// So that bins hold about equally many samples.
    Quantile,
}

/// The share of positives and the mean probability in each bin that has samples.
///
/// It refuses more than two classes, weights, and probabilities outside [0, 1].
#[derive(Debug, Clone)]
pub struct CalibrationCurve {
    /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
    pub pos_label: Option<Label>,
    /// At least 1. A bin includes its upper edge.
    pub n_bins: usize,
    /// Where the edges lie.
    pub strategy: BinStrategy,
}

impl CalibrationCurve {
    /// The edges between bins, rounded as numpy's `linspace` and `percentile` round them.
    fn edges(&self, problem: &Problem<'_>) -> Result<Vec<f64>> {
        let (mut edges, rows) = (zeros::<f64>(self.n_bins - 1, 1)?, problem.scores.rows());
        edges
            .iter_mut()
            .enumerate()
            .for_each(|(index, edge)| *edge = (index + 1) as f64 * (1.0 / self.n_bins as f64));
        if self.strategy == BinStrategy::Quantile {
            let mut sorted = problem.scores.to_vec()?;
            // Floats without a sign order as their bits do.
            sorted.iter_mut().for_each(|score| *score = score.abs());
            sort(bytemuck::cast_slice_mut(&mut sorted))?;
            for edge in &mut edges {
                let place = (rows - 1) as f64 * (*edge * 100.0 / 100.0);
                let (low, high, part) =
                    (sorted[place as usize], sorted[(place as usize + 1).min(rows - 1)], place.fract());
                *edge =
                    if part < 0.5 { low + (high - low) * part } else { high - (high - low) * (1.0 - part) };
            }
        }
        Ok(edges)
    }

    fn check_batch(&self, data: &ClassScores<'_>) -> Result<()> {
        data.weights.check_absent("a calibration curve")?;
        check_binary(data, &self.pos_label)?;
        data.scores.check_probabilities(data.name)
    }

    fn score(&self, data: &ClassScores<'_>) -> Result<[Vec<f64>; 2]> {
        if self.n_bins == 0 {
            return Err(Error::parameter("n_bins", "at least 1", 0));
        }
        data.weights.check_absent("a calibration curve")?;
        let problem = Problem::for_label(data, self.pos_label.as_ref())?;
        if problem.classes() > 2 {
            return Err(Error::input("y_true", "must have at most two classes for a calibration curve"));
        }
        data.scores.check_probabilities(data.name)?;
        let (edges, rows) = (self.edges(&problem)?, data.scores.rows());
        let count = |rows| {
            let mut bins = zeros::<[f64; 4]>(self.n_bins, 1)?;
            problem.for_each_block(rows, 0..1, &mut Scratch::default(), |_, scores, positive, _| {
                for (&score, &positive) in scores.iter().zip(positive) {
                    let bin = &mut bins[edges.partition_point(|&edge| edge < score)];
                    *bin = [bin[0] + f64::from(positive), bin[1] + score, bin[2] + 1.0, 0.0];
                }
            })?;
            Ok(bins)
        };
        let bins = reduce(rows, task_rows(rows, 4, self.n_bins), count, |whole, part| {
            whole
                .as_flattened_mut()
                .iter_mut()
                .zip(part.as_flattened())
                .for_each(|(whole, part)| *whole += part);
        })?;
        Ok([0, 1].map(|sum| bins.iter().filter(|bin| bin[2] > 0.0).map(|bin| bin[sum] / bin[2]).collect()))
    }
}

from_retained_rows!(ClassScores, RetainedScores: CalibrationCurve => [Vec<f64>; 2] where Self::check_batch);
