//! Metrics by name: in one call, or as the state behind accumulators and Dask tasks.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use super::batch::{Arguments, roles};
use crate::evaluation::{Accumulator, Plan};
use crate::numeric::check_room;
use crate::python::host::{BRIEF, enter, run};
use crate::python::input::{Role, is_lazy, is_plain};
use crate::python::options::{recent_spec, spec};
use crate::python::output::{self, Object};
use crate::runtime::error::{Error, Result};
use crate::statistics::Summary;

/// The metric called `name`; `NotImplemented` if an argument is a Dask collection.
#[pyfunction]
pub fn score<'py>(
    name: &Bound<'py, PyString>,
    options: &Bound<'py, PyDict>,
    first: &Bound<'py, PyAny>,
    second: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
) -> Object<'py> {
    enter();
    let (py, specs) = (first.py(), [recent_spec(name, options)?]);
    if is_lazy(first)? || is_lazy(second)? || is_lazy(sample_weight)? {
        return Ok(py.NotImplemented().into_bound(py));
    }
    // With no other batch, the names of numbers' columns can only be compared with those of the other argument.
    let roles = match roles(&specs) {
        [Role::Numbers, Role::Numbers] if is_plain(first) || is_plain(second) => [Role::Features; 2],
        [Role::Numbers, Role::Labels] => [Role::Features, Role::Labels],
        roles => roles,
    };
    let arguments = Arguments::read(&specs, roles, [first, second, sample_weight], None)?;
    let batch = arguments.batch();
    output::value(py, run(py, batch.size(), || specs[0].evaluate(&batch))?)
}

/// The plan of a list of names and options.
pub fn plan(metrics: &Bound<'_, PyAny>) -> PyResult<Plan> {
    enter();
    let metrics: Vec<(String, Bound<'_, PyDict>)> = metrics.extract()?;
    Ok(Plan::new(metrics.iter().map(|(name, options)| spec(name, options)).collect::<PyResult<Vec<_>>>()?))
}

/// The rows seen so far by some metrics.
#[pyclass(module = "lodestar_metrics._core")]
pub struct State {
    metrics: Py<PyAny>,
    /// Shared with any call that has freed the GIL, and copied if it must change meanwhile.
    pub(super) accumulator: Arc<Accumulator<Plan>>,
}

#[pymethods]
impl State {
    #[new]
    #[pyo3(signature = (metrics, saved=None, /))]
    fn new(metrics: Bound<'_, PyAny>, saved: Option<&[u8]>) -> PyResult<Self> {
        let plan = plan(&metrics)?;
        let accumulator = match saved {
            _ if plan.specs().is_empty() => Err(Error::parameter("metric", "at least one metric", "none"))?,
            Some(bytes) => run(metrics.py(), bytes.len(), || Accumulator::from_bytes(plan, bytes))?,
            None => Accumulator::new(plan),
        };
        Ok(Self { metrics: metrics.unbind(), accumulator: accumulator.into() })
    }

    /// Returns false, and does nothing, if an argument is a Dask collection.
    #[pyo3(signature = (first, second, sample_weight, scores=None, /))]
    fn update(
        this: &Bound<'_, Self>,
        first: &Bound<'_, PyAny>,
        second: &Bound<'_, PyAny>,
        sample_weight: &Bound<'_, PyAny>,
        scores: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<bool> {
        enter();
        // The state is not borrowed while the batch is read, so that threads can update it together.
        let plan = this.try_borrow()?.accumulator.metric().clone();
        if let Some(spec) =
            plan.specs().iter().find(|spec| !(sample_weight.is_none() || spec.inputs().takes_weights))
        {
            return Err(PyTypeError::new_err(format!("{} takes no sample_weight", spec.name())));
        }
        let given =
            || [first, second, sample_weight].into_iter().chain(scores).filter(|data| !data.is_none());
        if given().try_fold(false, |any, data| is_lazy(data).map(|lazy| any | lazy))? {
            return Ok(false);
        }
        // An empty list or frame has no shape or type for a metric to check.
        if given().all(|data| data.len().is_ok_and(|rows| rows == 0)) {
            return Ok(true);
        }
        let arguments =
            Arguments::read(plan.specs(), roles(plan.specs()), [first, second, sample_weight], scores)?;
        let batch = arguments.batch();
        if batch.size() < BRIEF {
            return this.try_borrow_mut()?.change(this.py(), |ours| ours.update(&batch)).map(|()| true);
        }
        let known =
            Vec::from_iter(this.try_borrow()?.accumulator.summary().known_classes().map(<[_]>::to_vec));
        let summary = run(this.py(), batch.size(), || plan.summarise_after(&known, &batch))?;
        this.try_borrow_mut()?.change(this.py(), |ours| ours.add(summary, &batch)).map(|()| true)
    }

    fn merge(this: &Bound<'_, Self>, other: &Bound<'_, Self>) -> PyResult<()> {
        let theirs = copy(&other.try_borrow()?.accumulator)?;
        this.try_borrow_mut()?.change(this.py(), |ours| ours.merge(theirs))
    }

    fn compute<'py>(this: &Bound<'py, Self>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let accumulator = this.try_borrow()?.accumulator.clone();
        let values = run(this.py(), accumulator.summary().size(), || accumulator.compute())?;
        values.into_iter().map(|value| output::value(this.py(), value)).collect()
    }

    fn save<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyBytes>> {
        let accumulator = this.try_borrow()?.accumulator.clone();
        let bytes = run(this.py(), accumulator.summary().size(), || accumulator.try_to_bytes())?;
        PyBytes::new_with(this.py(), bytes.len(), |out| {
            out.copy_from_slice(&bytes);
            Ok(())
        })
    }

    /// What each metric calls its two data arguments.
    fn arguments(&self) -> Vec<[&'static str; 2]> {
        self.accumulator.metric().specs().iter().map(|spec| spec.inputs().names).collect()
    }

    /// The rows seen, and whether that is all of them.
    fn rows(&self) -> (u64, bool) {
        let seen = self.accumulator.rows();
        (seen.count, seen.is_exact)
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + self.accumulator.summary().size() * size_of::<f64>()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Object<'py> {
        let metrics = this.try_borrow()?.metrics.clone_ref(this.py());
        (this.get_type(), (metrics, Self::save(this)?)).into_bound_py_any(this.py())
    }
}

fn copy(accumulator: &Accumulator<Plan>) -> Result<Accumulator<Plan>> {
    check_room(accumulator.summary().size(), size_of::<f64>()).map(|()| accumulator.clone())
}

impl State {
    /// Keeps the GIL, since other threads could not use the state meanwhile.
    fn change(
        &mut self,
        py: Python<'_>,
        change: impl FnOnce(&mut Accumulator<Plan>) -> Result<()> + Send,
    ) -> PyResult<()> {
        if Arc::get_mut(&mut self.accumulator).is_none() {
            self.accumulator = copy(&self.accumulator)?.into();
        }
        let own = Arc::get_mut(&mut self.accumulator).expect("not shared");
        let mut is_changed = false;
        match run(py, 0, || change(own).inspect(|()| is_changed = true)) {
            // The rows are in, and wait to be merged until there is memory for it.
            Err(error) if is_changed && error.is_instance_of::<PyMemoryError>(py) => Ok(()),
            result => result,
        }
    }
}
