//! Statistics as plain totals of a few terms of each row, which can be regrouped and reweighted at will.

mod labels;
mod regression;
mod scores;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Statistic;
use crate::input::Label;
use crate::runtime::error::Result;

/// Which of a statistic's totals a term goes to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Key {
    Part(u32),
    Class(Label, u32),
    Pair(Label, Label),
    /// The true positives, false positives and false negatives of a multilabel sample.
    Sample([u32; 3]),
}

/// Terms of some rows, before their weights.
pub enum Terms<'a> {
    /// Consecutive rows under one key, with a slice for each value.
    Run { rows: Range<usize>, key: u32, values: &'a [&'a [f64]] },
    /// Rows with a key each and, unless the statistic has none, one value.
    Keyed { rows: &'a [u32], keys: &'a [u32], values: &'a [f64] },
}

pub trait Sink {
    /// The number by which terms name a key.
    fn key(&mut self, key: Key) -> u32;
    fn add(&mut self, terms: Terms<'_>) -> Result<()>;
}

/// A true and a predicted value that terms are taken about, so that an offset costs no digits.
pub type Origin = [f64; 2];

/// The origin of each output in each slice.
#[derive(Clone, Copy)]
pub struct Origins<'a> {
    /// Each row's slice; `None` if there is one.
    pub slices: Option<&'a [u32]>,
    pub table: &'a [Origin],
}

/// For each key: the rows if they are counted, their weight if they have any, and the weighted values.
#[derive(Clone, Copy)]
pub struct Totals<'a> {
    pub numbers: &'a [f64],
    /// From one number to the next.
    pub step: usize,
    pub shape: Shape,
    /// The rows under every key, if they are not counted.
    pub rows: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub is_counted: bool,
    pub is_weighted: bool,
    pub values: usize,
}

impl Shape {
    #[inline(always)]
    pub fn first_value(self) -> usize {
        usize::from(self.is_counted) + usize::from(self.is_weighted)
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        self.first_value() + self.values
    }
}

impl Totals<'_> {
    #[inline]
    fn at(&self, key: usize, term: usize) -> f64 {
        self.numbers[(key * self.shape.width() + term) * self.step]
    }

    #[inline]
    pub fn count(&self, key: usize) -> f64 {
        if self.shape.is_counted { self.at(key, 0) } else { self.rows }
    }

    #[inline]
    pub fn weight(&self, key: usize) -> f64 {
        if self.shape.is_weighted { self.at(key, self.shape.first_value() - 1) } else { self.count(key) }
    }

    #[inline]
    pub fn value(&self, key: usize, value: usize) -> f64 {
        self.at(key, self.shape.first_value() + value)
    }
}

/// What stays the same over the resamples of one slice.
pub struct Setting<'a, S> {
    /// In increasing order, which is that of the totals.
    pub keys: Vec<&'a Key>,
    pub origins: &'a [Origin],
    pub slice: &'a S,
    pub whole: &'a S,
}

/// Builds a statistic's sums from the totals of its terms.
pub type Assembler<'a, S> = Box<dyn Fn(&Totals<'_>) -> S + Sync + 'a>;

pub trait Additive: Statistic {
    /// How many values a term has.
    const VALUES: usize;

    /// Hands `sink` the terms of valid rows. Unless the statistic is [`dense`](Self::dense), they are all rows.
    fn terms(
        &self,
        data: &Self::Data<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()>;

    fn assembler<'a>(&'a self, setting: Setting<'a, Self::Sums>) -> Result<Assembler<'a, Self::Sums>>;

    /// Appends the origins of a slice that starts with `row`.
    fn origins(&self, _data: &Self::Data<'_>, _row: usize, _out: &mut Vec<Origin>) {}

    /// Moves the weighted `values` of rows of a total `weight` to another origin.
    fn move_origin(&self, _weight: f64, _values: &mut [f64], _from: Origin, _to: Origin) {}

    /// If every row has one term for each output, and totals of ordinary size are as accurate as sums: how many.
    fn dense(&self, _data: &Self::Data<'_>) -> Option<Dense> {
        None
    }

    /// Whether some value is so small that a product may have underflowed.
    fn has_tiny_values(&self, _data: &Self::Data<'_>) -> bool {
        false
    }

    /// The sums of a dense statistic; `None` if they may have lost digits.
    fn of_dense(&self, _totals: &Totals<'_>, _outputs: usize, _origins: &[Origin]) -> Option<Self::Sums> {
        None
    }

    /// Tells some rows what the `whole` batch has shown of the classes.
    fn inform<'a>(_part: &mut Self::Data<'a>, _whole: &'a Self::Sums) {}

    /// Gives a slice's sums the classes that its score columns stand for.
    fn complete(_slice: &mut Self::Sums, _whole: &Self::Sums) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Dense {
    pub outputs: usize,
    /// Whether terms combine by their maximum, and not by their sum.
    pub is_maximum: bool,
}

/// Collects keyed terms, and hands them on a block at a time.
struct Collector<'a> {
    sink: &'a mut dyn Sink,
    rows: Vec<u32>,
    keys: Vec<u32>,
    values: Vec<f64>,
}

impl<'a> Collector<'a> {
    fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink, rows: vec![], keys: vec![], values: vec![] }
    }

    #[inline]
    fn push(&mut self, row: usize, key: u32) {
        self.rows.push(row as u32);
        self.keys.push(key);
    }

    fn flush(&mut self) -> Result<()> {
        self.sink.add(Terms::Keyed { rows: &self.rows, keys: &self.keys, values: &self.values })?;
        self.rows.clear();
        self.keys.clear();
        self.values.clear();
        Ok(())
    }
}
