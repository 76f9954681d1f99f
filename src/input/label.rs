//! The name of one class or cluster.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::runtime::error::{Error, Result};

/// A class or cluster. Numbers compare by value whatever their type, and come before text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Label {
    /// Equal to the integer 0 or 1.
    Bool(bool),
    /// Never rounded through a float.
    Integer(i128),
    /// A finite float.
    Real(f64),
    /// A string.
    Text(String),
}

impl Label {
    /// The label as an integer, if it equals one.
    pub(crate) fn whole(&self) -> Option<i128> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Integer(integer) => Some(integer),
            Self::Real(real) => {
                (real.fract() == 0.0 && real.abs() < i128::MAX as f64).then_some(real as i128)
            }
            Self::Text(_) => None,
        }
    }

    pub(crate) fn is_fraction(&self) -> bool {
        matches!(self, Self::Real(real) if real.fract() != 0.0)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Text(_), _) | (_, Self::Text(_)) => self.is_text().cmp(&other.is_text()),
            (Self::Real(a), Self::Real(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
            (Self::Real(a), _) if self.whole().is_none() => {
                a.total_cmp(&(other.whole().unwrap_or_default() as f64)).then(Ordering::Greater)
            }
            (_, Self::Real(_)) if other.whole().is_none() => other.cmp(self).reverse(),
            _ => self.whole().cmp(&other.whole()),
        }
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Label {}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Self::Integer(integer) => write!(f, "{integer}"),
            // Python writes an exponent with a sign and two digits.
            Self::Real(real) => match format!("{real:?}").split_once('e') {
                Some((digits, exponent)) => write!(f, "{digits}e{:+03}", exponent.parse().unwrap_or(0)),
                None => write!(f, "{real:?}"),
            },
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl From<i64> for Label {
    fn from(integer: i64) -> Self {
        Self::Integer(integer.into())
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// The sorted union of two sorted lists of labels, and where each list's labels stand in it.
pub fn united(argument: &'static str, a: &[Label], b: &[Label]) -> Result<(Vec<Label>, [Vec<usize>; 2])> {
    check_comparable(argument, a, b)?;
    let (mut union, mut places) = (Vec::with_capacity(a.len().max(b.len())), [vec![], vec![]]);
    while let Some(least) = [a.get(places[0].len()), b.get(places[1].len())].into_iter().flatten().min() {
        for (list, places) in [a, b].into_iter().zip(&mut places) {
            if list.get(places.len()) == Some(least) {
                places.push(union.len());
            }
        }
        union.push(least.clone());
    }
    Ok((union, places))
}

/// Moves each of `values` to its place among `len`, as [`united`] gave them.
pub fn spread<T: Default + Clone>(values: &mut Vec<T>, places: &[usize], len: usize) -> Vec<T> {
    let mut all = vec![T::default(); len];
    values.drain(..).zip(places).for_each(|(value, &place)| all[place] = value);
    all
}

pub fn check_comparable(argument: &'static str, a: &[Label], b: &[Label]) -> Result<()> {
    if a.first().zip(b.first()).is_some_and(|(a, b)| a.is_text() != b.is_text()) {
        return Err(Error::input(
            argument,
            "mixes numbers and strings with the labels that it is compared to",
        ));
    }
    Ok(())
}

/// Whether the labels strictly increase.
pub fn is_label_set(labels: &[Label]) -> bool {
    labels.is_sorted_by(|a, b| a < b)
}

/// The first few labels, for a message.
pub fn listed<'a>(labels: impl IntoIterator<Item = &'a Label>) -> String {
    let mut labels = labels.into_iter();
    let shown: Vec<String> = labels.by_ref().take(8).map(Label::to_string).collect();
    match labels.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
