//! How well each row's scores order its items. Each is a [`Metric`](crate::Metric) over [`Rankings`].
//!
//! All refuse empty or non-finite input, shapes that disagree, and weights that sum to zero.

/// Implements a metric that is the weighted mean of a [`rows::RowScore`].
macro_rules! mean_over_rows {
    ($($name:ty: $scorer:expr),* $(,)?) => {$(
        impl $crate::Metric for $name {
            type Data<'a> = $crate::metrics::ranking::Rankings<'a>;
            type Summary = $crate::metrics::ranking::RowMean;
            type Output = f64;

            fn summarise(&self, data: &Self::Data<'_>) -> $crate::Result<Self::Summary> {
                let scorer: fn(&Self, usize) -> $crate::Result<_> = $scorer;
                Self::Summary::of(data, &scorer(self, data.scores.columns())?)
            }

            fn finish(&self, mean: &Self::Summary) -> $crate::Result<f64> {
                mean.value()
            }
        }
    )*};
}

mod gain;
mod labels;
mod ranks;
mod rows;

pub use gain::{DcgScore, MeanReciprocalRank, NdcgScore};
pub use labels::{CoverageError, LabelRankingAveragePrecisionScore, LabelRankingLoss};
pub use rows::{Rankings, RowMean};
