//! The Rust programs of the first release's manual run unchanged, and the names that it shows keep their paths.

#[allow(unused_imports, reason = "that they resolve is the test")]
mod names {
    use lodestar_metrics::agreement::{
        AdjustedMutualInfoScore, AdjustedRandScore, CompletenessScore, ContingencyMatrix,
        FowlkesMallowsScore, HomogeneityCompletenessVMeasure, HomogeneityScore, MutualInfoScore,
        NormalizedMutualInfoScore, PairConfusionMatrix, RandScore, VMeasureScore, consensus_score,
    };
    use lodestar_metrics::classification::{
        AccuracyScore, BalancedAccuracyScore, ClassLikelihoodRatios, ClassificationReport, CohenKappaScore,
        ConfusionMatrix, F1Score, FbetaScore, HammingLoss, JaccardScore, MatthewsCorrcoef,
        MultilabelConfusionMatrix, PrecisionRecallFscoreSupport, PrecisionScore, RecallScore, ZeroOneLoss,
    };
    use lodestar_metrics::curves::{
        AveragePrecisionScore, CalibrationCurve, ConfusionMatrixAtThresholds, DetCurve, PrecisionRecallCurve,
        RocAucScore, RocCurve, auc, metric_at_thresholds,
    };
    use lodestar_metrics::probability::{
        BrierScoreLoss, D2BrierScore, D2LogLossScore, HingeLoss, LogLoss, TopKAccuracyScore,
    };
    use lodestar_metrics::ranking::{
        CoverageError, DcgScore, LabelRankingAveragePrecisionScore, LabelRankingLoss, MeanReciprocalRank,
        NdcgScore, Rankings,
    };
    use lodestar_metrics::regression::{
        D2AbsoluteErrorScore, D2PinballScore, D2TweedieScore, ExplainedVarianceScore, MaxError,
        MeanAbsoluteError, MeanAbsolutePercentageError, MeanGammaDeviance, MeanPinballLoss,
        MeanPoissonDeviance, MeanSquaredError, MeanSquaredLogError, MeanTweedieDeviance, MedianAbsoluteError,
        R2Score, RootMeanSquaredError, RootMeanSquaredLogError, Targets,
    };
    use lodestar_metrics::{
        Accumulator, CalinskiHarabasz, ClassScores, DaviesBouldin, ExplainedVariance, LabelPairs, Metric, R2,
        Result, Silhouette, calinski_harabasz_score, davies_bouldin_score, pairwise_distances,
        silhouette_estimate, silhouette_report, silhouette_samples, silhouette_score, with_host,
    };
}

mod quickstart {
    //! The crate without Python: `cargo run --example quickstart`.

    use lodestar_metrics::ndarray::array;
    use lodestar_metrics::{Distance, R2, Result, silhouette_report};

    fn main() -> Result<()> {
        let points = array![[0.0, 0.0], [0.1, 0.1], [5.0, 5.0], [5.1, 5.2], [5.0, 4.9]];
        println!("{}", silhouette_report(&points, &[0, 0, 1, 1, 1], Distance::Euclidean, None)?);

        // The documented types take flat row-major values and a count.
        let (truth, predicted) = ([0.5, 1.0, -1.0, 1.0, 7.0, -6.0], [0.0, 2.0, -1.0, 2.0, 8.0, -5.0]);
        println!("R2 of each output: {:.4?}", R2::per_output(&truth, &predicted, 2, None, true)?);
        Ok(())
    }

    #[test]
    fn runs() -> Result<()> {
        main()
    }
}

#[test]
fn the_example_of_the_reference() -> lodestar_metrics::Result<()> {
    use lodestar_metrics::classification::{Average, F1Score};
    use lodestar_metrics::{LabelPairs, Metric};

    let f1 = F1Score(Average::Macro.into()).evaluate(&LabelPairs::new(&[0, 1, 2, 2], &[0, 2, 2, 2]))?;
    assert_eq!(f1.values(), [0.6]);
    Ok(())
}

#[test]
fn these_are_the_manuals_own_lines() {
    let reference = include_str!("manual/docs/reference.md");
    let block = reference.split("```rust").nth(1).unwrap().split("```").next().unwrap();
    for line in block.lines().chain(include_str!("manual/examples/quickstart.rs").lines()) {
        assert!(include_str!("main.rs").contains(line.trim()), "{line}");
    }
}
