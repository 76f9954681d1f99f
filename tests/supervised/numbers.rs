//! Any metric's result as a flat list.

use lodestar_metrics::Score;
use lodestar_metrics::agreement::{SparseCounts, VMeasure};
use lodestar_metrics::classification::{Counts, LikelihoodRatios, PrecisionRecallFscore, Report};
use lodestar_metrics::curves::{Calibration, Det, PrecisionRecall, Roc, ThresholdCounts};
use lodestar_metrics::ndarray::Dimension;

pub trait Numbers {
    fn numbers(self) -> Vec<f64>;
}

macro_rules! numbers {
    ($($output:ty: $value:pat => $numbers:expr,)*) => {$(
        impl Numbers for $output {
            fn numbers(self) -> Vec<f64> {
                let $value = self;
                $numbers
            }
        }
    )*};
}

numbers! {
    f64: value => vec![value],
    LikelihoodRatios: ratios => vec![ratios.positive, ratios.negative],
    VMeasure: scores => vec![scores.homogeneity, scores.completeness, scores.v_measure],
    Score: score => score.values().to_vec(),
    [[u128; 2]; 2]: pairs => pairs.as_flattened().iter().map(|&count| count as f64).collect(),
    SparseCounts: counts => Counts::Whole(counts.to_dense().unwrap()).numbers(),
    Report: report => report.classes.iter().map(|row| row.f1_score).collect(),
    PrecisionRecallFscore: all =>
        [all.precision.numbers(), all.recall.numbers(), all.f_score.numbers(), all.support.unwrap().numbers()].concat(),
    Roc: curve => [curve.false_positive_rates, curve.true_positive_rates, curve.thresholds].concat(),
    PrecisionRecall: curve => [curve.precisions, curve.recalls, curve.thresholds].concat(),
    Det: curve => [curve.false_positive_rates, curve.false_negative_rates, curve.thresholds].concat(),
    Calibration: curve => [curve.positive_shares, curve.mean_probabilities].concat(),
    ThresholdCounts: all =>
        [all.true_negatives, all.false_positives, all.false_negatives, all.true_positives, all.thresholds].concat(),
}

impl<D: Dimension> Numbers for Counts<D> {
    fn numbers(self) -> Vec<f64> {
        match self {
            Self::Whole(counts) => counts.iter().map(|&count| count as f64).collect(),
            Self::Real(sums) => sums.into_iter().collect(),
        }
    }
}
