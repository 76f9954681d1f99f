//! Curves with a point for each distinct score.

use super::problem::{Problem, Scratch, check_binary};
use super::ranked::Passed;
use super::retained::RetainedScores;
use crate::input::{ClassScores, Label, Partition};
use crate::numeric::zeros;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;
use crate::statistics::retained::from_retained_rows;

#[inline(always)]
pub(super) fn precision([negatives, positives]: Passed) -> f64 {
    if negatives + positives == 0.0 { 0.0 } else { positives / (negatives + positives) }
}

/// False positives, true positives and thresholds, from an infinite threshold that nothing passes.
struct Points([Vec<f64>; 3]);

impl Points {
    fn of(problem: &Problem<'_>) -> Result<Self> {
        let mut scratch = Scratch::default();
        let ranked = problem.rank(0..1, &mut scratch)?;
        let column = || zeros::<f64>(ranked.len + 1, 1);
        let (mut negatives, mut positives, mut thresholds) = (column()?, column()?, column()?);
        thresholds[0] = f64::INFINITY;
        let len = ranked.walk::<false, _>(1, |len, threshold, passed| {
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

/// Gives back the room of the points that tied or were dropped.
fn trimmed<const N: usize>(mut columns: [Vec<f64>; N]) -> [Vec<f64>; N] {
    columns.iter_mut().for_each(Vec::shrink_to_fit);
    columns
}

macro_rules! curve {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone)]
        pub struct $name {
            /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
            pub pos_label: Option<Label>,
            /// Whether to leave out points that do not change the plotted curve.
            pub drop_intermediate: bool,
        }
    };
}

curve!(
    /// False positive rates, true positive rates and falling thresholds, the first of them infinite.
    ///
    /// The rate of an absent class is NaN, with a warning.
    RocCurve
);

impl RocCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<[Vec<f64>; 3]> {
        let mut points = Points::of(&Problem::for_label(data, self.pos_label.as_ref())?)?;
        if self.drop_intermediate {
            points = points.thinned(1, |[before, own, after]| {
                (after[0] - own[0] != own[0] - before[0]) | (after[1] - own[1] != own[1] - before[1])
            });
        }
        for ((total, counts), class) in
            points.totals().into_iter().zip(&mut points.0).zip(["negative", "positive"])
        {
            if total <= 0.0 {
                warn(Warning::Undefined(format!("y_true has no {class} sample, so their rate is NaN")));
            }
            counts.iter_mut().for_each(|count| *count /= if total > 0.0 { total } else { f64::NAN });
        }
        Ok(trimmed(points.0))
    }
}

curve!(
    /// Precisions, recalls and rising thresholds. The first two end with 1 and 0, which have no threshold.
    ///
    /// Without positives the recall is 1, with a warning.
    #[derive(Default)]
    PrecisionRecallCurve
);

impl PrecisionRecallCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<[Vec<f64>; 3]> {
        let points = Points::of(&Problem::for_label(data, self.pos_label.as_ref())?)?;
        let points = if self.drop_intermediate { points.thinned(1, recall_changes) } else { points };
        let ([_, total], [mut precisions, mut recalls, mut thresholds]) = (points.totals(), points.0);
        if total == 0.0 {
            warn(Warning::Suspicious(
                "y_true has no positive sample, so recall is 1 at every threshold".into(),
            ));
        }
        for (first, second) in precisions.iter_mut().zip(&mut recalls) {
            (*first, *second) =
                (precision([*first, *second]), if total == 0.0 { 1.0 } else { *second / total });
        }
        (precisions[0], recalls[0]) = (1.0, 0.0);
        [&mut precisions, &mut recalls, &mut thresholds].into_iter().for_each(|column| column.reverse());
        thresholds.pop();
        Ok(trimmed([precisions, recalls, thresholds]))
    }
}

curve!(
    /// False positive rates, false negative rates and rising thresholds. It needs exactly two classes.
    #[derive(Default)]
    DetCurve
);

impl DetCurve {
    fn score(&self, data: &ClassScores<'_>) -> Result<[Vec<f64>; 3]> {
        let problem = Problem::for_label(data, self.pos_label.as_ref())?;
        let points = Points::of(&problem)?;
        let mut points = if self.drop_intermediate { points.thinned(0, recall_changes) } else { points };
        let [negatives, positives] = points.totals();
        if problem.classes() != 2 || negatives == 0.0 || positives == 0.0 {
            return Err(Error::input(
                "y_true",
                "must have two classes, each with some weight and one of them positive, for a DET curve",
            ));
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
        Ok(trimmed(points.0))
    }
}

/// True negatives, false positives, false negatives and true positives at each of the falling thresholds, and those.
#[derive(Debug, Clone, Default)]
pub struct ConfusionMatrixAtThresholds {
    /// The positive class. By default 1, if the labels are among {0, 1} or {-1, 1}.
    pub pos_label: Option<Label>,
}

impl ConfusionMatrixAtThresholds {
    fn score(&self, data: &ClassScores<'_>) -> Result<[Vec<f64>; 5]> {
        let mut points = Points::of(&Problem::for_label(data, self.pos_label.as_ref())?)?;
        points.0.iter_mut().for_each(|column| _ = column.remove(0));
        let [rejected, missed] = [0, 1].map(|class| {
            let (total, mut rest) = (points.totals()[class], zeros::<f64>(points.0[class].len(), 1)?);
            rest.iter_mut().zip(&points.0[class]).for_each(|(rest, passed)| *rest = total - passed);
            Ok::<_, Error>(rest)
        });
        let [false_alarms, hits, thresholds] = trimmed(points.0);
        Ok([rejected?, false_alarms, missed?, hits, thresholds])
    }
}

from_retained_rows!(
    ClassScores, RetainedScores:
    RocCurve => [Vec<f64>; 3] where |curve: &Self, data| check_binary(data, &curve.pos_label),
    PrecisionRecallCurve => [Vec<f64>; 3] where |curve: &Self, data| check_binary(data, &curve.pos_label),
    DetCurve => [Vec<f64>; 3] where |curve: &Self, data| check_binary(data, &curve.pos_label),
    ConfusionMatrixAtThresholds => [Vec<f64>; 5] where |curve: &Self, data| check_binary(data, &curve.pos_label),
);

/// `metric` of the predictions `score >= threshold` for each distinct score from the top, and those thresholds.
///
/// Samples of weight zero give no threshold.
///
/// # Errors
/// Empty or non-finite input, lengths that disagree, weights that are all zero, or an error of `metric`.
pub fn metric_at_thresholds<T, E: From<Error>>(
    data: &ClassScores<'_>,
    mut metric: impl FnMut(&[bool]) -> std::result::Result<T, E>,
) -> std::result::Result<(Vec<T>, Vec<f64>), E> {
    data.rows()?;
    // What the truth may hold is for `metric` to say.
    let truth = Partition::new(&data.truth, "y_true")?;
    let Points([.., mut thresholds]) = Points::of(&Problem::binary(data, truth, &1.into())?)?;
    thresholds.remove(0);
    let scores = data.scores.lend_rows(0..data.scores.rows(), &mut vec![]).to_vec();
    let values = thresholds
        .iter()
        .map(|threshold| metric(&scores.iter().map(|score| score >= threshold).collect::<Vec<_>>()));
    Ok((values.collect::<std::result::Result<_, E>>()?, thresholds))
}
