//! `Evaluator` as a user of the crate sees it.

use std::ops::Range;

use lodestar_metrics::{Argument, Batch, Design, Evaluator, Rows, Spec};

const ROWS: usize = 900;

/// The targets, two models' predictions, and the keys of three slices.
fn columns() -> [Vec<f64>; 4] {
    let mut random = fastrand::Rng::with_seed(0);
    let truth = Vec::from_iter((0..ROWS).map(|_| random.f64()));
    let mut model = |error: f64| truth.iter().map(|value| value + error * (random.f64() - 0.5)).collect();
    let (old, new) = (model(1.0), model(0.5));
    [truth, old, new, (0..ROWS).map(|row| (row % 3) as f64).collect()]
}

fn design() -> Design {
    let mut design =
        Design::new(["mean_absolute_error", "median_absolute_error"].map(|name| Spec::named(name).unwrap()));
    (design.models, design.baseline, design.keys, design.resamples) = (2, Some(0), 1, 199);
    design
}

fn evaluator_of(rows: Range<usize>) -> Evaluator {
    let (columns, mut evaluator) = (columns(), Evaluator::new(design()).unwrap());
    let [truth, old, new, key] = columns.each_ref().map(|column| Argument::from(&column[rows.clone()]));
    evaluator.start_at(rows.start as u64);
    evaluator.update(Rows::new(&[Batch::new(&truth, &old), Batch::new(&truth, &new)], &[&key])).unwrap();
    evaluator
}

#[test]
fn a_better_model_is_found_in_every_slice() {
    let slices = evaluator_of(0..ROWS).finish().unwrap().slices;
    assert_eq!(slices.sizes, [300; 3]);
    assert_eq!(slices.differences.p_values, [1.0 / 200.0; 6]);
    for at in 0..6 {
        let (low, value, high) =
            (slices.differences.lows[at], slices.differences.values[at], slices.differences.highs[at]);
        assert!(low < value && value < high && high < 0.0);
        assert!((value + 0.125).abs() < 4.0 * slices.differences.standard_errors[at]);
    }
}

#[test]
fn parts_that_are_saved_and_merged_give_the_intervals_of_the_whole() {
    let mut merged = evaluator_of(0..400);
    merged
        .merge(Evaluator::from_bytes(design(), &evaluator_of(400..ROWS).to_bytes().unwrap()).unwrap())
        .unwrap();
    let [found, expected] =
        [merged, evaluator_of(0..ROWS)].map(|mut each| each.finish().unwrap().slices.scores.lows);
    assert_eq!(found.len(), 12);
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
}

#[test]
fn a_curve_is_refused_by_name() {
    let error = Evaluator::new(Design::new([Spec::named("roc_curve").unwrap()])).err().unwrap();
    assert!(error.to_string().contains("roc_curve"));
}
