//! Scores of predicted labels. Each is a [`Metric`](crate::Metric) over [`LabelPairs`](crate::LabelPairs).
//!
//! All refuse empty input, missing or fractional labels, lengths that disagree, numbers compared
//! with strings, and weights that are all zero.

mod accuracy;
mod averaging;
mod confusion;
mod counts;
mod kappa;
mod precision;
mod report;

pub use accuracy::*;
pub use averaging::{Averaging, ZeroDivision};
pub use confusion::{
    ClassLikelihoodRatios, ConfusionMatrix, LikelihoodRatios, MultilabelConfusionMatrix, Normalize,
    Replacements,
};
pub use counts::Counts;
pub use kappa::*;
pub use precision::*;
pub use report::*;

pub use crate::metrics::score::Average;
