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
    use super::api::clusters::{
        chunked::{SilhouetteSampler, cluster_sums, merge_parts, predictor_pass, values_of_sums},
        scores::{evaluate_clusterings, isolated_labels, silhouette_batch, silhouette_label},
        silhouette::{
            cluster_codes, silhouette_estimate, silhouette_report, silhouette_samples, silhouette_score,
            silhouette_shard,
        },
    };
    #[pymodule_export]
    use super::api::{
        davies_bouldin::{centroid_sums, davies_bouldin, davies_bouldin_of_sums},
        direct::{
            auc, consensus, consensus_of_similarities, metric_at_thresholds, mutual_info_of_table, to_array,
        },
        distances::pairwise_distances,
        evaluate::{ArrowStream, Evaluator},
        lodestar::{lodestar_cluster_score, lodestar_variance_score},
        machine::{available_cores, get_num_threads, set_num_threads, simd_level, simd_levels},
        state::{State, score},
    };
    #[pymodule_export]
    use super::{
        host::{forget_threads, on_this_thread},
        input::{arrow::Column, is_lazy},
        output::{Report, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
