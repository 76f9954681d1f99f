//! `lodestar_metrics._core`. Nothing outside this folder names pyo3.

mod arguments;
mod arrays;
mod choices;
mod clustering;
mod direct;
mod documented;
mod errors;
mod host;
mod labels;
mod lazy;
mod lists;
mod metric;
mod options;
mod output;
mod registry;
mod silhouette;
mod state;
mod tasks;

/// The compiled half of lodestar_metrics.
#[pyo3::pymodule(name = "_core", gil_used = true)]
mod core {
    #[pymodule_export]
    use super::clustering::{cluster_codes, davies_bouldin, pairwise_distances};
    #[pymodule_export]
    use super::direct::{
        auc, consensus, consensus_of_similarities, metric_at_thresholds, mutual_info_of_table,
    };
    #[pymodule_export]
    use super::documented::{documented_cluster_score, documented_variance_score};
    #[pymodule_export]
    use super::host::{as_task, get_num_threads, set_num_threads, simd_level, simd_levels};
    #[pymodule_export]
    use super::lazy::is_lazy;
    #[pymodule_export]
    use super::metric::score;
    #[pymodule_export]
    use super::silhouette::{silhouette_estimate, silhouette_report, silhouette_samples, silhouette_score};
    #[pymodule_export]
    use super::state::State;
    #[pymodule_export]
    use super::tasks::{
        centroid_sums, davies_bouldin_of_sums, is_precise, merge_parts, silhouette_of_rows, silhouette_share,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
