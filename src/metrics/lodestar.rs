//! The five types of the .NET library Lodestar.Metrics, with its argument order.
//!
//! Matrices are flat and row-major, with a count. A matrix whose width is that count is accepted too.

use crate::distance::Distance;
use crate::input::{Labels, Matrix, Values, Weights};
use crate::metrics::clustering::{CalinskiHarabaszScore, Clustering, Clusters, mean_of_scored};
use crate::metrics::metric::Metric;
use crate::metrics::regression::{ExplainedVarianceScore, Multioutput, R2Score, Targets};
use crate::metrics::score::Score;
use crate::runtime::error::{Error, Result, same_size};

pub(crate) const LABELS_FIRST: &str = "(labels, features)";

/// Flat features are as one-dimensional as labels, so a swap shows only in the values and lengths.
fn check_order(labels: &Labels<'_>, features: &Values<'_>, count: usize) -> Result<()> {
    labels.check_order(LABELS_FIRST)?;
    let lengths_swapped =
        features.is_vector && count > 1 && Some(labels.len()) == features.rows().checked_mul(count);
    if labels.len() > 0 && (lengths_swapped || labels.has_fractions()) {
        Err(Labels::swapped(LABELS_FIRST))
    } else {
        Ok(())
    }
}

fn clustering<'a>(
    labels: impl Into<Labels<'a>>,
    features: impl Into<Values<'a>>,
    count: usize,
) -> Result<Clustering<'a>> {
    let (labels, features) = (labels.into(), features.into());
    check_order(&labels, &features, count)?;
    Ok(Clustering {
        features: features.with_width("features", ("feature_count", count))?,
        labels,
        name: "features",
    })
}

/// The variance ratio of a clustering; see [`calinski_harabasz_score`](crate::calinski_harabasz_score).
#[derive(Debug, Clone, Copy)]
pub struct CalinskiHarabasz;

impl CalinskiHarabasz {
    /// At least 0, and exactly 1 when no cluster has any spread.
    ///
    /// # Errors
    /// A count of 0, sizes that disagree with it, empty or non-finite input, or a number of labels outside `2..n`.
    pub fn score<'a>(
        labels: impl Into<Labels<'a>>,
        features: impl Into<Values<'a>>,
        feature_count: usize,
    ) -> Result<f64> {
        CalinskiHarabaszScore.evaluate(&clustering(labels, features, feature_count)?)
    }
}

/// The overlap of each cluster with its worst neighbour; see [`davies_bouldin_score`](crate::davies_bouldin_score).
#[derive(Debug, Clone, Copy)]
pub struct DaviesBouldin;

impl DaviesBouldin {
    /// At least 0, and lower is better.
    ///
    /// # Errors
    /// As for [`CalinskiHarabasz::score`].
    pub fn score<'a>(
        labels: impl Into<Labels<'a>>,
        features: impl Into<Values<'a>>,
        feature_count: usize,
    ) -> Result<f64> {
        clustering(labels, features, feature_count)?.davies_bouldin()
    }
}

/// The exact Euclidean silhouette; see [`silhouette_samples`](crate::silhouette_samples).
#[derive(Debug, Clone, Copy)]
pub struct Silhouette;

impl Silhouette {
    /// The mean of [`per_sample`](Self::per_sample).
    ///
    /// # Errors
    /// As for [`CalinskiHarabasz::score`].
    pub fn score<'a>(
        labels: impl Into<Labels<'a>>,
        features: impl Into<Values<'a>>,
        feature_count: usize,
    ) -> Result<f64> {
        Self::per_sample(labels, features, feature_count).map(|values| mean_of_scored(values.into_iter()))
    }

    /// Each sample's value in [-1, 1]. A cluster of one scores 0.
    ///
    /// # Errors
    /// As for [`CalinskiHarabasz::score`].
    pub fn per_sample<'a>(
        labels: impl Into<Labels<'a>>,
        features: impl Into<Values<'a>>,
        feature_count: usize,
    ) -> Result<Vec<f64>> {
        silhouettes(clustering(labels, features, feature_count)?, Distance::Euclidean)
    }

    /// The mean of [`per_sample_from_distances`](Self::per_sample_from_distances).
    ///
    /// # Errors
    /// As for that function.
    pub fn score_from_distances<'a>(
        labels: impl Into<Labels<'a>>,
        distances: impl Into<Values<'a>>,
    ) -> Result<f64> {
        Self::per_sample_from_distances(labels, distances).map(|values| mean_of_scored(values.into_iter()))
    }

    /// Each sample's value, from `n * n` distances.
    ///
    /// # Errors
    /// Another number of distances, one that is negative or not finite, a diagonal other than
    /// zero, or a number of labels outside `2..n`.
    pub fn per_sample_from_distances<'a>(
        labels: impl Into<Labels<'a>>,
        distances: impl Into<Values<'a>>,
    ) -> Result<Vec<f64>> {
        silhouettes(square(labels.into(), distances.into())?, Distance::Precomputed)
    }
}

