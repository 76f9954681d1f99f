//! The five documented types: worked examples and refusals.

use lodestar_metrics::ndarray::ArrayView2;
use lodestar_metrics::{CalinskiHarabasz, DaviesBouldin, Error, ExplainedVariance, R2, Result, Silhouette};

const SIX_POINTS: [f64; 12] = [1.0, 2.0, 1.5, 1.8, 5.0, 8.0, 8.0, 8.0, 1.0, 0.6, 9.0, 11.0];
const SIX_LABELS: [i64; 6] = [0, 0, 1, 1, 0, 1];
const TRUTH: [f64; 6] = [0.5, 1.0, -1.0, 1.0, 7.0, -6.0];
const PREDICTED: [f64; 6] = [0.0, 2.0, -1.0, 2.0, 8.0, -5.0];

#[track_caller]
fn assert_close(found: Result<f64>, expected: f64) {
    assert!((found.clone().unwrap() - expected).abs() < 1e-10, "{found:?} is not {expected}");
}

/// The error on which all members that take features agree.
fn cluster_refusal(labels: &[i64], features: &[f64], count: usize) -> String {
    let error = CalinskiHarabasz::score(labels, features, count).unwrap_err().to_string();
    assert_eq!(DaviesBouldin::score(labels, features, count).unwrap_err().to_string(), error);
    assert_eq!(Silhouette::score(labels, features, count).unwrap_err().to_string(), error);
    assert_eq!(Silhouette::per_sample(labels, features, count).unwrap_err().to_string(), error);
    error
}

fn distance_refusal(labels: &[i64], distances: &[f64]) -> String {
    let error = Silhouette::score_from_distances(labels, distances).unwrap_err().to_string();
    assert_eq!(Silhouette::per_sample_from_distances(labels, distances).unwrap_err().to_string(), error);
    error
}

fn regression_refusal(truth: &[f64], predicted: &[f64], count: usize, weights: Option<&[f64]>) -> String {
    let errors = [
        R2::score(truth, predicted, count, weights, None, true).err(),
        R2::per_output(truth, predicted, count, weights, true).err(),
        R2::variance_weighted(truth, predicted, count, weights, true).err(),
        ExplainedVariance::score(truth, predicted, count, weights, None, true).err(),
        ExplainedVariance::per_output(truth, predicted, count, weights, true).err(),
        ExplainedVariance::variance_weighted(truth, predicted, count, weights, true).err(),
    ]
    .map(|error| error.expect("a refusal").to_string());
    assert!(errors.iter().all(|error| *error == errors[0]), "{errors:?}");
    errors[0].clone()
}

#[test]
fn worked_examples() {
    assert_close(CalinskiHarabasz::score(&SIX_LABELS, &SIX_POINTS, 2), 35.5865665415);
    assert_close(CalinskiHarabasz::score(&[0, 1, 2, 0, 1, 2], &SIX_POINTS, 2), 2.7478735787);
    let points = [0.0, 0.0, 0.1, 0.1, 5.0, 5.0, 5.1, 5.2, 5.0, 4.9];
    assert_close(Silhouette::score(&[0, 0, 1, 1, 1], &points, 2), 0.9738594604);
    assert_close(ExplainedVariance::variance_weighted(&TRUTH, &PREDICTED, 2, None, true), 0.9830508475);
}

#[test]
fn labels_are_any_integers_and_a_matrix_stands_for_flat_values() {
    let matrix = ArrayView2::from_shape((6, 2), &SIX_POINTS).unwrap();
    let labels = SIX_LABELS.map(|label| i64::MAX - label);
    assert_close(CalinskiHarabasz::score(&labels, matrix, 2), 35.5865665415);
    assert!(matches!(CalinskiHarabasz::score(&labels, matrix, 3), Err(Error::SizeMismatch { .. })));
}

#[test]
fn cluster_scores_on_a_line() {
    let (labels, line) = ([-5, -5, 9], [0.0f64, 1.0, 5.0]);
    let distances: Vec<f64> = line.iter().flat_map(|a| line.map(|b| (a - b).abs())).collect();
    assert_eq!(Silhouette::per_sample(&labels, &line, 1).unwrap(), [0.8, 0.75, 0.0]);
    assert_eq!(Silhouette::per_sample_from_distances(&labels, &distances).unwrap(), [0.8, 0.75, 0.0]);
    assert_close(Silhouette::score_from_distances(&labels, &distances), 1.55 / 3.0);
    assert_close(DaviesBouldin::score(&labels, &line, 1), 0.5 / 4.5);
    assert_eq!(CalinskiHarabasz::score(&labels, &[0.1, 0.1, 0.7], 1), Ok(1.0));
}

