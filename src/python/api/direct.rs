//! The small functions that have no summary.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::input::{Batch, View, Weights};
use crate::metrics::agreement::{self, Biclusters, Contingency, MutualInfoScore};
use crate::metrics::curves;
use crate::metrics::metric::Metric;
use crate::python::host::{run, run_attached};
use crate::python::input::{Role, read, read_optional};
use crate::python::options::spec;
use crate::python::output::{self, Any, Object, array};

#[pyfunction]
pub fn auc(x: &Any<'_>, y: &Any<'_>) -> PyResult<f64> {
    let (py, x, y) = (x.py(), read(x, "x", Role::Numbers)?, read(y, "y", Role::Numbers)?);
    run(py, x.size() + y.size(), || curves::auc(x.numbers("x")?, y.numbers("y")?))
}

#[pyfunction]
pub fn mutual_info_of_table(contingency: &Any<'_>) -> PyResult<f64> {
    let (py, table) = (contingency.py(), read(contingency, "contingency", Role::Numbers)?);
    run(py, table.size(), || MutualInfoScore.finish(&Contingency::from_counts(table.matrix("contingency")?)?))
}

#[pyfunction]
pub fn consensus(py: Python<'_>, a: [Any<'_>; 2], b: [Any<'_>; 2]) -> PyResult<f64> {
    let a = [read(&a[0], "a", Role::Numbers)?, read(&a[1], "a", Role::Numbers)?];
    let b = [read(&b[0], "b", Role::Numbers)?, read(&b[1], "b", Role::Numbers)?];
    let first = Biclusters { rows: a[0].numbers("a")?, columns: a[1].numbers("a")? };
    let second = Biclusters { rows: b[0].numbers("b")?, columns: b[1].numbers("b")? };
    run(py, a.iter().chain(&b).map(|part| part.size()).sum(), || agreement::consensus_score(first, second))
}

#[pyfunction]
pub fn consensus_of_similarities(similarities: &Any<'_>) -> PyResult<f64> {
    let (py, table) = (similarities.py(), read(similarities, "similarity", Role::Numbers)?);
    run(py, table.size(), || agreement::consensus_from_similarities(table.numbers("similarity")?))
}

/// Any argument as a numpy array of numbers, or of labels.
#[pyfunction(signature = (data, name, as_labels=false))]
pub fn to_array<'py>(data: &Any<'py>, name: &str, as_labels: bool) -> Object<'py> {
    let name = ["X", "Y", "y_true", "y_pred", "y_score", Weights::NAME]
        .into_iter()
        .find(|known| *known == name)
        .unwrap_or("the data");
    let (py, argument) = (data.py(), read(data, name, if as_labels { Role::Labels } else { Role::Numbers })?);
    if as_labels && argument.labels(name)?.indicator().is_none() {
        return output::labels(py, run(py, argument.size(), || argument.to_labels(name))?.iter().map(Some));
    }
    let values = argument.numbers(name)?;
    let shape = &[values.rows(), values.columns()][..2 - usize::from(values.is_vector)];
    let flat = PyArray1::from_vec(py, run(py, argument.size(), || values.to_vec())?);
    let dtype =
        if values.is_boolean() { "?" } else { ["f8", "f4"][usize::from(values.is_single_precision())] };
    flat.reshape(shape)?.call_method1("astype", (dtype, "K", "unsafe", true, false))
}

/// The values and the thresholds, and from a sweep the first value, whose numbers the flat values repeat.
/// `metric` takes a prediction of 0 or 1 for every row. If it is ours, `ours` is its name and options.
#[pyfunction]
pub fn metric_at_thresholds<'py>(
    data: [Any<'py>; 3],
    metric: &Any<'py>,
    ours: Option<(String, Bound<'py, PyDict>)>,
) -> Object<'py> {
    let (truth, scores) =
        (read(&data[0], "y_true", Role::Labels)?, read(&data[1], "y_score", Role::Numbers)?);
    let (py, weights) = (metric.py(), read_optional(&data[2], Weights::NAME, Role::Numbers)?);
    let batch = Batch::of_scores(&truth, &scores).weighted(weights.as_ref());
    if let Some(spec) = ours.and_then(|(name, options)| spec(&name, &options).ok())
        && let Some(sweep) = run(py, batch.size(), || spec.at_thresholds(&batch))?
    {
        let [values, thresholds] =
            [sweep.values, sweep.thresholds].map(|column| PyArray1::from_vec(py, column));
        return (values, thresholds, output::value(py, sweep.first)?).into_bound_py_any(py);
    }
    let call =
        |predicted: &[bool]| metric.call1((array(py, predicted.iter().map(|&flag| i32::from(flag)))?,));
    // The calls need the GIL, so the one sort stays on this thread.
    let data = View::of(&batch, ["y_true", "y_score"])?;
    let (values, thresholds) = run_attached(py, || curves::metric_at_thresholds(&data, call))?;
    (values, PyArray1::from_vec(py, thresholds), py.None()).into_bound_py_any(py)
}
