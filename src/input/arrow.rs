//! Arrow data as an [`Argument`]. A column of numbers in one chunk is borrowed.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_schema::{DataType, FieldRef, TimeUnit};

use super::categories::{categorical, text_label, unnamed};
use super::storage::Widened;
use super::{Argument, CategoryOrder, Dictionary, Element, Label, Storage, Values};
use crate::numeric::{check_room, reserve};
use crate::runtime::error::{Error, Position, Result};

impl Argument<'static> {
    /// The chunks of an Arrow column, or of a table as a struct. Lists of one length are the rows of a matrix,
    /// and nulls are missing entries. It needs the `arrow` feature.
    ///
    /// # Errors
    /// If a chunk is not of the field's type, that type holds no numbers or labels, or lists differ in length.
    pub fn of_arrow(argument: &'static str, field: FieldRef, chunks: Vec<ArrayRef>) -> Result<Self> {
        if let Some(other) = chunks.iter().find(|chunk| chunk.data_type() != field.data_type()) {
            let reason =
                format!("has a chunk of {}, but its field is of {}", other.data_type(), field.data_type());
            return Err(Error::input(argument, reason));
        }
        Chunked { field, chunks }.convert(argument, true)
    }
}

/// A column or a table, in chunks of the field's type.
pub struct Chunked {
    pub field: FieldRef,
    pub chunks: Vec<ArrayRef>,
}

impl Chunked {
    pub fn rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// The columns of a table; `None` if it is none.
    pub fn fields(&self) -> Option<impl Iterator<Item = Self>> {
        let DataType::Struct(fields) = self.field.data_type() else { return None };
        let chunks = |at| self.chunks.iter().map(|chunk| chunk.as_struct().column(at).clone()).collect();
        let column = move |(at, field): (_, &FieldRef)| Self { field: field.clone(), chunks: chunks(at) };
        Some(fields.iter().enumerate().map(column))
    }

    /// Unless it `keeps_scale`, unused entries of a large ordered dictionary are left out.
    pub(crate) fn convert(&self, name: &'static str, keeps_scale: bool) -> Result<Argument<'static>> {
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
            DataType::Float16 => {
                let numbers = self.joined(|chunk| {
                    chunk.as_primitive::<Float16Type>().values().iter().map(|half| half.to_f32())
                })?;
                Ok(Argument::of_numbers(Widened { numbers: Box::new(numbers), epsilon: 1.0 / 1024.0 }))
            }
            DataType::Boolean => {
                self.joined(|chunk| chunk.as_boolean().values().iter()).map(Argument::of_numbers)
            }
            DataType::Utf8 => self.strings(|chunk| chunk.as_string::<i32>()),
            DataType::LargeUtf8 => self.strings(|chunk| chunk.as_string::<i64>()),
            DataType::Utf8View => self.strings(|chunk| chunk.as_string_view()),
            DataType::Dictionary(..) => self.categories(name, keeps_scale),
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                self.lists(item, name)
            }
            DataType::Struct(fields) => {
                let columns =
                    self.fields().into_iter().flatten().map(|column| column.convert(name, keeps_scale));
                let names = fields.iter().map(|field| field.name().as_str().into()).collect();
                Argument::of_columns(name, columns.collect::<Result<_>>()?)
                    .map(|frame| frame.with_column_names(names))
            }
            _ => {
                let mut dictionary = Dictionary::default();
                for chunk in &self.chunks {
                    dictionary.extend(chunk.len(), labels_of(chunk, name)?, unnamed)?;
                }
                categorical(dictionary, CategoryOrder::None, Ok)
            }
        }?;
        if self.chunks.iter().any(|chunk| chunk.null_count() > 0) {
            argument =
                argument.with_missing(self.joined(|chunk| (0..chunk.len()).map(|at| chunk.is_null(at)))?)?;
        }
        Ok(argument)
    }

    fn joined<'a, I: Iterator>(&'a self, items: impl Fn(&'a ArrayRef) -> I) -> Result<Vec<I::Item>> {
        let mut all = vec![];
        reserve(&mut all, self.rows())?;
        self.chunks.iter().for_each(|chunk| all.extend(items(chunk)));
        Ok(all)
    }

    fn numbers<T: ArrowPrimitiveType<Native: Element>>(&self) -> Result<Argument<'static>> {
        match &self.chunks[..] {
            [only] => Ok(Argument::of_numbers(only.as_primitive::<T>().clone())),
            _ => self
                .joined(|chunk| chunk.as_primitive::<T>().values().iter().copied())
                .map(Argument::of_numbers),
        }
    }

    fn strings<'a, A: ArrayAccessor<Item = &'a str> + Sync>(
        &'a self,
        cast: impl Fn(&'a ArrayRef) -> A,
    ) -> Result<Argument<'static>> {
        let mut dictionary = Dictionary::default();
        for chunk in self.chunks.iter().map(cast) {
            dictionary.extend(
                chunk.len(),
                |at| chunk.is_valid(at).then(|| chunk.value(at).as_bytes()),
                unnamed,
            )?;
        }
        // The interface does not make the producer check its text.
        categorical(dictionary, CategoryOrder::None, |bytes| text_label(&String::from_utf8_lossy(bytes)))
    }

    fn categories(&self, name: &'static str, keeps_scale: bool) -> Result<Argument<'static>> {
        let is_ordered = self.field.dict_is_ordered() == Some(true);
        let (mut dictionary, mut codes) = (Dictionary::<Label>::default(), vec![]);
        reserve(&mut codes, self.rows())?;
        let entries = |chunk: &ArrayRef| chunk.as_any_dictionary().values().clone();
        for chunks in self.chunks.chunk_by(|a, b| entries(a).to_data().ptr_eq(&entries(b).to_data())) {
            let (entries, first, mut used) = (entries(&chunks[0]), codes.len(), vec![]);
            #[allow(clippy::unnecessary_cast, reason = "keys come in every integer type")]
            for keys in chunks.iter().map(|chunk| chunk.as_any_dictionary().keys()) {
                arrow_array::downcast_integer_array!(keys => codes.extend(keys.values().iter().map(|&key| key as u32)), _ => {});
            }
            // Of far more entries than rows, only those in use are read.
            let is_whole = entries.len() <= (codes.len() - first).max(256) || is_ordered && keeps_scale;
            if !is_whole {
                reserve(&mut used, codes.len() - first)?;
                used.extend(codes[first..].iter().copied().filter(|&key| (key as usize) < entries.len()));
                used.sort_unstable();
                used.dedup();
            }
            let (count, label) =
                (if is_whole { entries.len() } else { used.len() }, labels_of(&entries, name)?);
            check_room(count, 160 + entries.get_buffer_memory_size() / entries.len().max(1))?;
            dictionary.codes.clear();
            dictionary.extend(count, |at| label(used.get(at).map_or(at, |&key| key as usize)), unnamed)?;
            for key in &mut codes[first..] {
                let at = if is_whole { *key as usize } else { used.binary_search(key).unwrap_or(count) };
                *key = dictionary.codes.get(at).copied().unwrap_or(u32::MAX);
            }
        }
        let order = if is_ordered { CategoryOrder::Scale } else { CategoryOrder::None };
        categorical(Dictionary { codes, ..dictionary }, order, Ok)
    }

    /// Equally long lists of numbers are the rows of a matrix.
    fn lists(&self, item: &FieldRef, name: &'static str) -> Result<Argument<'static>> {
        let (mut width, mut rows, mut chunks) = (None, 0, vec![]);
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            let (items, start): (_, &dyn Fn(usize) -> usize) = match chunk.data_type() {
                DataType::List(_) => {
                    (chunk.as_list::<i32>().values(), &|row| chunk.as_list::<i32>().offsets()[row] as usize)
                }
                DataType::LargeList(_) => {
                    (chunk.as_list::<i64>().values(), &|row| chunk.as_list::<i64>().offsets()[row] as usize)
                }
                _ => (chunk.as_fixed_size_list().values(), &|row| {
                    row * chunk.as_fixed_size_list().value_length() as usize
                }),
            };
            let (first, width) = (start(0), *width.get_or_insert(start(1) - start(0)));
            if let Some(row) = (0..chunk.len()).position(|row| start(row + 1) != first + (row + 1) * width) {
                let reason = "is not rectangular: it has a missing row or one of another length".into();
                return Err(Error::InvalidValue {
                    argument: name,
                    reason,
                    position: Position::row(rows + row),
                });
            }
            chunks.push(items.slice(first, width * chunk.len()));
            rows += chunk.len();
        }
        Self { field: item.clone(), chunks }.convert(name, false)?.into_rows(name, width.unwrap_or(1))
    }
}

