//! The engine of `evaluate`.

use std::sync::Mutex;

use arrow_array::ArrayReader;
use arrow_array::ffi_stream::ArrayStreamReader;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};

use super::batch::roles;
use crate::evaluation::{self, Design, Evaluation, Figures, Results, Rows, Value};
use crate::input::arrow::Chunked;
use crate::input::{Batch, Prediction, Weights};
use crate::python::errors::Raised;
use crate::python::host::{enter, run, run_watched};
use crate::python::input::arrow::{Column, open_stream};
use crate::python::input::{Role, read, read_optional};
use crate::python::options::{option, spec};
use crate::python::output::{Any, Object, labels};
use crate::runtime::error::Error;
use crate::runtime::lock;

/// A metric's name and options; None for a callable.
type Named<'py> = Option<(String, Bound<'py, PyDict>)>;

/// `_evaluate.Design`, whose fields are those of the crate's.
fn design(given: &Any<'_>) -> PyResult<Design> {
    let mut design = Design::new([]);
    let (metrics, resamples, confidence): (Vec<(String, Named<'_>)>, Any<'_>, Any<'_>);
    (
        metrics,
        design.models,
        design.baseline,
        design.keys,
        design.omit_missing,
        resamples,
        confidence,
        design.seed,
    ) = given.extract()?;
    for (title, ours) in metrics {
        design.metrics.push((title, ours.map(|(name, options)| spec(&name, &options)).transpose()?));
    }
    (design.resamples, design.confidence) =
        (option("n_resamples", &resamples)?, option("confidence", &confidence)?);
    Ok(design)
}

#[pyclass(module = "lodestar_metrics._core")]
pub struct Evaluator {
    design: Py<PyAny>,
    inner: evaluation::Evaluator,
}

#[pymethods]
impl Evaluator {
    #[new]
    #[pyo3(signature = (design, saved=None, /))]
    fn new(design: Any<'_>, saved: Option<&[u8]>) -> PyResult<Self> {
        enter();
        let own = self::design(&design)?;
        let inner = run(design.py(), saved.map_or(0, <[u8]>::len), || match saved {
            Some(bytes) => evaluation::Evaluator::from_bytes(own, bytes),
            None => evaluation::Evaluator::new(own),
        });
        Ok(Self { inner: inner?, design: design.unbind() })
    }

    /// For each metric, whether it takes scores and whether it takes weights; None for a callable.
    fn inputs(&self) -> Vec<Option<(bool, bool)>> {
        let inputs =
            |spec: &evaluation::Spec| (spec.prediction() == Prediction::Scores, spec.inputs().takes_weights);
        self.inner.design().metrics.iter().map(|(_, spec)| spec.as_ref().map(inputs)).collect()
    }

    fn start_at(&mut self, row: u64) {
        self.inner.start_at(row);
    }

    /// `columns` are the truth, the weights, each model's `y_pred` and `y_score`, the keys, and those of the units.
    fn update(&mut self, py: Python<'_>, columns: Vec<Any<'_>>) -> PyResult<()> {
        let design = self.inner.design();
        let specs = || design.metrics.iter().filter_map(|(_, spec)| spec.as_ref());
        let (models, keys) = columns[2..].split_at(2 * design.models);
        let truth = read(&columns[0], "y_true", roles(specs())[0])?;
        let weights = read_optional(&columns[1], Weights::NAME, Role::Numbers)?;
        let role = roles(specs().filter(|spec| spec.prediction() != Prediction::Scores))[1];
        let read_model = |[predicted, scores]: [_; 2]| {
            Ok((read_optional(predicted, "y_pred", role)?, read_optional(scores, "y_score", Role::Numbers)?))
        };
        let models = models
            .as_chunks()
            .0
            .iter()
            .map(<[_; 2]>::each_ref)
            .map(read_model)
            .collect::<PyResult<Vec<_>>>()?;
        let read_key =
            |(at, key)| read(key, if at < design.keys { "by" } else { "resample_by" }, Role::Scale);
        let keys = keys.iter().enumerate().map(read_key).collect::<PyResult<Vec<_>>>()?;
        let mut batches = vec![];
        for (predicted, scores) in &models {
            let batch = match (predicted, scores) {
                (Some(predicted), Some(scores)) => Batch::new(&truth, predicted).with_scores(scores),
                (Some(predicted), None) => Batch::new(&truth, predicted),
                (None, scores) => {
                    Batch::of_scores(&truth, scores.as_ref().ok_or(Error::Empty { argument: "y_pred" })?)
                }
            };
            batches.push(batch.weighted(weights.as_ref()));
        }
        let keys = Vec::from_iter(&keys);
        let (by, resample_by) = keys.split_at(design.keys);
        run(py, batches.iter().map(Batch::size).sum(), || {
            self.inner.update(Rows::new(&batches, by).resampled_by(resample_by))
        })
    }

    /// `other` is left as it is, since a retried task reads it again.
    fn merge(&mut self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let (ours, theirs) = (&mut self.inner, &other.inner);
        run(py, theirs.size(), || {
            ours.merge(evaluation::Evaluator::from_bytes(theirs.design().clone(), &theirs.to_bytes()?)?)
        })
    }

    /// The results of the slices, if there are keys, and of all rows. `own` takes a metric, a model and rows, and gives a float, a
    /// list of them, or the reason why there is no value.
    fn finish<'py>(&mut self, py: Python<'py>, own: Py<PyAny>, on_progress: Option<Any<'py>>) -> Object<'py> {
        let raised = Raised::default();
        let own = |metric: usize, model: usize, rows: &[u32]| {
            raised.attach(|py| {
                let value = own.bind(py).call1((
                    metric,
                    model,
                    PyArray1::from_iter(py, rows.iter().map(|&row| i64::from(row))),
                ))?;
                Ok(match value.extract::<String>() {
                    Ok(reason) => Err(Error::input("it fails:", reason)),
                    Err(_) => Ok(value
                        .extract()
                        .map(Value::Number)
                        .or_else(|_| value.extract().map(Value::Each))?),
                })
            })
        };
        let (size, keys) =
            (self.inner.size().saturating_mul(1 + self.inner.design().resamples), self.inner.design().keys);
        let evaluation =
            run_watched(py, size.max(self.inner.design().resamples * 64), on_progress.as_ref(), || {
                self.inner.finish_with(&own)
            });
        let Evaluation { slices, overall, .. } = raised.or(evaluation)?;
        let parts = (keys > 0).then_some((slices, keys)).into_iter().chain([(overall, 0)]);
        parts.map(|(part, keys)| results(py, part, keys)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + self.inner.size() * size_of::<f64>()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let inner = &self.inner;
        let saved = PyBytes::new(py, &run(py, inner.size(), || inner.to_bytes())?);
        (py.get_type::<Self>(), (self.design.bind(py), saved)).into_bound_py_any(py)
    }
}

/// The key columns, the sizes, and for scores and differences each entry's model and title, and the figures by name.
fn results(py: Python<'_>, results: Results, keys: usize) -> Object<'_> {
    let key = |column: usize| labels(py, results.keys.iter().skip(column).step_by(keys).map(Option::as_ref));
    let figures = |Figures { entries, values, lows, highs, standard_errors, p_values }| {
        let names = ["value", "low", "high", "standard_error", "p_value"];
        let columns = names.into_iter().zip([values, lows, highs, standard_errors, p_values]);
        let filled = columns.filter(|(name, column)| *name == "value" || !column.is_empty());
        let (models, titles): (Vec<_>, Vec<_>) =
            entries.into_iter().map(|entry| (entry.model, entry.title)).unzip();
        PyResult::Ok((
            models,
            titles,
            filled.map(|(name, column)| (name, PyArray1::from_vec(py, column))).into_py_dict(py)?,
        ))
    };
    let (keys, sizes) = (
        (0..keys).map(key).collect::<PyResult<Vec<_>>>()?,
        PyArray1::from_iter(py, results.sizes.iter().map(|&size| size as i64)),
    );
    (keys, sizes, figures(results.scores)?, figures(results.differences)?).into_bound_py_any(py)
}

/// The batches of an Arrow stream, one at a time.
#[pyclass(module = "lodestar_metrics._core")]
pub struct ArrowStream(Mutex<ArrayStreamReader>);

#[pymethods]
impl ArrowStream {
    #[new]
    fn new(data: &Any<'_>) -> PyResult<Self> {
        enter();
        open_stream(data, "data").map(|stream| Self(Mutex::new(stream)))
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Column>> {
        let next = py.detach(|| {
            let mut stream = lock(&self.0);
            stream.next().map(|chunk| {
                chunk.map(|chunk| Column(Chunked { field: stream.field().clone(), chunks: vec![chunk] }))
            })
        });
        Ok(next
            .transpose()
            .map_err(|error| Error::input("data", format!("failed while it was read: {error}")))?)
    }
}