#[test]
fn outputs_and_samples_are_weighted() {
    let (truth, predicted) = ([0.0, 0.0, 2.0, 4.0, 7.0, 7.0], [1.0, 1.0, 3.0, 3.0, 0.0, 0.0]);
    let weights = Some([1.0, 1.0, 0.0].as_slice());
    assert_eq!(R2::per_output(&truth, &predicted, 2, weights, true).unwrap(), [0.0, 0.75]);
    assert_eq!(ExplainedVariance::per_output(&truth, &predicted, 2, weights, true).unwrap(), [1.0, 0.75]);
    assert_close(R2::score(&truth, &predicted, 2, weights, None, true), 0.375);
    assert_close(R2::score(&truth, &predicted, 2, weights, Some(&[1.0, 2.0]), true), 0.5);
    assert_close(R2::variance_weighted(&truth, &predicted, 2, weights, true), 0.6);
}

#[test]
fn force_finite_clamps_a_constant_truth() {
    let score =
        |predicted: &[f64], force_finite| R2::score(&[0.1; 3], predicted, 1, None, None, force_finite);
    assert_eq!(score(&[0.1; 3], true), Ok(1.0));
    assert_eq!(score(&[0.2; 3], true), Ok(0.0));
    assert!(score(&[0.1; 3], false).unwrap().is_nan());
    assert_eq!(score(&[0.2; 3], false), Ok(f64::NEG_INFINITY));
}

#[test]
fn too_few_or_too_many_labels_are_refused() {
    for (labels, count) in [([4; 6], 1), ([0, 1, 2, 3, 4, 9], 6)] {
        let message = format!("Number of labels is {count}. Valid values are 2 to n_samples - 1 (inclusive)");
        assert_eq!(cluster_refusal(&labels, &SIX_POINTS, 2), message);
        assert_eq!(distance_refusal(&labels, &[0.0; 36]), message);
    }
}

#[test]
fn a_count_of_zero_is_an_invalid_parameter() {
    assert!(matches!(Silhouette::score(&SIX_LABELS, &SIX_POINTS, 0), Err(Error::InvalidParameter { .. })));
    assert_eq!(cluster_refusal(&SIX_LABELS, &SIX_POINTS, 0), "feature_count must be at least 1, not 0");
    assert_eq!(regression_refusal(&TRUTH, &PREDICTED, 0, None), "output_count must be at least 1, not 0");
}

#[test]
fn sizes_that_disagree_are_refused() {
    assert!(cluster_refusal(&SIX_LABELS, &SIX_POINTS, 5).contains("not a multiple of feature_count"));
    assert!(cluster_refusal(&SIX_LABELS, &SIX_POINTS, usize::MAX).contains("not a multiple"));
    assert_eq!(cluster_refusal(&SIX_LABELS, &SIX_POINTS, 3), "labels has 6 rows, but features has 4");
    assert!(distance_refusal(&SIX_LABELS, &[0.0; 35]).contains("35 values"));
    assert!(distance_refusal(&SIX_LABELS, &[0.0; 42]).contains("distances has 7"));
    assert!(regression_refusal(&TRUTH, &PREDICTED, 4, None).contains("not a multiple of output_count"));
    assert!(regression_refusal(&TRUTH, &PREDICTED[..4], 2, None).contains("y_pred"));
    assert!(regression_refusal(&TRUTH, &PREDICTED, 2, Some(&[1.0; 6])).contains("sample_weight"));
    assert!(matches!(
        R2::score(&TRUTH, &PREDICTED, 2, None, Some(&[1.0]), true),
        Err(Error::SizeMismatch { .. })
    ));
}

#[test]
fn empty_input_is_refused() {
    assert_eq!(cluster_refusal(&[], &[], 2), "features is empty");
    assert_eq!(distance_refusal(&[], &[]), "labels is empty");
    assert_eq!(regression_refusal(&[], &[], 1, None), "y_true is empty");
}

#[test]
fn a_value_that_is_not_finite_is_refused_with_its_place() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let spoiled = |values: &[f64]| [&values[..3], &[bad], &values[4..]].concat();
        for (error, argument, place) in [
            (cluster_refusal(&SIX_LABELS, &spoiled(&SIX_POINTS), 2), "features", "row 1, column 1"),
            (distance_refusal(&SIX_LABELS, &spoiled(&[0.0; 36])), "distances", "row 0, column 3"),
            (regression_refusal(&spoiled(&TRUTH), &PREDICTED, 2, None), "y_true", "row 1, column 1"),
            (regression_refusal(&TRUTH, &spoiled(&PREDICTED), 1, None), "y_pred", "position 3"),
            (
                regression_refusal(&TRUTH, &PREDICTED, 1, Some(&spoiled(&[1.0; 6]))),
                "sample_weight",
                "position 3",
            ),
        ] {
            assert!(error.starts_with(argument) && error.ends_with(place), "{error}");
        }
    }
}

#[test]
fn weights_that_sum_to_zero_are_refused() {
    assert!(regression_refusal(&TRUTH, &PREDICTED, 1, Some(&[0.0; 6])).contains("sums to zero"));
    let refusal = R2::score(&TRUTH, &PREDICTED, 2, None, Some(&[1.0, -1.0]), true);
    assert_eq!(refusal, Err(Error::ZeroWeight { argument: "output_weights" }));
}

#[test]
fn swapped_arguments_are_named() {
    assert!(Silhouette::score(&SIX_POINTS, &SIX_LABELS, 2).unwrap_err().to_string().contains("swapped"));
}
