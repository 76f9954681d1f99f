//! Where the numbers of a metric's value stand among a slice's entries.

use std::slice::Chunks;

use super::value::Value;
use crate::input::Label;

/// The numbers of one metric of one model, as its value over all rows has them.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Empty unless the value has fields.
    fields: Vec<&'static str>,
    /// How many numbers each field has, if it has one for each class or output.
    each: Option<usize>,
    /// Those classes, if they are known.
    classes: Option<Vec<Label>>,
}

/// The parts of a value that are scores. Counts, such as the support, are none.
fn scores(value: &Value) -> impl Iterator<Item = (Option<&'static str>, &[f64])> + Clone {
    let (alone, fields) =
        if let Value::Fields(fields) = value { (None, &fields[..]) } else { (Some((None, value)), &[][..]) };
    alone.into_iter().chain(fields.iter().map(|(name, field)| (Some(*name), field))).filter_map(
        |(name, value)| match value {
            Value::Number(number) => Some((name, std::slice::from_ref(number))),
            Value::Each(numbers) => Some((name, &numbers[..])),
            _ => None,
        },
    )
}

impl Layout {
    pub fn of(whole: &Value, classes: Option<Vec<Label>>) -> Self {
        let first = if let Value::Fields(fields) = whole { &fields[0].1 } else { whole };
        let each = if let Value::Each(numbers) = first { Some(numbers.len()) } else { None };
        Self {
            fields: scores(whole).filter_map(|(name, _)| name).collect(),
            each,
            classes: classes.filter(|classes| Some(classes.len()) == each),
        }
    }

    pub fn len(&self) -> usize {
        self.fields.len().max(1) * self.each.unwrap_or(1)
    }

    /// A title for each number. `columns` names the outputs, if the truth was a frame.
    pub fn titles(&self, title: &str, columns: &[Label]) -> Vec<String> {
        let named = |place: usize| {
            let class =
                self.classes.as_ref().map_or(Label::from(place as i64), |classes| classes[place].clone());
            class
                .whole()
                .and_then(|column| columns.get(column as usize))
                .filter(|_| columns.len() > 1)
                .unwrap_or(&class)
                .to_string()
        };
        let parts = |at: usize| {
            let each = self.each.unwrap_or(1);
            Vec::from_iter(
                self.fields
                    .get(at / each)
                    .map(|&field| field.to_owned())
                    .into_iter()
                    .chain(self.each.map(|_| named(at % each))),
            )
        };
        (0..self.len())
            .map(parts)
            .map(
                |parts| {
                    if parts.is_empty() { title.into() } else { format!("{title}[{}]", parts.join(", ")) }
                },
            )
            .collect()
    }

    /// Writes the value of some rows, which may lack classes, and returns whether it filled `out`.
    #[inline]
    pub fn write(
        &self,
        value: &Value,
        classes: impl FnOnce() -> Option<Vec<Label>>,
        out: &mut [f64],
    ) -> bool {
        if let (Value::Number(number), [only]) = (value, &mut *out) {
            *only = *number;
            return true;
        }
        self.arrange(scores(value).map(|(_, numbers)| numbers), f64::NAN, classes, out)
    }

    /// Splits items that stand one field after another into their fields.
    pub fn fields_of<'a, T>(&self, items: &'a [T]) -> Chunks<'a, T> {
        items.chunks(items.len().div_ceil(self.fields.len().max(1)).max(1))
    }

    /// Puts each field's items in the places of their classes, and returns whether no class is `absent`.
    pub fn arrange<'a, T: Clone + 'a>(
        &self,
        fields: impl Iterator<Item = &'a [T]> + Clone,
        absent: T,
        classes: impl FnOnce() -> Option<Vec<Label>>,
        out: &mut [T],
    ) -> bool {
        let each = self.each.unwrap_or(1);
        if fields.clone().all(|items| items.len() == each) {
            fields.zip(out.chunks_mut(each.max(1))).for_each(|(items, out)| out.clone_from_slice(items));
            return true;
        }
        out.fill(absent);
        let Some((all, own)) = self.classes.as_ref().zip(classes()) else { return false };
        for (items, out) in fields.zip(out.chunks_mut(each.max(1))) {
            for (class, item) in own.iter().zip(items) {
                all.binary_search(class).into_iter().for_each(|at| out[at] = item.clone());
            }
        }
        false
    }
}
