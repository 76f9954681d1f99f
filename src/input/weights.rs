//! Sample weights and weighted means.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Values;
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result, same_size};

/// One weight a row, or none. Kernels find non-finite weights as they read them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Weights<'a>(pub Option<Values<'a>>);

/// What sums of weights are: counts, other integers, or reals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum WeightKind {
    #[default]
    Unit,
    Integer,
    Real,
}

impl Weights<'_> {
    pub const NAME: &'static str = "sample_weight";

    /// Checks the shape against the named number of rows.
    pub fn check_rows(&self, rows: (&'static str, usize)) -> Result<()> {
        let Some(weights) = &self.0 else { return Ok(()) };
        weights.check_one_column(Self::NAME)?;
        same_size("rows", (Self::NAME, weights.rows()), rows)
    }

    pub fn check_finite(&self) -> Result<()> {
        self.0.map_or(Ok(()), |weights| weights.check_finite(Self::NAME))
    }

    /// Refuses the weights if a sum of them is not finite.
    pub fn check_sum(&self, sum: f64) -> Result<()> {
        if sum.is_finite() {
            return Ok(());
        }
        self.check_finite()?;
        Err(Error::input(Self::NAME, "sums to more than a float64 holds"))
    }

    pub fn check_absent(&self, metric: &str) -> Result<()> {
        self.0.map_or(Ok(()), |_| Err(Error::input(Self::NAME, format!("has no meaning for {metric}"))))
    }

    /// Whether none is negative, or of a size at which products of sums might leave float64's range.
    pub fn are_ordinary(&self) -> bool {
        self.0.is_none_or(|weights| {
            weights.find(|weight| weight != 0.0 && !(1e-100..1e100).contains(&weight)).is_none()
        })
    }

    pub fn kind(&self) -> WeightKind {
        self.0.map_or(WeightKind::Unit, |weights| {
            if weights.is_float() { WeightKind::Real } else { WeightKind::Integer }
        })
    }

    #[inline]
    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> Option<&'b [f64]> {
        self.0.as_ref().map(|weights| weights.lend(rows, 0..1, scratch))
    }

    pub fn of_rows(self, rows: Range<usize>) -> Self {
        Self(self.0.map(|weights| weights.of_rows(rows)))
    }

    pub fn get(&self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights.get(row, 0))
    }

    pub fn mean_or_sum(total: WeightedSum, mean: bool) -> Result<f64> {
        if mean {
            Self::check_total(total.weight).map(|()| (total.sum / total.weight).value())
        } else {
            Ok(total.sum.value())
        }
    }

    /// Refuses a total weight by which nothing can be divided.
    pub fn check_total(total: impl Into<Wide>) -> Result<()> {
        if total.into().is_zero() { Err(Error::ZeroWeight { argument: Self::NAME }) } else { Ok(()) }
    }
}

/// The mean of `(value, weight)` pairs. A value of weight zero has no effect, even if it is NaN.
pub fn weighted_mean(argument: &'static str, pairs: impl Iterator<Item = (Wide, Wide)>) -> Result<f64> {
    let (mut sum, mut total) = (Wide::ZERO, Wide::ZERO);
    for (value, weight) in pairs.filter(|(_, weight)| !weight.is_zero()) {
        sum += value * weight;
        total += weight;
    }
    if total.is_zero() { Err(Error::ZeroWeight { argument }) } else { Ok((sum / total).value()) }
}
