//! The result of any metric.

use std::any::TypeId;

use ndarray::{Dimension, IxDyn};

use crate::metrics::agreement::{SparseCounts, VMeasure};
use crate::metrics::classification::{Counts, LikelihoodRatios, PrecisionRecallFscore, Report};
use crate::metrics::curves::{Calibration, Det, PrecisionRecall, Roc, ThresholdCounts};
use crate::metrics::score::Score;

/// The result of a metric that was chosen by name.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// One number.
    Number(f64),
    /// One for each class, output or point of a curve.
    Each(Vec<f64>),
    /// The fields of a result, in the order of scikit-learn's tuple.
    Fields(Vec<(&'static str, Value)>),
    /// A field that these options leave out.
    None,
    /// An array of counts or of weights.
    Counts(Box<Counts<IxDyn>>),
    /// Counts of pairs of samples.
    PairCounts(Box<[[u128; 2]; 2]>),
    /// A contingency table.
    Sparse(Box<SparseCounts>),
    /// A classification report.
    Report(Box<Report>),
}

impl Value {
    /// The number, if it is one.
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }

    /// Whether a result of this type is a few scores, unlike a curve or a table.
    pub(super) fn is_of_scores<T: 'static>() -> bool {
        let plain = [TypeId::of::<f64>(), TypeId::of::<Score>()];
        let with_fields = [
            TypeId::of::<VMeasure>(),
            TypeId::of::<LikelihoodRatios>(),
            TypeId::of::<PrecisionRecallFscore>(),
        ];
        plain.iter().chain(&with_fields).any(|known| *known == TypeId::of::<T>())
    }

    /// Appends its numbers in row-major order. Tables that have no fixed shape append nothing.
    #[inline]
    pub(super) fn flatten_into(&self, out: &mut Vec<f64>) {
        match self {
            Self::Number(number) => out.push(*number),
            Self::Each(numbers) => out.extend(numbers),
            Self::Fields(fields) => fields.iter().for_each(|(_, field)| field.flatten_into(out)),
            Self::Counts(counts) => match &**counts {
                Counts::Whole(counts) => out.extend(counts.iter().map(|&count| count as f64)),
                Counts::Real(sums) => out.extend(sums),
            },
            Self::PairCounts(counts) => out.extend(counts.as_flattened().iter().map(|&count| count as f64)),
            Self::None | Self::Sparse(_) | Self::Report(_) => {}
        }
    }
}

macro_rules! conversions {
    ($($type:ty => $variant:ident),*; $($result:ident { $($field:ident),* })*) => {
        $(impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        })*

        $(impl From<$result> for Value {
            fn from(result: $result) -> Self {
                Self::Fields(vec![$((stringify!($field), result.$field.into())),*])
            }
        })*
    };
}

conversions! {
    f64 => Number, Vec<f64> => Each, [[u128; 2]; 2] => PairCounts, SparseCounts => Sparse, Report => Report;
    VMeasure { homogeneity, completeness, v_measure }
    LikelihoodRatios { positive, negative }
    PrecisionRecallFscore { precision, recall, f_score, support }
    Roc { false_positive_rates, true_positive_rates, thresholds }
    Det { false_positive_rates, false_negative_rates, thresholds }
    PrecisionRecall { precisions, recalls, thresholds }
    ThresholdCounts { true_negatives, false_positives, false_negatives, true_positives, thresholds }
    Calibration { positive_shares, mean_probabilities }
}

impl From<Score> for Value {
    #[inline]
    fn from(score: Score) -> Self {
        match score {
            Score::One(number) => Self::Number(number),
            Score::Each(numbers) => Self::Each(numbers),
        }
    }
}

impl<D: Dimension> From<Counts<D>> for Value {
    fn from(counts: Counts<D>) -> Self {
        Self::Counts(Box::new(match counts {
            Counts::Whole(counts) => Counts::Whole(counts.into_dyn()),
            Counts::Real(sums) => Counts::Real(sums.into_dyn()),
        }))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}
