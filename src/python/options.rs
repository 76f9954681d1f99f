//! Python options as Rust values. Whatever does not fit is an `InvalidParameterError`.

use std::ptr::null_mut;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString, PyTuple};

use super::input::{Role, label, read};
use crate::evaluation::Spec;
use crate::input::Label;
use crate::metrics::options::{OptionType, Setting};
use crate::numeric::check_room;
use crate::runtime::error::Error;
use crate::runtime::lock;

/// The bytes that an item of a list takes in the setting, the metric, its statistic and its identity.
const ITEM_BYTES: usize = size_of::<[Label; 4]>();

fn setting(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Setting> {
    if value.is_none() {
        return Ok(Setting::None);
    }
    let is_list = matches!(name, "labels" | "multioutput" | "warn_for" | "target_names");
    let found = if let (false, Ok(dict)) = (is_list, value.cast::<PyDict>()) {
        let entry =
            |(key, value): (Bound<'_, PyAny>, _)| Ok(label(&value)?.map(|value| (key.to_string(), value)));
        dict.iter().map(entry).collect::<PyResult<Option<_>>>()?.map(Setting::Map)
    } else if !is_list || value.is_instance_of::<PyString>() {
        label(value)?.map(Setting::One)
    } else if value.len().is_err()
        && !value.hasattr("__arrow_c_array__")?
        && !value.hasattr("__arrow_c_stream__")?
    {
        None
    } else if name == "labels" {
        let labels = read(value, "labels", Role::Labels)?;
        check_room(labels.rows(), ITEM_BYTES)?;
        Some(Setting::List(labels.to_labels("labels")?))
    } else if name == "multioutput" {
        let weights = read(value, "multioutput", Role::Numbers)?;
        check_room(weights.rows(), ITEM_BYTES)?;
        let weights = weights.numbers("multioutput")?;
        Some(Setting::Numbers(weights.check_one_column("multioutput").and_then(|()| weights.to_vec())?))
    } else {
        let names = value.try_iter()?.map(|name| Ok(Label::Text(name?.str()?.to_string())));
        Some(Setting::List(names.collect::<PyResult<_>>()?))
    };
    found.map_or_else(|| Ok(Setting::Other(value.repr()?.to_string())), Ok)
}

/// One option of a function that is no [`Spec`].
pub fn option<T: OptionType>(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    let setting = setting(name, value)?;
    Ok(T::parse(&setting).ok_or_else(|| Error::parameter(name, T::EXPECTED, setting))?)
}

/// The metric called `name`, with `options` in place of its defaults.
pub fn spec(name: &str, options: &Bound<'_, PyDict>) -> PyResult<Spec> {
    let named = |(key, value): (Bound<'_, PyAny>, _)| {
        let key: PyBackedStr = key.extract()?;
        setting(&key, &value).map(|setting| (key, setting))
    };
    Ok(Spec::new(name, options.iter().map(named).collect::<PyResult<Vec<_>>>()?)?)
}

/// [`spec`], remembering the last of each name: reading options takes a quarter of a small call.
#[inline]
pub fn recent_spec(name: &Bound<'_, PyString>, options: &Bound<'_, PyDict>) -> PyResult<Spec> {
    /// The name and each key and value, which cannot change, and their spec.
    type Entry = (Vec<Py<PyAny>>, Spec);
    /// Locked only with the GIL held, and so never across a fork.
    static RECENT: Mutex<[Option<Entry>; 256]> = Mutex::new([const { None }; 256]);
    let slot = (name.as_ptr().addr() >> 4) % 256;
    if let Some((known, spec)) = &lock(&RECENT)[slot]
        && known[0].is(name)
        && has_entries(options, &known[1..])
    {
        return Ok(spec.clone());
    }
    let spec = spec(name.to_str()?, options)?;
    if options.values().iter().all(|value| is_constant(&value)) {
        let entries = options.iter().flat_map(|(key, value)| [key, value]);
        let known = [name.clone().into_any()].into_iter().chain(entries).map(Bound::unbind).collect();
        // What it replaces is dropped after the lock is, since that may run Python code.
        let _outdated = lock(&RECENT)[slot].replace((known, spec.clone()));
    }
    Ok(spec)
}

/// Whether its keys and values are these very objects, in turn. pyo3's iterator would count references to each.
#[inline]
fn has_entries(dict: &Bound<'_, PyDict>, entries: &[Py<PyAny>]) -> bool {
    let (mut place, mut key, mut value) = (0, null_mut(), null_mut());
    dict.len() * 2 == entries.len()
        && entries.chunks(2).all(|entry| {
            // SAFETY: the dict is alive, and the borrowed pointers are only compared.
            unsafe { pyo3::ffi::PyDict_Next(dict.as_ptr(), &mut place, &mut key, &mut value) };
            [key, value] == [entry[0].as_ptr(), entry[1].as_ptr()]
        })
}

fn is_constant(value: &Bound<'_, PyAny>) -> bool {
    let is_scalar = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyInt>()
        || value.is_instance_of::<PyFloat>();
    is_scalar
        || value.is_none()
        || value
            .cast_exact::<PyTuple>()
            .is_ok_and(|items| items.iter().all(|item| item.is_exact_instance_of::<PyString>()))
}
