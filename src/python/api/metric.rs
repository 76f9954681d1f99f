//! Any [`Metric`] behind one interface, so that the binding is written once for all of them.

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::evaluation::accumulator::{decode, encode};
use crate::python::host::run;
use crate::python::input::arguments::{Arguments, Batch};
use crate::python::options::Options;
use crate::python::output::{Object, Output};
use crate::python::{input::lazy, registry};
use crate::runtime::error::Result;
use crate::statistics::summary::{Metric, Summary};

pub trait AnySummary: Any + Send + Sync {
    /// `other` must have the same type.
    fn merge_boxed(&mut self, other: Box<dyn AnySummary>) -> Result<()>;
    fn copy(&self) -> Box<dyn AnySummary>;
}

impl<S: Summary> AnySummary for S {
    fn merge_boxed(&mut self, other: Box<dyn AnySummary>) -> Result<()> {
        self.merge(*(other as Box<dyn Any>).downcast().expect("summaries of one metric"))
    }

    fn copy(&self) -> Box<dyn AnySummary> {
        Box::new(self.clone())
    }
}

fn concrete<S: Summary>(summary: &dyn AnySummary) -> &S {
    (summary as &dyn Any).downcast_ref().expect("a summary of this metric")
}

pub trait AnyMetric: Send + Sync {
    fn options(&self) -> &dyn Debug;
    fn evaluate<'py>(&self, arguments: Arguments<'_, 'py>) -> Object<'py>;
    /// The summary of a batch, and about how many values that had.
    fn summarise(&self, arguments: Arguments<'_, '_>) -> PyResult<(Box<dyn AnySummary>, usize)>;
    fn finish<'py>(&self, py: Python<'py>, summary: &dyn AnySummary, size: usize) -> Object<'py>;
    fn save(&self, summary: &dyn AnySummary) -> Vec<u8>;
    /// The saved summary, or that of no rows.
    fn load(&self, bytes: Option<&[u8]>) -> Result<Box<dyn AnySummary>>;
}

struct Bridge<B, M, P> {
    metric: M,
    present: P,
    batch: PhantomData<fn(B)>,
}

/// A metric whose data can be read as a `B`.
pub trait Reads<B: Batch>:
    for<'a> Metric<Data<'a> = B::Data<'a>, Output: Send> + Debug + Send + Sync + 'static
{
}

impl<B: Batch, M: for<'a> Metric<Data<'a> = B::Data<'a>, Output: Send> + Debug + Send + Sync + 'static>
    Reads<B> for M
{
}

pub fn reading<B: Batch, M: Reads<B, Output: Output>>(metric: M) -> Box<dyn AnyMetric> {
    presenting::<B, M>(metric, Output::into_python)
}

/// [`reading`], for a result whose Python form depends on an option.
pub fn presenting<B: Batch, M: Reads<B>>(
    metric: M,
    present: impl Fn(M::Output, Python<'_>) -> Object<'_> + Send + Sync + 'static,
) -> Box<dyn AnyMetric> {
    Box::new(Bridge::<B, M, _> { metric, present, batch: PhantomData })
}

impl<B: Batch, M: Reads<B>, P: Fn(M::Output, Python<'_>) -> Object<'_> + Send + Sync> AnyMetric
    for Bridge<B, M, P>
{
    fn options(&self) -> &dyn Debug {
        &self.metric
    }

    fn evaluate<'py>(&self, arguments: Arguments<'_, 'py>) -> Object<'py> {
        let (py, held) = (arguments[0].py(), B::read(arguments)?);
        let (data, size) = B::lend(&held);
        (self.present)(run(py, size, || self.metric.evaluate(&data))?, py)
    }

    fn summarise(&self, arguments: Arguments<'_, '_>) -> PyResult<(Box<dyn AnySummary>, usize)> {
        let held = B::read(arguments)?;
        let (data, size) = B::lend(&held);
        Ok((Box::new(run(arguments[0].py(), size, || self.metric.summarise(&data))?), size))
    }

    fn finish<'py>(&self, py: Python<'py>, summary: &dyn AnySummary, size: usize) -> Object<'py> {
        let summary = concrete(summary);
        (self.present)(run(py, size, || self.metric.finish(summary))?, py)
    }

    fn save(&self, summary: &dyn AnySummary) -> Vec<u8> {
        encode(&self.metric, concrete(summary))
    }

    fn load(&self, bytes: Option<&[u8]>) -> Result<Box<dyn AnySummary>> {
        Ok(Box::new(bytes.map_or_else(|| Ok(M::Summary::default()), |bytes| decode(&self.metric, bytes))?))
    }
}

/// Evaluates the metric called `name` with the options of its signature, in their order.
#[pyfunction]
#[pyo3(signature = (name, options, first, second, sample_weight, /))]
pub fn score<'py>(
    name: &str,
    options: &Bound<'py, PyTuple>,
    first: &Bound<'py, PyAny>,
    second: &Bound<'py, PyAny>,
    sample_weight: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (metric, arguments) =
        (registry::metric(name, &mut Options::new(options))?, [first, second, sample_weight]);
    match lazy::scheduler(&arguments)? {
        Some(scheduler) => scheduler.call_method1("score", (name, options, first, second, sample_weight)),
        None => metric.evaluate(arguments),
    }
}
