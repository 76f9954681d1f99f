//! The order of integer scores that are too large for a float64 to tell apart.

use ndarray::Array2;

use super::Values;
use super::element::Buffer;
use super::values::Layout;
use crate::numeric::sort::{order, sort_in_steps};
use crate::numeric::{reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::{Error, Result};

/// Scores replaced by their ranks, which order as they do and are exact as floats.
pub struct ExactOrder {
    ranks: Array2<f64>,
    is_vector: bool,
    /// The score at each rank, rounded.
    pub scores: Vec<f64>,
}

impl Values<'_> {
    /// What reading as float64 takes from each value, row by row. Empty if it takes nothing.
    pub(crate) fn remainders(&self) -> Result<Vec<i16>> {
        let is_wide =
            |column: &Values<'_>| matches!(column.layout, Layout::Strided(Buffer::I64(_) | Buffer::U64(_)));
        let has_wide = is_wide(self)
            || matches!(self.layout, Layout::Columns(_))
                && (0..self.columns()).any(|at| is_wide(&self.column(at)));
        if !has_wide || self.find(|value| value.abs() >= (1u64 << 53) as f64).is_none() {
            return Ok(vec![]);
        }
        let ((rows, columns), lost) = (self.shape(), |exact: i128| (exact - exact as f64 as i128) as i16);
        let mut remainders = zeros(rows, columns)?;
        for column in 0..columns {
            let out = remainders[column..].iter_mut().step_by(columns);
            match self.column(column).layout {
                Layout::Strided(Buffer::I64(view)) => {
                    out.zip(view).for_each(|(out, &x)| *out = lost(x.into()))
                }
                Layout::Strided(Buffer::U64(view)) => {
                    out.zip(view).for_each(|(out, &x)| *out = lost(x.into()))
                }
                _ => {}
            }
        }
        Ok(remainders)
    }
}

impl ExactOrder {
    /// `None` if the scores are exact as floats.
    pub fn of(scores: &Values<'_>, argument: &'static str) -> Result<Option<Self>> {
        Self::with_remainders(scores, argument, &scores.remainders()?)
    }

    /// [`of`](Self::of) for scores that have already been rounded.
    pub fn with_remainders(
        scores: &Values<'_>,
        argument: &'static str,
        remainders: &[i16],
    ) -> Result<Option<Self>> {
        if remainders.is_empty() {
            return Ok(None);
        }
        if u32::try_from(remainders.len()).is_err() {
            return Err(Error::input(argument, "is limited to 2^32 - 1 integers beyond 2^53"));
        }
        scores.check_finite(argument)?;
        let rounded = scores.to_vec()?;
        let (mut ranks, mut distinct) = (zeros::<f64>(rounded.len(), 1)?, vec![]);
        reserve(&mut distinct, rounded.len())?;
        let mut since_checkpoint = 0;
        for tie in order(&rounded)?.chunk_by_mut(|&a, &b| rounded[a as usize] == rounded[b as usize]) {
            since_checkpoint += tie.len();
            if since_checkpoint > TASK_VALUES {
                since_checkpoint = 0;
                checkpoint()?;
            }
            sort_in_steps(tie, &|&a, &b| remainders[a as usize].cmp(&remainders[b as usize]))?;
            for equal in tie.chunk_by(|&a, &b| remainders[a as usize] == remainders[b as usize]) {
                equal.iter().for_each(|&at| ranks[at as usize] = distinct.len() as f64);
                distinct.push(rounded[equal[0] as usize]);
            }
        }
        let ranks = Array2::from_shape_vec(scores.shape(), ranks).expect("allocated for this shape");
        Ok(Some(Self { ranks, is_vector: scores.is_vector, scores: distinct }))
    }

    pub fn ranks(&self) -> Values<'_> {
        Values { is_vector: self.is_vector, ..Values::from(&self.ranks) }
    }
}
