//! True classes beside a model's scores for them.

use super::{Codes, ExactOrder, Label, Labels, Partition, Values, Weights};
use crate::numeric::check_room;
use crate::runtime::error::{Error, Result, same_size};

/// True labels, and scores or probabilities: a column for each class in sorted order, or one for the positive class.
#[derive(Debug, Clone)]
pub struct ClassScores<'a> {
    pub(crate) truth: Labels<'a>,
    pub(crate) scores: Values<'a>,
    pub(crate) weights: Weights<'a>,
    /// What the caller calls the scores, for messages.
    pub(crate) name: &'static str,
    /// If these rows are a slice of more data, the sorted classes of all of it.
    pub(crate) all_classes: Option<&'a [Label]>,
    /// What rounding took from each score, if they have been rounded; see [`ExactOrder`].
    pub(crate) remainders: &'a [i16],
}

impl<'a> ClassScores<'a> {
    /// Samples of equal weight.
    pub fn new(y_true: impl Into<Labels<'a>>, y_score: impl Into<Values<'a>>) -> Self {
        Self {
            truth: y_true.into(),
            scores: y_score.into(),
            weights: Weights(None),
            name: "y_score",
            all_classes: None,
            remainders: &[],
        }
    }

    /// Gives each sample a weight.
    pub fn weighted(self, sample_weight: impl Into<Values<'a>>) -> Self {
        Self { weights: Weights(Some(sample_weight.into())), ..self }
    }

    /// The samples, once the arguments are known to agree on them.
    pub(crate) fn rows(&self) -> Result<usize> {
        let rows = ("y_true", self.truth.len());
        same_size("rows", (self.name, self.scores.rows()), rows)?;
        self.weights.check_rows(rows)?;
        check_room(self.scores.columns(), size_of::<[Label; 4]>())?;
        if self.scores.columns() == 0 { Err(Error::Empty { argument: self.name }) } else { Ok(rows.1) }
    }

    /// Runs `call` on scores that order exactly as these do. If they had to be replaced by their ranks,
    /// it also gets the score at each rank.
    pub(crate) fn in_exact_order<T>(
        &self,
        call: impl FnOnce(&ClassScores<'_>, Option<&[f64]>) -> Result<T>,
    ) -> Result<T> {
        let order = match self.remainders {
            [] => ExactOrder::of(&self.scores, self.name)?,
            remainders => ExactOrder::with_remainders(&self.scores, self.name, remainders)?,
        };
        match &order {
            None => call(self, None),
            Some(order) => {
                let truth = self.truth.borrowed();
                call(
                    &ClassScores { truth, scores: order.ranks(), remainders: &[], ..*self },
                    Some(&order.scores),
                )
            }
        }
    }

    #[inline]
    pub(crate) fn classes(&self) -> Result<Partition<'_>> {
        self.rows()?;
        let codes = Codes::new(&self.truth, "y_true")?;
        codes.check_discrete("y_true")?;
        let classes = Partition::from_codes(codes)?;
        classes.check_room_for_labels(3).map(|()| classes)
    }
}

/// The positive class: the given one, or 1 where the labels are among {0, 1} or {-1, 1}.
pub fn positive_label(given: Option<&Label>, seen: &[Label]) -> Result<Label> {
    let among = |negative| seen.iter().all(|label| [Some(negative), Some(1)].contains(&label.whole()));
    match given {
        // A date that is given as text or as a number would silently match nothing.
        Some(label) if matches!(seen, [Label::Time(_) | Label::ZonedTime(_) | Label::Duration(_), ..]) => {
            super::check_comparable("pos_label", std::slice::from_ref(label), seen).map(|()| label.clone())
        }
        Some(label) => Ok(label.clone()),
        None if among(0) || among(-1) => Ok(1.into()),
        None => Err(Error::parameter(
            "pos_label",
            "given unless the labels are among {0, 1} or {-1, 1}",
            format!("left out for {}", super::listed(seen)),
        )),
    }
}

/// The column of each of the `seen` labels, where there is one column for each of `given` or else of `seen`.
pub fn class_columns(
    seen: &[Label],
    given: Option<&[Label]>,
    (name, columns): (&'static str, usize),
) -> Result<Vec<u32>> {
    let classes = given.unwrap_or(seen);
    if classes.len() != columns {
        let (found, hint) = (classes.len(), "; if y_true lacks some classes, list them all in labels");
        let (source, hint) = if given.is_some() { ("labels", "") } else { ("y_true", hint) };
        return Err(Error::input(source, format!("has {found} classes, but {name} is for {columns}{hint}")));
    }
    if given.is_none() {
        return Ok((0..columns as u32).collect());
    }
    let column = |label| {
        let missing = |_| Error::input("y_true", format!("holds {label}, which is not in labels"));
        classes.binary_search(label).map(|column| column as u32).map_err(missing)
    };
    seen.iter().map(column).collect()
}

/// Refuses a list of classes that does not match the order of the columns.
pub fn check_sorted(labels: Option<&[Label]>) -> Result<()> {
    if labels.is_none_or(super::is_label_set) {
        return Ok(());
    }
    Err(Error::input("labels", "must be in increasing order, without repeats"))
}
