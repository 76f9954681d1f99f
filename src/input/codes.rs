//! Validated labels as small integers, without a copy when they already are small integers.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use super::element::{Flag, with_view};
use super::labels::Source;
use super::values::{BLOCK_VALUES, block};
use super::{Dictionary, Element, Label, Labels, Values};
use crate::numeric::real::INTEGER_IN_LOW_BITS;
use crate::numeric::simd::vectorised;
use crate::numeric::sort::sort_in_steps;
use crate::numeric::{collected, grown, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows, walk};
use crate::runtime::error::{Error, Position, Result};

/// How an element type reads as a label.
trait Key: Element {
    /// The value as an integer, if [`Self::fits`].
    fn key(self) -> i64;

    #[inline(always)]
    fn fits(self) -> bool {
        true
    }

    /// Equal for equal labels, even those that do not fit.
    fn identity(self) -> u64 {
        self.key() as u64
    }

    fn label(self) -> Label {
        self.key().into()
    }

    /// The label whose key this is.
    fn label_of(key: i64) -> Label {
        key.into()
    }
}

macro_rules! keys {
    (integers: $($integer:ty),*; floats: $($float:ty),*) => {
        $(impl Key for $integer {
            #[inline(always)]
            fn key(self) -> i64 {
                self.into()
            }
        })*

        $(impl Key for $float {
            #[inline(always)]
            fn key(self) -> i64 {
                (self.real() + INTEGER_IN_LOW_BITS).to_bits().wrapping_sub(INTEGER_IN_LOW_BITS.to_bits()) as i64
            }

            #[inline(always)]
            fn fits(self) -> bool {
                ((self.real() + INTEGER_IN_LOW_BITS) - INTEGER_IN_LOW_BITS == self.real()) & (self.abs() < 1e15)
            }

            fn identity(self) -> u64 {
                (self.real() + 0.0).to_bits()
            }

            fn label(self) -> Label {
                Label::Real(self.real())
            }

            fn label_of(key: i64) -> Label {
                Label::Real(key as f64)
            }
        })*
    };
}

keys!(integers: i64, i32, i16, i8, u32, u16, u8; floats: f64, f32);

impl Key for u64 {
    #[inline(always)]
    fn key(self) -> i64 {
        self as i64
    }

    #[inline(always)]
    fn fits(self) -> bool {
        self.key() >= 0
    }

    fn label(self) -> Label {
        Label::Integer(self.into())
    }
}

impl Key for Flag {
    #[inline(always)]
    fn key(self) -> i64 {
        self.0.min(1).into()
    }

    fn label_of(key: i64) -> Label {
        Label::Bool(key == 1)
    }
}

/// The least and greatest key, or `None` if a value has no key.
fn key_range<T: Key>(view: ArrayView2<'_, T>) -> Result<Option<(i64, i64)>> {
    let scan = |rows| {
        let part = block(view, rows, 0..1);
        let widen = |(least, most, fits): (i64, i64, bool), value: &T| {
            (least.min(value.key()), most.max(value.key()), fits & value.fits())
        };
        let none = (i64::MAX, i64::MIN, true);
        Ok(match part.to_slice() {
            Some(slice) => vectorised!(_ => {
                let mut range = none;
                for value in slice {
                    range = widen(range, value);
                }
                range
            }),
            None => part.fold(none, widen),
        })
    };
    let merge = |a: &mut (i64, i64, bool), b: (i64, i64, bool)| *a = (a.0.min(b.0), a.1.max(b.1), a.2 & b.2);
    let (least, most, fits) = reduce(view.nrows(), task_rows(view.nrows(), 1, 1), scan, merge)?;
    Ok(fits.then_some((least, most)))
}

fn offsets<T: Key>(part: ArrayView2<'_, T>, first: i64, last: u32, out: &mut [u32]) {
    #[inline(always)]
    fn fill<T: Key>(values: impl Iterator<Item = T>, first: i64, last: u32, out: &mut [u32]) {
        for (out, value) in out.iter_mut().zip(values) {
            // Another thread may have written a label outside the range that was found.
            *out = (value.key().wrapping_sub(first) as u32).min(last);
        }
    }
    match part.to_slice() {
        Some(slice) => vectorised!(_ => fill(slice.iter().copied(), first, last, out)),
        None => {
            let column = part.remove_axis(Axis(1));
            fill((0..column.len()).map(|row| column[row]), first, last, out);
        }
    }
}

fn hashed<T: Key>(view: ArrayView2<'_, T>) -> Result<(Vec<u32>, Vec<Label>)> {
    let column = view.remove_axis(Axis(1));
    Dictionary::of(column.len(), |row| Some(ByIdentity(column[row])), |value| value.0.label())
        .map(|found| (found.codes, found.names))
}

