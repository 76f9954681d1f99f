//! Distances between rows, shared by the silhouette and [`pairwise_distances`].

mod few_sparse;
mod fitting;
mod normalisation;
mod output;
mod pairwise;
mod points;
mod precision;
mod sample;
mod single;
pub(crate) mod sparse;
mod streamed;
#[cfg(test)]
mod tests;
mod tiled;
mod transform;

pub use pairwise::{DistanceMatrix, pairwise_distances};
pub(crate) use points::{Packer, Points};
pub(crate) use precision::Precision;
pub(crate) use streamed::among_deep_rows;
pub(crate) use transform::Transform;

use crate::numeric::norm::{Boolean, Formula};
use crate::numeric::tiles::Norm;
use crate::runtime::error::{Error, Result};

/// A Minkowski distance is up to `dims^(1/p)` times the largest difference. This bounds that factor's logarithm.
const LARGEST_GROWTH: f64 = 600.0;

/// How far apart two rows are.
///
/// The boolean distances read any value but 0 as true. Of two rows' columns, `t` are true in both, `f` in
/// neither, and `u = u1 + u2` in only the first or the second. Where a formula gives 0 / 0,
/// [`pairwise_distances`] holds NaN and the silhouette counts the rows, which are equal, as 0 apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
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
    /// `sum |x - y| / (|x| + |y|)`, to which two zeros add nothing.
    Canberra,
    /// `sum |x - y| / sum |x + y|`.
    BrayCurtis,
    /// The angle between two places on a sphere, each a latitude and a longitude in radians.
    Haversine,
    /// The share of columns that differ.
    Hamming,
    /// `u / (t + u)`, and 0 between rows of zeros.
    Jaccard,
    /// `u / (2 t + u)`.
    Dice,
    /// `2 u / (t + f + 2 u)`.
    RogersTanimoto,
    /// `2 u / (t + 2 u)`.
    SokalSneath,
    /// `2 u1 u2 / (t f + u1 u2)`, and 0 if `u1 u2` is.
    Yule,
}

/// By scipy's or scikit-learn's name. Minkowski's needs its power, and has no name.
impl std::str::FromStr for Distance {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "euclidean" | "l2" => Self::Euclidean,
            "sqeuclidean" => Self::SquaredEuclidean,
            "manhattan" | "cityblock" | "l1" => Self::Manhattan,
            "chebyshev" => Self::Chebyshev,
            "cosine" => Self::Cosine,
            "correlation" => Self::Correlation,
            "precomputed" => Self::Precomputed,
            "canberra" => Self::Canberra,
            "braycurtis" => Self::BrayCurtis,
            "haversine" => Self::Haversine,
            "hamming" | "matching" => Self::Hamming,
            "jaccard" => Self::Jaccard,
            "dice" => Self::Dice,
            "rogerstanimoto" => Self::RogersTanimoto,
            "sokalsneath" => Self::SokalSneath,
            "yule" => Self::Yule,
            _ => return Err(Error::parameter("metric", "the name of a distance", name)),
        })
    }
}

impl Distance {
    /// The norm of the differences between transformed rows; `None` if there is nothing to compute.
    /// Between unit rows, the squared norm is twice the cosine distance.
    pub(crate) fn parts(self, dims: usize) -> Result<Option<(Norm, Transform)>> {
        let formula = |formula, transform| Ok(Some((Norm::Formula(formula), transform)));
        let boolean = |kind| formula(Formula::Boolean(kind, dims), Transform::Bits);
        let norm = match self {
            Self::Canberra => return formula(Formula::Canberra, Transform::Ratios),
            Self::BrayCurtis => return formula(Formula::BrayCurtis, Transform::Ratios),
            Self::Haversine if dims == 2 => return formula(Formula::Haversine, Transform::Sphere),
            Self::Haversine => {
                let reason =
                    format!("must have 2 columns for haversine, a latitude and a longitude, not {dims}");
                return Err(Error::input("X", reason));
            }
            Self::Hamming => return formula(Formula::Hamming(dims), Transform::Categories),
            Self::Jaccard => return boolean(Boolean::Jaccard),
            Self::Dice => return boolean(Boolean::Dice),
            Self::RogersTanimoto => return boolean(Boolean::RogersTanimoto),
            Self::SokalSneath => return boolean(Boolean::SokalSneath),
            Self::Yule => return boolean(Boolean::Yule),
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
