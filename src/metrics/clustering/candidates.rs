//! Several candidate clusterings of the same rows, scored in one call.

use super::subset::Subset;
use super::{
    Clusters, DistanceSource, Sampling, check_points, check_shapes, davies_bouldin_score, scores_of_each,
};
use crate::distance::{Distance, Points};
use crate::input::{Label, Labels, Matrix, Values};
use crate::runtime::Warning;
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::warn;

/// The scores of one labeling. Those that it does not have are NaN.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClusteringScores {
    /// The labeling's name.
    pub name: String,
    /// Its clusters, noise aside.
    pub n_clusters: usize,
    /// The share of rows that are not noise. Only those rows are scored.
    pub coverage: f64,
    /// The mean silhouette, or its estimate.
    pub silhouette: f64,
    /// Of the silhouette; 0 if it is exact.
    pub standard_error: f64,
    /// Like the two that follow, this is Euclidean whatever the silhouette's distance, and needs dense points.
    pub calinski_harabasz: f64,
    /// The Davies-Bouldin index.
    pub davies_bouldin: f64,
    /// The sum of squared distances to the centroids.
    pub inertia: f64,
}

/// What [`evaluate_clusterings`] finds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClusteringEvaluation {
    /// One entry for each labeling, in their order.
    pub scores: Vec<ClusteringScores>,
    /// The first entry with the highest silhouette times coverage; `None` if none has a silhouette.
    pub best: Option<usize>,
}

/// The options of [`evaluate_clusterings`]. Start from the default, and set the fields that differ.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ClusteringOptions<'a> {
    /// The silhouette's distance.
    pub distance: Distance,
    /// A metric of the caller's, in place of `distance`.
    pub blocks: Option<&'a dyn super::DistanceBlocks>,
    /// Rows with this label take no part. A number does not apply to labelings of strings, nor a string to numbers.
    pub noise: Option<Label>,
    /// The standard error to reach; `None` for exact silhouettes.
    pub tolerance: Option<f64>,
    /// Of the sample, if there is a tolerance.
    pub seed: u64,
}

/// Scores each named labeling of `x`. They share their distances where that costs less.
///
/// A labeling with fewer than 2 clusters, or with only clusters of one, gives NaN and a warning.
///
/// ```
/// use lodestar_metrics::ndarray::array;
/// use lodestar_metrics::{ClusteringOptions, evaluate_clusterings};
///
/// let x = array![[0.0], [1.0], [10.0], [11.0]];
/// let labelings = [("mixed", (&[0, 1, 0, 1]).into()), ("apart", (&[0, 0, 1, 1]).into())];
/// let found = evaluate_clusterings(&x, &labelings, &ClusteringOptions::default())?;
/// assert_eq!((found.best, found.scores[1].inertia), (Some(1), 1.0));
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
///
/// # Errors
/// No labelings, a tolerance that is not positive, or input that [`silhouette_samples`](super::silhouette_samples)
/// refuses for another reason than its number of labels.
pub fn evaluate_clusterings<'a>(
    x: impl Into<Matrix<'a>>,
    labelings: &[(impl AsRef<str>, Labels<'_>)],
    options: &ClusteringOptions<'_>,
) -> Result<ClusteringEvaluation> {
    let (x, sampling) = (x.into(), options.tolerance.map(Sampling::Tolerance));
    sampling.map(|sampling| sampling.first_rows(true)).transpose()?;
    if labelings.is_empty() {
        return Err(Error::Empty { argument: "labelings" });
    }
    if options.blocks.is_some() {
        check_points(&x, x.shape().0)?;
    }
    let points = match x {
        Matrix::Dense(values) if options.distance != Distance::Precomputed => Some(values),
        _ => None,
    };
    let (mut all, mut scores) = (vec![], vec![]);
    for (name, labels) in labelings.iter().map(|(name, labels)| (name.as_ref(), labels)) {
        let clusters = clusters_of(name, &x, labels, options.noise.as_ref())?;
        let fault = clusters.check_count().err();
        scores.push(centroid_scores(name, points, &clusters, fault.is_none())?);
        match fault {
            None => all.push((scores.len() - 1, clusters)),
            Some(fault) => warn(Warning::UnscoredLabeling { name: name.into(), cause: fault.to_string() }),
        }
    }
    let source = options.blocks.map_or(DistanceSource::Rows(x, options.distance), DistanceSource::Blocks);
    let scorable: Vec<&Clusters<'_>> = all.iter().map(|(_, clusters)| clusters).collect();
    for (&(index, _), found) in all.iter().zip(scores_of_each(source, &scorable, sampling, options.seed)?) {
        (scores[index].silhouette, scores[index].standard_error) = (found.estimate, found.standard_error);
    }
    let weighed = |index: &usize| scores[*index].silhouette * scores[*index].coverage;
    let best = all.iter().map(|&(index, _)| index).rev().max_by(|a, b| weighed(a).total_cmp(&weighed(b)));
    Ok(ClusteringEvaluation { scores, best })
}

fn clusters_of<'a>(
    name: &str,
    x: &Matrix<'_>,
    labels: &'a Labels<'_>,
    noise: Option<&Label>,
) -> Result<Clusters<'a>> {
    let named = |error| match error {
        Error::OutOfMemory { .. } | Error::Interrupted => error,
        _ => Error::input("the labeling", format!("{name:?} is refused: {error}")),
    };
    same_size("rows", ("labels", labels.len()), ("X", x.shape().0)).map_err(named)?;
    check_shapes("X", x, labels)?;
    if labels.len() == 0 {
        return Err(Error::Empty { argument: "X" });
    }
    match (Clusters::of_labels("X", labels, noise), noise) {
        // Candidates from several libraries mix strings and numbers. Only "-1" beside -1 has two readings.
        (Err(error @ Error::InvalidParameter { name: "noise_label", .. }), Some(noise)) => {
            let clusters = Clusters::of_labels("X", labels, None)?;
            let is_alike = |label: &Label| label.to_string() == noise.to_string();
            if clusters.labels().iter().any(is_alike) { Err(named(error)) } else { Ok(clusters) }
        }
        (clusters, _) => clusters.map_err(named),
    }
}

fn centroid_scores(
    name: &str,
    points: Option<Values<'_>>,
    clusters: &Clusters<'_>,
    is_scorable: bool,
) -> Result<ClusteringScores> {
    let mut scores = ClusteringScores {
        name: name.into(),
        n_clusters: clusters.len(),
        coverage: clusters.order.len() as f64 / clusters.of_row.len() as f64,
        silhouette: f64::NAN,
        standard_error: f64::NAN,
        calinski_harabasz: f64::NAN,
        davies_bouldin: f64::NAN,
        inertia: f64::NAN,
    };
    let Some(points) = points else { return Ok(scores) };
    let centroids = clusters.centroids(&Points::plain("X", points))?;
    if clusters.len() > 0 {
        scores.inertia = centroids.between_and_within()?.1.value();
    }
    if is_scorable {
        scores.calinski_harabasz = centroids.variance_ratio()?;
        scores.davies_bouldin = if scores.coverage == 1.0 {
            davies_bouldin_score(points, &clusters.of_row)?
        } else {
            let codes: Vec<u32> = clusters.order.iter().map(|&row| clusters.of_row[row as usize]).collect();
            davies_bouldin_score(Subset::default().of(points, &clusters.order)?, &codes)?
        };
    }
    Ok(scores)
}
