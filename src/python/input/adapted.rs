//! The way in for every argument.

use numpy::{PyArray1, PyArrayMethods, PyUntypedArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use super::role::Role;
use super::{arrays, arrow, lists, objects};
use crate::input::storage::Widened;
use crate::input::{Argument, CategoryOrder, Label};
use crate::numeric::{check_room, reserve};
use crate::python::host::run;
use crate::runtime::error::Error;

/// `_input.Adapted`, which documents the fields.
#[derive(FromPyObject)]
struct Adapted<'py>(
    Bound<'py, PyAny>,
    Option<Bound<'py, PyAny>>,
    u8,
    Option<Bound<'py, PyArray1<bool>>>,
    Option<f64>,
    Option<Vec<Bound<'py, PyAny>>>,
);

/// Whether it has no names of columns, and is no Dask collection.
#[inline]
pub fn is_plain(data: &Bound<'_, PyAny>) -> bool {
    data.is_none() || data.is_exact_instance_of::<PyUntypedArray>() || data.is_exact_instance_of::<PyList>()
}

/// Whether the object is a Dask collection.
#[pyfunction]
#[inline(always)]
pub fn is_lazy(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    if is_plain(data) { Ok(false) } else { has_lazy_type(data) }
}

fn has_lazy_type(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    static IS_LAZY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    IS_LAZY
        .import(data.py(), "lodestar_metrics._input", "is_lazy_type")?
        .call1((data.get_type(),))?
        .is_truthy()
}

#[inline(always)]
pub fn read<'a>(object: &'a Bound<'_, PyAny>, name: &'static str, role: Role) -> PyResult<Argument<'a>> {
    match arrays::values(object) {
        Some(values) => Ok(Argument::lent(values)),
        None => converted(object, name, role),
    }
}

fn converted(object: &Bound<'_, PyAny>, name: &'static str, role: Role) -> PyResult<Argument<'static>> {
    static ADAPTER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    crate::python::host::enter();
    if let Some(argument) = plain(object, name, role)? {
        return Ok(argument);
    }
    let kind = object.getattr(pyo3::intern!(object.py(), "__class__"))?;
    let adapt = ADAPTER.import(object.py(), "lodestar_metrics._input", "adapter")?.call1((kind,))?;
    assemble(&adapt.call1((object, name, role as u8))?, name, role)
}

#[inline(always)]
pub fn read_optional<'a>(
    object: &'a Bound<'_, PyAny>,
    name: &'static str,
    role: Role,
) -> PyResult<Option<Argument<'a>>> {
    if object.is_none() { Ok(None) } else { read(object, name, role).map(Some) }
}

/// `None` if the object must be adapted first.
fn plain(object: &Bound<'_, PyAny>, name: &'static str, role: Role) -> PyResult<Option<Argument<'static>>> {
    if let Some(array) = arrays::Borrowed::native(object)? {
        return Ok(Some(Argument::of_numbers(array)));
    }
    if let Ok(column) = object.cast::<arrow::Column>() {
        return column.get().read(object.py(), name, role).map(Some);
    }
    if let Some(numbers) = lists::numbers(object)? {
        return Ok(Some(numbers));
    }
    objects::coded(object, name, role)
}

fn assemble(adapted: &Bound<'_, PyAny>, name: &'static str, role: Role) -> PyResult<Argument<'static>> {
    let unreadable = || Error::input(name, "cannot be read as numbers or labels");
    if adapted.is_exact_instance_of::<PyList>() {
        return converted(adapted, name, role);
    }
    if !adapted.is_instance_of::<PyTuple>() {
        return plain(adapted, name, role)?
            .map_or_else(|| arrow::Column::new(adapted, name)?.read(adapted.py(), name, role), Ok);
    }
    let Adapted(values, categories, order, missing, epsilon, column_names) = adapted.extract()?;
    let array = || PyResult::Ok(arrays::Borrowed::native(&values)?.ok_or_else(unreadable)?);
    let label = |item: &Bound<'_, PyAny>| -> PyResult<Label> {
        Ok(objects::label(item)?
            .ok_or_else(|| Error::input(name, format!("has the unusable label {item:?}")))?)
    };
    let mut argument = if let Some(Ok(categories)) = categories.as_ref().map(|list| list.cast::<PyList>()) {
        let mut labels = vec![];
        reserve(&mut labels, categories.len())?;
        categories.iter().try_for_each(|item| label(&item).map(|label| labels.push(label)))?;
        let orders = [CategoryOrder::None, CategoryOrder::Listing, CategoryOrder::Scale];
        Argument::of_categories(array()?, labels, orders[usize::from(order).min(2)])
    } else if let Some(tick) = categories.as_ref().map(label).transpose()? {
        let ticks = arrays::Contiguous::new(&values).ok_or_else(unreadable)?;
        run(adapted.py(), ticks.as_slice().len(), || objects::times(ticks.as_slice(), &tick))?
    } else if let Ok(columns) = values.cast::<PyList>() {
        let columns = columns.iter().map(|column| assemble(&column, name, role));
        Argument::of_columns(name, columns.collect::<PyResult<_>>()?)?
    } else if let Ok(parts) = values.cast::<PyTuple>() {
        Argument::of_sparse(arrays::Sparse::new(parts, epsilon.unwrap_or(f64::EPSILON), name)?)
    } else if let Some(epsilon) = epsilon {
        Argument::of_numbers(Widened { numbers: Box::new(array()?), epsilon })
    } else {
        Argument::of_numbers(array()?)
    };
    if let Some(missing) = missing {
        check_room(argument.rows(), 1)?;
        argument = argument.with_missing(missing.to_vec()?)?;
    }
    // Names that are no labels, such as the tuples of a MultiIndex, still tell columns apart by their text.
    let named = |item: &Bound<'_, PyAny>| {
        objects::label(item)?.map_or_else(|| Ok(Label::Text(item.str()?.to_string())), Ok)
    };
    Ok(argument.with_column_names(column_names.iter().flatten().map(named).collect::<PyResult<_>>()?))
}
