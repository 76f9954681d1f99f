//! `lodestar_metrics._core`. Nothing outside this folder names pyo3.

mod api;
mod errors;
mod host;
mod input;
mod options;
mod output;

/// The compiled half of lodestar_metrics.
#[pyo3::pymodule(name = "_core", gil_used = true)]
mod core {
    #[pymodule_export]
    use super::api::davies_bouldin::{centroid_sums, davies_bouldin, davies_bouldin_of_sums};
    #[pymodule_export]
    use super::api::direct::{
        auc, consensus, consensus_of_similarities, metric_at_thresholds, mutual_info_of_table, to_array,
    };
    #[pymodule_export]
    use super::api::distances::pairwise_distances;
    #[pymodule_export]
    use super::api::evaluate::{ArrowStream, Evaluator};
    #[pymodule_export]
    use super::api::lodestar::{lodestar_cluster_score, lodestar_variance_score};
    #[pymodule_export]
    use super::api::state::{State, score};
    #[pymodule_export]
    use super::host::{
        available_cores, get_num_threads, on_this_thread, set_num_threads, simd_level, simd_levels,
    };
    #[pymodule_export]
    use super::input::{arrow::Column, is_lazy};
    #[pymodule_export]
    use super::output::{Report, Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::api::clusters::register(module)
    }
}
