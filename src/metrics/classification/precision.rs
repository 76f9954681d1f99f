//! Precision, recall, F-scores and the Jaccard index, and how they are averaged over classes.

use ndarray::Ix1;

use super::confusion::Counts;
use super::tallies::{ClassTallies, Detail, Tally};
use crate::input::{Label, WeightKind, Weights, listed, weighted_mean};
use crate::metrics::score::Average;
use crate::metrics::score::{Score, warn_if_nan};
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;

/// What 0 / 0 gives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ZeroDivision {
    /// 0, with a warning.
    #[default]
    Warn,
    /// 0.
    Zero,
    /// 1.
    One,
    /// NaN, which averages leave out.
    Nan,
}

/// The options that precision, recall, the F-scores and the Jaccard index share.
#[derive(Debug, Clone, Default)]
pub struct Averaging {
    /// The classes to score, in order; for multilabel data, column numbers. By default, all, sorted.
    pub labels: Option<Vec<Label>>,
    /// The class that [`Average::Binary`] scores. By default, 1.
    pub pos_label: Option<Label>,
    /// How classes are combined.
    pub average: Average,
    /// What 0 / 0 gives.
    pub zero_division: ZeroDivision,
}

impl From<Average> for Averaging {
    fn from(average: Average) -> Self {
        Self { average, ..Self::default() }
    }
}

/// `hits / (hits + a false_alarms + b misses)`.
#[derive(Clone, Copy)]
pub(super) struct Ratio {
    name: &'static str,
    costs: [f64; 2],
}

impl Ratio {
    pub const PRECISION: Self = Self { name: "precision", costs: [1.0, 0.0] };
    pub const RECALL: Self = Self { name: "recall", costs: [0.0, 1.0] };
    pub const F1: Self = Self { name: "the F-score", costs: [0.5, 0.5] };
    const JACCARD: Self = Self { name: "the Jaccard index", costs: [1.0, 1.0] };

    fn f_score(beta: f64) -> Result<Self> {
        if beta.is_nan() || beta < 0.0 {
            return Err(Error::parameter("beta", "at least 0", beta));
        }
        Ok(Self { costs: [1.0 / (1.0 + beta * beta), 1.0 / (1.0 + 1.0 / (beta * beta))], ..Self::F1 })
    }
}

/// The tallies to score, each with its weight in the average.
pub(super) struct Groups<'a> {
    each: Vec<(Tally, f64)>,
    /// Their names, if they are classes.
    labels: Option<&'a [Label]>,
    options: &'a Averaging,
}

impl Averaging {
    pub(super) fn detail(&self) -> Detail<'_> {
        if self.average == Average::Samples {
            Detail::Histogram(self.labels.as_deref())
        } else {
            Detail::Totals
        }
    }

    fn positive_class(&self, tallies: &ClassTallies) -> Result<Tally> {
        if tallies.multilabel || tallies.labels.len() > 2 {
            let kind = if tallies.multilabel { "multilabel" } else { "multiclass" };
            return Err(Error::input(
                "average",
                format!("is 'binary', but the data is {kind}: choose another, such as 'macro'"),
            ));
        }
        let positive = self.pos_label.clone().unwrap_or(1.into());
        if tallies.labels.len() == 2 && !tallies.labels.contains(&positive) {
            return Err(Error::input(
                "pos_label",
                format!("is {positive}, but the labels are {}", listed(&tallies.labels)),
            ));
        }
        Ok(tallies.of_label(&positive))
    }

    pub(super) fn groups<'a>(&'a self, tallies: &'a ClassTallies) -> Result<Groups<'a>> {
        if self.average != Average::Binary
            && self.pos_label.as_ref().is_some_and(|label| label.whole() != Some(1))
        {
            warn(Warning::Suspicious(
                "pos_label has no effect unless average is 'binary'; labels=[pos_label] scores one class"
                    .into(),
            ));
        }
        let classes = || Ok::<_, Error>(tallies.select(self.labels.as_deref())?.into_iter());
        let labels = Some(self.labels.as_deref().unwrap_or(&tallies.labels));
        let (each, labels) = match self.average {
            Average::Binary => (vec![(self.positive_class(tallies)?, 1.0)], None),
            Average::Micro => (vec![(classes()?.fold(Tally::default(), Tally::plus), 1.0)], None),
            Average::Macro | Average::None => (classes()?.map(|tally| (tally, 1.0)).collect(), labels),
            Average::Weighted => (classes()?.map(|tally| (tally, tally.support())).collect(), labels),
            Average::Samples => {
                Weights::check_total(tallies.total())?;
                (tallies.samples()?.to_vec(), None)
            }
        };
        Ok(Groups { each, labels, options: self })
    }

    fn score(&self, tallies: &ClassTallies, ratio: Ratio) -> Result<Score> {
        Ok(self.groups(tallies)?.score(ratio, true))
    }
}

