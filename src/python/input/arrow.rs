//! Reads the Arrow PyCapsule interface. A column of numbers in one chunk is borrowed.

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::*;
use arrow_array::{Array, ArrayReader, ArrayRef, ArrowPrimitiveType, PrimitiveArray, make_array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, TimeUnit};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::adapted::Role;
use crate::input::storage::Widened;
use crate::input::{Argument, CategoryOrder, Dictionary, Element, Label, Storage, Values};
use crate::numeric::reserve;
use crate::python::host::run;
use crate::runtime::error::{Error, Position, Result};

/// An Arrow column or table, in chunks.
#[pyclass(frozen, module = "lodestar_metrics._core", name = "ArrowColumn")]
pub struct Column {
    field: FieldRef,
    chunks: Vec<ArrayRef>,
}

fn unreadable(name: &'static str) -> impl Fn(ArrowError) -> Error {
    move |error| Error::input(name, format!("cannot be read as Arrow data: {error}"))
}

pub fn open_stream(object: &Bound<'_, PyAny>, name: &'static str) -> PyResult<ArrayStreamReader> {
    let capsule =
        object.call_method0(pyo3::intern!(object.py(), "__arrow_c_stream__"))?.cast_into::<PyCapsule>()?;
    // SAFETY: a capsule of this name holds such a stream, which is moved out and marked as released.
    let stream = unsafe {
        FFI_ArrowArrayStream::from_raw(capsule.pointer_checked(Some(c"arrow_array_stream"))?.as_ptr().cast())
    };
    // A producer may need the GIL on another thread.
    Ok(object.py().detach(|| ArrayStreamReader::try_new(stream)).map_err(unreadable(name))?)
}

/// A table is read by column name, as a frame is.
#[pymethods]
impl Column {
    #[getter]
    fn column_names(&self) -> Option<Vec<String>> {
        Some(self.fields()?.map(|column| column.field.name().clone()).collect())
    }

    fn __len__(&self) -> usize {
        self.rows()
    }

    fn __getitem__(&self, name: String) -> PyResult<Self> {
        let found = self.fields().into_iter().flatten().find(|column| *column.field.name() == name);
        found.ok_or_else(|| PyKeyError::new_err(name))
    }
}

impl Column {
    pub fn of_chunk(field: FieldRef, chunk: ArrayRef) -> Self {
        Self { field, chunks: vec![chunk] }
    }

    pub fn new(object: &Bound<'_, PyAny>, name: &'static str) -> PyResult<Self> {
        if object.hasattr(pyo3::intern!(object.py(), "__arrow_c_stream__"))? {
            let stream = open_stream(object, name)?;
            let field = stream.field().clone();
            let chunks = object.py().detach(|| stream.collect::<std::result::Result<_, _>>());
            return Ok(Self { field, chunks: chunks.map_err(unreadable(name))? });
        }
        let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
            object.call_method0("__arrow_c_array__")?.extract()?;
        let (schema_at, array_at) =
            (schema.pointer_checked(Some(c"arrow_schema"))?, array.pointer_checked(Some(c"arrow_array"))?);
        // SAFETY: capsules of these names hold these structures. The schema is borrowed while its capsule lives.
        let (schema, data) = unsafe {
            let schema = schema_at.cast::<FFI_ArrowSchema>().as_ref();
            (Field::try_from(schema), from_ffi(FFI_ArrowArray::from_raw(array_at.as_ptr().cast()), schema))
        };
        Ok(Self {
            field: schema.map_err(unreadable(name))?.into(),
            chunks: vec![make_array(data.map_err(unreadable(name))?)],
        })
    }

