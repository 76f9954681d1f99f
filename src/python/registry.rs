//! Every metric that has a summary, by its Python name.

use pyo3::prelude::*;

use super::metric::{AnyMetric, reading};
use super::options::Options;
use crate::clustering::{CalinskiHarabaszScore, Clustering};
use crate::error::Error;
use crate::regression::*;

/// Fields are evaluated as written, which must be the order of the Python signature.
pub fn metric(name: &str, options: &mut Options<'_, '_>) -> PyResult<Box<dyn AnyMetric>> {
    Ok(match name {
        "calinski_harabasz_score" => reading::<Clustering, _>(CalinskiHarabaszScore),
        "r2_score" => reading::<Targets, _>(R2Score {
            multioutput: options.multioutput()?,
            force_finite: options.flag("force_finite")?,
        }),
        "explained_variance_score" => reading::<Targets, _>(ExplainedVarianceScore {
            multioutput: options.multioutput()?,
            force_finite: options.flag("force_finite")?,
        }),
        _ => return Err(Error::parameter("metric", "one that has a summary", name).into()),
    })
}
