//! Curves over all thresholds, and the areas under them. Each is a [`Metric`](crate::Metric) over
//! [`ClassScores`](crate::ClassScores), and keeps every row of its batches.
//!
//! All refuse empty or non-finite input, lengths that disagree, and weights that are all zero.

mod area;
mod average_precision;
mod bins;
mod calibration;
mod calibration_error;
mod points;
mod problem;
mod ranked;
mod roc_auc;
mod sweeps;
mod thresholds;
mod trapezoid;

pub use average_precision::AveragePrecisionScore;
pub use bins::BinStrategy;
pub use calibration::{Calibration, CalibrationCurve};
pub use calibration_error::ExpectedCalibrationError;
pub use points::{Det, DetCurve, PrecisionRecall, PrecisionRecallCurve, Roc, RocCurve};
pub use roc_auc::{MultiClass, RocAucScore};
pub use thresholds::{ConfusionMatrixAtThresholds, ThresholdCounts, metric_at_thresholds};
pub use trapezoid::auc;

pub use crate::metrics::score::Average;