    pub fn read(&self, py: Python<'_>, name: &'static str, role: Role) -> PyResult<Argument<'static>> {
        run(py, self.rows(), || self.convert(name, role))
    }

    fn rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// The columns of a table; `None` if it is none.
    pub fn fields(&self) -> Option<impl Iterator<Item = Self>> {
        let DataType::Struct(fields) = self.field.data_type() else { return None };
        let chunks = |at| self.chunks.iter().map(|chunk| chunk.as_struct().column(at).clone()).collect();
        Some(
            fields
                .iter()
                .enumerate()
                .map(move |(at, field)| Self { field: field.clone(), chunks: chunks(at) }),
        )
    }

    fn convert(&self, name: &'static str, role: Role) -> Result<Argument<'static>> {
        let mut argument = match self.field.data_type() {
            DataType::Float64 => self.numbers::<Float64Type>(),
            DataType::Float32 => self.numbers::<Float32Type>(),
            DataType::Int64 => self.numbers::<Int64Type>(),
            DataType::Int32 => self.numbers::<Int32Type>(),
            DataType::Int16 => self.numbers::<Int16Type>(),
            DataType::Int8 => self.numbers::<Int8Type>(),
            DataType::UInt64 => self.numbers::<UInt64Type>(),
            DataType::UInt32 => self.numbers::<UInt32Type>(),
            DataType::UInt16 => self.numbers::<UInt16Type>(),
            DataType::UInt8 => self.numbers::<UInt8Type>(),
            DataType::Float16 => self
                .joined(|chunk, out| {
                    out.extend(chunk.as_primitive::<Float16Type>().values().iter().map(|half| half.to_f32()))
                })
                .map(|numbers: Vec<f32>| {
                    Argument::of_numbers(Widened { numbers: Box::new(numbers), epsilon: 1.0 / 1024.0 })
                }),
            DataType::Boolean => self
                .joined(|chunk, out| out.extend(chunk.as_boolean().values()))
                .map(|flags: Vec<bool>| Argument::of_numbers(flags)),
            DataType::Utf8 => {
                self.strings(|chunk| chunk.as_string::<i32>(), |chunk, at| chunk.value(at).as_bytes())
            }
            DataType::LargeUtf8 => {
                self.strings(|chunk| chunk.as_string::<i64>(), |chunk, at| chunk.value(at).as_bytes())
            }
            DataType::Utf8View => {
                self.strings(|chunk| chunk.as_string_view(), |chunk, at| chunk.value(at).as_bytes())
            }
            DataType::Dictionary(..) => self.categories(name, role),
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                self.lists(item, name)
            }
            DataType::Struct(fields) => {
                let columns = self.fields().into_iter().flatten().map(|column| column.convert(name, role));
                let names = fields.iter().map(|field| field.name().as_str().into()).collect();
                Argument::of_columns(name, columns.collect::<Result<_>>()?)
                    .map(|frame| frame.with_column_names(names))
            }
            _ => self
                .chunks
                .iter()
                .try_fold(Dictionary::default(), |mut dictionary, chunk| {
                    let label = labels_of(chunk, name)?;
                    dictionary.extend(chunk.len(), label, Label::clone).map(|()| dictionary)
                })
                .map(|dictionary| {
                    Argument::of_categories(dictionary.codes, dictionary.names, CategoryOrder::None)
                }),
        }?;
        if self.chunks.iter().any(|chunk| chunk.null_count() > 0) {
            let marks = self.joined(|chunk, out| out.extend((0..chunk.len()).map(|at| chunk.is_null(at))))?;
            argument = argument.with_missing(marks)?;
        }
        Ok(argument)
    }

    fn joined<T>(&self, append: impl Fn(&ArrayRef, &mut Vec<T>)) -> Result<Vec<T>> {
        let mut all = vec![];
        reserve(&mut all, self.rows())?;
        self.chunks.iter().for_each(|chunk| append(chunk, &mut all));
        Ok(all)
    }

    fn numbers<T: ArrowPrimitiveType<Native: Element>>(&self) -> Result<Argument<'static>> {
        match &self.chunks[..] {
            [only] => Ok(Argument::of_numbers(only.as_primitive::<T>().clone())),
            _ => self
                .joined(|chunk, out| out.extend_from_slice(chunk.as_primitive::<T>().values()))
                .map(Argument::of_numbers),
        }
    }

    fn strings<'a, A: Array + 'a>(
        &'a self,
        cast: impl Fn(&'a ArrayRef) -> &'a A,
        bytes: impl Fn(&'a A, usize) -> &'a [u8],
    ) -> Result<Argument<'static>> {
        let mut dictionary = Dictionary::default();
        for chunk in self.chunks.iter().map(cast) {
            let text = |bytes: &&[u8]| Label::Text(String::from_utf8_lossy(bytes).into_owned());
            dictionary.extend(chunk.len(), |at| chunk.is_valid(at).then(|| bytes(chunk, at)), text)?;
        }
        Ok(Argument::of_categories(dictionary.codes, dictionary.names, CategoryOrder::None))
    }

    /// Only the categories that are used are read, since there can be far more than rows.
    fn categories(&self, name: &'static str, role: Role) -> Result<Argument<'static>> {
        let is_ordered = self.field.dict_is_ordered() == Some(true);
        let (mut dictionary, mut codes) = (Dictionary::<Label>::default(), vec![]);
        reserve(&mut codes, self.rows())?;
        let entries = |chunk: &ArrayRef| chunk.as_any_dictionary().values().clone();
        for chunks in self.chunks.chunk_by(|a, b| entries(a).to_data().ptr_eq(&entries(b).to_data())) {
            let (entries, first) = (entries(&chunks[0]), codes.len());
            for keys in chunks.iter().map(|chunk| chunk.as_any_dictionary().keys()) {
                arrow_array::downcast_integer_array!(keys => codes.extend(keys.values().iter().map(|&key| key as u32)), _ => {});
            }
            let mut is_used = crate::numeric::zeros::<bool>(entries.len(), 1)?;
            is_used.fill(is_ordered && role == Role::Scale);
            codes[first..]
                .iter()
                .for_each(|&key| is_used.get_mut(key as usize).into_iter().for_each(|used| *used = true));
            let label = labels_of(&entries, name)?;
            dictionary.codes.clear();
            dictionary.extend(entries.len(), |at| is_used[at].then(|| label(at))?, Label::clone)?;
            codes[first..]
                .iter_mut()
                .for_each(|key| *key = dictionary.codes.get(*key as usize).copied().unwrap_or(u32::MAX));
        }
        dictionary.codes = codes;
        Ok(Argument::of_categories(
            dictionary.codes,
            dictionary.names,
            if is_ordered { CategoryOrder::Scale } else { CategoryOrder::None },
        ))
    }

    /// Equally long lists of numbers are the rows of a matrix.
    fn lists(&self, item: &FieldRef, name: &'static str) -> Result<Argument<'static>> {
        let (mut lengths, mut chunks) = (vec![], vec![]);
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            let (items, ends): (_, Vec<usize>) = match chunk.data_type() {
                DataType::List(_) => (
                    chunk.as_list::<i32>().values(),
                    chunk.as_list::<i32>().offsets().iter().map(|&end| end as usize).collect(),
                ),
                DataType::LargeList(_) => (
                    chunk.as_list::<i64>().values(),
                    chunk.as_list::<i64>().offsets().iter().map(|&end| end as usize).collect(),
                ),
                _ => (
                    chunk.as_fixed_size_list().values(),
                    (0..=chunk.len())
                        .map(|row| row * chunk.as_fixed_size_list().value_length() as usize)
                        .collect(),
                ),
            };
            lengths.extend(ends.windows(2).map(|pair| pair[1] - pair[0]));
            chunks.push(items.slice(ends[0], ends[chunk.len()] - ends[0]));
        }
        if let Some(row) = lengths.iter().position(|&length| length != lengths[0]) {
            let reason = "is not rectangular: it has a missing row or one of another length".into();
            return Err(Error::InvalidValue { argument: name, reason, position: Position::row(row) });
        }
        let flat = Self { field: item.clone(), chunks }.convert(name, Role::Numbers)?;
        flat.into_rows(name, lengths.first().copied().unwrap_or(1))
    }
}

impl<T: ArrowPrimitiveType<Native: Element>> Storage for PrimitiveArray<T> {
    fn values(&self) -> Values<'_> {
        Values::from(&PrimitiveArray::values(self)[..])
    }
}