fn square<'a>(labels: Labels<'a>, distances: Values<'a>) -> Result<Clustering<'a>> {
    if labels.len() == 0 {
        return Err(Error::Empty { argument: "labels" });
    }
    check_order(&labels, &distances, distances.rows())?;
    let features = distances.with_width("distances", ("the number of labels", labels.len()))?;
    Ok(Clustering { features, labels, name: "distances" })
}

fn silhouettes(data: Clustering<'_>, distance: Distance) -> Result<Vec<f64>> {
    let x = Matrix::Dense(data.features);
    Clusters::new(data.name, &x, &data.labels, None)?.values_of(x, distance, None)
}

fn targets<'a>(
    y_true: impl Into<Values<'a>>,
    y_pred: impl Into<Values<'a>>,
    weights: Option<&'a [f64]>,
) -> Targets<'a> {
    Targets { weights: Weights(weights.map(Values::from)), ..Targets::new(y_true, y_pred) }
}

/// Unlike scikit-learn's `multioutput`, `output_weights` may weight a single output.
fn weighting(output_weights: Values<'_>, output_count: usize) -> Result<Multioutput> {
    const NAME: &str = "output_weights";
    output_weights.check_one_column(NAME)?;
    same_size("outputs", (NAME, output_weights.rows()), ("y_true", output_count))?;
    output_weights.check_finite(NAME)?;
    match output_weights.to_vec()? {
        weights if weights.iter().sum::<f64>() == 0.0 => Err(Error::ZeroWeight { argument: NAME }),
        weights if weights.len() == 1 => Ok(Multioutput::UniformAverage),
        weights => Ok(Multioutput::Weights(weights)),
    }
}

macro_rules! variance_type {
    ($(#[$doc:meta])* $name:ident, $metric:ident) => {
        $(#[$doc])*
        ///
        /// `force_finite` makes a constant truth score 1 or 0 instead of NaN or -inf.
        #[derive(Debug, Clone, Copy)]
        pub struct $name;

        impl $name {
            /// The mean over outputs, under `output_weights` if there are any.
            ///
            /// # Errors
            /// A count of 0, sizes that disagree with it, empty or non-finite input, or weights that sum to zero.
            pub fn score<'a>(
                y_true: impl Into<Values<'a>>,
                y_pred: impl Into<Values<'a>>,
                output_count: usize,
                sample_weight: Option<&'a [f64]>,
                output_weights: Option<&[f64]>,
                force_finite: bool,
            ) -> Result<f64> {
                let (data, weights) = (targets(y_true, y_pred, sample_weight), output_weights.map(Values::from));
                Ok(Self::combined(data, output_count, Multioutput::UniformAverage, weights, force_finite)?.values()[0])
            }

            /// The score of each output.
            ///
            /// # Errors
            /// As for [`score`](Self::score).
            pub fn per_output<'a>(
                y_true: impl Into<Values<'a>>,
                y_pred: impl Into<Values<'a>>,
                output_count: usize,
                sample_weight: Option<&'a [f64]>,
                force_finite: bool,
            ) -> Result<Vec<f64>> {
                let data = targets(y_true, y_pred, sample_weight);
                Ok(Self::combined(data, output_count, Multioutput::RawValues, None, force_finite)?.each(output_count))
            }

            /// The mean over outputs, each weighted by the variance of its own truth.
            ///
            /// It is at most 1, and is not comparable with the uniform average.
            ///
            /// # Errors
            /// As for [`score`](Self::score).
            pub fn variance_weighted<'a>(
                y_true: impl Into<Values<'a>>,
                y_pred: impl Into<Values<'a>>,
                output_count: usize,
                sample_weight: Option<&'a [f64]>,
                force_finite: bool,
            ) -> Result<f64> {
                let data = targets(y_true, y_pred, sample_weight);
                Ok(Self::combined(data, output_count, Multioutput::VarianceWeighted, None, force_finite)?.values()[0])
            }

            /// Any of the three, of flat or two-dimensional targets. `output_weights` replace `multioutput`.
            pub(crate) fn combined(
                mut data: Targets<'_>,
                output_count: usize,
                multioutput: Multioutput,
                output_weights: Option<Values<'_>>,
                force_finite: bool,
            ) -> Result<Score> {
                data.truth = data.truth.with_width("y_true", ("output_count", output_count))?;
                data.predicted = data.predicted.with_width("y_pred", ("output_count", output_count))?;
                let multioutput = output_weights.map_or(Ok(multioutput), |weights| weighting(weights, output_count))?;
                let is_raw = multioutput == Multioutput::RawValues;
                let score = $metric { multioutput, force_finite }.evaluate(&data)?;
                // A single sample scores one NaN, however many outputs it has.
                Ok(if is_raw { Score::Each(score.each(output_count)) } else { score })
            }
        }
    };
}

variance_type!(
    /// `1 - Var(y - p) / Var(y)`; see [`ExplainedVarianceScore`].
    ExplainedVariance,
    ExplainedVarianceScore
);
variance_type!(
    /// The coefficient of determination; see [`R2Score`].
    R2,
    R2Score
);
