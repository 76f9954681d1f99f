//! Any [`Metric`] behind one interface, so that the binding is written once for all of them.

use std::marker::PhantomData;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arguments::{Arguments, Batch};
use super::host::run;
use super::options::Options;
use super::output::{Object, Output};
use super::registry;
use crate::summary::Metric;

pub trait AnyMetric: Send + Sync {
    fn evaluate<'py>(&self, arguments: Arguments<'_, 'py>) -> Object<'py>;
}

struct Reading<B, M>(M, PhantomData<fn(B)>);

/// `metric`, reading its data as a `B`.
pub fn reading<B: Batch + 'static, M>(metric: M) -> Box<dyn AnyMetric>
where
    M: for<'a> Metric<Data<'a> = B::Data<'a>, Output: Output> + Send + Sync + 'static,
{
    Box::new(Reading::<B, M>(metric, PhantomData))
}

impl<B: Batch, M> AnyMetric for Reading<B, M>
where
    M: for<'a> Metric<Data<'a> = B::Data<'a>, Output: Output> + Send + Sync,
{
    fn evaluate<'py>(&self, arguments: Arguments<'_, 'py>) -> Object<'py> {
        let (py, held) = (arguments[0].py(), B::hold(arguments)?);
        let (data, size) = B::lend(&held);
        run(py, size, || self.0.evaluate(&data))?.into_python(py)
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
    registry::metric(name, &mut Options::new(options))?.evaluate([first, second, sample_weight])
}
