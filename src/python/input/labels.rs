//! Columns of labels: numbers are borrowed, and strings and objects are numbered.

use ndarray::Ix1;
use numpy::{PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::input::{Dictionary, Label, Labels};
use crate::python::host::run;
use crate::python::input::arrays::{Numbers, converters};
use crate::runtime::checkpoint;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::{Error, Position, Result};

pub struct LabelColumn<'py> {
    pub numbers: Numbers<'py>,
    /// If there are any, the numbers are positions in this list.
    pub categories: Option<Vec<Label>>,
}

impl<'py> LabelColumn<'py> {
    pub fn new(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Self> {
        if let Some(column) = Self::direct(object, name)? {
            return Ok(column);
        }
        let converted =
            converters(object.py())?.call_method1(pyo3::intern!(object.py(), "labels"), (object, name))?;
        let (array, categories): (Bound<'py, PyAny>, Option<Vec<Bound<'py, PyAny>>>) = converted.extract()?;
        let mut column = Self::direct(&array, name)?.ok_or_else(|| unreadable(&array, name))?;
        if let Some(categories) = categories {
            // The names of categories such as intervals do not sort as the categories do.
            let named = |category: &Bound<'_, PyAny>| {
                let reason = || {
                    format!(
                        "has the category {category}, which is no number or string; pass the categories' codes"
                    )
                };
                Ok(label(category)?.ok_or_else(|| Error::input(name, reason()))?)
            };
            column.categories = Some(categories.iter().map(named).collect::<PyResult<_>>()?);
        }
        Ok(column)
    }