impl<T: ArrowPrimitiveType<Native: Element>> Storage for PrimitiveArray<T> {
    fn values(&self) -> Values<'_> {
        Values::from(&PrimitiveArray::values(self)[..])
    }
}

type LabelAt<'a> = Box<dyn Fn(usize) -> Option<Label> + Sync + 'a>;

/// Reads the entries of an array of scalars one by one; `None` for a missing one.
fn labels_of<'a>(array: &'a ArrayRef, name: &'static str) -> Result<LabelAt<'a>> {
    fn each<'a, T: ArrowPrimitiveType>(
        array: &'a ArrayRef,
        label: impl Fn(T::Native) -> Label + Sync + 'a,
    ) -> LabelAt<'a> {
        let typed = array.as_primitive::<T>();
        Box::new(move |at| Some(label(typed.value(at))))
    }
    let tick = |unit: &TimeUnit| 1000i128.pow(3 - *unit as u32);
    let ticks = |label: fn(i128) -> Label, tick: i128| -> LabelAt<'a> {
        // All types of times are stored as plain integers.
        let (data, is_narrow) = (array.to_data(), array.data_type().primitive_width() == Some(4));
        Box::new(move |at| {
            let ticks = if is_narrow { data.buffer::<i32>(0)[at].into() } else { data.buffer::<i64>(0)[at] };
            Some(label(tick * i128::from(ticks)))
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
        DataType::Float16 => each::<Float16Type>(array, |half| Label::Real(half.into())),
        DataType::Float32 => each::<Float32Type>(array, |real| Label::Real(real.into())),
        DataType::Utf8 => Box::new(|at| Some(array.as_string::<i32>().value(at).into())),
        DataType::LargeUtf8 => Box::new(|at| Some(array.as_string::<i64>().value(at).into())),
        DataType::Utf8View => Box::new(|at| Some(array.as_string_view().value(at).into())),
        DataType::Binary => Box::new(move |at| bytes(array.as_binary::<i32>().value(at))),
        DataType::LargeBinary => Box::new(move |at| bytes(array.as_binary::<i64>().value(at))),
        DataType::BinaryView => Box::new(move |at| bytes(array.as_binary_view().value(at))),
        DataType::FixedSizeBinary(_) => Box::new(move |at| bytes(array.as_fixed_size_binary().value(at))),
        DataType::Date32 => ticks(Label::Time, super::times::DAY),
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
