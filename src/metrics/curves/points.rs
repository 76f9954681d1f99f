//! Curves with a point for each distinct score.

use super::problem::{Problem, Scratch, check_binary};
use super::ranked::{Passed, precision};
use super::thresholds::{restore_scores, trimmed};
use crate::input::{ClassScores, Label, check_comparable};
use crate::metrics::metric::metric;
use crate::numeric::zeros;
use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, warn};
use crate::statistics::retained::{AllScores, RetainedScores};

/// False positives, true positives and thresholds, from an infinite threshold that nothing passes.
struct Points([Vec<f64>; 3]);

impl Points {
    /// The points for `pos_label` or its default, and the number of classes.
    fn for_label(data: &ClassScores<'_>, pos_label: &Option<Label>) -> Result<(Self, usize)> {
        data.in_exact_order(|data, scores| {
            let problem = Problem::for_label(data, pos_label.as_ref())?;
            let mut points = Self::of(&problem)?;
            restore_scores(&mut points.0[2][1..], scores);
            Ok((points, problem.classes()))
        })
    }

    fn of(problem: &Problem<'_>) -> Result<Self> {
        let mut scratch = Scratch::default();
        let ranked = problem.rank(0..1, &mut scratch)?;
        let column = || zeros::<f64>(ranked.len + 1, 1);
        let (mut negatives, mut positives, mut thresholds) = (column()?, column()?, column()?);
        thresholds[0] = f64::INFINITY;
        let len = ranked.walk(false, 1, |len, threshold, passed| {
            ([negatives[len], positives[len]], thresholds[len]) = (passed, threshold);
            len + 1
        })?;
        Ok(Self([negatives, positives, thresholds]).first(len))
    }

    fn first(mut self, len: usize) -> Self {
        self.0.iter_mut().for_each(|column| column.truncate(len));
        self
    }

    /// Of the points after `first` and before the last, keeps those that are `needed` between their neighbours.
    fn thinned(self, first: usize, needed: impl Fn([Passed; 3]) -> bool) -> Self {
        let Self([mut negatives, mut positives, mut thresholds]) = self;
        let (len, mut kept) = (thresholds.len(), first + 1);
        let mut before = [negatives[first], positives[first]];
        for point in first + 1..len {
            let own = [negatives[point], positives[point]];
            let keep =
                point + 1 == len || needed([before, own, [negatives[point + 1], positives[point + 1]]]);
            ([negatives[kept], positives[kept]], thresholds[kept], before) = (own, thresholds[point], own);
            kept += usize::from(keep);
        }
        Self([negatives, positives, thresholds]).first(kept)
    }

    fn totals(&self) -> Passed {
        [0, 1].map(|class| self.0[class][self.0[class].len() - 1])
    }
}

fn recall_changes([before, own, after]: [Passed; 3]) -> bool {
    (before[1] != own[1]) | (own[1] != after[1])
}

/// A ROC curve.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Roc {
    /// The share of the negatives that score at least each threshold.
    pub false_positive_rates: Vec<f64>,
    /// The share of the positives that do.
    pub true_positive_rates: Vec<f64>,
    /// Falling, from infinity.
    pub thresholds: Vec<f64>,
}

metric! {
    /// The ROC curve. The rate of an absent class is NaN, with a warning.
    RocCurve {
        /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
        pos_label: Option<Label> = None,
        /// Whether to leave out points that do not change the plotted curve.
        drop_intermediate: bool = true,
    }: "roc_curve" -> Roc;
    statistic: AllScores = |_| AllScores;
    of_rows: Self::score;

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        check_binary(earlier, batch, &self.pos_label)
    }
}

impl RocCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<Roc> {
        let mut points = Points::for_label(data, &self.pos_label)?.0;
        if self.drop_intermediate {
            points = points.thinned(1, |[before, own, after]| {
                (after[0] - own[0] != own[0] - before[0]) | (after[1] - own[1] != own[1] - before[1])
            });
        }
        for ((total, counts), class) in
            points.totals().into_iter().zip(&mut points.0).zip(["negative", "positive"])
        {
            if total <= 0.0 {
                warn(Warning::UndefinedRate { class });
            }
            counts.iter_mut().for_each(|count| *count /= if total > 0.0 { total } else { f64::NAN });
        }
        let [false_positive_rates, true_positive_rates, thresholds] = trimmed(points.0);
        Ok(Roc { false_positive_rates, true_positive_rates, thresholds })
    }
}

