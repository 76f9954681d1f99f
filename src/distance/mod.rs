//! Distances between rows, shared by the silhouette and [`pairwise_distances`].

mod pairwise;
mod points;
pub(crate) mod sparse;

pub use pairwise::{DistanceMatrix, pairwise_distances};
pub(crate) use points::{Packer, Points, Precision, Transform};

use crate::numeric::tiles::Norm;
use crate::runtime::error::{Error, Result};

/// A Minkowski distance is up to `dims^(1/p)` times the largest difference. This bounds that factor's logarithm.
const LARGEST_GROWTH: f64 = 600.0;

/// How far apart two rows are.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Distance {
    /// `sqrt(sum (x - y)^2)`.
    #[default]
    Euclidean,
    /// `sum (x - y)^2`.
    SquaredEuclidean,
    /// `sum |x - y|`.
    Manhattan,
    /// `max |x - y|`.
    Chebyshev,
    /// `(sum |x - y|^p)^(1/p)`, for `p > 0`.
    Minkowski(f64),
    /// `1 - x.y / (|x| |y|)`. A row of zeros is at distance 1 from every other row.
    Cosine,
    /// The cosine distance after subtracting each row's mean. Constant rows are refused.
    Correlation,
    /// The matrix already holds the distances.
    Precomputed,
}

impl Distance {
    /// The norm of the differences between transformed rows; `None` if there is nothing to compute.
    /// Between unit rows, the squared norm is twice the cosine distance.
    pub(crate) fn parts(self, dims: usize) -> Result<Option<(Norm, Transform)>> {
        let norm = match self {
            Self::Precomputed => return Ok(None),
            Self::Cosine => return Ok(Some((Norm::Squared, Transform::Unit))),
            Self::Correlation => return Ok(Some((Norm::Squared, Transform::CentredUnit))),
            Self::SquaredEuclidean => Norm::Squared,
            Self::Euclidean | Self::Minkowski(2.0) => Norm::Euclidean,
            Self::Manhattan | Self::Minkowski(1.0) => Norm::Manhattan,
            Self::Chebyshev | Self::Minkowski(f64::INFINITY) => Norm::Chebyshev,
            Self::Minkowski(power) if power > 0.0 && (dims as f64).ln() > LARGEST_GROWTH * power => {
                return Err(Error::parameter("p", "large enough that distances do not overflow", power));
            }
            Self::Minkowski(power) if power > 0.0 => Norm::Minkowski(power),
            Self::Minkowski(power) => return Err(Error::parameter("p", "positive", power)),
        };
        Ok(Some((norm, Transform::Scale(1.0))))
    }
}
