//! The small functions that have no summary.

use numpy::PyArray1;
use pyo3::prelude::*;

use crate::metrics::agreement::{self, Biclusters, MutualInfoScore};
use crate::metrics::curves;
use crate::python::host::run;
use crate::python::input::arguments::{Batch, Scores};
use crate::python::input::arrays::{Numbers, Table};
use crate::python::output::{Object, Output};
use crate::statistics::contingency::Contingency;
use crate::statistics::summary::Metric;

#[pyfunction]
#[pyo3(signature = (x, y, /))]
pub fn auc(x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<f64> {
    let held = [Numbers::new(x, "x")?, Numbers::new(y, "y")?];
    let values = held.each_ref().map(Numbers::values);
    run(x.py(), held[0].size(), || curves::auc(values[0], values[1]))
}

#[pyfunction]
#[pyo3(signature = (contingency, /))]
pub fn mutual_info_of_table(contingency: &Bound<'_, PyAny>) -> PyResult<f64> {
    let table = Table::new(contingency, "contingency")?;
    let counts = table.matrix();
    run(contingency.py(), counts.size(), || MutualInfoScore.finish(&Contingency::from_counts(counts)?))
}

#[pyfunction]
#[pyo3(signature = (a, b, /))]
pub fn consensus(a: [Bound<'_, PyAny>; 2], b: [Bound<'_, PyAny>; 2]) -> PyResult<f64> {
    let held = [
        Numbers::new(&a[0], "a")?,
        Numbers::new(&a[1], "a")?,
        Numbers::new(&b[0], "b")?,
        Numbers::new(&b[1], "b")?,
    ];
    let [first, second] =
        [0, 2].map(|at| Biclusters { rows: held[at].values(), columns: held[at + 1].values() });
    run(a[0].py(), held.iter().map(Numbers::size).sum(), || agreement::consensus_score(first, second))
}

#[pyfunction]
#[pyo3(signature = (similarities, /))]
pub fn consensus_of_similarities(similarities: &Bound<'_, PyAny>) -> PyResult<f64> {
    let held = Numbers::new(similarities, "similarity")?;
    let values = held.values();
    run(similarities.py(), held.size(), || agreement::consensus_from_similarities(values))
}

/// `metric` takes a prediction of 0 or 1 for every row.
#[pyfunction]
#[pyo3(signature = (y_true, y_score, sample_weight, metric, /))]
pub fn metric_at_thresholds<'py>(
    y_true: &Bound<'py, PyAny>,
    y_score: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
    metric: &Bound<'py, PyAny>,
) -> PyResult<(Vec<Bound<'py, PyAny>>, Bound<'py, PyAny>)> {
    let (py, held) = (metric.py(), Scores::hold([y_true, y_score, sample_weight])?);
    let call = |predicted: &[bool]| -> Object<'py> {
        metric.call1((PyArray1::from_iter(py, predicted.iter().map(|&flag| i32::from(flag))),))
    };
    // The calls need the GIL, so the one sort stays on this thread.
    let (values, thresholds) =
        crate::runtime::alone_if(true, || curves::metric_at_thresholds(&Scores::lend(&held).0, call))?;
    Ok((values, thresholds.into_python(py)?))
}
