//! The converted input of several metrics, from which each takes the data that it is defined on.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{
    Argument, ClassScores, Clustering, DATA_FIRST, Label, LabelPairs, Partition, Rankings, Targets, Weights,
    is_label_set,
};
use crate::runtime::error::{Error, Position, Result, same_size};

/// The truth, predictions or scores or both, and weights, for the same rows.
///
/// ```
/// use lodestar_metrics::{Argument, Batch, Spec, Value};
///
/// let (truth, predicted) = (Argument::from(&[1.0, 2.0, 9.0]), Argument::from(&[1.0, 4.0, 0.0]));
/// let some = Batch::new(&truth, &predicted).select(&[0, 1])?;
/// assert_eq!(Spec::named("max_error")?.evaluate(&some.batch())?, Value::Number(2.0));
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub(crate) truth: &'a Argument<'a>,
    pub(crate) predicted: Option<&'a Argument<'a>>,
    pub(crate) scores: Option<&'a Argument<'a>>,
    pub(crate) weights: Option<&'a Argument<'a>>,
    /// Each row's number in the batch that it was selected from.
    origins: Option<&'a [u32]>,
}

/// A copy of some rows of a [`Batch`]. Errors give a row by its number in that batch.
pub struct Selection {
    truth: Argument<'static>,
    others: [Option<Argument<'static>>; 3],
    origins: Vec<u32>,
}

impl Selection {
    /// The rows, for a metric to read.
    pub fn batch(&self) -> Batch<'_> {
        let [predicted, scores, weights] = self.others.each_ref().map(Option::as_ref);
        Batch { truth: &self.truth, predicted, scores, weights, origins: Some(&self.origins) }
    }
}

/// Which of a batch's predictions a metric is defined on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prediction {
    /// Predicted values.
    Values,
    /// Predicted labels.
    Labels,
    /// Scores or probabilities.
    Scores,
}

/// What a metric calls its two data arguments, for messages.
pub type ArgumentNames = [&'static str; 2];

/// The data of a family of metrics, as a view of a batch.
pub trait View<'a>: Sized + Sync {
    const PREDICTION: Prediction;
    /// Whether each argument holds labels, rather than numbers.
    const ARE_LABELS: [bool; 2];

    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self>;
    /// The rows of its first argument.
    fn len(&self) -> usize;
    /// Some rows of valid data.
    fn of_rows(&self, rows: Range<usize>) -> Self;
}

impl<'a> Batch<'a> {
    /// Samples of equal weight. A metric of scores reads `y_pred` as its scores, unless there are others.
    pub fn new(y_true: &'a Argument<'a>, y_pred: &'a Argument<'a>) -> Self {
        Self { truth: y_true, predicted: Some(y_pred), scores: None, weights: None, origins: None }
    }

    /// Samples of equal weight, with scores or probabilities and no predicted labels.
    pub fn of_scores(y_true: &'a Argument<'a>, y_score: &'a Argument<'a>) -> Self {
        Self { predicted: None, ..Self::new(y_true, y_score).with_scores(y_score) }
    }

    /// Adds scores or probabilities.
    pub fn with_scores(self, y_score: &'a Argument<'a>) -> Self {
        Self { scores: Some(y_score), ..self }
    }

    /// Gives each sample a weight, if there are any.
    pub fn weighted(self, sample_weight: impl Into<Option<&'a Argument<'a>>>) -> Self {
        Self { weights: sample_weight.into(), ..self }
    }