    /// `None` if the object must be converted first.
    fn direct(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Option<Self>> {
        let py = object.py();
        if let Some(numbers) = Numbers::direct(object) {
            return Ok(Some(Self { numbers, categories: None }));
        }
        if let Ok(list) = object.cast_exact::<PyList>() {
            // numpy reads its own scalars faster than they can be asked one by one.
            let generic = converters(py)?.getattr(pyo3::intern!(py, "NUMPY_INTEGERS"))?;
            if list.get_item(0).is_ok_and(|first| first.is_instance(&generic).unwrap_or(false)) {
                return Ok(None);
            }
            return Self::from_objects(py, list.iter(), name);
        }
        let Ok(array) = object.cast_exact::<PyUntypedArray>() else { return Ok(None) };
        let dtype = array.dtype();
        match dtype.kind() {
            _ if array.ndim() != 1 || !array.is_c_contiguous() => Ok(None),
            b'O' => {
                let objects = array.cast::<PyArray1<Py<PyAny>>>()?.try_readonly()?;
                Self::from_objects(py, objects.as_array().iter().map(|item| item.bind(py).clone()), name)
            }
            b'U' if dtype.is_native_byteorder() != Some(false) && dtype.itemsize() > 0 => {
                let characters = array.call_method1("view", ("uint32",))?.cast_into::<PyUntypedArray>()?;
                // SAFETY: the array was just viewed as one axis of uint32, and outlives this block's use of it.
                let Some(characters) =
                    (unsafe { crate::python::input::arrays::view::<u32, Ix1>(&characters) })
                else {
                    return Ok(None);
                };
                let (characters, width) = (characters.to_slice().unwrap_or_default(), dtype.itemsize() / 4);
                Ok(Some(Self::coded(py, run(py, characters.len(), || fixed_width(characters, width, name))?)))
            }
            _ => Ok(None),
        }
    }

    fn coded<K>(py: Python<'py>, dictionary: Dictionary<K>) -> Self {
        Self { numbers: Numbers::owned(py, dictionary.codes), categories: Some(dictionary.names) }
    }

    /// `None` if the items are themselves sequences.
    fn from_objects(
        py: Python<'py>,
        items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
        name: &'static str,
    ) -> PyResult<Option<Self>> {
        let mut dictionary = Dictionary::with_capacity(items.len());
        // Columns usually repeat a few objects, so most items are known by their address alone.
        let mut recent: [Option<(Bound<'py, PyAny>, u32)>; 64] = [const { None }; 64];
        for (row, item) in items.enumerate() {
            let slot = &mut recent[(item.as_ptr().addr() >> 4).wrapping_mul(0x9e37_79b9) >> 16 & 63];
            if let Some((_, code)) = slot.as_ref().filter(|(known, _)| known.is(&item)) {
                dictionary.codes.push(*code);
                continue;
            }
            if let Ok(text) = item.cast::<PyString>() {
                dictionary.push_borrowed(text.to_str()?.as_bytes(), || Label::Text(text.to_string()));
            } else if let Some(label) = label(&item)? {
                dictionary.push_borrowed(&identity(&label), || label.clone());
            } else if item.is_instance_of::<PyList>()
                || item.is_instance_of::<PyTuple>()
                || item.is_instance_of::<PyUntypedArray>()
            {
                return Ok(None);
            } else {
                let reason =
                    format!("has a missing or unusable label, {}, at {}", item.repr()?, Position::row(row));
                return Err(Error::input(name, reason).into());
            }
            *slot = Some((item, dictionary.codes[row]));
            if row % TASK_VALUES == 0 {
                py.check_signals()?;
            }
        }
        Ok(Some(Self::coded(py, dictionary)))
    }

    pub fn labels(&self) -> Labels<'_> {
        match &self.categories {
            Some(categories) => Labels::categorical(self.numbers.values(), categories.clone()),
            None => self.numbers.values().into(),
        }
    }
}

fn unreadable(array: &Bound<'_, PyAny>, name: &'static str) -> Error {
    let shape =
        array.getattr("shape").map_or_else(|_| String::new(), |shape| format!(" (its shape is {shape})"));
    Error::input(name, format!("must hold one number or string a sample{shape}"))
}

/// Bytes that are equal for equal labels. A number's start with a byte that UTF-8 never has.
fn identity(label: &Label) -> Vec<u8> {
    match (label, label.whole()) {
        (_, Some(whole)) => [&[0xff][..], &whole.to_le_bytes()].concat(),
        (Label::Real(real), _) => [&[0xfe][..], &real.to_le_bytes()].concat(),
        _ => label.to_string().into_bytes(),
    }
}

/// The label that an object stands for; `None` for None, NaN, and whatever is no number or string.
pub fn label(item: &Bound<'_, PyAny>) -> PyResult<Option<Label>> {
    Ok(if let Ok(text) = item.cast::<PyString>() {
        Some(text.to_str()?.into())
    } else if let Ok(flag) = item.cast::<PyBool>() {
        Some(Label::Bool(flag.is_true()))
    } else if let Ok(real) = item.cast::<PyFloat>() {
        real.value().is_finite().then(|| Label::Real(real.value()))
    } else if let Ok(integer) = item.cast::<PyInt>() {
        integer.extract().ok().map(Label::Integer)
    } else if let Ok(bytes) = item.cast::<PyBytes>() {
        Some(Label::Text(bytes.as_bytes().iter().map(|&byte| char::from(byte)).collect()))
    } else {
        let plain = converters(item.py())?.call_method1(pyo3::intern!(item.py(), "plain_scalar"), (item,))?;
        if plain.is_none() { None } else { label(&plain)? }
    })
}

/// numpy's strings: `width` code points each, padded with zeros.
fn fixed_width<'a>(characters: &'a [u32], width: usize, name: &'static str) -> Result<Dictionary<&'a [u32]>> {
    let mut dictionary = Dictionary::with_capacity(characters.len() / width);
    for part in characters.chunks(width * TASK_VALUES) {
        checkpoint()?;
        for string in part.chunks_exact(width) {
            dictionary.push(string, |string| {
                let text: String = string.iter().filter_map(|&point| char::from_u32(point)).collect();
                text.trim_end_matches('\0').into()
            });
        }
    }
    // Leaving out what is no character would make different labels equal.
    let is_invalid = |&point: &u32| char::from_u32(point).is_none();
    if dictionary.known.keys().any(|string| string.iter().any(is_invalid)) {
        let position = Position::row(characters.iter().position(is_invalid).unwrap_or(0) / width);
        return Err(Error::input(name, format!("has a string that is not valid Unicode at {position}")));
    }
    Ok(dictionary)
}

impl Dictionary<Vec<u8>> {
    /// [`push`](Self::push) that copies the key only if it is new.
    fn push_borrowed(&mut self, key: &[u8], name: impl FnOnce() -> Label) {
        match self.known.get(key) {
            Some(&code) => self.codes.push(code),
            None => self.push(key.to_vec(), |_| name()),
        }
    }
}