impl Groups<'_> {
    pub fn score(&self, Ratio { name, costs }: Ratio, may_warn: bool) -> Score {
        let (zero_division, mut undefined) = (self.options.zero_division, vec![]);
        let ratio = |(group, (tally, _)): (usize, &(Tally, f64))| {
            let total = tally.hits + (costs[0] * tally.false_alarms + costs[1] * tally.misses);
            if total != 0.0 {
                return tally.hits / total;
            }
            undefined.push(group);
            if zero_division == ZeroDivision::Nan {
                f64::NAN
            } else {
                f64::from(zero_division == ZeroDivision::One)
            }
        };
        let scores: Vec<f64> = self.each.iter().enumerate().map(ratio).collect();
        if may_warn && zero_division == ZeroDivision::Warn && !undefined.is_empty() {
            let which = match self.labels {
                Some(labels) => format!(" for {}", listed(undefined.iter().map(|&group| &labels[group]))),
                None if self.options.average == Average::Samples => " for some samples".into(),
                None => String::new(),
            };
            warn(Warning::Undefined(format!(
                "{name} is 0 / 0{which}, and counts as 0; zero_division sets another value"
            )));
        }
        if self.options.average == Average::None {
            return Score::Each(scores);
        }
        let defined = scores.iter().zip(&self.each).filter(|(score, _)| !score.is_nan());
        let weighted = defined.map(|(&score, &(_, weight))| (Wide::from(score), Wide::from(weight)));
        // Classes that all lack support count equally.
        let equal = weighted.clone().map(|(score, _)| (score, Wide::ONE));
        let mean = weighted_mean(name, weighted).or_else(|_| weighted_mean(name, equal)).unwrap_or(f64::NAN);
        if zero_division != ZeroDivision::Nan {
            warn_if_nan(
                mean,
                if self.each.is_empty() { "there is nothing to average" } else { "the weights overflow" },
            );
        }
        Score::One(mean)
    }

    pub fn supports(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.each.iter().map(|(tally, _)| tally.support())
    }
}

macro_rules! averaged_ratio {
    ($(#[$doc:meta])* $name:ident = $ratio:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        pub struct $name(pub Averaging);

        from_tallies!($name => Score, |metric| metric.0.detail(), |metric, tallies| metric.0.score(tallies, $ratio));
    };
}

averaged_ratio!(
    /// `tp / (tp + fp)`. In [0, 1].
    PrecisionScore = Ratio::PRECISION
);
averaged_ratio!(
    /// `tp / (tp + fn)`. In [0, 1].
    RecallScore = Ratio::RECALL
);
averaged_ratio!(
    /// `2 tp / (2 tp + fp + fn)`. In [0, 1].
    F1Score = Ratio::F1
);
averaged_ratio!(
    /// `tp / (tp + fp + fn)`. In [0, 1].
    JaccardScore = Ratio::JACCARD
);

/// `(1 + beta^2) tp / ((1 + beta^2) tp + fp + beta^2 fn)`. In [0, 1].
#[derive(Debug, Clone)]
pub struct FbetaScore {
    /// How much recall outweighs precision, from 0 to infinity.
    pub beta: f64,
    /// How classes are combined.
    pub averaging: Averaging,
}

from_tallies!(FbetaScore => Score, |metric| metric.averaging.detail(), |metric, tallies| metric.averaging.score(tallies, Ratio::f_score(metric.beta)?));

/// [`PrecisionScore`], [`RecallScore`], [`FbetaScore`] and, if nothing is averaged, each class's weight in the truth.
#[derive(Debug, Clone)]
pub struct PrecisionRecallFscoreSupport {
    /// As for [`FbetaScore`].
    pub beta: f64,
    /// How classes are combined.
    pub averaging: Averaging,
    /// Which of the three scores may warn of 0 / 0.
    pub warn_for: [bool; 3],
}

from_tallies!(
    PrecisionRecallFscoreSupport => (Score, Score, Score, Option<Counts<Ix1>>),
    |metric| metric.averaging.detail(),
    |metric, tallies| {
        let ratios = [Ratio::PRECISION, Ratio::RECALL, Ratio::f_score(metric.beta)?];
        let groups = metric.averaging.groups(tallies)?;
        let [precision, recall, f_score] = [0, 1, 2].map(|index| groups.score(ratios[index], metric.warn_for[index]));
        let support = (metric.averaging.average == Average::None)
            .then(|| Counts::new(Ix1(groups.each.len()), tallies.kind == WeightKind::Unit, groups.supports().enumerate()));
        Ok((precision, recall, f_score, support.transpose()?))
    }
);
