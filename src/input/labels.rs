//! A column of labels as the caller holds it.

use std::borrow::Cow;
use std::ops::Range;

use super::element::Buffer;
use super::{Dictionary, Label, Matrix, SparseRows, Values};
use crate::runtime::error::{Error, Result};

/// What the order of a list of categories means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CategoryOrder {
    /// Nothing. Results list the labels sorted.
    None,
    /// Tables of clusters and of slices list the labels in this order.
    Listing,
    /// That too, and the categories are the steps of a scale, along which weighted kappa measures.
    Scale,
}

/// One label a sample.
///
/// Made with `into()` from whatever makes [`Values`], with [`Labels::text`] from strings,
/// or with [`Labels::categorical`] from codes. Integers are never rounded through a float.
/// Where a metric takes multilabel data, that is a matrix of zeros and ones, dense or [sparse](SparseRows).
#[derive(Debug, Clone)]
pub struct Labels<'a>(pub(super) Source<'a>);

#[derive(Debug, Clone)]
pub(super) enum Source<'a> {
    Numbers(Values<'a>),
    Categorical(Values<'a>, Cow<'a, [Label]>, CategoryOrder),
    Coded(Vec<u32>, Vec<Label>),
    Sparse(SparseRows<'a>),
}

impl<'a, T: Into<Values<'a>>> From<T> for Labels<'a> {
    fn from(numbers: T) -> Self {
        Self(Source::Numbers(numbers.into()))
    }
}

impl<'a> From<SparseRows<'a>> for Labels<'a> {
    fn from(indicator: SparseRows<'a>) -> Self {
        Self(Source::Sparse(indicator))
    }
}

impl<'a> Labels<'a> {
    /// Sample `i` has the label `categories[codes[i]]`. Unused categories have no effect.
    pub fn categorical(codes: impl Into<Values<'a>>, categories: Vec<Label>) -> Self {
        Self(Source::Categorical(codes.into(), categories.into(), CategoryOrder::None))
    }

    /// [`categorical`](Self::categorical), for categories whose order has a meaning.
    pub fn ordered(codes: impl Into<Values<'a>>, categories: Vec<Label>, order: CategoryOrder) -> Self {
        Self(Source::Categorical(codes.into(), categories.into(), order))
    }

    /// The categories, if their order means at least that much.
    pub(crate) fn categories(&self, least: CategoryOrder) -> Option<&[Label]> {
        if let Source::Categorical(_, categories, order) = &self.0 {
            (*order >= least).then_some(categories)
        } else {
            None
        }
    }

    /// The same labels, owning nothing.
    pub(crate) fn borrowed(&self) -> Labels<'_> {
        Labels(match &self.0 {
            Source::Categorical(codes, names, order) => Source::Categorical(*codes, names[..].into(), *order),
            Source::Coded(codes, names) => {
                Source::Categorical(codes.into(), names.into(), CategoryOrder::None)
            }
            Source::Numbers(values) => Source::Numbers(*values),
            Source::Sparse(matrix) => Source::Sparse(*matrix),
        })
    }

    /// Some rows, with a copy of whatever is not [`borrowed`](Self::borrowed).
    pub(crate) fn of_rows(&self, rows: Range<usize>) -> Self {
        Self(match &self.0 {
            Source::Numbers(values) => Source::Numbers(values.of_rows(rows)),
            Source::Categorical(codes, categories, order) => {
                Source::Categorical(codes.of_rows(rows), categories.clone(), *order)
            }
            Source::Coded(codes, categories) => Source::Coded(codes[rows].to_vec(), categories.clone()),
            Source::Sparse(matrix) => Source::Sparse(matrix.of_rows(rows)),
        })
    }

    /// The labels, if they are one column of an integer type.
    pub(crate) fn integers(&self) -> Option<Values<'a>> {
        let Source::Numbers(values) = self.0 else { return None };
        let is_integer = |buffer| !matches!(buffer, Buffer::F64(_) | Buffer::F32(_) | Buffer::Bool(_));
        (values.columns() == 1 && is_integer(values.only_column())).then_some(values)
    }

    /// Whether the labels are the numbers themselves.
    pub(crate) fn are_numbers(&self) -> bool {
        matches!(self.0, Source::Numbers(_))
    }

    /// Strings as labels.
    pub fn text(strings: &[impl AsRef<str>]) -> Self {
        let mut dictionary = Dictionary::default();
        for string in strings {
            dictionary.push(string.as_ref(), |&text| text.into());
        }
        Self(Source::Coded(dictionary.codes, dictionary.names))
    }

    /// Refuses a matrix, which is most likely the data given in the place of its labels.
    pub(crate) fn check_order(&self, order: &str) -> Result<()> {
        match &self.0 {
            Source::Numbers(values) | Source::Categorical(values, ..) if values.columns() > 1 => {
                Err(Self::swapped(order))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn swapped(order: &str) -> Error {
        Error::input(
            "labels",
            format!(
                "looks like the data, not one label a sample: are the arguments swapped? The order here is {order}"
            ),
        )
    }

    /// Whether any label is a number with a fraction.
    pub(crate) fn has_fractions(&self) -> bool {
        matches!(&self.0, Source::Numbers(values) if values.is_float() && values.find(|label| label.fract().abs() > 0.0).is_some())
    }

    /// The matrix, if this is multilabel data: one column a label.
    pub(crate) fn indicator(&self) -> Option<Matrix<'a>> {
        let matrix = match self.0 {
            Source::Numbers(values) => Matrix::Dense(values),
            Source::Sparse(rows) => Matrix::Sparse(rows),
            _ => return None,
        };
        (matrix.shape().1 > 1).then_some(matrix)
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Source::Numbers(values) | Source::Categorical(values, ..) => values.rows(),
            Source::Coded(codes, _) => codes.len(),
            Source::Sparse(rows) => rows.rows(),
        }
    }
}
