//! Precision, recall, specificity, F-scores and the Jaccard index.

use ndarray::Ix1;

use super::averaging::{Averaging, Ratio, Side};
use super::counts::Counts;
use crate::input::{Label, WeightKind};
use crate::metrics::metric::metric;
use crate::metrics::options::{OptionType, Setting, require};
use crate::metrics::score::{Average, Proportion, Score};
use crate::runtime::error::Result;
use crate::statistics::tallies::{ClassTallies, Tallies};

/// The methods of a formula that its [`Averaging`], in `$field`, answers.
macro_rules! averaged_by {
    ($field:tt) => {
        fn admit(&self, earlier: &ClassTallies, batch: &ClassTallies) -> Result<()> {
            self.$field.admit(earlier, batch)
        }

        fn limits_classes(&self) -> bool {
            self.$field.average == Average::Binary
        }

        fn classes(&self, tallies: &ClassTallies) -> Option<Vec<Label>> {
            self.$field.classes(tallies)
        }
    };
}

/// A [`metric!`] that averages one ratio, and whose options are an [`Averaging`].
macro_rules! averaged_ratio {
    ($(#[$doc:meta])* $type:ident: $name:literal, $side:ident, $ratio:expr) => {
        metric! {
            $(#[$doc])*
            $type(Averaging): $name in ZERO_TO_ONE -> Score;
            statistic: Tallies = |metric| metric.0.tallies();
            of_sums: |metric, tallies| Ok(metric.0.groups(tallies, Side::$side)?.score($ratio, true));

            averaged_by!(0);

            fn proportions(&self, tallies: &ClassTallies) -> Vec<Option<Proportion>> {
                self.0.proportions(tallies, Side::$side, &[$ratio])
            }
        }
    };
}

averaged_ratio! {
    /// `tp / (tp + fp)`. In [0, 1].
    PrecisionScore: "precision_score", Positive, Ratio::PRECISION
}

averaged_ratio! {
    /// `tp / (tp + fn)`. In [0, 1].
    RecallScore: "recall_score", Positive, Ratio::RECALL
}

averaged_ratio! {
    /// `tn / (tn + fp)`. In [0, 1].
    SpecificityScore: "specificity_score", Negative, Ratio { name: "specificity", ..Ratio::RECALL }
}

averaged_ratio! {
    /// `2 tp / (2 tp + fp + fn)`. In [0, 1].
    F1Score: "f1_score", Positive, Ratio::F1
}

averaged_ratio! {
    /// `tp / (tp + fp + fn)`. In [0, 1].
    JaccardScore: "jaccard_score", Positive, Ratio { name: "the Jaccard index", costs: [1.0, 1.0] }
}

fn check_beta(beta: f64) -> Result<()> {
    require(!beta.is_nan(), "beta", "a number", "None or NaN").and(require(
        beta >= 0.0,
        "beta",
        "at least 0",
        beta,
    ))
}

metric! {
    /// `(1 + beta^2) tp / ((1 + beta^2) tp + fp + beta^2 fn)`. In [0, 1].
    FbetaScore {
        /// How much recall outweighs precision, from 0 to infinity. It must be set.
        beta: f64 = f64::NAN,
        /// How classes are combined.
        averaging: Averaging = Averaging::default(),
    }: "fbeta_score" in ZERO_TO_ONE -> Score;
    statistic: Tallies = |metric| metric.averaging.tallies();
    of_sums: |metric, tallies| {
        Ok(metric.averaging.groups(tallies, Side::Positive)?.score(Ratio::f_score(metric.beta), true))
    };

    fn check(&self) -> Result<()> {
        check_beta(self.beta)
    }

    averaged_by!(averaging);

    fn proportions(&self, tallies: &ClassTallies) -> Vec<Option<Proportion>> {
        self.averaging.proportions(tallies, Side::Positive, &[Ratio::f_score(self.beta)])
    }
}

/// Which of the three scores may warn of 0 / 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is named after its score")]
pub struct WarnFor {
    pub precision: bool,
    pub recall: bool,
    pub f_score: bool,
}

const WARN_NAMES: [&str; 3] = ["precision", "recall", "f-score"];

impl OptionType for WarnFor {
    const EXPECTED: &str = "a collection of names";

    fn parse(setting: &Setting) -> Option<Self> {
        let Setting::List(names) = setting else { return None };
        let is_named =
            |known: &str| names.iter().any(|name| matches!(name, Label::Text(name) if name == known));
        let [precision, recall, f_score] = WARN_NAMES.map(is_named);
        Some(Self { precision, recall, f_score })
    }

    fn setting(&self) -> Setting {
        let named = WARN_NAMES.into_iter().zip([self.precision, self.recall, self.f_score]);
        Vec::from_iter(named.filter_map(|(name, warns)| warns.then_some(name))).into()
    }
}

/// The result of [`PrecisionRecallFscoreSupport`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PrecisionRecallFscore {
    /// The value of [`PrecisionScore`].
    pub precision: Score,
    /// The value of [`RecallScore`].
    pub recall: Score,
    /// The value of [`FbetaScore`].
    pub f_score: Score,
    /// If nothing is averaged, each class's weight in the truth.
    pub support: Option<Counts<Ix1>>,
}

metric! {
    /// Precision, recall, an F-score and the support, at once.
    PrecisionRecallFscoreSupport {
        /// As for [`FbetaScore`].
        beta: f64 = 1.0,
        /// How classes are combined.
        averaging: Averaging = Average::None.into(),
        /// Which scores may warn of 0 / 0.
        warn_for: WarnFor = WarnFor { precision: true, recall: true, f_score: true },
    }: "precision_recall_fscore_support" in ZERO_TO_ONE -> PrecisionRecallFscore;
    statistic: Tallies = |metric| metric.averaging.tallies();
    of_sums: |Self { beta, averaging, warn_for }, tallies| {
        let groups = averaging.groups(tallies, Side::Positive)?;
        let support = || Counts::new(Ix1(groups.each.len()), tallies.kind == WeightKind::Unit, groups.supports().enumerate());
        Ok(PrecisionRecallFscore {
            precision: groups.score(Ratio::PRECISION, warn_for.precision),
            recall: groups.score(Ratio::RECALL, warn_for.recall),
            f_score: groups.score(Ratio::f_score(*beta), warn_for.f_score),
            support: (averaging.average == Average::None).then(support).transpose()?,
        })
    };

    fn check(&self) -> Result<()> {
        check_beta(self.beta)
    }

    averaged_by!(averaging);

    fn proportions(&self, tallies: &ClassTallies) -> Vec<Option<Proportion>> {
        self.averaging.proportions(tallies, Side::Positive, &[Ratio::PRECISION, Ratio::RECALL, Ratio::f_score(self.beta)])
    }
}
