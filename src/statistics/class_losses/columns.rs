//! Which column of the scores belongs to which label.

use std::borrow::Cow;

use crate::input::{Label, class_columns, is_label_set, positive_label};
use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, warn};

/// One column of scores stands for two, of which it is the second.
#[derive(Debug, Clone, PartialEq)]
pub struct Columns {
    /// All classes, if the caller named them.
    pub labels: Option<Vec<Label>>,
    /// What the caller calls the scores.
    pub name: &'static str,
    pub single: Single,
}

/// The positive class of a single column.
#[derive(Debug, Clone, PartialEq)]
pub enum Single {
    /// The greater of exactly two.
    Greater,
    /// The same, but a lone class is negative.
    GreaterIfAny,
    /// The given one, else 1 among the usual labels, else the greater number.
    Named(Option<Label>),
}

impl Columns {
    pub fn of_probabilities(labels: &Option<Vec<Label>>, single: Single) -> Self {
        Self { labels: labels.clone(), name: "y_proba", single }
    }

    /// Refuses a list of classes that no scores could be for.
    pub fn check(&self) -> Result<()> {
        match self.labels.as_deref() {
            Some(labels) if labels.iter().all(|label| *label == labels[0]) => {
                Err(Error::input("labels", "must have at least two classes"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses text as the labels of a single column whose class is not named, however many more come.
    pub fn admit(&self, seen: &[Label], width: usize) -> Result<()> {
        match (&self.single, width, seen) {
            (Single::Named(None), 1, [only]) if only.is_text() => self.of(seen, width).map(drop),
            _ => Ok(()),
        }
    }

    fn classes(&self) -> Option<Cow<'_, [Label]>> {
        self.labels.as_deref().map(|labels| {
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
        let takes_labels = width > 1 || !matches!(self.single, Single::Named(_));
        if takes_labels && self.labels.as_deref().is_some_and(|labels| !is_label_set(labels)) {
            warn(Warning::UnsortedLabels { argument: self.name });
        }
    }

    /// Whether labels that later batches bring could move those `seen` so far.
    pub fn are_open(&self, seen: &[Label], width: usize) -> bool {
        seen.len() < width.max(2)
            && match &self.single {
                Single::Named(positive) if width == 1 => positive.is_none(),
                _ => self.labels.is_none(),
            }
    }

    /// The column of each of all the labels `seen`.
    pub fn of(&self, seen: &[Label], width: usize) -> Result<Vec<u32>> {
        match (&self.single, width, seen) {
            (Single::Named(_), 1, [_, _, _, ..]) => {
                Err(Error::input(self.name, format!("has one column, but y_true has {} classes", seen.len())))
            }
            (Single::Named(given), 1, [.., greatest]) => {
                let positive = positive_label(given.as_ref(), seen).or_else(|error| {
                    if greatest.is_text() || given.is_some() { Err(error) } else { Ok(greatest.clone()) }
                })?;
                Ok(seen.iter().map(|label| u32::from(*label == positive)).collect())
            }
            (Single::GreaterIfAny, 1, [_])
                if self.labels.as_deref().is_none_or(|labels| labels.len() < 2) =>
            {
                Ok(vec![0])
            }
            _ => class_columns(seen, self.classes().as_deref(), (self.name, width.max(2))),
        }
    }
}
