//! The worst error.

use crate::metrics::metric::metric;
use crate::runtime::error::Error;
use crate::statistics::largest_error::AbsoluteErrors;

metric! {
    /// The largest `|y - p|` of one output. Weights are refused.
    MaxError {}: "max_error" -> f64;
    statistic: AbsoluteErrors = |_| AbsoluteErrors;
    of_sums: |_, largest| largest.0.ok_or(Error::Empty { argument: "y_true" });
}