type LabelAt<'a> = Box<dyn Fn(usize) -> Option<Label> + 'a>;

/// Reads the entries of an array of scalars one by one; `None` for a missing one.
fn labels_of<'a>(array: &'a ArrayRef, name: &'static str) -> Result<LabelAt<'a>> {
    fn each<'a, T: ArrowPrimitiveType>(
        array: &'a ArrayRef,
        label: impl Fn(T::Native) -> Label + 'a,
    ) -> LabelAt<'a> {
        let typed = array.as_primitive::<T>();
        Box::new(move |at| Some(label(typed.value(at))))
    }
    let tick = |unit: &TimeUnit| 1000i128.pow(3 - *unit as u32);
    let ticks = |label: fn(i128) -> Label, tick: i128| -> LabelAt<'a> {
        // All types of times are stored as plain integers.
        let (data, is_narrow) = (array.to_data(), array.data_type().primitive_width() == Some(4));
        Box::new(move |at| {
            Some(label(
                tick * if is_narrow {
                    i128::from(data.buffer::<i32>(0)[at])
                } else {
                    data.buffer::<i64>(0)[at].into()
                },
            ))
        })
    };
    let decimal = |units: i128, scale: i8| match 10i128.checked_pow(scale.unsigned_abs().into()) {
        Some(unit) if scale >= 0 && units % unit == 0 => Label::Integer(units / unit),
        _ => format!("{units}e{}", -i32::from(scale)).parse().map_or(f64::NAN.into(), Label::Real),
    };
    let bytes = |bytes: &[u8]| Some(Label::Text(bytes.iter().map(|&byte| char::from(byte)).collect()));
    let label: LabelAt<'a> = match array.data_type() {
        DataType::Null => return Ok(Box::new(|_| None)),
        DataType::Boolean => Box::new(|at| Some(array.as_boolean().value(at).into())),
        DataType::Float64 => each::<Float64Type>(array, Label::Real),
        DataType::Float32 => each::<Float32Type>(array, |real| Label::Real(real.into())),
        DataType::Utf8 => Box::new(|at| Some(array.as_string::<i32>().value(at).into())),
        DataType::LargeUtf8 => Box::new(|at| Some(array.as_string::<i64>().value(at).into())),
        DataType::Utf8View => Box::new(|at| Some(array.as_string_view().value(at).into())),
        DataType::Binary => Box::new(move |at| bytes(array.as_binary::<i32>().value(at))),
        DataType::LargeBinary => Box::new(move |at| bytes(array.as_binary::<i64>().value(at))),
        DataType::BinaryView => Box::new(move |at| bytes(array.as_binary_view().value(at))),
        DataType::FixedSizeBinary(_) => Box::new(move |at| bytes(array.as_fixed_size_binary().value(at))),
        DataType::Date32 => ticks(Label::Time, crate::input::times::DAY),
        DataType::Date64 => ticks(Label::Time, tick(&TimeUnit::Millisecond)),
        DataType::Timestamp(unit, None) => ticks(Label::Time, tick(unit)),
        DataType::Timestamp(unit, Some(_)) => ticks(Label::ZonedTime, tick(unit)),
        DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit) => {
            ticks(Label::Duration, tick(unit))
        }
        &DataType::Decimal32(_, scale) => {
            each::<Decimal32Type>(array, move |units| decimal(units.into(), scale))
        }
        &DataType::Decimal64(_, scale) => {
            each::<Decimal64Type>(array, move |units| decimal(units.into(), scale))
        }
        &DataType::Decimal128(_, scale) => each::<Decimal128Type>(array, move |units| decimal(units, scale)),
        other => arrow_array::downcast_integer_array!(
            array => Box::new(move |at| Some(Label::Integer(array.value(at).into()))),
            _ => return Err(Error::input(name, format!("has the Arrow type {other}, which holds no numbers or labels")))
        ),
    };
    Ok(Box::new(move |at| {
        array.is_valid(at).then(|| label(at))?.filter(|label| !label.real().is_some_and(f64::is_nan))
    }))
}
