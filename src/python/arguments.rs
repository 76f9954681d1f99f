//! How each kind of batch is read from a metric's data arguments.

use pyo3::prelude::*;

use super::arrays::{Numbers, converters};
use super::labels::LabelColumn;
use crate::clustering::{Clustering, DATA_FIRST};
use crate::input::Weights;
use crate::regression::Targets;

/// The two data arguments, and `sample_weight`.
pub type Arguments<'a, 'py> = [&'a Bound<'py, PyAny>; 3];

/// A kind of batch, read from Python objects that `Held` keeps alive.
pub trait Batch {
    type Held<'py>;
    type Data<'a>: Sync;

    fn hold<'py>(arguments: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>>;
    /// The batch, and about how many values it has.
    fn lend<'a>(held: &'a Self::Held<'_>) -> (Self::Data<'a>, usize);
}

/// Refuses two frames whose columns have the same names in another order.
pub fn check_columns(
    first: &Bound<'_, PyAny>,
    second: &Bound<'_, PyAny>,
    names: (&str, &str),
) -> PyResult<()> {
    if !first.is_exact_instance_of::<numpy::PyUntypedArray>()
        && !first.is_exact_instance_of::<pyo3::types::PyList>()
    {
        converters(first.py())?
            .call_method1(pyo3::intern!(first.py(), "check_columns"), (first, second, names))?;
    }
    Ok(())
}

pub fn weights<'a>(held: &'a Option<Numbers<'_>>) -> Weights<'a> {
    Weights(held.as_ref().map(Numbers::values))
}

impl Batch for Targets<'static> {
    type Held<'py> = (Numbers<'py>, Numbers<'py>, Option<Numbers<'py>>);
    type Data<'a> = Targets<'a>;

    fn hold<'py>([truth, predicted, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        check_columns(truth, predicted, ("y_true", "y_pred"))?;
        Ok((
            Numbers::new(truth, "y_true")?,
            Numbers::new(predicted, "y_pred")?,
            Numbers::optional(weights, Weights::NAME)?,
        ))
    }

    fn lend<'a>((truth, predicted, held): &'a Self::Held<'_>) -> (Targets<'a>, usize) {
        (
            Targets { truth: truth.values(), predicted: predicted.values(), weights: weights(held) },
            truth.size(),
        )
    }
}

/// Labels are read before their data, so that swapped arguments are named as such.
pub fn cluster_labels<'py>(labels: &Bound<'py, PyAny>, order: &str) -> PyResult<LabelColumn<'py>> {
    let column = LabelColumn::new(labels, "labels")?;
    crate::input::Labels::from(column.numbers.values()).check_order(order)?;
    Ok(column)
}

impl Batch for Clustering<'static> {
    type Held<'py> = (LabelColumn<'py>, Numbers<'py>);
    type Data<'a> = Clustering<'a>;

    fn hold<'py>([x, labels, _]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        Ok((cluster_labels(labels, DATA_FIRST)?, Numbers::new(x, "X")?))
    }

    fn lend<'a>((labels, x): &'a Self::Held<'_>) -> (Clustering<'a>, usize) {
        (Clustering::new(x.values(), labels.labels()), x.size())
    }
}
