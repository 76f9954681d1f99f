//! The metrics that resampling gives no interval, and the values that the intervals of the others stay among.

use super::interval::{NoInterval, Scale};
use crate::metrics::metric::Identity;
use crate::metrics::options::Setting;

/// Why no data gives this metric an interval, if none does.
pub fn refusal(metric: &Identity) -> Option<NoInterval> {
    let is_total =
        metric.options.iter().any(|(name, setting)| name == "normalize" && *setting == Setting::from(false));
    match metric.name.as_str() {
        _ if is_total => Some(NoInterval::Total),
        "max_error" => Some(NoInterval::Extreme),
        "mutual_info_score"
        | "normalized_mutual_info_score"
        | "adjusted_mutual_info_score"
        | "homogeneity_score"
        | "completeness_score"
        | "v_measure_score"
        | "homogeneity_completeness_v_measure"
        | "expected_calibration_error" => Some(NoInterval::Biased),
        _ => None,
    }
}

pub fn scale(metric: &Identity) -> Scale {
    let name = metric.name.as_str();
    let is_adjusted = metric.options.iter().any(|(option, _)| option == "adjusted");
    let (least, most) = match name {
        _ if is_adjusted => (-1.0, 1.0),
        "matthews_corrcoef" | "cohen_kappa_score" | "adjusted_rand_score" => (-1.0, 1.0),
        "r2_score" | "explained_variance_score" => (f64::NEG_INFINITY, 1.0),
        _ if name.starts_with("d2_") => (f64::NEG_INFINITY, 1.0),
        "dcg_score" => (0.0, f64::INFINITY),
        "zero_one_loss" | "hamming_loss" | "label_ranking_loss" | "mean_reciprocal_rank" => (0.0, 1.0),
        _ if name.contains("score") && !name.ends_with("_loss") => (0.0, 1.0),
        _ => (0.0, f64::INFINITY),
    };
    Scale { least, most, is_root: name.starts_with("root_") }
}
