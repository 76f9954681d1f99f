//! The name of one class or cluster.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::times::{parse_time, write_duration, write_time};

/// A class or cluster. Numbers compare by value whatever their type, and kinds sort in the order below.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Label {
    /// Equal to the integer 0 or 1.
    Bool(bool),
    /// Never rounded through a float.
    Integer(i128),
    /// A finite float.
    Real(f64),
    /// A string.
    Text(String),
    /// A date or a time without a time zone, in nanoseconds from the start of 1970.
    Time(i128),
    /// An instant, in nanoseconds from the start of 1970 in UTC.
    ZonedTime(i128),
    /// Nanoseconds.
    Duration(i128),
    /// An interval or a calendar period.
    Span(Box<Span>),
}

/// An interval or a calendar period. Those of one kind sort by their ends.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Span {
    /// Each end as a float, which may be infinite, and as an integer, which is never rounded.
    ends: [(f64, i128); 2],
    kind: String,
    text: String,
}

impl Span {
    /// `kind` names the spans that this one can be compared with, `ends` are numbers, and `text` is for display.
    pub fn new(kind: &str, ends: [&Label; 2], text: &str) -> Self {
        let ends = ends.map(|end| (end.real().unwrap_or(0.0) + 0.0, end.whole().unwrap_or(0)));
        Self { ends, kind: kind.into(), text: text.into() }
    }

    /// The numbers that it was made from.
    pub fn ends(&self) -> [Label; 2] {
        self.ends.map(|(real, whole)| if real == whole as f64 { Label::Integer(whole) } else { real.into() })
    }
}

impl Label {
    /// The time that Python's `str` wrote as `text`, if it is one.
    pub(crate) fn parse_time(text: &str) -> Option<Self> {
        parse_time(text)
            .map(|(ticks, is_zoned)| if is_zoned { Self::ZonedTime(ticks) } else { Self::Time(ticks) })
    }

    /// The label as an integer, if it equals one.
    pub(crate) fn whole(&self) -> Option<i128> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Integer(integer) => Some(integer),
            Self::Real(real) => {
                (real.fract() == 0.0 && real.abs() < i128::MAX as f64).then_some(real as i128)
            }
            _ => None,
        }
    }

    /// The nearest float, if the label is a number.
    pub(crate) fn real(&self) -> Option<f64> {
        if let Self::Real(real) = *self { Some(real) } else { self.whole().map(|whole| whole as f64) }
    }

    pub(crate) fn is_fraction(&self) -> bool {
        matches!(self, Self::Real(real) if real.fract() != 0.0)
    }

    /// About the memory that one of `labels` takes, judged by a few of them.
    #[inline]
    pub(crate) fn typical_bytes(labels: &[Self]) -> usize {
        let outside = |at: usize| match labels.get(at) {
            Some(Self::Text(text)) => text.len() + 24,
            Some(Self::Span(span)) => size_of::<Span>() + span.kind.len() + span.text.len() + 64,
            _ => 0,
        };
        size_of::<Self>()
            + outside(0).max(outside(labels.len() / 2)).max(outside(labels.len().wrapping_sub(1)))
    }

    /// About how many numbers would take the memory of `labels`.
    #[inline]
    pub(crate) fn size_of_all(labels: &[Self]) -> usize {
        labels.len() * Self::typical_bytes(labels).div_ceil(size_of::<f64>())
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// What labels like this one are called. Labels of different kinds are never equal, so data must not mix them.
    pub fn kind(&self) -> &str {
        self.ranked_kind().1
    }

    fn ranked_kind(&self) -> (u8, &str) {
        match self {
            Self::Bool(_) | Self::Integer(_) | Self::Real(_) => (0, "numbers"),
            Self::Text(_) => (1, "strings"),
            Self::Time(_) => (2, "dates"),
            Self::ZonedTime(_) => (3, "dates with a time zone"),
            Self::Duration(_) => (4, "durations"),
            Self::Span(span) => (5, &span.kind),
        }
    }

    /// Names both kinds, for a message; `None` if they are the same.
    pub(crate) fn clash(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.ranked_kind(), other.ranked_kind());
        (ours != theirs).then(|| format!("mixes {} and {}", ours.min(theirs).1, ours.max(theirs).1))
    }

    fn compare_unlike(&self, other: &Self) -> Ordering {
        let by_kind = self.ranked_kind().cmp(&other.ranked_kind());
        match (self, other) {
            _ if by_kind.is_ne() => by_kind,
            (Self::Span(a), Self::Span(b)) => (a.ends.iter().zip(&b.ends))
                .fold(Ordering::Equal, |order, (a, b)| order.then(a.0.total_cmp(&b.0)).then(a.1.cmp(&b.1))),
            (Self::Real(a), _) if self.whole().is_none() => {
                a.total_cmp(&other.real().unwrap_or_default()).then(Ordering::Greater)
            }
            (_, Self::Real(_)) if other.whole().is_none() => other.cmp(self).reverse(),
            _ => self.whole().cmp(&other.whole()),
        }
    }
}

impl Ord for Label {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b))
            | (Self::Time(a), Self::Time(b))
            | (Self::ZonedTime(a), Self::ZonedTime(b))
            | (Self::Duration(a), Self::Duration(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Real(a), Self::Real(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
            _ => self.compare_unlike(other),
        }
    }
}

impl PartialOrd for Label {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Label {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Label {}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Text(text) => state.write(text.as_bytes()),
            Self::Time(ticks) | Self::ZonedTime(ticks) | Self::Duration(ticks) => state.write_i128(*ticks),
            Self::Span(span) => span.ends.iter().for_each(|end| state.write_u64(end.0.to_bits())),
            _ => state.write_i128(self.whole().unwrap_or_else(|| self.real().map_or(0, f64::to_bits).into())),
        }
    }
}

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
            Self::Time(ticks) => write_time(f, *ticks, false),
            Self::ZonedTime(ticks) => write_time(f, *ticks, true),
            Self::Duration(ticks) => write_duration(f, *ticks),
            Self::Span(span) => f.write_str(&span.text),
        }
    }
}

impl From<i64> for Label {
    fn from(integer: i64) -> Self {
        Self::Integer(integer.into())
    }
}

impl From<f64> for Label {
    fn from(real: f64) -> Self {
        Self::Real(real)
    }
}

impl From<bool> for Label {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
