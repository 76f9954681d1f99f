//! Numbers strings and other Python objects as labels.

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::adapted::Role;
use super::arrays::Contiguous;
use crate::input::{Argument, CategoryOrder, Dictionary, Label, Span};
use crate::python::host::run;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::{Error, Position, Result};

/// The label that a string or a built-in number is.
fn builtin(item: &Bound<'_, PyAny>) -> PyResult<Option<Label>> {
    Ok(if let Ok(text) = item.cast::<PyString>() {
        Some(text.to_str()?.into())
    } else if let Ok(flag) = item.cast::<PyBool>() {
        Some(flag.is_true().into())
    } else if let Ok(real) = item.cast::<PyFloat>() {
        Some(real.value().into())
    } else if let Ok(integer) = item.cast::<PyInt>() {
        integer.extract::<i64>().map(i128::from).or_else(|_| integer.extract()).ok().map(Label::Integer)
    } else {
        None
    })
}

/// The label that any object stands for, if it does.
pub fn label(item: &Bound<'_, PyAny>) -> PyResult<Option<Label>> {
    if let Some(label) = builtin(item)? {
        return Ok(Some(label));
    }
    let Ok(encoded) = item.cast::<PyTuple>().map(|_| item.getattr_opt(pyo3::intern!(item.py(), "ends")))
    else {
        let plain = item.py().import("lodestar_metrics._labels")?.call_method1("plain", (item,))?;
        return if plain.is_instance_of::<PyTuple>() { label(&plain) } else { builtin(&plain) };
    };
    if encoded?.is_none() {
        return Ok(None);
    }
    // `_labels.Encoded`.
    let (kind, ends, text): (String, Vec<Bound<'_, PyAny>>, String) = item.extract()?;
    let ends = ends.iter().map(builtin).collect::<PyResult<Option<Vec<_>>>>()?.unwrap_or_default();
    Ok(match (kind.as_str(), &ends[..]) {
        ("dates", &[Label::Integer(ticks)]) => Some(Label::Time(ticks)),
        ("dates with a time zone", &[Label::Integer(ticks)]) => Some(Label::ZonedTime(ticks)),
        ("durations", &[Label::Integer(ticks)]) => Some(Label::Duration(ticks)),
        (kind, [start, end]) => Some(Label::Span(Box::new(Span::new(kind, [start, end], &text)))),
        _ => None,
    })
}

/// An array of numpy's strings, or a list of strings and built-in numbers. `None` for anything else.
pub fn coded(
    object: &Bound<'_, PyAny>,
    name: &'static str,
    role: Role,
) -> PyResult<Option<Argument<'static>>> {
    if let Ok(array) = object.cast_exact::<PyUntypedArray>() {
        let (dtype, width) = (array.dtype(), array.dtype().itemsize() / 4);
        if dtype.kind() != b'U'
            || width == 0
            || array.ndim() != 1
            || !array.is_c_contiguous()
            || dtype.is_native_byteorder() == Some(false)
        {
            return Ok(None);
        }
        let Some(characters) = Contiguous::<u32>::new(&array.call_method1("view", ("uint32",))?) else {
            return Ok(None);
        };
        return run(object.py(), array.len() * width, || fixed_width(characters.as_slice(), width, name))
            .map(Some);
    }
    match object.cast_exact::<PyList>() {
        Ok(list)
            if role != Role::Numbers
                || list.iter().next().is_none_or(|first| first.is_instance_of::<PyString>()) =>
        {
            of_list(list)
        }
        _ => Ok(None),
    }
}

fn of_list(list: &Bound<'_, PyList>) -> PyResult<Option<Argument<'static>>> {
    let mut dictionary = Dictionary::<Label>::default();
    let mut strings = foldhash::HashMap::<Box<str>, u32>::default();
    // Columns usually repeat a few objects, so most items are known by their address alone.
    let mut recent: [Option<(Bound<'_, PyAny>, u32)>; 64] = [const { None }; 64];
    for (row, item) in list.iter().enumerate() {
        if row % TASK_VALUES == 0 {
            list.py().check_signals()?;
            dictionary.reserve(TASK_VALUES.min(list.len().saturating_sub(row)))?;
        }
        let slot = &mut recent[(item.as_ptr().addr() >> 4).wrapping_mul(0x9e37_79b9) >> 16 & 63];
        if let Some((_, code)) = slot.as_ref().filter(|(known, _)| known.is(&item)) {
            dictionary.codes.push(*code);
            continue;
        }
        if let Ok(text) = item.cast::<PyString>() {
            // Looking a string up by reference saves copying it for every row.
            let text = text.to_str()?;
            let code = strings.get(text).copied().unwrap_or(dictionary.names.len() as u32);
            if code as usize == dictionary.names.len() {
                strings
                    .try_reserve(1)
                    .map_err(|_| Error::OutOfMemory { bytes: strings.len() as u128 * 64 })?;
                strings.insert(text.into(), code);
                dictionary.names.push(text.into());
            }
            dictionary.codes.push(code);
        } else {
            match builtin(&item)? {
                Some(label) if !label.real().is_some_and(f64::is_nan) => dictionary.push(label, Label::clone),
                None if !item.is_none() => return Ok(None),
                _ => dictionary.codes.push(u32::MAX),
            }
        }
        *slot = Some((item, dictionary.codes[row]));
    }
    Ok(Some(Argument::of_categories(dictionary.codes, dictionary.names, CategoryOrder::None)))
}

/// numpy's strings: `width` code points each, padded with zeros.
fn fixed_width(characters: &[u32], width: usize, name: &'static str) -> Result<Argument<'static>> {
    let text = |string: &&[u32]| {
        let text: String = string.iter().filter_map(|&point| char::from_u32(point)).collect();
        text.trim_end_matches('\0').into()
    };
    let dictionary =
        Dictionary::of(characters.len() / width, |row| Some(&characters[row * width..][..width]), text)?;
    // Leaving out what is no character would make different labels equal.
    let is_invalid = |&point: &u32| char::from_u32(point).is_none();
    if dictionary.known.keys().any(|string| string.iter().any(is_invalid)) {
        let position = Position::row(characters.iter().position(is_invalid).unwrap_or(0) / width);
        return Err(Error::InvalidValue {
            argument: name,
            reason: "has a string that is not valid Unicode".into(),
            position,
        });
    }
    Ok(Argument::of_categories(dictionary.codes, dictionary.names, CategoryOrder::None))
}
