//! Numbers and weights that grow by appending.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::input::storage::gathered;
use crate::input::{Element, Values, Weights};
use crate::numeric::{check_room, reserve};
use crate::runtime::error::{Result, same_size};

pub trait Retained: Sized {
    /// A copy of the chosen rows, which may repeat.
    fn select(&self, rows: &[u32]) -> Result<Self>;
}

/// The chosen rows of `width` items each; nothing if there are no items.
pub fn selected<T: Element>(items: &[T], width: usize, rows: &[u32]) -> Result<Vec<T>> {
    if items.is_empty() {
        return Ok(vec![]);
    }
    gathered(ArrayView2::from_shape((items.len() / width, width), items).expect("whole rows"), rows)
}

fn are_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

/// Rows of numbers that grow by appending.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RetainedRows {
    values: Vec<f64>,
    width: usize,
    is_vector: bool,
    epsilon: f64,
}

impl RetainedRows {
    pub fn of(values: &Values<'_>) -> Result<Self> {
        let (rows, width) = values.shape();
        if rows == 0 {
            return Ok(Self::default());
        }
        Ok(Self { values: values.to_vec()?, width, is_vector: values.is_vector, epsilon: values.epsilon })
    }

    /// 1 for each positive value, and 0 for the others.
    pub fn into_flags(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value = f64::from(*value > 0.0));
        self
    }

    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn is_consistent(&self) -> bool {
        // A width without values could ask for any amount of memory.
        self.rows() * self.width == self.values.len()
            && self.values.is_empty() == (self.width == 0)
            && !(self.is_vector && self.width > 1)
            && are_finite(&self.values)
    }

    pub fn view(&self) -> Values<'_> {
        let view =
            ArrayView2::from_shape((self.rows(), self.width.max(1)), &self.values).expect("whole rows");
        let mut values = Values::from(view);
        (values.is_vector, values.epsilon) = (self.is_vector, self.epsilon);
        values
    }

    /// Refuses rows that [`Self::append`] could not take.
    pub fn admit(&mut self, argument: &'static str, other: &Self) -> Result<()> {
        if self.rows() > 0 && other.rows() > 0 {
            same_size("columns", (argument, other.width), ("the earlier data", self.width))?;
        }
        reserve(&mut self.values, if self.width == 0 { 0 } else { other.values.len() })
    }

    pub fn append(&mut self, other: Self) {
        if self.rows() == 0 {
            *self = other;
        } else if other.rows() > 0 {
            self.values.extend(other.values);
            self.epsilon = self.epsilon.max(other.epsilon);
        }
    }
}

/// The weights of retained rows. Until a batch brings any, none are stored.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RetainedWeights {
    rows: usize,
    weights: Option<Vec<f64>>,
}

impl RetainedWeights {
    pub fn of(weights: &Weights<'_>, rows: usize) -> Result<Self> {
        Ok(Self { rows, weights: weights.0.map(Values::to_vec).transpose()? })
    }

    pub fn size(&self) -> usize {
        self.weights.as_ref().map_or(0, Vec::len)
    }

    pub fn admit(&mut self, other: &Self) -> Result<()> {
        match (&mut self.weights, &other.weights) {
            (Some(ours), _) => reserve(ours, other.rows),
            (None, Some(_)) => check_room(self.rows + other.rows, size_of::<f64>()),
            (None, None) => Ok(()),
        }
    }

    pub fn is_for(&self, rows: usize) -> bool {
        self.rows == rows
            && self.weights.as_ref().is_none_or(|weights| weights.len() == rows && are_finite(weights))
    }

    pub fn view(&self) -> Weights<'_> {
        Weights(self.weights.as_ref().map(Values::from))
    }

    pub fn append(&mut self, other: Self) {
        if other.rows > 0 && (self.weights.is_some() || other.weights.is_some()) {
            let ours = self.weights.get_or_insert_with(|| Vec::with_capacity(self.rows + other.rows));
            ours.resize(self.rows, 1.0);
            ours.extend(other.weights.unwrap_or_default());
            ours.resize(self.rows + other.rows, 1.0);
        }
        self.rows += other.rows;
    }
}

impl Retained for RetainedRows {
    fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self { values: selected(&self.values, self.width, rows)?, ..*self })
    }
}

impl Retained for RetainedWeights {
    fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self {
            rows: rows.len(),
            weights: self.weights.as_ref().map(|weights| selected(weights, 1, rows)).transpose()?,
        })
    }
}
