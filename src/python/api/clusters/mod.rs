//! The silhouette and the scores built on it.

mod request;
mod silhouette;

use pyo3::prelude::*;
pub use request::{packed, unpacked};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(silhouette::cluster_codes, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::silhouette_estimate, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::silhouette_report, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::silhouette_samples, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::silhouette_score, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::merge_shards, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette::silhouette_shard, module)?)?;
    Ok(())
}
