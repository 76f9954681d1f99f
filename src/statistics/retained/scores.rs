//! Every label and score seen, since an exact curve needs them all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rows::{Retained, RetainedRows, RetainedWeights, selected};
use crate::input::{ArgumentNames, ClassScores, Indicator, Label, Labels, Matrix, check_comparable};
use crate::numeric::{check_room, reserve};
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::{Statistic, Sums};

/// Every row seen.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RetainedScores {
    /// Each label's code, in order of arrival so that a new label moves no old row.
    labels: BTreeMap<Label, u32>,
    codes: Vec<u32>,
    /// In place of the two above, for multilabel data.
    indicator: RetainedRows,
    scores: RetainedRows,
    weights: RetainedWeights,
    /// What rounding took from integer scores beyond 2^53; empty if there are none.
    remainders: Vec<i16>,
    /// In a selection, the sorted classes of the rows that it was taken from.
    #[serde(skip)]
    all_classes: Option<Vec<Label>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AllScores;

impl Statistic for AllScores {
    type Data<'a> = ClassScores<'a>;
    type Sums = RetainedScores;

    fn sum(&self, data: &ClassScores<'_>) -> Result<RetainedScores> {
        let rows = data.rows()?;
        data.scores.largest_magnitude(data.name)?;
        data.weights.check_finite()?;
        let mut kept = RetainedScores {
            scores: RetainedRows::of(&data.scores)?,
            weights: RetainedWeights::of(&data.weights, rows)?,
            remainders: data.scores.remainders()?,
            ..RetainedScores::default()
        };
        if let Some(Matrix::Dense(values)) = data.truth.indicator() {
            same_size("columns", (data.name, data.scores.columns()), ("y_true", values.columns()))?;
            Indicator::new(values, "y_true").check()?;
            kept.indicator = RetainedRows::of(&values)?.into_flags();
        } else {
            let classes = data.classes()?;
            check_room(rows, size_of::<u32>())?;
            (kept.labels, kept.codes) = (classes.labels().into_iter().zip(0..).collect(), classes.to_vec());
        }
        Ok(kept)
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", "y_score"]
    }
}

impl RetainedScores {
    /// The sorted classes of these rows and of `other`'s together; none for multilabel data.
    pub(crate) fn classes_with(&self, other: &Self) -> Vec<Label> {
        let mut classes: Vec<Label> = self.labels.keys().chain(other.labels.keys()).cloned().collect();
        classes.sort();
        classes.dedup();
        classes
    }

    fn names(&self) -> Vec<Label> {
        let mut coded: Vec<_> = self.labels.iter().collect();
        coded.sort_by_key(|(_, code)| **code);
        coded.into_iter().map(|(label, _)| label.clone()).collect()
    }

    pub(crate) fn view(&self) -> ClassScores<'_> {
        let truth = if self.indicator.rows() > 0 {
            self.indicator.view().into()
        } else {
            Labels::categorical(&self.codes, self.names())
        };
        ClassScores {
            weights: self.weights.view(),
            remainders: &self.remainders,
            all_classes: self.all_classes.as_deref(),
            ..ClassScores::new(truth, self.scores.view())
        }
    }
}

impl Sums for RetainedScores {
    const KIND: &str = "retained scores";
    const ENDS_WITH_NEW_LIST: bool = true;

    fn admit(&mut self, other: &Self) -> Result<()> {
        if self.scores.rows() > 0
            && other.scores.rows() > 0
            && self.codes.is_empty() != other.codes.is_empty()
        {
            return Err(Error::input("y_true", "and the earlier data must both be multilabel, or neither"));
        }
        let [ours, theirs] =
            [&*self, other].map(|kept| kept.labels.keys().next().map_or(&[][..], std::slice::from_ref));
        check_comparable("y_true", theirs, ours)?;
        self.indicator.admit("y_true", &other.indicator)?;
        self.scores.admit("y_score", &other.scores)?;
        self.weights.admit(&other.weights)?;
        if !(self.remainders.is_empty() && other.remainders.is_empty()) {
            let more = self.scores.size() + other.scores.size() - self.remainders.len();
            reserve(&mut self.remainders, more)?;
        }
        reserve(&mut self.codes, if self.scores.rows() == 0 { 0 } else { other.codes.len() })
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        for other in others.drain(..) {
            if self.scores.rows() == 0 {
                *self = other;
                continue;
            }
            let mut code = |label| {
                let next = self.labels.len() as u32;
                *self.labels.entry(label).or_insert(next)
            };
            let recoded: Vec<u32> = other.names().into_iter().map(&mut code).collect();
            self.codes.extend(other.codes.iter().map(|&code| recoded[code as usize]));
            if !(self.remainders.is_empty() && other.remainders.is_empty()) {
                self.remainders.resize(self.scores.size(), 0);
                self.remainders.extend(other.remainders);
                self.remainders.resize(self.scores.size() + other.scores.size(), 0);
            }
            self.indicator.append(other.indicator);
            self.scores.append(other.scores);
            self.weights.append(other.weights);
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.codes.len() / 2 + self.indicator.size() + self.scores.size() + self.weights.size()
    }

    fn is_consistent(&self) -> bool {
        let rows = self.scores.rows();
        let sizes = [self.codes.len(), self.indicator.rows()];
        let mut given: Vec<u32> = self.labels.values().copied().collect();
        given.sort_unstable();
        (sizes == [rows, 0] || sizes == [0, rows])
            && self.codes.is_empty() == given.is_empty()
            && self.codes.iter().all(|&code| (code as usize) < given.len())
            && given.into_iter().zip(0..).all(|(code, place)| code == place)
            && self.indicator.is_consistent()
            && self.scores.is_consistent()
            && self.weights.is_for(rows)
            && [0, self.scores.size()].contains(&self.remainders.len())
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        let mut coded = Vec::from_iter(std::mem::take(&mut self.labels));
        coded.iter_mut().for_each(|(label, _)| visit(label));
        self.labels.extend(coded);
    }
}

impl Retained for RetainedScores {
    fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self {
            labels: self.labels.clone(),
            codes: selected(&self.codes, 1, rows)?,
            indicator: self.indicator.select(rows)?,
            scores: self.scores.select(rows)?,
            weights: self.weights.select(rows)?,
            remainders: selected(&self.remainders, self.scores.view().columns(), rows)?,
            all_classes: (!self.labels.is_empty()).then(|| self.labels.keys().cloned().collect()),
        })
    }
}
