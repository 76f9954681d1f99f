//! Metrics by name, several at once and over chosen rows.

use lodestar_metrics::classification::{Average, F1Score, FbetaScore};
use lodestar_metrics::regression::{MeanPinballLoss, MeanSquaredError, RootMeanSquaredError, Targets};
use lodestar_metrics::{
    Accumulator, Argument, Batch, Error, Metric, Plan, Spec, Value, Warning, collect_warnings,
};

const TRUTH: [i32; 6] = [0, 1, 1, 0, 1, 0];
const PREDICTED: [i32; 6] = [0, 1, 0, 1, 1, 1];
const SCORES: [f64; 6] = [0.1, 0.8, 0.4, 0.5, 0.9, 0.6];

fn plan(names: &[&str]) -> Plan {
    Plan::new(names.iter().map(|name| Spec::named(name).unwrap()))
}

#[test]
fn options_are_checked_when_a_spec_is_made() {
    let refused = |spec| matches!(spec, Err(Error::InvalidParameter { name: "beta", .. }));
    assert!(refused(Spec::new("fbeta_score", [("beta", (-1).into())])));
    assert!(refused(Spec::new("fbeta_score", [("beta", "one".into())])));
    assert!(refused(Spec::named("fbeta_score")));
    assert!(refused(Spec::of(FbetaScore::default().beta(-1.0))));
    assert!(matches!(Spec::new("f1_score", [("beta", 1.into())]), Err(Error::UnknownName(_))));
    assert!(matches!(Spec::named("f2_score"), Err(Error::UnknownName(_))));
}

#[test]
fn specs_are_equal_however_they_are_spelled() {
    let macro_f1 = Spec::new("f1_score", [("pos_label", 1.0.into()), ("average", "macro".into())]);
    assert_eq!(macro_f1, Spec::of(F1Score(Average::Macro.into())));
    assert_ne!(macro_f1, Spec::named("f1_score"));
    assert_eq!(macro_f1.unwrap().to_string(), "f1_score(average='macro')");
}

#[test]
fn a_plan_shares_statistics_and_gives_each_metric_its_prediction() {
    let plan = plan(&["f1_score", "roc_auc_score", "recall_score", "average_precision_score"]);
    assert_eq!(plan.statistics(), 2);
    let [truth, predicted, scores] = [(&TRUTH).into(), (&PREDICTED).into(), Argument::from(&SCORES)];
    let batch = Batch::new(&truth, &predicted).with_scores(&scores);
    let expected = [4.0 / 7.0, 7.0 / 9.0, 2.0 / 3.0, 2.6 / 3.0];

    let mut accumulator = Accumulator::new(plan.clone());
    for rows in [&[5, 0][..], &[], &[1, 2, 3, 4]] {
        accumulator.update(&batch.select(rows).unwrap().batch()).unwrap();
    }
    let restored = Accumulator::from_bytes(plan.clone(), &accumulator.to_bytes()).unwrap();
    assert_eq!((restored.rows().count, restored.rows().is_exact), (6, true));
    for values in [plan.evaluate(&batch), restored.compute()] {
        let values = values.unwrap();
        assert_eq!(values.len(), expected.len());
        for (value, expected) in values.iter().zip(expected) {
            assert!((value.number().unwrap() - expected).abs() < 1e-15, "{value:?}");
        }
    }
    assert!(plan.evaluate(&Batch::of_scores(&truth, &scores)).is_err());
}

#[test]
fn chosen_rows_may_repeat_and_keep_their_numbers_in_errors() {
    let truth = Argument::from(&[1.0, 2.0, 3.0, f64::NAN, 5.0]);
    let (predicted, weights) = (Argument::from(&[0; 5]), Argument::from(&[1, 1, 1, 1, 2]));
    let batch = Batch::new(&truth, &predicted).weighted(&weights);
    let error = Spec::named("mean_absolute_error").unwrap();
    assert_eq!(error.evaluate(&batch.select(&[0, 4, 0]).unwrap().batch()), Ok(Value::Number(3.0)));

    let some = batch.select(&[4, 3, 0]).unwrap();
    let fewer = some.batch().select(&[1]).unwrap();
    for batch in [some.batch(), fewer.batch()] {
        let summarised = plan(&["r2_score"]).summarise(&batch).map(drop);
        for refusal in [error.evaluate(&batch).map(drop), summarised] {
            assert!(matches!(refusal, Err(Error::NotFinite { position, .. }) if position.row == 3));
        }
    }
    assert!(matches!(batch.select(&[5]), Err(Error::InvalidParameter { name: "rows", .. })));
}

#[test]
fn warnings_are_values() {
    let (truth, none) = (Argument::from(&TRUTH), Argument::from(&[0; 6]));
    let scores = plan(&["precision_score", "recall_score"]);
    let (values, warnings) = collect_warnings(|| scores.evaluate(&Batch::new(&truth, &none)));
    assert_eq!(values, Ok(vec![Value::Number(0.0); 2]));
    assert!(matches!(&warnings[..], [only @ Warning::ZeroDivision { .. }] if only.is_undefined()));
    assert_eq!(collect_warnings(|| scores.evaluate(&Batch::new(&truth, &truth))).1, []);
}

