//! Which column of the scores belongs to which label.

use std::borrow::Cow;

use crate::input::{Label, class_columns, is_label_set, positive_label};
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;

/// One column of scores stands for two, of which it is the second.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    /// All classes, if the caller named them.
    pub labels: Option<&'a [Label]>,
    /// What the caller calls the scores.
    pub name: &'static str,
    pub single: Single<'a>,
}

/// The positive class of a single column.
#[derive(Clone, Copy)]
pub enum Single<'a> {
    /// The greater of exactly two.
    Greater,
    /// The same, but a lone class is negative.
    GreaterIfAny,
    /// The given one, else 1 among the usual labels, else the greater number.
    Named(Option<&'a Label>),
}

impl<'a> Columns<'a> {
    pub fn of_probabilities(labels: &'a Option<Vec<Label>>, single: Single<'a>) -> Self {
        Self { labels: labels.as_deref(), name: "y_proba", single }
    }

    fn classes(&self) -> Option<Cow<'_, [Label]>> {
        self.labels.map(|labels| {
            if is_label_set(labels) {
                return labels.into();
            }
            let mut sorted = labels.to_vec();
            sorted.sort();
            sorted.dedup();
            sorted.into()
        })
    }

    pub fn warn_if_unsorted(&self, width: usize) {
        let is_of_probabilities = match self.single {
            Single::Greater => true,
            Single::GreaterIfAny => false,
            Single::Named(_) => width > 1,
        };
        if is_of_probabilities && self.labels.is_some_and(|labels| !is_label_set(labels)) {
            warn(Warning::Suspicious(format!(
                "labels is not in increasing order, but the columns of {} are taken to be",
                self.name
            )));
        }
    }

    /// Whether labels that later batches bring could move those `seen` so far.
    pub fn are_open(&self, seen: &[Label], width: usize) -> bool {
        seen.len() < width.max(2)
            && match self.single {
                Single::Named(positive) if width == 1 => positive.is_none(),
                _ => self.labels.is_none(),
            }
    }

    /// The column of each of all the labels `seen`.
    pub fn of(&self, seen: &[Label], width: usize) -> Result<Vec<u32>> {
        match (self.single, width, seen) {
            (Single::Named(_), 1, [_, _, _, ..]) => {
                Err(Error::input(self.name, format!("has one column, but y_true has {} classes", seen.len())))
            }
            (Single::Named(given), 1, [.., greatest]) => {
                let positive = positive_label(given, seen)
                    .or_else(|error| if greatest.is_text() { Err(error) } else { Ok(greatest.clone()) })?;
                Ok(seen.iter().map(|label| u32::from(*label == positive)).collect())
            }
            (Single::GreaterIfAny, 1, [_]) if self.labels.is_none_or(|labels| labels.len() < 2) => {
                Ok(vec![0])
            }
            _ => class_columns(seen, self.classes().as_deref(), (self.name, width.max(2))),
        }
    }
}