/// A value that hashes and compares as its label does.
struct ByIdentity<T>(T);

impl<T: Key> PartialEq for ByIdentity<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.identity() == other.0.identity()
    }
}

impl<T: Key> Eq for ByIdentity<T> {}

impl<T: Key> std::hash::Hash for ByIdentity<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.identity());
    }
}

fn label_of<T: Key>(_: &ArrayView2<'_, T>, key: i64) -> Label {
    T::label_of(key)
}

enum Slots<'a> {
    /// A row's slot is its value less `first`.
    Offsets {
        values: Values<'a>,
        first: i64,
    },
    Stored(Cow<'a, [u32]>),
}

/// Each row's slot in `0..self.slots`. Equal labels share a slot, and a slot may be unused.
pub struct Codes<'a> {
    rows: Slots<'a>,
    /// Without names, a slot is named by its value, and slots are in the labels' order.
    names: Option<Cow<'a, [Label]>>,
    pub slots: usize,
    pub len: usize,
}

impl<'a> Codes<'a> {
    pub fn new(labels: &'a Labels<'_>, argument: &'static str) -> Result<Self> {
        let len = labels.len();
        if u32::try_from(len).is_err() {
            return Err(Error::input(argument, "has more than 2^32 - 1 rows; score it in batches"));
        }
        let named =
            |rows, names: Cow<'a, [Label]>| Self { rows, slots: names.len(), names: Some(names), len };
        let codes = match &labels.0 {
            Source::Coded(codes, names) => named(Slots::Stored(codes.into()), names.into()),
            Source::Sparse(_) => {
                return Err(Error::parameter(argument, "dense, unless it is multilabel", "sparse"));
            }
            _ if len == 0 => named(Slots::Stored(Cow::default()), Cow::default()),
            Source::Categorical(codes, names, _) => {
                codes.check_one_column(argument)?;
                let range = with_view!(codes.only_column(), view => key_range(view))?;
                if !range.is_some_and(|(least, most)| least >= 0 && (most as usize) < names.len()) {
                    let known = |code: f64| code.fract() == 0.0 && (0.0..names.len() as f64).contains(&code);
                    let position = codes.find(|code| !known(code)).map_or(Position::row(0), |found| found.0);
                    return Err(Error::Missing { argument, position });
                }
                if names.len() > 4 * len + 64 {
                    // Later steps take time for each slot, used or not.
                    let all = named(Slots::Offsets { values: *codes, first: 0 }, Cow::Borrowed(names));
                    let mut rows = all.to_vec()?;
                    let mut used = collected(len, rows.iter().copied())?;
                    sort_in_steps(&mut used, &u32::cmp)?;
                    used.dedup();
                    walk(&mut rows, 1, |code| *code = used.partition_point(|other| other < code) as u32)?;
                    let names = collected(used.len(), used.iter().map(|&code| names[code as usize].clone()))?;
                    named(Slots::Stored(rows.into()), names.into())
                } else {
                    named(Slots::Offsets { values: *codes, first: 0 }, Cow::Borrowed(names))
                }
            }
            Source::Numbers(values) => {
                if let (rows, columns @ (0 | 2..)) = values.shape() {
                    let hint = "of logits or probabilities, take the argmax first";
                    return Err(Error::input(
                        argument,
                        format!("must be one column, not {rows} x {columns}; {hint}"),
                    ));
                }
                // Unused slots cost less than hashing and sorting, and next to nothing while they fit in cache.
                let most_slots = (2 * len as u64).clamp((8 * len as u64).clamp(64, 1 << 12), 1 << 31);
                match with_view!(values.only_column(), view => key_range(view))? {
                    Some((first, last)) if last.abs_diff(first) < most_slots => {
                        let rows = Slots::Offsets { values: *values, first };
                        Self { rows, names: None, slots: (last - first) as usize + 1, len }
                    }
                    _ => {
                        if values.is_float() {
                            values.check_finite(argument)?;
                        }
                        let (codes, names) = with_view!(values.only_column(), view => hashed(view))?;
                        named(Slots::Stored(codes.into()), names.into())
                    }
                }
            }
        };
        if let Some(position) = codes.find(|label| matches!(label, Label::Real(real) if !real.is_finite()))? {
            return Err(Error::InvalidValue {
                argument,
                reason: "has a label that is not finite".into(),
                position,
            });
        }
        codes.check_one_kind(argument)?;
        Ok(codes)
    }

