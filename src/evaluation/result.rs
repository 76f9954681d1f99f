//! What an evaluation found.

use std::fmt;

use super::resampling::interval::NoInterval;
use crate::input::{Label, listed};
use crate::runtime::Warning;

/// Each metric of each model, by slice and over all rows.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// The slices, in sorted or categorical order. Without key columns there are none.
    pub slices: Results,
    /// All rows, as one slice without a key.
    pub overall: Results,
}

/// The figures of some slices.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Results {
    /// The labels of each slice's key, one slice after another; `None` where one is missing.
    pub keys: Vec<Option<Label>>,
    /// The rows of each slice.
    pub sizes: Vec<u64>,
    /// Each model's own.
    pub scores: Figures,
    /// Each model's less the baseline's; empty without one.
    pub differences: Figures,
    /// Why figures are missing, or rest on a convention.
    pub notes: Vec<Note>,
}

/// A number for each entry of each slice, one slice after another. NaN stands for none.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Figures {
    /// What each of a slice's numbers is of.
    pub entries: Vec<Entry>,
    /// The values.
    pub values: Vec<f64>,
    /// The lower ends of their intervals. This and the rest are empty without resamples.
    pub lows: Vec<f64>,
    /// The upper ends.
    pub highs: Vec<f64>,
    /// The standard errors.
    pub standard_errors: Vec<f64>,
    /// For differences, the two-sided p-values against no difference.
    pub p_values: Vec<f64>,
}

/// One number of one metric of one model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The model's place in the design.
    pub model: usize,
    /// The metric's title, with the class, the output or the field if it has several numbers.
    pub title: String,
}

/// A remark on one metric in some slices.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The metric's title.
    pub metric: String,
    /// What there is to say.
    pub cause: Cause,
    /// The places of the slices among the results.
    pub slices: Vec<usize>,
}

/// Why a figure is missing, or rests on a convention.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The metric refuses the slice's rows, for this reason, or they lack one of its classes.
    NoValue(String),
    /// The metric warns of the slice's rows.
    Undefined(Warning),
    /// There is a value, but no interval.
    NoInterval(NoInterval),
}

impl Results {
    /// A sentence for each note.
    pub(super) fn sentences(&self) -> impl Iterator<Item = String> {
        let width = self.keys.len() / self.sizes.len().max(1);
        let name = move |&slice: &usize| {
            let labels = self.keys[slice * width..][..width]
                .iter()
                .map(|label| label.as_ref().map_or("(missing)".into(), Label::to_string));
            if width == 0 { "all rows".into() } else { labels.collect::<Vec<_>>().join(" / ") }
        };
        self.notes.iter().map(move |note| {
            format!("{} for {}: {}", note.metric, listed(note.slices.iter().map(name)), note.cause)
        })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoValue(reason) => write!(f, "no value, since {reason}"),
            Self::Undefined(warning) => warning.fmt(f),
            Self::NoInterval(reason) => write!(f, "no interval, since {reason}"),
        }
    }
}
