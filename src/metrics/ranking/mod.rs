//! How well each row's scores order its items. Each is a [`Metric`](crate::Metric) over [`Rankings`].
//!
//! All refuse empty or non-finite input, shapes that disagree, and weights that sum to zero.

mod gain;
mod labels;
mod mean;

pub use gain::{DcgScore, MeanReciprocalRank, NdcgScore};
pub use labels::{CoverageError, LabelRankingAveragePrecisionScore, LabelRankingLoss};

pub use crate::input::Rankings;