    /// Each argument that it has, with its usual name.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = (&'static str, &'a Argument<'a>)> {
        let all = [Some(self.truth), self.predicted, self.scores, self.weights];
        ["y_true", "y_pred", "y_score", Weights::NAME]
            .into_iter()
            .zip(all)
            .filter_map(|(name, given)| Some((name, given?)))
    }

    /// About how many values it has.
    #[inline]
    pub fn size(&self) -> usize {
        self.arguments().map(|(_, argument)| argument.size()).max().unwrap_or(0)
    }

    /// The number of rows.
    ///
    /// # Errors
    /// If the arguments disagree on it.
    pub fn rows(&self) -> Result<usize> {
        let rows = ("y_true", self.truth.rows());
        self.arguments().try_for_each(|(name, argument)| same_size("rows", (name, argument.rows()), rows))?;
        Ok(rows.1)
    }

    /// Copies the chosen rows, which may repeat.
    ///
    /// # Errors
    /// If the arguments disagree on their rows, or a chosen row is not among them.
    pub fn select(&self, rows: &[u32]) -> Result<Selection> {
        let count = self.rows()?;
        if let Some(row) = rows.iter().max().filter(|&&row| row as usize >= count) {
            return Err(Error::parameter("rows", "rows of the batch", row));
        }
        let select =
            |argument: Option<&Argument<'_>>| argument.map(|argument| argument.select(rows)).transpose();
        let mut origins = crate::numeric::zeros(rows.len(), 1)?;
        for (origin, &row) in origins.iter_mut().zip(rows) {
            *origin = self.origins.map_or(row, |origins| origins[row as usize]);
        }
        let others = [select(self.predicted)?, select(self.scores)?, select(self.weights)?];
        Ok(Selection { truth: self.truth.select(rows)?, others, origins })
    }

    /// The batch without the prediction that a metric of this kind does not read.
    pub(crate) fn only(self, kind: Prediction) -> Self {
        match (kind, self.scores) {
            (Prediction::Scores, Some(_)) => Self { predicted: None, ..self },
            _ => Self { scores: None, ..self },
        }
    }

    /// Runs `call` on the view that a metric takes.
    #[inline]
    pub(crate) fn read<V: View<'a>, T>(
        &self,
        names: ArgumentNames,
        call: impl FnOnce(&V) -> Result<T>,
    ) -> Result<T> {
        let result = match &V::of(self, names) {
            Ok(data) => call(data),
            Err(error) => Err(error.clone()),
        };
        result.map_err(|error| self.located(error))
    }

    /// Gives an error's row by its original number.
    pub(crate) fn located(&self, error: Error) -> Error {
        let origin = |row: usize| {
            self.origins.and_then(|origins| origins.get(row)).map_or(row, |&origin| origin as usize)
        };
        error.moved(|at| Position { row: origin(at.row), ..at })
    }

    #[inline]
    pub(crate) fn prediction(&self, kind: Prediction, name: &'static str) -> Result<&'a Argument<'a>> {
        let found = if kind == Prediction::Scores { self.scores.or(self.predicted) } else { self.predicted };
        found.ok_or_else(|| Error::input(name, "is needed, but only scores were given"))
    }

    /// The prediction, once its columns are known to pair with those of the truth.
    #[inline(always)]
    fn paired(&self, kind: Prediction, [first, second]: ArgumentNames) -> Result<&'a Argument<'a>> {
        let prediction = self.prediction(kind, second)?;
        if !prediction.column_names.is_empty() {
            check_column_order((second, &prediction.column_names), (first, &self.truth.column_names))?;
        }
        Ok(prediction)
    }

    #[inline(always)]
    pub(crate) fn sample_weight(&self) -> Result<Weights<'a>> {
        let Some(weights) = self.weights else { return Ok(Weights(None)) };
        Ok(Weights(Some(weights.numbers(Weights::NAME)?)))
    }
}

/// Refuses columns that would be paired by position against their names.
pub fn check_column_order(
    (argument, ours): (&'static str, &[Label]),
    (other, theirs): (&str, &[Label]),
) -> Result<()> {
    let Some(at) = ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs) else { return Ok(()) };
    if ours.len() != theirs.len() || BTreeSet::from_iter(ours) != BTreeSet::from_iter(theirs) {
        return Ok(());
    }
    let (ours, theirs) = (&ours[at], &theirs[at]);
    let reason = format!(
        "and {other} have the same columns in a different order: column {at} is '{ours}' in one and '{theirs}' in the other"
    );
    Err(Error::input(argument, reason))
}

/// Refuses score columns that are named after the classes, but do not stand in the classes' sorted order.
fn check_class_columns(data: &ClassScores<'_>, names: &[Label]) -> Result<()> {
    if data.truth.indicator().is_some() || data.truth.len() == 0 {
        return Ok(());
    }
    // Most libraries can name a column by text only, so "10" may name the class 10.
    let as_class = |name: &Label, class: &Label| match name {
        Label::Text(text) if class.real().is_some() => match text.to_lowercase().as_str() {
            "true" | "false" => Some(Label::Bool(text.len() == 4)),
            text => text.parse().map(Label::Integer).or_else(|_| text.parse().map(Label::Real)).ok(),
        },
        Label::Text(text) if !class.is_text() => Label::parse_time(text),
        _ => Some(name.clone()),
    };
    let first = Partition::new(&data.truth.borrowed().of_rows(0..1), "y_true")?.labels().remove(0);
    let Some(named) = names.iter().map(|name| as_class(name, &first)).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    if is_label_set(&named) || !named.contains(&first) {
        return Ok(());
    }
    let sorted = BTreeSet::from_iter(&named);
    if sorted.len() < named.len() || !data.classes()?.labels().iter().all(|class| sorted.contains(class)) {
        return Ok(());
    }
    let (named, sorted) = (super::listed(&named), super::listed(sorted));
    let reason = format!(
        "has columns named {named}, but by position they stand for the classes in sorted order: {sorted}. \
         Put the columns in that order"
    );
    Err(Error::input(data.name, reason))
}

