//! The options that scikit-learn's signatures default to, where those are not Rust's own defaults.

use crate::metrics::agreement::{HomogeneityCompletenessVMeasure, VMeasureScore};
use crate::metrics::classification::*;
use crate::metrics::curves::{AveragePrecisionScore, CalibrationCurve, RocAucScore, RocCurve};
use crate::metrics::probability::{LogLoss, TopKAccuracyScore};
use crate::metrics::ranking::DcgScore;
use crate::metrics::regression::{D2PinballScore, ExplainedVarianceScore, MeanPinballLoss, R2Score};

/// Fields after the `;` take their type's default.
macro_rules! defaults {
    ($($name:ident { $($field:ident: $value:expr),* $(; $($rest:ident),*)? })*) => {$(
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $value,)* $($($rest: Default::default()),*)? }
            }
        }
    )*};
}

defaults! {
    R2Score { force_finite: true; multioutput }
    ExplainedVarianceScore { force_finite: true; multioutput }
    MeanPinballLoss { alpha: 0.5; multioutput }
    D2PinballScore { alpha: 0.5; multioutput }
    VMeasureScore { beta: 1.0 }
    HomogeneityCompletenessVMeasure { beta: 1.0 }
    AccuracyScore { normalize: true }
    ZeroOneLoss { normalize: true }
    CohenKappaScore { replace_undefined_by: f64::NAN; labels, weights }
    ClassLikelihoodRatios { replace_undefined_by: [f64::NAN; 2]; labels }
    PrecisionRecallFscoreSupport { beta: 1.0, averaging: Average::None.into(), warn_for: [true; 3] }
    ClassificationReport { digits: 2; labels, target_names, zero_division }
    LogLoss { normalize: true; labels }
    TopKAccuracyScore { k: 2, normalize: true; labels }
    RocAucScore { average: Average::Macro; max_fpr, multi_class, labels }
    AveragePrecisionScore { average: Average::Macro, pos_label: 1.into() }
    RocCurve { drop_intermediate: true; pos_label }
    CalibrationCurve { n_bins: 5; pos_label, strategy }
    DcgScore { log_base: 2.0; k, ignore_ties }
}
