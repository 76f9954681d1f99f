//! A metric's summary as a Python object, behind accumulators and Dask tasks.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple, PyType};

use crate::evaluation::accumulator::check_same_metric;
use crate::python::api::metric::{AnyMetric, AnySummary};
use crate::python::options::Options;
use crate::python::output::Object;
use crate::python::registry;

/// The summary of the rows seen so far by the metric called `name`.
#[pyclass(module = "lodestar_metrics._core")]
pub struct State {
    name: String,
    options: Py<PyTuple>,
    metric: Arc<dyn AnyMetric>,
    /// Shared with any `compute` that is under way, and copied if it must change meanwhile.
    pub(super) summary: Arc<dyn AnySummary>,
    /// About how many values it has seen.
    size: usize,
}

#[pymethods]
impl State {
    #[new]
    #[pyo3(signature = (name, options, saved=None, /))]
    fn new(name: String, options: Bound<'_, PyTuple>, saved: Option<&[u8]>) -> PyResult<Self> {
        let metric: Arc<dyn AnyMetric> = registry::metric(&name, &mut Options::new(&options))?.into();
        Ok(Self {
            name,
            options: options.unbind(),
            summary: metric.load(saved)?.into(),
            metric,
            size: saved.map_or(0, <[u8]>::len),
        })
    }

    /// The state is not borrowed while the batch is read, so that threads can update it together.
    #[pyo3(signature = (first, second, sample_weight, /))]
    fn update(
        this: &Bound<'_, Self>,
        first: &Bound<'_, PyAny>,
        second: &Bound<'_, PyAny>,
        sample_weight: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (metric, arguments) = (this.try_borrow()?.metric.clone(), [first, second, sample_weight]);
        if let Some(scheduler) = crate::python::input::lazy::scheduler(&arguments)? {
            let (name, options) =
                this.try_borrow().map(|state| (state.name.clone(), state.options.clone_ref(this.py())))?;
            let batch = scheduler.call_method1("summary", (name, options, first, second, sample_weight))?;
            return Self::merge(this, batch.cast()?);
        }
        // An empty list or frame has no shape or type for a metric to check.
        let is_empty = |data: &Bound<'_, PyAny>| data.len().is_ok_and(|rows| rows == 0);
        if is_empty(first) && is_empty(second) && (sample_weight.is_none() || is_empty(sample_weight)) {
            return Ok(());
        }
        let (summary, size) = metric.summarise(arguments)?;
        this.try_borrow_mut()?.absorb(summary, size)
    }

    #[pyo3(signature = (other, /))]
    fn merge(this: &Bound<'_, Self>, other: &Bound<'_, Self>) -> PyResult<()> {
        let (summary, size) = {
            let (ours, theirs) = (this.try_borrow()?, other.try_borrow()?);
            check_same_metric(ours.metric.options(), theirs.metric.options())?;
            (theirs.summary.copy(), theirs.size)
        };
        this.try_borrow_mut()?.absorb(summary, size)
    }

    /// Nor is it borrowed here, where the GIL may be freed and warnings run Python code.
    fn compute<'py>(this: &Bound<'py, Self>) -> Object<'py> {
        let (metric, summary, size) =
            this.try_borrow().map(|state| (state.metric.clone(), state.summary.clone(), state.size))?;
        metric.finish(this.py(), &*summary, size)
    }

    fn save<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.metric.save(&*self.summary))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), (&self.name, &self.options, self.save(py)).into_pyobject(py)?))
    }
}

impl State {
    fn absorb(&mut self, summary: Box<dyn AnySummary>, size: usize) -> PyResult<()> {
        if Arc::get_mut(&mut self.summary).is_none() {
            self.summary = self.summary.copy().into();
        }
        Arc::get_mut(&mut self.summary).expect("not shared").merge_boxed(summary)?;
        self.size = self.size.saturating_add(size);
        Ok(())
    }
}
