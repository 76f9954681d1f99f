//! Every label and score seen, since an exact curve needs them all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::input::{ClassScores, Label, Labels, Matrix, check_comparable};
use crate::numeric::reserve;
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::retained::{RetainedRows, RetainedWeights};
use crate::statistics::summary::Summary;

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
}

impl RetainedScores {
    pub(super) fn of(data: &ClassScores<'_>) -> Result<Self> {
        let rows = data.rows()?;
        data.scores.largest_magnitude(data.name)?;
        data.weights.check_finite()?;
        let mut kept = Self {
            scores: RetainedRows::of(&data.scores)?,
            weights: RetainedWeights::of(&data.weights, rows),
            ..Self::default()
        };
        if let Some(indicator @ Matrix::Dense(values)) = data.truth.indicator() {
            same_size("columns", (data.name, data.scores.columns()), ("y_true", values.columns()))?;
            indicator.check_indicator("y_true")?;
            kept.indicator = RetainedRows::of(&values)?;
        } else {
            let classes = data.classes()?;
            (kept.labels, kept.codes) = (classes.labels().into_iter().zip(0..).collect(), classes.to_vec());
        }
        Ok(kept)
    }

    fn names(&self) -> Vec<Label> {
        let mut coded: Vec<_> = self.labels.iter().collect();
        coded.sort_by_key(|(_, code)| **code);
        coded.into_iter().map(|(label, _)| label.clone()).collect()
    }

    pub(super) fn view(&self) -> ClassScores<'_> {
        let truth = if self.indicator.rows() > 0 {
            self.indicator.view().into()
        } else {
            Labels::categorical(&self.codes, self.names())
        };
        ClassScores { weights: self.weights.view(), ..ClassScores::new(truth, self.scores.view()) }
    }
}

impl Summary for RetainedScores {
    const KIND: &str = "retained scores";

    fn merge(&mut self, other: Self) -> Result<()> {
        if self.scores.rows() > 0
            && other.scores.rows() > 0
            && self.codes.is_empty() != other.codes.is_empty()
        {
            return Err(Error::input("y_true", "and the earlier data must both be multilabel, or neither"));
        }
        let names = other.names();
        check_comparable("y_true", &names, self.labels.keys().next().map_or(&[], std::slice::from_ref))?;
        self.indicator.admit("y_true", &other.indicator)?;
        self.scores.admit("y_score", &other.scores)?;
        reserve(&mut self.codes, other.codes.len())?;
        let mut code = |label| {
            let next = self.labels.len() as u32;
            *self.labels.entry(label).or_insert(next)
        };
        let recoded: Vec<u32> = names.into_iter().map(&mut code).collect();
        self.codes.extend(other.codes.iter().map(|&code| recoded[code as usize]));
        self.indicator.append(other.indicator);
        self.scores.append(other.scores);
        self.weights.append(other.weights);
        Ok(())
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
    }
}
