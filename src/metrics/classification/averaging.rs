//! A ratio of each class's counts, and how the ratios are averaged.

use smallvec::SmallVec;

use super::confusion::up_to_three;
use crate::input::{Label, Weights, listed, weighted_mean};
use crate::metrics::options::{Field, OptionType, Setting};
use crate::metrics::score::{Average, Proportion, Rate, Score, warn_if_nan};
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, warn};
use crate::statistics::tallies::{ClassCounts, ClassTallies, Tallies};

/// What 0 / 0 gives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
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
#[non_exhaustive]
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

impl OptionType for ZeroDivision {
    const EXPECTED: &str = "'warn', 0, 1 or NaN";

    fn parse(setting: &Setting) -> Option<Self> {
        match f64::parse(setting) {
            Some(0.0) => Some(Self::Zero),
            Some(1.0) => Some(Self::One),
            Some(other) => other.is_nan().then_some(Self::Nan),
            None => (setting.text()? == "warn").then_some(Self::Warn),
        }
    }

    fn setting(&self) -> Setting {
        if *self == Self::Warn { "warn".into() } else { self.value().into() }
    }
}

impl ZeroDivision {
    fn value(self) -> f64 {
        if self == Self::Nan { f64::NAN } else { f64::from(self == Self::One) }
    }
}

impl Field for Averaging {
    fn set(&mut self, _: &'static str, name: &str, setting: &Setting) -> Result<bool> {
        Ok(self.labels.set("labels", name, setting)?
            || self.pos_label.set("pos_label", name, setting)?
            || self.average.set("average", name, setting)?
            || self.zero_division.set("zero_division", name, setting)?)
    }

    fn list(&self, _: &'static str, settings: &mut Vec<(&'static str, Setting)>) {
        self.labels.list("labels", settings);
        self.positive().list("pos_label", settings);
        self.average.list("average", settings);
        self.zero_division.list("zero_division", settings);
    }
}

/// `tp / (tp + a fp + b fn)`.
#[derive(Clone, Copy)]
pub(super) struct Ratio {
    pub name: &'static str,
    pub costs: [f64; 2],
}

impl Ratio {
    pub const PRECISION: Self = Self { name: "precision", costs: [1.0, 0.0] };
    pub const RECALL: Self = Self { name: "recall", costs: [0.0, 1.0] };
    pub const F1: Self = Self { name: "the F-score", costs: [0.5, 0.5] };

    pub fn f_score(beta: f64) -> Self {
        Self { costs: [1.0 / (1.0 + beta * beta), 1.0 / (1.0 + 1.0 / (beta * beta))], ..Self::F1 }
    }

    pub fn denominator(&self, counts: &ClassCounts) -> f64 {
        counts.true_positives
            + (self.costs[0] * counts.false_positives + self.costs[1] * counts.false_negatives)
    }
}

/// Which side of each class's question is scored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Positive,
    /// The samples without the class take the place of those with it.
    Negative,
}

/// The counts to score, each with its weight in the average.
pub(super) struct Groups<'a> {
    pub each: SmallVec<(ClassCounts, f64), 2>,
    /// Their names, if they are classes.
    labels: Option<&'a [Label]>,
    options: &'a Averaging,
}

impl Averaging {
    fn positive(&self) -> &Label {
        self.pos_label.as_ref().unwrap_or(const { &Label::Integer(1) })
    }

    pub(super) fn tallies(&self) -> Tallies {
        if self.average == Average::Samples {
            Tallies::Histogram(self.labels.clone())
        } else {
            Tallies::Totals
        }
    }

    fn check_binary(&self, multilabel: bool, classes: &[&Label]) -> Result<()> {
        if multilabel || classes.len() > 2 {
            let kind = if multilabel { "multilabel" } else { "multiclass" };
            return Err(Error::input(
                "average",
                format!("is 'binary', but the data is {kind}: choose another, such as 'macro'"),
            ));
        }
        if classes.len() == 2 && !classes.contains(&self.positive()) {
            return Err(Error::input(
                "pos_label",
                format!("is {}, but the labels are {}", self.positive(), listed(classes)),
            ));
        }
        Ok(())
    }

    pub(super) fn admit(&self, earlier: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        if self.average == Average::Binary {
            return self.check_binary(batch.multilabel, &up_to_three([&earlier.labels, &batch.labels]));
        }
        batch.check_selection(self.labels.as_deref(), self.average == Average::Samples)
    }

    pub(super) fn classes(&self, tallies: &ClassTallies) -> Option<Vec<Label>> {
        (self.average == Average::None).then(|| self.labels.as_ref().unwrap_or(&tallies.labels).clone())
    }