    /// Codes that are already stored.
    pub(super) fn stored(codes: Vec<u32>, names: Vec<Label>) -> Self {
        Self {
            len: codes.len(),
            slots: names.len(),
            rows: Slots::Stored(codes.into()),
            names: Some(names.into()),
        }
    }

    /// Whether each slot, in the order of the labels, stands for the same label in both.
    pub fn names_slots_as(&self, other: &Codes<'_>) -> bool {
        let naming = |codes: &Codes<'_>| match (&codes.names, &codes.rows) {
            (None, Slots::Offsets { first, .. }) => Some((*first, std::mem::discriminant(&codes.label(0)))),
            _ => None,
        };
        naming(self).is_some_and(|ours| Some(ours) == naming(other))
    }

    /// The first row whose label is `bad`. Only named slots are asked.
    #[inline]
    fn find(&self, bad: impl Fn(&Label) -> bool) -> Result<Option<Position>> {
        let (Some(names), mut any) = (self.names.as_deref(), false) else { return Ok(None) };
        walk(names, 1, |name| any |= bad(name))?;
        if !any {
            return Ok(None);
        }
        let (mut first, mut scratch) = (None, vec![]);
        walk(pieces(0..self.len, BLOCK_VALUES), BLOCK_VALUES, |rows| {
            first = first.or_else(|| {
                let slots = self.lend(rows.clone(), &mut scratch);
                Some(rows.start + slots.iter().position(|&slot| bad(&names[slot as usize]))?)
            });
        })?;
        Ok(first.map(Position::row))
    }

    /// Each row's slot.
    fn to_vec(&self) -> Result<Vec<u32>> {
        let (mut slots, mut scratch) = (zeros(self.len, 1)?, vec![]);
        walk(pieces(0..self.len, BLOCK_VALUES), BLOCK_VALUES, |rows| {
            slots[rows.clone()].copy_from_slice(self.lend(rows, &mut scratch));
        })?;
        Ok(slots)
    }

    #[inline]
    pub fn check_discrete(&self, argument: &'static str) -> Result<()> {
        let reason = "must hold classes (of logits or probabilities, take the argmax or a threshold first), \
                      but has a continuous value";
        self.find(Label::is_fraction)?
            .map_or(Ok(()), |position| Err(Error::InvalidValue { argument, reason: reason.into(), position }))
    }

    fn check_one_kind(&self, argument: &'static str) -> Result<()> {
        let names = self.names.as_deref().unwrap_or_default();
        if self.len == 0 || names.windows(2).all(|pair| pair[0].kind() == pair[1].kind()) {
            return Ok(());
        }
        let label = |row: usize| &names[self.lend(row..row + 1, &mut vec![])[0] as usize];
        let first = label(0);
        self.find(|other| other.kind() != first.kind())?.map_or(Ok(()), |position| {
            let reason = format!("{}, first", first.clash(label(position.row)).unwrap_or_default());
            Err(Error::InvalidValue { argument, reason, position })
        })
    }

    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<u32>) -> &'b [u32] {
        match &self.rows {
            Slots::Stored(codes) => &codes[rows],
            Slots::Offsets { values, first } => {
                let out = grown(scratch, rows.len());
                with_view!(values.only_column(), view => offsets(block(view, rows, 0..1), *first, self.slots as u32 - 1, out));
                out
            }
        }
    }

    pub fn label(&self, slot: usize) -> Label {
        match (&self.names, &self.rows) {
            (Some(names), _) => names[slot].clone(),
            (None, Slots::Offsets { values, first }) => {
                with_view!(&values.only_column(), view => label_of(view, first + slot as i64))
            }
            (None, Slots::Stored(_)) => (slot as i64).into(),
        }
    }

    pub fn labels(&self, slots: &[u32]) -> Result<Vec<Label>> {
        match (&self.names, &self.rows) {
            // Finding the element type takes longer than making a label.
            (None, Slots::Offsets { values, first }) => with_view!(&values.only_column(), view => {
                collected(slots.len(), slots.iter().map(|&slot| label_of(view, first + i64::from(slot))))
            }),
            _ => collected(slots.len(), slots.iter().map(|&slot| self.label(slot as usize))),
        }
    }

    /// About the memory that a copy of the labels of so many slots takes.
    pub(super) fn label_bytes(&self, slots: usize) -> usize {
        slots * Label::typical_bytes(self.names.as_deref().unwrap_or_default())
    }

    /// Puts increasing slots into the order of their labels.
    pub fn sort_by_label(&self, slots: &mut [u32]) -> Result<()> {
        self.names.as_ref().map_or(Ok(()), |names| super::sort_by_label(slots, |slot| &names[slot as usize]))
    }
}