impl<'a> View<'a> for Targets<'a> {
    const PREDICTION: Prediction = Prediction::Values;
    const ARE_LABELS: [bool; 2] = [false; 2];

    #[inline(always)]
    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self> {
        let (truth, predicted) = (batch.truth.numbers(names[0])?, batch.paired(Self::PREDICTION, names)?);
        Ok(Self { truth, predicted: predicted.numbers(names[1])?, weights: batch.sample_weight()? })
    }

    fn len(&self) -> usize {
        self.truth.rows()
    }

    fn of_rows(&self, rows: Range<usize>) -> Self {
        Self {
            truth: self.truth.of_rows(rows.clone()),
            predicted: self.predicted.of_rows(rows.clone()),
            weights: self.weights.of_rows(rows),
        }
    }
}

impl<'a> View<'a> for LabelPairs<'a> {
    const PREDICTION: Prediction = Prediction::Labels;
    const ARE_LABELS: [bool; 2] = [true; 2];

    #[inline(always)]
    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self> {
        let labels =
            [batch.truth.labels(names[0])?, batch.paired(Self::PREDICTION, names)?.labels(names[1])?];
        Ok(Self { labels, weights: batch.sample_weight()?, names })
    }

    fn len(&self) -> usize {
        self.labels[0].len()
    }

    fn of_rows(&self, rows: Range<usize>) -> Self {
        Self {
            labels: self.labels.each_ref().map(|labels| labels.of_rows(rows.clone())),
            weights: self.weights.of_rows(rows),
            names: self.names,
        }
    }
}

impl<'a> View<'a> for ClassScores<'a> {
    const PREDICTION: Prediction = Prediction::Scores;
    const ARE_LABELS: [bool; 2] = [true, false];

    #[inline(always)]
    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self> {
        let (truth, scores) = (batch.truth.labels(names[0])?, batch.paired(Self::PREDICTION, names)?);
        let data = Self {
            weights: batch.sample_weight()?,
            name: names[1],
            ..Self::new(truth, scores.numbers(names[1])?)
        };
        if scores.column_names.len() > 1 {
            check_class_columns(&data, &scores.column_names)?;
        }
        Ok(data)
    }

    fn len(&self) -> usize {
        self.truth.len()
    }

    fn of_rows(&self, rows: Range<usize>) -> Self {
        let columns = self.scores.columns();
        let remainders = self.remainders.get(rows.start * columns..rows.end * columns).unwrap_or_default();
        Self {
            truth: self.truth.of_rows(rows.clone()),
            scores: self.scores.of_rows(rows.clone()),
            weights: self.weights.of_rows(rows),
            remainders,
            ..*self
        }
    }
}

impl<'a> View<'a> for Rankings<'a> {
    const PREDICTION: Prediction = Prediction::Scores;
    const ARE_LABELS: [bool; 2] = [false; 2];

    #[inline(always)]
    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self> {
        let (relevance, scores) = (batch.truth.matrix(names[0])?, batch.paired(Self::PREDICTION, names)?);
        Ok(Self { relevance, scores: scores.numbers(names[1])?, weights: batch.sample_weight()? })
    }

    fn len(&self) -> usize {
        self.scores.rows()
    }

    fn of_rows(&self, rows: Range<usize>) -> Self {
        Self {
            relevance: self.relevance.of_rows(rows.clone()),
            scores: self.scores.of_rows(rows.clone()),
            weights: self.weights.of_rows(rows),
        }
    }
}

impl<'a> View<'a> for Clustering<'a> {
    const PREDICTION: Prediction = Prediction::Labels;
    const ARE_LABELS: [bool; 2] = [false, true];

    #[inline(always)]
    fn of(batch: &Batch<'a>, names: ArgumentNames) -> Result<Self> {
        batch.sample_weight()?.check_absent("a score of clusters")?;
        // Labels are read before their data, so that swapped arguments are named as such.
        let labels = batch.prediction(Self::PREDICTION, names[1])?.labels(names[1])?;
        labels.check_order(DATA_FIRST)?;
        Ok(Self::new(batch.truth.numbers(names[0])?, labels))
    }

    fn len(&self) -> usize {
        self.labels.len()
    }

    fn of_rows(&self, rows: Range<usize>) -> Self {
        Self {
            features: self.features.of_rows(rows.clone()),
            labels: self.labels.of_rows(rows),
            name: self.name,
        }
    }
}
