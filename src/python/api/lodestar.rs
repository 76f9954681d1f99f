//! The members of the five documented types.

use pyo3::prelude::*;

use crate::metrics::lodestar::{
    CalinskiHarabasz, DaviesBouldin, LABELS_FIRST, Silhouette, averaging, targets,
};
use crate::metrics::regression::{ExplainedVarianceScore, Multioutput, R2Score, Score, Targets};
use crate::python::host::run;
use crate::python::input::arguments::{Batch, cluster_labels};
use crate::python::input::arrays::Numbers;
use crate::python::options::{count, flag};
use crate::python::output::{Object, Output};
use crate::runtime::error::Error;
use crate::statistics::summary::Metric;

/// The member of a cluster score that `member` names; those from distances take no count.
#[pyfunction]
#[pyo3(signature = (member, labels, values, feature_count, /))]
pub fn documented_cluster_score<'py>(
    member: &str,
    labels: &Bound<'py, PyAny>,
    values: &Bound<'py, PyAny>,
    feature_count: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (py, width) = (labels.py(), count("feature_count", feature_count)?);
    let labels = cluster_labels(labels, LABELS_FIRST)?;
    let numbers = Numbers::new(values, if member.ends_with("distances") { "distances" } else { "features" })?;
    let (labels, values) = (labels.labels(), numbers.values());
    let size =
        numbers.size().saturating_mul(if member == "CalinskiHarabasz.score" { 1 } else { labels.len() });
    run(py, size, || match member {
        "CalinskiHarabasz.score" => CalinskiHarabasz::score(labels, values, width).map(Score::One),
        "DaviesBouldin.score" => DaviesBouldin::score(labels, values, width).map(Score::One),
        "Silhouette.score" => Silhouette::score(labels, values, width).map(Score::One),
        "Silhouette.per_sample" => Silhouette::per_sample(labels, values, width).map(Score::Each),
        "Silhouette.score_from_distances" => Silhouette::score_from_distances(labels, values).map(Score::One),
        "Silhouette.per_sample_from_distances" => {
            Silhouette::per_sample_from_distances(labels, values).map(Score::Each)
        }
        _ => Err(Error::parameter("member", "a documented one", member)),
    })?
    .into_python(py)
}

/// The member of `R2` or `ExplainedVariance` that `kind` and `member` name.
#[pyfunction]
#[pyo3(signature = (kind, member, y_true, y_pred, output_count, sample_weight, output_weights, force_finite, /))]
#[expect(clippy::too_many_arguments, reason = "the documented signature")]
pub fn documented_variance_score<'py>(
    kind: &str,
    member: &str,
    y_true: &Bound<'py, PyAny>,
    y_pred: &Bound<'py, PyAny>,
    output_count: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
    output_weights: &Bound<'py, PyAny>,
    force_finite: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (outputs, force_finite) = (count("output_count", output_count)?, flag("force_finite", force_finite)?);
    let held = Targets::hold([y_true, y_pred, sample_weight])?;
    let (flat, size) = Targets::lend(&held);
    let data = targets(flat.truth, flat.predicted, outputs, flat.weights.0)?;
    let multioutput = match member {
        "per_output" => Multioutput::RawValues,
        "variance_weighted" => Multioutput::VarianceWeighted,
        _ => {
            let weights = Numbers::optional(output_weights, "output_weights")?;
            averaging(
                weights.map(|weights| weights.to_vec("output_weights")).transpose()?.as_deref(),
                outputs,
            )?
        }
    };
    let score = run(y_true.py(), size, || match kind {
        "R2" => R2Score { multioutput, force_finite }.evaluate(&data),
        _ => ExplainedVarianceScore { multioutput, force_finite }.evaluate(&data),
    })?;
    if member == "per_output" {
        score.each(outputs).into_python(y_true.py())
    } else {
        score.into_python(y_true.py())
    }
}
