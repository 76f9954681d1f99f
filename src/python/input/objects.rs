//! Numbers strings and other Python objects as labels.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::arrays::code_points;
use super::role::Role;
use crate::input::categories::{categorical, text_label, unnamed};
use crate::input::{Argument, BLOCK_VALUES, CategoryOrder, Dictionary, Label, Span};
use crate::numeric::reserve;
use crate::numeric::simd::vectorised;
use crate::python::host::run;
use crate::runtime::error::{Error, Position, Result};

/// Times that count ticks, of which the least integer is missing.
pub fn times(ticks: &[i64], tick: &Label) -> Result<Argument<'static>> {
    let dictionary =
        Dictionary::of(ticks.len(), |row| Some(ticks[row]).filter(|&at| at != i64::MIN), unnamed)?;
    categorical(dictionary, CategoryOrder::None, |ticks| {
        let mut time = tick.clone();
        if let Label::Time(tick) | Label::ZonedTime(tick) | Label::Duration(tick) = &mut time {
            *tick = tick.saturating_mul(ticks.into());
        }
        Ok(time)
    })
}

/// The label that a string or a built-in number is.
fn builtin(item: &Bound<'_, PyAny>) -> PyResult<Option<Label>> {
    Ok(if let Ok(text) = item.cast::<PyString>() {
        Some(text_label(text.to_str()?)?)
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
    if !item.is_instance_of::<PyTuple>() {
        let plain = item.py().import("lodestar_metrics._labels")?.call_method1("plain", (item,))?;
        return if plain.is_instance_of::<PyTuple>() { label(&plain) } else { builtin(&plain) };
    } else if !item.hasattr(pyo3::intern!(item.py(), "ends"))? {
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
        let read = |(points, width): (&[u32], _)| {
            run(object.py(), points.len(), || fixed_width(points, width, name))
        };
        return code_points(array).map(read).transpose();
    }
    let Ok(list) = object.cast_exact::<PyList>() else { return Ok(None) };
    let is_text = list.iter().next().is_none_or(|first| first.is_instance_of::<PyString>());
    if is_text || role > Role::Numbers { of_list(list) } else { Ok(None) }
}

fn of_list(list: &Bound<'_, PyList>) -> PyResult<Option<Argument<'static>>> {
    // A key is a string, which is not copied for every row, or else a number.
    let mut dictionary = Dictionary::<std::result::Result<PyBackedStr, Label>>::default();
    // Columns usually repeat a few objects, so most items are known by their address alone.
    let mut recent: [Option<(Bound<'_, PyAny>, u32)>; 64] = [const { None }; 64];
    for (row, item) in list.iter().enumerate() {
        if row % BLOCK_VALUES == 0 {
            list.py().check_signals()?;
            let more = BLOCK_VALUES.min(list.len().saturating_sub(row));
            dictionary.make_room(more).and_then(|()| reserve(&mut dictionary.codes, more))?;
        }
        let slot = &mut recent[(item.as_ptr().addr() >> 4).wrapping_mul(0x9e37_79b9) >> 16 & 63];
        if let Some((_, code)) = slot.as_ref().filter(|(known, _)| known.is(&item)) {
            dictionary.codes.push(*code);
            continue;
        }
        if let Ok(text) = item.cast::<PyString>() {
            dictionary.push(Ok(text.clone().try_into()?), unnamed);
        } else {
            match builtin(&item)? {
                Some(label) if !label.real().is_some_and(f64::is_nan) => dictionary.push(Err(label), unnamed),
                None if !item.is_none() => return Ok(None),
                _ => dictionary.codes.push(u32::MAX),
            }
        }
        *slot = Some((item, dictionary.codes[row]));
    }
    Ok(Some(categorical(dictionary, CategoryOrder::None, |key| {
        key.map_or_else(Ok, |text| text_label(&text))
    })?))
}

/// [`fixed_width`] where each string fits an integer as Latin-1, which is quicker to look up.
fn short_and_narrow(points: &[u32], width: usize) -> Result<Option<Argument<'static>>> {
    let Some(spare) = size_of::<u128>().checked_sub(width) else { return Ok(None) };
    if points.get(..BLOCK_VALUES * width).is_some_and(|first| first.iter().any(|&point| point > 0xff)) {
        return Ok(None);
    }
    let (mut dictionary, is_narrow, used) =
        (Dictionary::default(), AtomicBool::new(true), u128::MAX >> (8 * spare));
    let keys = |rows: Range<usize>| {
        let (block, mut bytes) = (&points[rows.start * width..rows.end * width], vec![]);
        // After a wider code point the dictionary is of no use, and the blocks that are left have no keys.
        if is_narrow.load(Relaxed) {
            bytes.resize(block.len() + spare, 0);
            let all = vectorised!(_ => bytes.iter_mut().zip(block).fold(0, |all, (byte, &point)| {
                *byte = point as u8;
                all | point
            }));
            is_narrow.fetch_and(all <= 0xff, Relaxed);
        }
        move |row: usize| {
            Some(u128::from_le_bytes(*bytes.get((row - rows.start) * width..)?.first_chunk()?) & used)
        }
    };
    dictionary.extend_by_blocks(points.len() / width, keys, unnamed)?;
    if !is_narrow.into_inner() {
        return Ok(None);
    }
    let text = |key: u128| String::from_iter(key.to_le_bytes().map(char::from));
    categorical(dictionary, CategoryOrder::None, |key| text_label(text(key).trim_end_matches('\0'))).map(Some)
}

/// numpy's strings: `width` code points each, padded with zeros.
fn fixed_width(points: &[u32], width: usize, name: &'static str) -> Result<Argument<'static>> {
    if let Some(strings) = short_and_narrow(points, width)? {
        return Ok(strings);
    }
    let dictionary =
        Dictionary::of(points.len() / width, |row| Some(&points[row * width..][..width]), unnamed)?;
    categorical(dictionary, CategoryOrder::None, |string| {
        let text: Option<String> = string.iter().map(|&point| char::from_u32(point)).collect();
        let invalid = || points.iter().position(|&point| char::from_u32(point).is_none()).unwrap_or(0);
        let reason = || "has a string that is not valid Unicode".into();
        let refusal = || Error::InvalidValue {
            argument: name,
            reason: reason(),
            position: Position::row(invalid() / width),
        };
        text_label(text.ok_or_else(refusal)?.trim_end_matches('\0'))
    })
}