/// A precision-recall curve.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PrecisionRecall {
    /// One for each threshold, and a last one of 1.
    pub precisions: Vec<f64>,
    /// One for each threshold, and a last one of 0.
    pub recalls: Vec<f64>,
    /// Rising.
    pub thresholds: Vec<f64>,
}

metric! {
    /// The precision-recall curve. Without positives the recall is 1, with a warning.
    PrecisionRecallCurve {
        /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
        pos_label: Option<Label> = None,
        /// Whether to leave out points that do not change the plotted curve.
        drop_intermediate: bool = false,
    }: "precision_recall_curve" -> PrecisionRecall;
    statistic: AllScores = |_| AllScores;
    of_rows: Self::score;

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        check_binary(earlier, batch, &self.pos_label)
    }
}

impl PrecisionRecallCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<PrecisionRecall> {
        let points = Points::for_label(data, &self.pos_label)?.0;
        let points = if self.drop_intermediate { points.thinned(1, recall_changes) } else { points };
        let ([_, total], [mut precisions, mut recalls, mut thresholds]) = (points.totals(), points.0);
        if total == 0.0 {
            warn(Warning::NoPositives { consequence: "recall is 1 at every threshold" });
        }
        for (first, second) in precisions.iter_mut().zip(&mut recalls) {
            (*first, *second) =
                (precision([*first, *second]), if total == 0.0 { 1.0 } else { *second / total });
        }
        (precisions[0], recalls[0]) = (1.0, 0.0);
        [&mut precisions, &mut recalls, &mut thresholds].into_iter().for_each(|column| column.reverse());
        thresholds.pop();
        let [precisions, recalls, thresholds] = trimmed([precisions, recalls, thresholds]);
        Ok(PrecisionRecall { precisions, recalls, thresholds })
    }
}

/// A detection error tradeoff curve.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Det {
    /// The share of the negatives that score at least each threshold.
    pub false_positive_rates: Vec<f64>,
    /// The share of the positives that do not.
    pub false_negative_rates: Vec<f64>,
    /// Rising.
    pub thresholds: Vec<f64>,
}

metric! {
    /// The detection error tradeoff curve. It needs exactly two classes.
    DetCurve {
        /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
        pos_label: Option<Label> = None,
        /// Whether to leave out points that do not change the plotted curve.
        drop_intermediate: bool = false,
    }: "det_curve" -> Det;
    statistic: AllScores = |_| AllScores;
    of_rows: Self::score;

    fn admit(&self, earlier: &RetainedScores, batch: &RetainedScores) -> Result<()> {
        check_binary(earlier, batch, &self.pos_label)?;
        let positive = self.pos_label.as_slice();
        match &batch.classes_with(earlier)[..] {
            classes @ [_, _] if positive.iter().all(|positive| classes.contains(positive)) => Ok(()),
            classes @ ([] | [_]) => check_comparable("pos_label", positive, classes),
            _ => Err(not_two_classes()),
        }
    }
}

fn not_two_classes() -> Error {
    Error::input(
        "y_true",
        "must have two classes, each with some weight and one of them positive, for a DET curve",
    )
}

impl DetCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<Det> {
        let (points, classes) = Points::for_label(data, &self.pos_label)?;
        let mut points = if self.drop_intermediate { points.thinned(0, recall_changes) } else { points };
        let [negatives, positives] = points.totals();
        if classes != 2 || negatives == 0.0 || positives == 0.0 {
            return Err(not_two_classes());
        }
        // From the last point without a false positive to the first without a false negative.
        let start = points.0[0].partition_point(|&count| count <= 0.0).saturating_sub(1);
        let end = (points.0[1].partition_point(|&count| count < positives) + 1).min(points.0[1].len());
        for column in &mut points.0 {
            column.truncate(end);
            column.reverse();
            column.truncate(end.saturating_sub(start));
        }
        points.0[0].iter_mut().for_each(|count| *count /= negatives);
        points.0[1].iter_mut().for_each(|count| *count = (positives - *count) / positives);
        let [false_positive_rates, false_negative_rates, thresholds] = trimmed(points.0);
        Ok(Det { false_positive_rates, false_negative_rates, thresholds })
    }
}