#[test]
fn a_summary_is_finished_only_by_metrics_of_its_statistic() {
    let squares = MeanSquaredError::default().summarise(&Targets::new(&[0, 0], &[2, 2])).unwrap();
    assert_eq!(RootMeanSquaredError::default().finish(&squares).unwrap().values(), [2.0]);
    let quartile = MeanPinballLoss::default().alpha(0.25).summarise(&Targets::new(&[0], &[2])).unwrap();
    assert!(MeanPinballLoss::default().finish(&quartile).is_err());

    let truth = Argument::from(&TRUTH);
    let summary = plan(&["r2_score"]).summarise(&Batch::new(&truth, &truth)).unwrap();
    assert!(plan(&["r2_score"]).finish(&summary).is_ok());
    for other in [&["explained_variance_score"][..], &["f1_score"], &["r2_score", "max_error"]] {
        assert!(plan(other).finish(&summary).is_err());
    }
}

#[test]
fn a_state_opens_only_under_its_own_options() {
    let pinball = |alpha| MeanPinballLoss::default().alpha(alpha);
    let mut accumulator = Accumulator::new(pinball(0.25));
    accumulator.update(&Targets::new(&[4], &[0])).unwrap();
    let bytes = accumulator.to_bytes();
    assert_eq!(Accumulator::from_bytes(pinball(0.25), &bytes).unwrap().compute().unwrap().values(), [1.0]);
    assert!(matches!(Accumulator::from_bytes(pinball(0.75), &bytes), Err(Error::BadState { .. })));

    // These two have one statistic.
    let bytes = Accumulator::new(F1Score(Average::Macro.into())).to_bytes();
    let micro = Accumulator::from_bytes(F1Score(Average::Micro.into()), &bytes);
    assert!(matches!(micro, Err(Error::BadState { reason }) if reason.contains("macro")));
}

#[test]
fn a_sweep_gives_the_metric_at_each_threshold() {
    let (truth, scores) = (Argument::from(&TRUTH), Argument::from(&SCORES));
    let at_thresholds = |name| Spec::named(name).unwrap().at_thresholds(&Batch::of_scores(&truth, &scores));
    let sweep = at_thresholds("recall_score").unwrap().unwrap();
    assert_eq!(sweep.thresholds, [0.9, 0.8, 0.6, 0.5, 0.4, 0.1]);
    assert_eq!(sweep.values, [1.0, 2.0, 2.0, 2.0, 3.0, 3.0].map(|found| found / 3.0));
    assert_eq!(at_thresholds("log_loss"), Ok(None));
}

#[test]
fn a_plan_of_one_metric_and_that_metric_open_each_others_states() {
    let (truth, predicted) =
        (Argument::from(&[0, 0]).with_column_names(vec!["y".into()]), Argument::from(&[2, 4]));
    let (mut alone, mut planned) =
        (Accumulator::new(MeanSquaredError::default()), Accumulator::new(plan(&["mean_squared_error"])));
    alone.update(&Targets::new(&[0, 0], &[2, 4])).unwrap();
    planned.update(&Batch::new(&truth, &predicted)).unwrap();
    let as_plan = Accumulator::from_bytes(planned.metric().clone(), &alone.to_bytes()).unwrap();
    let as_metric = Accumulator::from_bytes(MeanSquaredError::default(), &planned.to_bytes()).unwrap();
    assert_eq!(as_plan.compute(), Ok(vec![Value::Number(10.0)]));
    assert_eq!(as_metric.compute().unwrap().values(), [10.0]);
}

#[test]
fn chosen_rows_keep_their_numbers_when_a_formula_refuses_them() {
    let (truth, scores) = (Argument::from(&[0, 0, 1, 1]), Argument::from(&[0.1, 0.2, 0.3, 3.0]));
    let (some, plan) = (
        Batch::of_scores(&truth, &scores).select(&[1, 3]).unwrap(),
        plan(&["roc_auc_score", "expected_calibration_error"]),
    );
    for refusal in [plan.evaluate(&some.batch()).map(drop), Accumulator::new(plan).update(&some.batch())] {
        let message = refusal.unwrap_err().to_string();
        assert!(message.starts_with("y_prob") && message.contains("position 3"), "{message}");
    }
}

#[cfg(feature = "arrow")]
#[test]
fn arrow_columns_are_arguments() {
    use std::sync::Arc;

    use lodestar_metrics::arrow_array::{ArrayRef, Float64Array, StringArray};
    use lodestar_metrics::arrow_schema::{DataType, Field};

    let text = |chunks| Argument::of_arrow("y_true", Field::new("y", DataType::Utf8, true).into(), chunks);
    let chunk = |strings: &[Option<&str>]| Arc::new(StringArray::from(strings.to_vec())) as ArrayRef;
    let predicted = Argument::from(lodestar_metrics::Labels::text(&["a", "b", "b", "b"]));
    let accuracy = |last| {
        let truth = text(vec![chunk(&[Some("a"), Some("b")]), chunk(&[Some("a"), last])])?;
        Spec::named("accuracy_score")?.evaluate(&Batch::new(&truth, &predicted))
    };
    assert_eq!(accuracy(Some("b")), Ok(Value::Number(0.75)));
    assert!(matches!(accuracy(None), Err(Error::Missing { position, .. }) if position.row == 3));
    assert!(matches!(text(vec![Arc::new(Float64Array::from(vec![1.0]))]), Err(Error::InvalidInput { .. })));
}
