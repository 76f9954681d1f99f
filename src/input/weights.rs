//! Sample weights and weighted means.

use std::ops::Range;

use super::Values;
use crate::error::{Error, Result, same_size};
use crate::numeric::wide::Wide;

/// One weight a row, or none. Kernels find non-finite weights as they read them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Weights<'a>(pub Option<Values<'a>>);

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

    #[inline]
    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> Option<&'b [f64]> {
        self.0.as_ref().map(|weights| weights.lend(rows, 0..1, scratch))
    }

    pub fn get(&self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights.get(row, 0))
    }

    /// Refuses a total weight by which nothing can be divided.
    pub fn check_total(total: Wide) -> Result<()> {
        if total.is_zero() { Err(Error::ZeroWeight { argument: Self::NAME }) } else { Ok(()) }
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
