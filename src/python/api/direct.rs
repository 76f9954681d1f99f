//! The small functions that have no summary.

use numpy::{PyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::input::{Argument, Batch, Values, View, Weights};
use crate::metrics::agreement::{self, Biclusters, Contingency, MutualInfoScore};
use crate::metrics::curves;
use crate::metrics::metric::Metric;
use crate::numeric::collected;
use crate::python::host::{enter, run, run_attached};
use crate::python::input::{Role, read, read_optional};
use crate::python::options::spec;
use crate::python::output::{self, Object};
use crate::runtime::error::Result;

/// Runs `call` on some arguments as dense numbers.
fn on_numbers<T: Send, const N: usize>(
    given: [(&Bound<'_, PyAny>, &'static str); N],
    call: impl FnOnce([Values<'_>; N]) -> Result<T> + Send,
) -> PyResult<T> {
    let arguments = given
        .iter()
        .map(|&(object, name)| read(object, name, Role::Numbers))
        .collect::<PyResult<Vec<_>>>()?;
    let values = arguments
        .iter()
        .zip(given)
        .map(|(argument, (_, name))| argument.numbers(name))
        .collect::<Result<Vec<_>>>()?;
    run(given[0].0.py(), arguments.iter().map(Argument::size).sum(), || {
        call(std::array::from_fn(|at| values[at]))
    })
}

#[pyfunction]
#[pyo3(signature = (x, y, /))]
pub fn auc(x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<f64> {
    on_numbers([(x, "x"), (y, "y")], |[x, y]| curves::auc(x, y))
}

#[pyfunction]
#[pyo3(signature = (contingency, /))]
pub fn mutual_info_of_table(contingency: &Bound<'_, PyAny>) -> PyResult<f64> {
    let table = read(contingency, "contingency", Role::Numbers)?;
    run(contingency.py(), table.size(), || {
        MutualInfoScore.finish(&Contingency::from_counts(table.matrix("contingency")?)?)
    })
}

#[pyfunction]
#[pyo3(signature = (a, b, /))]
pub fn consensus(a: [Bound<'_, PyAny>; 2], b: [Bound<'_, PyAny>; 2]) -> PyResult<f64> {
    on_numbers([(&a[0], "a"), (&a[1], "a"), (&b[0], "b"), (&b[1], "b")], |parts| {
        let [first, second] = [0, 2].map(|at| Biclusters { rows: parts[at], columns: parts[at + 1] });
        agreement::consensus_score(first, second)
    })
}

#[pyfunction]
#[pyo3(signature = (similarities, /))]
pub fn consensus_of_similarities(similarities: &Bound<'_, PyAny>) -> PyResult<f64> {
    on_numbers([(similarities, "similarity")], |[values]| agreement::consensus_from_similarities(values))
}

/// Any argument as a numpy array of numbers, or of labels.
#[pyfunction]
#[pyo3(signature = (data, name, as_labels=false, /))]
pub fn to_array<'py>(data: &Bound<'py, PyAny>, name: &str, as_labels: bool) -> Object<'py> {
    let name = ["X", "Y", "y_true", "y_pred", "y_score", Weights::NAME]
        .into_iter()
        .find(|known| *known == name)
        .unwrap_or("the data");
    let (py, argument) = (data.py(), read(data, name, if as_labels { Role::Labels } else { Role::Numbers })?);
    if as_labels && argument.labels(name)?.indicator().is_none() {
        return output::labels(py, run(py, argument.size(), || argument.to_labels(name))?.iter().map(Some));
    }
    let values = argument.numbers(name)?;
    let shape = [values.rows(), values.columns()];
    let array = ndarray::ArrayD::from_shape_vec(
        &shape[..2 - usize::from(values.is_vector)],
        run(py, argument.size(), || values.to_vec())?,
    )
    .expect("this shape");
    let dtype =
        if values.is_boolean() { "?" } else { ["f8", "f4"][usize::from(values.is_single_precision())] };
    PyArray::from_owned_array(py, array).call_method1("astype", (dtype, "K", "unsafe", true, false))
}

/// The values and the thresholds. `metric` takes a prediction of 0 or 1 for every row. If it is ours, `ours` is
/// its name and options, and the values may be flat.
#[pyfunction]
#[pyo3(signature = (y_true, y_score, sample_weight, metric, ours, /))]
pub fn metric_at_thresholds<'py>(
    y_true: &Bound<'py, PyAny>,
    y_score: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
    metric: &Bound<'py, PyAny>,
    ours: Option<(String, Bound<'py, PyDict>)>,
) -> Object<'py> {
    enter();
    let (py, truth, scores) =
        (metric.py(), read(y_true, "y_true", Role::Labels)?, read(y_score, "y_score", Role::Numbers)?);
    let weights = read_optional(sample_weight, Weights::NAME, Role::Numbers)?;
    let batch = Batch::of_scores(&truth, &scores).weighted(weights.as_ref());
    if let Some(spec) = ours.and_then(|(name, options)| spec(&name, &options).ok())
        && let Some(sweep) = run(py, batch.size(), || spec.at_thresholds(&batch))?
    {
        return (PyArray1::from_vec(py, sweep.values), PyArray1::from_vec(py, sweep.thresholds))
            .into_bound_py_any(py);
    }
    let call = |predicted: &[bool]| {
        let flags = collected(predicted.len(), predicted.iter().map(|&flag| i32::from(flag)))?;
        metric.call1((PyArray1::from_vec(py, flags),))
    };
    // The calls need the GIL, so the one sort stays on this thread.
    let data = View::of(&batch, ["y_true", "y_score"])?;
    let (values, thresholds) = run_attached(py, || curves::metric_at_thresholds(&data, call))?;
    (values, PyArray1::from_vec(py, thresholds)).into_bound_py_any(py)
}
