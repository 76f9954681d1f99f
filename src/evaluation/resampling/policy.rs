//! The metrics that resampling gives no interval.

use super::interval::NoInterval;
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
