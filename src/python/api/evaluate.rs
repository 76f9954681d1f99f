//! The engine of `evaluate`.

use std::sync::Mutex;

use arrow_array::ArrayReader;
use arrow_array::ffi_stream::ArrayStreamReader;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use super::batch::role;
use crate::evaluation::{self, Design, Figures, Results, Rows, Value};
use crate::input::{Argument, Batch, Prediction, Weights};
use crate::python::errors::Raised;
use crate::python::host::{enter, run, run_watched};
use crate::python::input::arrow::{Column, open_stream};
use crate::python::input::{Role, read, read_optional};
use crate::python::options::{option, spec};
use crate::python::output::{Object, labels};
use crate::runtime::error::Error;
use crate::runtime::lock;

type Any<'py> = Bound<'py, PyAny>;
/// A metric's name and options; None for a callable.
type Named<'py> = Option<(String, Bound<'py, PyDict>)>;

/// `_evaluate.Design`, whose fields are those of the crate's.
fn design(given: &Any<'_>) -> PyResult<Design> {
    let metrics: Vec<(String, Named<'_>)> = given.getattr("metrics")?.extract()?;
    let mut design = Design::new([]);
    for (title, ours) in metrics {
        design.metrics.push((title, ours.map(|(name, options)| spec(&name, &options)).transpose()?));
    }
    (design.models, design.keys) = (given.getattr("models")?.extract()?, given.getattr("keys")?.extract()?);
    (design.baseline, design.seed) =
        (given.getattr("baseline")?.extract()?, given.getattr("seed")?.extract()?);
    design.omit_missing = given.getattr("omit_missing")?.extract()?;
    design.resamples = option("n_resamples", &given.getattr("resamples")?)?;
    design.confidence = option("confidence", &given.getattr("confidence")?)?;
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
    fn readings(&self) -> Vec<Option<(bool, bool)>> {
        let reading =
            |spec: &evaluation::Spec| (spec.prediction() == Prediction::Scores, spec.reading().takes_weights);
        self.inner.design().metrics.iter().map(|(_, spec)| spec.as_ref().map(reading)).collect()
    }

    #[pyo3(signature = (row, /))]
    fn start_at(&mut self, row: u64) {
        self.inner.start_at(row);
    }

    /// `models` has each model's `y_pred` and `y_score`, of which one may be None.
    #[pyo3(signature = (y_true, models, sample_weight, by, resample_by, /))]
    fn update(
        &mut self,
        y_true: &Any<'_>,
        models: Vec<(Any<'_>, Any<'_>)>,
        sample_weight: &Any<'_>,
        by: Vec<Any<'_>>,
        resample_by: Vec<Any<'_>>,
    ) -> PyResult<()> {
        let specs = || self.inner.design().metrics.iter().filter_map(|(_, spec)| spec.as_ref());
        let (truth, weights) = (
            read(y_true, "y_true", role(specs(), 0))?,
            read_optional(sample_weight, Weights::NAME, Role::Numbers)?,
        );
        let role = role(specs().filter(|spec| spec.prediction() != Prediction::Scores), 1);
        let read_model = |(predicted, scores): &(Any<'_>, Any<'_>)| {
            Ok((read_optional(predicted, "y_pred", role)?, read_optional(scores, "y_score", Role::Numbers)?))
        };
        let models = models.iter().map(read_model).collect::<PyResult<Vec<_>>>()?;
        let read_keys = |columns: &[Any<'_>], name| {
            columns
                .iter()
                .map(|column| read(column, name, Role::Scale))
                .collect::<PyResult<Vec<Argument<'_>>>>()
        };
        let (by, resample_by) = (read_keys(&by, "by")?, read_keys(&resample_by, "resample_by")?);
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
        let (by, resample_by) = (Vec::from_iter(&by), Vec::from_iter(&resample_by));
        run(y_true.py(), batches.iter().map(Batch::size).sum(), || {
            self.inner.update(Rows::new(&batches, &by).resampled_by(&resample_by))
        })
    }

    /// `other` is left as it is, since a retried task reads it again.
    #[pyo3(signature = (other, /))]
    fn merge(&mut self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let (ours, theirs) = (&mut self.inner, &other.inner);
        run(py, theirs.size(), || {
            ours.merge(evaluation::Evaluator::from_bytes(theirs.design().clone(), &theirs.to_bytes()?)?)
        })
    }

    /// The results of the slices and of all rows. `own` takes a metric, a model and rows, and gives a float, a
    /// list of them, or the reason why there is no value.
    #[pyo3(signature = (own, on_progress, /))]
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
        let evaluation = raised.or(evaluation)?;
        (results(py, evaluation.slices, keys)?, results(py, evaluation.overall, 0)?).into_bound_py_any(py)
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

/// The key columns, the sizes, and for scores and differences the entries and the columns of figures.
fn results(py: Python<'_>, results: Results, keys: usize) -> Object<'_> {
    let key = |column: usize| labels(py, results.keys.iter().skip(column).step_by(keys).map(Option::as_ref));
    let figures = |Figures { entries, values, lows, highs, standard_errors, p_values }| {
        (
            entries,
            [values, lows, highs, standard_errors, p_values].map(|column| PyArray1::from_vec(py, column)),
        )
    };
    let (keys, sizes) = (
        (0..keys).map(key).collect::<PyResult<Vec<_>>>()?,
        PyArray1::from_iter(py, results.sizes.iter().map(|&size| size as i64)),
    );
    (keys, sizes, figures(results.scores), figures(results.differences)).into_bound_py_any(py)
}

/// The batches of an Arrow stream, one at a time.
#[pyclass(module = "lodestar_metrics._core")]
pub struct ArrowStream(Mutex<ArrayStreamReader>);

#[pymethods]
impl ArrowStream {
    #[new]
    #[pyo3(signature = (data, /))]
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
            stream.next().map(|chunk| chunk.map(|chunk| Column::of_chunk(stream.field().clone(), chunk)))
        });
        Ok(next
            .transpose()
            .map_err(|error| Error::input("data", format!("failed while it was read: {error}")))?)
    }
}
