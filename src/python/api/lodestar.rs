//! The members of the five Lodestar types.

use pyo3::prelude::*;

use crate::input::{Batch, View, Weights};
use crate::metrics::lodestar::{
    CalinskiHarabasz, DaviesBouldin, ExplainedVariance, LABELS_FIRST, R2, Silhouette,
};
use crate::python::host::run;
use crate::python::input::{Role, read, read_optional};
use crate::python::options::option;
use crate::python::output::{Any, Object, value};

/// The member of a cluster score that `member` names; those from distances ignore the count.
#[pyfunction]
pub fn lodestar_cluster_score<'py>(
    member: &str,
    labels: &Any<'py>,
    x: &Any<'_>,
    count: &Any<'_>,
) -> Object<'py> {
    let (py, count) = (labels.py(), option("feature_count", count)?);
    let name = if member.ends_with("distances") { "distances" } else { "features" };
    let (labels, x) = (read(labels, "labels", Role::Labels)?, read(x, name, Role::Numbers)?);
    let size = x.size().saturating_mul(if member == "CalinskiHarabasz.score" { 1 } else { labels.rows() });
    let labels = labels.labels("labels")?;
    labels.check_order(LABELS_FIRST)?;
    let x = x.numbers(name)?;
    let result = run(py, size, || match member {
        "CalinskiHarabasz.score" => CalinskiHarabasz::score(labels, x, count).map(Into::into),
        "DaviesBouldin.score" => DaviesBouldin::score(labels, x, count).map(Into::into),
        "Silhouette.score" => Silhouette::score(labels, x, count).map(Into::into),
        "Silhouette.per_sample" => Silhouette::per_sample(labels, x, count).map(Into::into),
        "Silhouette.score_from_distances" => Silhouette::score_from_distances(labels, x).map(Into::into),
        _ => Silhouette::per_sample_from_distances(labels, x).map(Into::into),
    });
    value(py, result?)
}

/// `R2` or `ExplainedVariance`. `targets` are `y_true`, `y_pred` and `sample_weight`.
#[pyfunction]
pub fn lodestar_variance_score<'py>(
    kind: &str,
    multioutput: &Any<'py>,
    targets: [Any<'_>; 3],
    output_count: &Any<'_>,
    output_weights: &Any<'_>,
    force_finite: &Any<'_>,
) -> Object<'py> {
    let (py, multioutput) = (multioutput.py(), option("multioutput", multioutput)?);
    let (outputs, finite) = (option("output_count", output_count)?, option("force_finite", force_finite)?);
    let truth = read(&targets[0], "y_true", Role::Numbers)?;
    let predicted = read(&targets[1], "y_pred", Role::Numbers)?;
    let by_sample = read_optional(&targets[2], Weights::NAME, Role::Numbers)?;
    let by_output = read_optional(output_weights, "output_weights", Role::Numbers)?;
    let data = View::of(&Batch::new(&truth, &predicted).weighted(by_sample.as_ref()), ["y_true", "y_pred"])?;
    let by_output = by_output.as_ref().map(|weights| weights.numbers("output_weights")).transpose()?;
    let combined = if kind == "R2" { R2::combined } else { ExplainedVariance::combined };
    value(py, run(py, truth.size(), || combined(data, outputs, multioutput, by_output, finite))?.into())
}
