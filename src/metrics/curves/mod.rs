//! Curves over all thresholds, and the areas under them. Each is a [`Metric`](crate::Metric) over
//! [`ClassScores`](crate::ClassScores), and keeps every row of its batches.
//!
//! All refuse empty or non-finite input, lengths that disagree, and weights that are all zero.

mod areas;
mod calibration;
mod points;
mod problem;
mod ranked;
mod retained;
mod trapezoid;

pub use crate::metrics::score::Average;
pub use areas::{AveragePrecisionScore, MultiClass, RocAucScore};
pub use calibration::{BinStrategy, CalibrationCurve};
pub use points::{
    ConfusionMatrixAtThresholds, DetCurve, PrecisionRecallCurve, RocCurve, metric_at_thresholds,
};
pub use retained::RetainedScores;
pub use trapezoid::auc;
