//! The members of the five Lodestar types.

use pyo3::prelude::*;

use crate::evaluation::Value;
use crate::input::Weights;
use crate::metrics::lodestar::{CalinskiHarabasz, DaviesBouldin, ExplainedVariance, R2, Silhouette};
use crate::python::host::run;
use crate::python::input::{Role, read, read_optional};
use crate::python::options::option;
use crate::python::output::{Object, value};
use crate::runtime::error::Error;

/// The member of a cluster score that `member` names; those from distances take no count.
#[pyfunction]
#[pyo3(signature = (member, labels, values, feature_count, /))]
pub fn lodestar_cluster_score<'py>(
    member: &str,
    labels: &Bound<'py, PyAny>,
    values: &Bound<'py, PyAny>,
    feature_count: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (py, width) = (labels.py(), option("feature_count", feature_count)?);
    let name = if member.ends_with("distances") { "distances" } else { "features" };
    let (labels, values) = (read(labels, "labels", Role::Labels)?, read(values, name, Role::Numbers)?);
    let size =
        values.size().saturating_mul(if member == "CalinskiHarabasz.score" { 1 } else { labels.rows() });
    let labels = labels.labels("labels")?;
    labels.check_order(crate::metrics::lodestar::LABELS_FIRST)?;
    let values = values.numbers(name)?;
    let result = run(py, size, || match member {
        "CalinskiHarabasz.score" => CalinskiHarabasz::score(labels, values, width).map(Value::from),
        "DaviesBouldin.score" => DaviesBouldin::score(labels, values, width).map(Value::from),
        "Silhouette.score" => Silhouette::score(labels, values, width).map(Value::from),
        "Silhouette.per_sample" => Silhouette::per_sample(labels, values, width).map(Value::from),
        "Silhouette.score_from_distances" => {
            Silhouette::score_from_distances(labels, values).map(Value::from)
        }
        "Silhouette.per_sample_from_distances" => {
            Silhouette::per_sample_from_distances(labels, values).map(Value::from)
        }
        _ => Err(Error::parameter("member", "one of the types'", member)),
    });
    value(py, result?)
}

/// The member of `R2` or `ExplainedVariance` that `kind` and `member` name.
#[pyfunction]
#[pyo3(signature = (kind, member, y_true, y_pred, output_count, sample_weight, output_weights, force_finite, /))]
#[expect(clippy::too_many_arguments, reason = "the .NET signature")]
pub fn lodestar_variance_score<'py>(
    kind: &str,
    member: &str,
    y_true: &Bound<'py, PyAny>,
    y_pred: &Bound<'py, PyAny>,
    output_count: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
    output_weights: &Bound<'py, PyAny>,
    force_finite: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (outputs, finite) = (option("output_count", output_count)?, option("force_finite", force_finite)?);
    let (truth, predicted) = (read(y_true, "y_true", Role::Numbers)?, read(y_pred, "y_pred", Role::Numbers)?);
    crate::input::check_column_order(("y_pred", &predicted.column_names), ("y_true", &truth.column_names))?;
    let given = [(sample_weight, Weights::NAME), (output_weights, "output_weights")];
    let [by_sample, by_output] = given.map(|(weights, name)| -> PyResult<Option<Vec<f64>>> {
        let Some(weights) = read_optional(weights, name, Role::Numbers)? else { return Ok(None) };
        Ok(Some(
            weights.numbers(name).and_then(|weights| weights.check_one_column(name).and(weights.to_vec()))?,
        ))
    });
    let (size, by_sample, by_output) = (truth.size(), by_sample?, by_output?);
    let (truth, predicted, weights) =
        (truth.numbers("y_true")?, predicted.numbers("y_pred")?, by_sample.as_deref());
    macro_rules! member_of {
        ($type:ident) => {
            match member {
                "per_output" => {
                    $type::per_output(truth, predicted, outputs, weights, finite).map(Value::from)
                }
                "variance_weighted" => {
                    $type::variance_weighted(truth, predicted, outputs, weights, finite).map(Value::from)
                }
                _ => $type::score(truth, predicted, outputs, weights, by_output.as_deref(), finite)
                    .map(Value::from),
            }
        };
    }
    value(
        y_true.py(),
        run(y_true.py(), size, || if kind == "R2" { member_of!(R2) } else { member_of!(ExplainedVariance) })?,
    )
}
