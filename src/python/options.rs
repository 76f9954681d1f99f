//! Python options as Rust values. Whatever does not fit is an `InvalidParameterError`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PySet, PyString};
use smallvec::SmallVec;

use super::input::{Role, label, read};
use crate::evaluation::Spec;
use crate::input::Label;
use crate::metrics::options::{OptionType, Setting};
use crate::runtime::error::Error;

fn setting(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Setting> {
    if value.is_none() {
        return Ok(Setting::None);
    }
    let found = if let Ok(dict) = value.cast::<PyDict>() {
        let entry = |(key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            Ok(label(&value)?.map(|value| (key.to_string(), value)))
        };
        dict.iter().map(entry).collect::<PyResult<Option<_>>>()?.map(Setting::Map)
    } else if !matches!(name, "labels" | "multioutput" | "warn_for" | "target_names")
        || value.is_instance_of::<PyString>()
    {
        label(value)?.map(Setting::One)
    } else if value.len().is_err() && !value.hasattr("__arrow_c_array__")? {
        None
    } else if name == "target_names"
        || value.is_instance_of::<PySet>()
        || value.is_instance_of::<PyFrozenSet>()
    {
        let names = value.try_iter()?.map(|name| Ok(Label::Text(name?.str()?.to_string())));
        (name != "labels" && name != "multioutput")
            .then(|| names.collect::<PyResult<_>>())
            .transpose()?
            .map(Setting::List)
    } else if name == "multioutput" {
        let weights = read(value, "multioutput", Role::Numbers)?;
        let weights = weights.numbers("multioutput")?;
        Some(weights.check_one_column("multioutput").and_then(|()| weights.to_vec())?.into())
    } else {
        let items = if name == "labels" {
            value.clone()
        } else {
            PyList::new(value.py(), value.try_iter()?.flatten().collect::<Vec<_>>())?.into_any()
        };
        Some(Setting::List(read(&items, "labels", Role::Labels)?.to_labels("labels")?))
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
    let entries: SmallVec<[_; 6]> = options.iter().collect();
    let mut settings = SmallVec::<[_; 6]>::new();
    for (key, value) in &entries {
        let key = key.cast::<PyString>()?.to_str()?;
        settings.push((key, setting(key, value)?));
    }
    Ok(Spec::new(name, settings)?)
}
