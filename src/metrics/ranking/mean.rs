//! The formula that all scores of rankings share.

use crate::input::Weights;
use crate::metrics::score::warn_if_nan;
use crate::runtime::error::{Error, Result};
use crate::statistics::row_means::RowMean;

pub fn mean(rows: &RowMean) -> Result<f64> {
    let mean = Weights::mean_or_sum(rows.0.ok_or(Error::Empty { argument: "y_true" })?, true)?;
    warn_if_nan(mean, "gains of both signs are too large for a float64");
    Ok(mean)
}
