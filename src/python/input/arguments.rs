//! How each kind of batch is read from a metric's data arguments.

use pyo3::prelude::*;

use crate::input::{ClassScores, LabelPairs, Labels, Matrix, Weights};
use crate::metrics::clustering::{Clustering, DATA_FIRST};
use crate::metrics::ranking::Rankings;
use crate::metrics::regression::Targets;
use crate::python::input::arrays::{Numbers, Table, converters, is_plain, unwrapped};
use crate::python::input::labels::LabelColumn;

/// The two data arguments, and `sample_weight`.
pub type Arguments<'a, 'py> = [&'a Bound<'py, PyAny>; 3];

/// A kind of batch, read from Python objects that `Held` keeps alive.
pub trait Batch: 'static {
    type Held<'py>;
    type Data<'a>: Sync;

    fn hold<'py>(arguments: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>>;

    /// [`hold`](Self::hold), by the quickest way for columns of frames.
    fn read<'py>([first, second, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        Self::hold([&unwrapped(first)?, &unwrapped(second)?, &unwrapped(weights)?])
    }

    /// The batch, and about how many values it has.
    fn lend<'a>(held: &'a Self::Held<'_>) -> (Self::Data<'a>, usize);
}

/// Refuses two frames whose columns have the same names in another order.
pub fn check_columns(
    first: &Bound<'_, PyAny>,
    second: &Bound<'_, PyAny>,
    names: (&str, &str),
) -> PyResult<()> {
    if !is_plain(first) {
        converters(first.py())?
            .call_method1(pyo3::intern!(first.py(), "check_columns"), (first, second, names))?;
    }
    Ok(())
}

pub fn weights<'a>(held: &'a Option<Numbers<'_>>) -> Weights<'a> {
    Weights(held.as_ref().map(Numbers::values))
}

impl Batch for Targets<'static> {
    type Held<'py> = (Numbers<'py>, Numbers<'py>, Option<Numbers<'py>>);
    type Data<'a> = Targets<'a>;

    fn hold<'py>([truth, predicted, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        check_columns(truth, predicted, ("y_true", "y_pred"))?;
        Ok((
            Numbers::new(truth, "y_true")?,
            Numbers::new(predicted, "y_pred")?,
            Numbers::optional(weights, Weights::NAME)?,
        ))
    }

    fn lend<'a>((truth, predicted, held): &'a Self::Held<'_>) -> (Targets<'a>, usize) {
        (
            Targets { truth: truth.values(), predicted: predicted.values(), weights: weights(held) },
            truth.size(),
        )
    }
}

/// Labels are read before their data, so that swapped arguments are named as such.
pub fn cluster_labels<'py>(labels: &Bound<'py, PyAny>, order: &str) -> PyResult<LabelColumn<'py>> {
    let column = LabelColumn::new(labels, "labels")?;
    Labels::from(column.numbers.values()).check_order(order)?;
    Ok(column)
}

impl Batch for Clustering<'static> {
    type Held<'py> = (LabelColumn<'py>, Numbers<'py>);
    type Data<'a> = Clustering<'a>;

    fn hold<'py>([x, labels, sample_weight]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        weights(&Numbers::optional(sample_weight, Weights::NAME)?).check_absent("a score of clusters")?;
        Ok((cluster_labels(labels, DATA_FIRST)?, Numbers::new(x, "X")?))
    }

    fn lend<'a>((labels, x): &'a Self::Held<'_>) -> (Clustering<'a>, usize) {
        (Clustering::new(x.values(), labels.labels()), x.size())
    }
}

/// One label a sample, or a multilabel matrix that may be sparse.
pub enum Classes<'py> {
    Dense(LabelColumn<'py>),
    Sparse(Table<'py>),
}

impl<'py> Classes<'py> {
    fn new(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Self> {
        Table::sparse(object, name)?
            .map_or_else(|| LabelColumn::new(object, name).map(Self::Dense), |table| Ok(Self::Sparse(table)))
    }

    fn lend(&self) -> (Labels<'_>, usize) {
        match self {
            Self::Dense(column) => (column.labels(), column.numbers.size()),
            Self::Sparse(table) => match table.matrix() {
                Matrix::Dense(values) => (values.into(), table.matrix().size()),
                Matrix::Sparse(rows) => (rows.into(), table.matrix().size()),
            },
        }
    }
}

const PAIR_NAMES: [[&str; 2]; 3] = [["y_true", "y_pred"], ["labels_true", "labels_pred"], ["y1", "y2"]];

/// Two labelings, under the names that their functions give them.
pub struct Pairs<const NAMES: usize>;
pub type Predictions = Pairs<0>;
pub type Clusterings = Pairs<1>;
pub type Ratings = Pairs<2>;

impl<const NAMES: usize> Batch for Pairs<NAMES> {
    type Held<'py> = ([Classes<'py>; 2], Option<Numbers<'py>>);
    type Data<'a> = LabelPairs<'a>;

    fn hold<'py>([first, second, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        let names = PAIR_NAMES[NAMES];
        check_columns(first, second, names.into())?;
        Ok((
            [Classes::new(first, names[0])?, Classes::new(second, names[1])?],
            Numbers::optional(weights, Weights::NAME)?,
        ))
    }

    fn lend<'a>((labels, held): &'a Self::Held<'_>) -> (LabelPairs<'a>, usize) {
        let [(first, size), (second, _)] = labels.each_ref().map(Classes::lend);
        (LabelPairs { labels: [first, second], weights: weights(held), names: PAIR_NAMES[NAMES] }, size)
    }
}

const SCORE_NAMES: [&str; 4] = ["y_score", "y_proba", "y_prob", "pred_decision"];

/// Labels, and scores under the name that their functions give them.
pub struct Scored<const NAME: usize>;
pub type Scores = Scored<0>;
pub type Probabilities = Scored<1>;
pub type Proportions = Scored<2>;
pub type Margins = Scored<3>;

impl<const NAME: usize> Batch for Scored<NAME> {
    type Held<'py> = (LabelColumn<'py>, Numbers<'py>, Option<Numbers<'py>>);
    type Data<'a> = ClassScores<'a>;

    fn hold<'py>([truth, scores, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        check_columns(truth, scores, ("y_true", SCORE_NAMES[NAME]))?;
        Ok((
            LabelColumn::new(truth, "y_true")?,
            Numbers::new(scores, SCORE_NAMES[NAME])?,
            Numbers::optional(weights, Weights::NAME)?,
        ))
    }

    fn lend<'a>((truth, scores, held): &'a Self::Held<'_>) -> (ClassScores<'a>, usize) {
        (
            ClassScores {
                truth: truth.labels(),
                scores: scores.values(),
                weights: weights(held),
                name: SCORE_NAMES[NAME],
            },
            scores.size(),
        )
    }
}

impl Batch for Rankings<'static> {
    type Held<'py> = (Table<'py>, Numbers<'py>, Option<Numbers<'py>>);
    type Data<'a> = Rankings<'a>;

    fn hold<'py>([truth, scores, weights]: Arguments<'_, 'py>) -> PyResult<Self::Held<'py>> {
        check_columns(truth, scores, ("y_true", "y_score"))?;
        Ok((
            Table::new(truth, "y_true")?,
            Numbers::new(scores, "y_score")?,
            Numbers::optional(weights, Weights::NAME)?,
        ))
    }

    fn lend<'a>((truth, scores, held): &'a Self::Held<'_>) -> (Rankings<'a>, usize) {
        (
            Rankings { relevance: truth.matrix(), scores: scores.values(), weights: weights(held) },
            scores.size(),
        )
    }
}
