//! `lodestar_metrics._core`. Nothing outside this folder names pyo3.

mod arguments;
mod arrays;
mod clustering;
mod documented;
mod errors;
mod host;
mod labels;
mod metric;
mod options;
mod output;
mod registry;

/// The compiled half of lodestar_metrics.
#[pyo3::pymodule(name = "_core")]
mod core {
    #[pymodule_export]
    use super::clustering::{
        cluster_codes, davies_bouldin, pairwise_distances, silhouette_estimate, silhouette_report,
        silhouette_samples, silhouette_score,
    };
    #[pymodule_export]
    use super::documented::{documented_cluster_score, documented_variance_score};
    #[pymodule_export]
    use super::host::{get_num_threads, set_num_threads, simd_level, simd_levels};
    #[pymodule_export]
    use super::metric::score;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
