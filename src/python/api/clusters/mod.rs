//! The silhouette and the scores built on it.

mod chunked;
mod request;
mod scores;
mod silhouette;

use pyo3::prelude::*;
pub use request::{packed, unpacked};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    macro_rules! add {
        ($file:ident: $($function:ident),*) => {$(module.add_function(wrap_pyfunction!($file::$function, module)?)?;)*};
    }
    add!(silhouette: cluster_codes, merge_shards, silhouette_shard);
    add!(silhouette: silhouette_estimate, silhouette_report, silhouette_samples, silhouette_score);
    add!(scores: evaluate_clusterings, isolated_labels, silhouette_batch, silhouette_label);
    add!(chunked: cluster_sums, merge_shapes, merge_sums, predictor_pass, values_of_sums);
    module.add_class::<chunked::SilhouetteSampler>()
}
