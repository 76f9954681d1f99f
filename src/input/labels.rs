//! A column of labels as the caller holds it.

use std::hash::Hash;

use foldhash::HashMap;

use super::{Label, Matrix, SparseRows, Values};
use crate::runtime::error::{Error, Result};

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
    Categorical(Values<'a>, Vec<Label>),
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
        Self(Source::Categorical(codes.into(), categories))
    }

    /// Strings as labels.
    pub fn text(strings: &[impl AsRef<str>]) -> Self {
        let mut dictionary = Dictionary::with_capacity(strings.len());
        for string in strings {
            dictionary.push(string.as_ref(), |&text| text.into());
        }
        Self(Source::Coded(dictionary.codes, dictionary.names))
    }

    /// Refuses a matrix, which is most likely the data given in the place of its labels.
    pub(crate) fn check_order(&self, order: &str) -> Result<()> {
        match &self.0 {
            Source::Numbers(values) | Source::Categorical(values, _) if values.columns() > 1 => {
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
            Source::Numbers(values) | Source::Categorical(values, _) => values.rows(),
            Source::Coded(codes, _) => codes.len(),
            Source::Sparse(rows) => rows.rows(),
        }
    }
}

/// Numbers distinct keys in order of appearance.
pub struct Dictionary<K> {
    pub known: HashMap<K, u32>,
    pub codes: Vec<u32>,
    pub names: Vec<Label>,
}

impl<K: Hash + Eq> Dictionary<K> {
    pub fn with_capacity(rows: usize) -> Self {
        Self { known: HashMap::default(), codes: Vec::with_capacity(rows), names: vec![] }
    }

    /// Adds a row; `name` is asked only for a new key.
    #[inline]
    pub fn push(&mut self, key: K, name: impl FnOnce(&K) -> Label) {
        let code = self.known.get(&key).copied().unwrap_or_else(|| {
            let code = self.names.len() as u32;
            self.names.push(name(&key));
            self.known.insert(key, code);
            code
        });
        self.codes.push(code);
    }
}
