//! How often a predicted probability comes true.

use super::bins::{self, Bin, BinStrategy};
use super::problem::{Problem, check_binary};
use crate::input::{ArgumentNames, ClassScores, Label};
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::runtime::error::{Error, Result};
use crate::statistics::retained::{AllScores, RetainedScores};

/// A calibration curve, with a point for each bin that has samples.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The share of positives.
    pub positive_shares: Vec<f64>,
    /// The mean predicted probability.
    pub mean_probabilities: Vec<f64>,
}

fn check_data(data: &ClassScores<'_>, classes: usize) -> Result<()> {
    data.weights.check_absent("a calibration curve")?;
    if classes > 2 {
        return Err(Error::input("y_true", "must have at most two classes for a calibration curve"));
    }
    data.scores.check_probabilities("y_prob")
}

metric! {
    /// The calibration curve. It refuses more than two classes, weights, and probabilities outside [0, 1].
    CalibrationCurve {
        /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
        pos_label: Option<Label> = None,
        /// At least 1. A bin includes its upper edge.
        n_bins: usize = 5,
        /// Where the edges lie.
        strategy: BinStrategy = BinStrategy::Uniform,
    }: "calibration_curve" -> Calibration;
    statistic: AllScores = |_| AllScores;
    of_rows: |metric, data| {
        let problem = Problem::for_label(data, metric.pos_label.as_ref())?;
        check_data(data, problem.classes())?;
        let bins = bins::fill(&problem, metric.n_bins, metric.strategy)?;
        let means = |bin: &Bin| (bin.positives / bin.weight, bin.probability / bin.weight);
        let (positive_shares, mean_probabilities) = bins.iter().filter(|bin| bin.weight > 0.0).map(means).unzip();
        Ok(Calibration { positive_shares, mean_probabilities })
    };

    const TAKES_WEIGHTS: bool = false;

    fn check(&self) -> Result<()> {
        require(self.n_bins >= 1, "n_bins", "at least 1", self.n_bins)
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", "y_prob"]
    }

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        check_binary(earlier, batch, &self.pos_label).and(check_data(&batch.view(), batch.classes_with(earlier).len()))
    }
}