    /// What each of the ratios is a proportion of, one ratio after another.
    pub(super) fn proportions(
        &self,
        tallies: &ClassTallies,
        side: Side,
        ratios: &[Ratio],
    ) -> Vec<Option<Proportion>> {
        let is_accuracy = !tallies.multilabel && self.labels.is_none() && side == Side::Positive;
        let of_class = |ratio: &Ratio, counts: &ClassCounts| {
            let kinds = [counts.false_positives, counts.false_negatives].into_iter().zip(ratio.costs);
            let moment = |power| kinds.clone().map(|(errors, cost)| errors * cost.powi(power)).sum::<f64>();
            // Errors of two costs count as errors of one cost whose total has the same mean and variance.
            let error_cost =
                if moment(1) > 0.0 { moment(2) / moment(1) } else { ratio.costs[0].max(ratio.costs[1]) };
            Proportion::One {
                share: (counts.true_positives + moment(1) / error_cost) / tallies.total(),
                error_cost,
            }
        };
        // The classes of recall, or those of precision, have no rows in common.
        let are_disjoint =
            |ratio: &Ratio| !tallies.multilabel && side == Side::Positive && ratio.costs.contains(&0.0);
        let of_classes = |ratio: &Ratio, groups: &Groups<'_>| {
            let rate = |(counts, _): &(ClassCounts, f64)| {
                Rate::new(counts.true_positives, ratio.denominator(counts), tallies.total())
            };
            let rates = Vec::from_iter(groups.each.iter().map(rate));
            let slope = (rates.len() as f64).recip();
            (are_disjoint(ratio) && rates.iter().all(|rate| rate.share > 0.0))
                .then_some(Proportion::Mean { rates, slope })
        };
        match (self.average, self.groups(tallies, side)) {
            (Average::Binary | Average::None, Ok(groups)) => ratios
                .iter()
                .flat_map(|ratio| groups.each.iter().map(|(counts, _)| Some(of_class(ratio, counts))))
                .collect(),
            (Average::Macro, Ok(groups)) => ratios.iter().map(|ratio| of_classes(ratio, &groups)).collect(),
            (Average::Micro, _) if is_accuracy => ratios
                .iter()
                .map(|ratio| {
                    Some(Proportion::One { share: 1.0, error_cost: ratio.costs[0] + ratio.costs[1] })
                })
                .collect(),
            _ => vec![],
        }
    }

    pub(super) fn groups<'a>(&'a self, tallies: &'a ClassTallies, side: Side) -> Result<Groups<'a>> {
        tallies.check_scorable()?;
        if self.average != Average::Binary && self.positive().whole() != Some(1) {
            warn(Warning::PosLabelIgnored);
        }
        let sided = |counts: ClassCounts, true_negatives: &dyn Fn() -> f64| match side {
            Side::Positive => counts,
            Side::Negative => ClassCounts {
                true_positives: true_negatives(),
                false_positives: counts.false_negatives,
                false_negatives: counts.false_positives,
            },
        };
        let of_class = |counts| sided(counts, &|| tallies.true_negatives(counts));
        let classes = || Ok::<_, Error>(tallies.select(self.labels.as_deref())?.into_iter());
        let labels = self.labels.as_deref().unwrap_or(&tallies.labels);
        let (each, labels) = match self.average {
            Average::Binary => {
                self.check_binary(
                    tallies.multilabel,
                    &tallies.labels.iter().take(3).collect::<SmallVec<_, 3>>(),
                )?;
                (SmallVec::inline([(of_class(tallies.of_label(self.positive())), 1.0)]), None)
            }
            Average::Micro => (
                SmallVec::inline([(
                    classes()?.map(of_class).fold(ClassCounts::default(), ClassCounts::plus),
                    1.0,
                )]),
                None,
            ),
            Average::Macro | Average::None => {
                (classes()?.map(|counts| (of_class(counts), 1.0)).collect(), Some(labels))
            }
            Average::Weighted => {
                (classes()?.map(|counts| (of_class(counts), counts.support())).collect(), Some(labels))
            }
            Average::Samples => {
                Weights::check_total(tallies.total())?;
                let of_sample = |&(counts, weight): &(ClassCounts, f64)| {
                    (sided(counts, &|| labels.len() as f64 - counts.union()), weight)
                };
                (tallies.samples()?.iter().map(of_sample).collect(), None)
            }
        };
        Ok(Groups { each, labels, options: self })
    }
}

impl Groups<'_> {
    pub fn score(&self, ratio: Ratio, may_warn: bool) -> Score {
        let Averaging { zero_division, average, .. } = *self.options;
        let is_undefined = |group: &usize| ratio.denominator(&self.each[*group].0) == 0.0;
        let mut undefined = (0..self.each.len()).filter(is_undefined).peekable();
        if may_warn && zero_division == ZeroDivision::Warn && undefined.peek().is_some() {
            let affected = match self.labels {
                Some(labels) => listed(undefined.map(|group| &labels[group])),
                None => if average == Average::Samples { "some samples" } else { "" }.into(),
            };
            warn(Warning::ZeroDivision { score: ratio.name, affected });
        }
        let mut scores = self.each.iter().map(|(counts, _)| match ratio.denominator(counts) {
            0.0 => zero_division.value(),
            total => counts.true_positives / total,
        });
        let mean = match average {
            Average::None => return Score::Each(scores.collect()),
            Average::Binary | Average::Micro => scores.next().unwrap_or(f64::NAN),
            _ => {
                let defined = scores.zip(&self.each).filter(|(score, _)| !score.is_nan());
                let weighted = defined.map(|(score, &(_, weight))| (Wide::from(score), Wide::from(weight)));
                // Classes that all lack support count equally.
                let equal = weighted.clone().map(|(score, _)| (score, Wide::ONE));
                weighted_mean(ratio.name, weighted)
                    .or_else(|_| weighted_mean(ratio.name, equal))
                    .unwrap_or(f64::NAN)
            }
        };
        if zero_division != ZeroDivision::Nan {
            warn_if_nan(
                mean,
                if self.each.is_empty() { "there is nothing to average" } else { "the weights overflow" },
            );
        }
        Score::One(mean)
    }

    pub fn supports(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.each.iter().map(|(counts, _)| counts.support())
    }
}
