//! Every supervised metric as a crate user calls it. Values are scikit-learn's, where it has the metric.

mod checks;
mod numbers;
mod specs;

use checks::Samples::{Equal, Weighted};
use checks::{FLAGS, binary, classes, odds, pairs, ranks, reals};
use lodestar_metrics::agreement::*;
use lodestar_metrics::classification::*;
use lodestar_metrics::curves::*;
use lodestar_metrics::ndarray::{Array2, array};
use lodestar_metrics::probability::*;
use lodestar_metrics::ranking::*;
use lodestar_metrics::regression::*;
use lodestar_metrics::{
    Accumulator, ClassScores, Contingency, Error, LabelPairs, Labels, Metric, SparseRows,
};

#[test]
fn regression() {
    reals(Weighted, R2Score::default(), &[0.8068391867]);
    reals(Weighted, ExplainedVarianceScore::default(), &[0.8166974738]);
    reals(Weighted, MeanSquaredError::default(), &[0.8684210526]);
    reals(Weighted, RootMeanSquaredError::default(), &[0.9318911163]);
    reals(Weighted, MeanAbsoluteError::default(), &[0.7368421053]);
    reals(Weighted, MedianAbsoluteError::default(), &[0.5]);
    reals(Weighted, MeanAbsolutePercentageError::default(), &[0.4078947368]);
    reals(Weighted, MeanSquaredLogError::default(), &[0.0476578518]);
    reals(Weighted, RootMeanSquaredLogError::default(), &[0.2183067836]);
    reals(Weighted, D2AbsoluteErrorScore::default(), &[0.5]);
    reals(Weighted, MeanPoissonDeviance, &[0.2503304808]);
    reals(Weighted, MeanGammaDeviance, &[0.1347261568]);
    reals(
        Weighted,
        MeanPinballLoss::default().alpha(0.25).multioutput(Multioutput::RawValues),
        &[0.4210526316],
    );
    reals(
        Weighted,
        D2PinballScore::default().alpha(0.25).multioutput(Multioutput::RawValues),
        &[0.1794871795],
    );
    reals(Weighted, MeanTweedieDeviance::default().power(1.5), &[0.1683609437]);
    reals(Weighted, D2TweedieScore::default().power(1.5), &[0.825208919]);
    reals(Equal, MaxError, &[2.0]);
}

#[test]
fn agreement() {
    classes(Equal, RandScore, &[0.6666666667]);
    classes(Equal, AdjustedRandScore, &[0.0740740741]);
    classes(Equal, PairConfusionMatrix, &[18.0, 6.0, 4.0, 2.0]);
    classes(Equal, FowlkesMallowsScore, &[0.2886751346]);
    classes(Equal, MutualInfoScore, &[0.5493061443]);
    classes(Equal, NormalizedMutualInfoScore::default(), &[0.5206652464]);
    classes(Equal, AdjustedMutualInfoScore::default(), &[0.0837267838]);
    classes(Equal, HomogeneityScore, &[0.5]);
    classes(Equal, CompletenessScore, &[0.5431123474]);
    classes(Equal, VMeasureScore::default().beta(2.0), &[0.5279385668]);
    classes(Equal, HomogeneityCompletenessVMeasure::default().beta(1.0), &[0.5, 0.5431123474, 0.5206652464]);
    classes(Equal, ContingencyMatrix, &[2.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0]);
}

#[test]
fn classification() {
    classes(Weighted, AccuracyScore::default().normalize(true), &[0.6315789474]);
    classes(Weighted, ZeroOneLoss::default().normalize(true), &[0.3684210526]);
    classes(Weighted, HammingLoss, &[0.3684210526]);
    classes(Weighted, BalancedAccuracyScore::default(), &[0.6833333333]);
    classes(Weighted, ConfusionMatrix::default(), &[3.0, 0.0, 0.0, 0.0, 2.0, 0.5, 3.0, 0.0, 1.0]);
    classes(
        Weighted,
        MultilabelConfusionMatrix::default(),
        &[3.5, 3.0, 0.0, 3.0, 7.0, 0.0, 0.5, 2.0, 5.0, 0.5, 3.0, 1.0],
    );
    classes(Weighted, MatthewsCorrcoef, &[0.5261522196]);
    classes(Weighted, PrecisionScore(Average::Macro.into()), &[0.7222222222]);
    classes(Weighted, RecallScore(Average::Macro.into()), &[0.6833333333]);
    classes(Weighted, SpecificityScore(Average::Macro.into()), &[(3.5 / 6.5 + 1.0 + 5.0 / 5.5) / 3.0]);
    classes(Weighted, F1Score(Average::Macro.into()), &[0.6397306397]);
    classes(Weighted, JaccardScore(Average::Macro.into()), &[0.5074074074]);
    classes(Weighted, FbetaScore::default().beta(2.0).averaging(Average::Macro.into()), &[0.6507936508]);
    classes(
        Weighted,
        PrecisionRecallFscoreSupport::default().beta(1.0).averaging(Average::None.into()),
        &[0.5, 1.0, 0.6666666667, 1.0, 0.8, 0.25, 0.6666666667, 0.8888888889, 0.3636363636, 3.0, 2.5, 4.0],
    );
    classes(
        Weighted,
        CohenKappaScore::default().weights(KappaWeights::Linear).replace_undefined_by(0.0),
        &[0.3119777159],
    );
    let report = ClassificationReport::default().digits(2).zero_division(ZeroDivision::Zero);
    classes(Weighted, report, &[0.6666666667, 0.8888888889, 0.3636363636]);
    let ratios = ClassLikelihoodRatios::default();
    pairs(Weighted, [&FLAGS, &[0, 1, 0, 1, 1, 0]], ratios, &[3.6363636364, 0.1212121212]);
}

#[test]
fn scores_of_each_class() {
    odds(LogLoss::default().normalize(true), &[1.0880588717]);
    odds(D2LogLossScore::default(), &[-0.00790094]);
    odds(BrierScoreLoss::default(), &[0.6552631579]);
    odds(D2BrierScore::default(), &[-0.0023305085]);
    odds(HingeLoss::default(), &[1.0315789474]);
    odds(TopKAccuracyScore::default().k(2).normalize(true), &[0.6315789474]);
    odds(RocAucScore::default().average(Average::Macro).multi_class(MultiClass::OneVsRest), &[0.6238483738]);
}

#[test]
fn curves() {
    binary(
        Weighted,
        AveragePrecisionScore::default().average(Average::Macro).pos_label(1.into()),
        &[0.9679144385],
    );
    binary(
        Weighted,
        RocCurve::default(),
        &[
            0.0,
            0.0,
            0.0,
            0.25,
            0.75,
            1.0,
            0.0,
            0.5454545455,
            0.9090909091,
            0.9090909091,
            1.0,
            1.0,
            f64::INFINITY,
            0.9,
            0.8,
            0.5,
            0.4,
            0.1,
        ],
    );
    binary(
        Weighted,
        PrecisionRecallCurve::default(),
        &[
            0.5789473684,
            0.6470588235,
            0.8333333333,
            1.0,
            1.0,
            1.0,
            1.0,
            1.0,
            0.9090909091,
            0.9090909091,
            0.5454545455,
            0.0,
            0.1,
            0.4,
            0.5,
            0.8,
            0.9,
        ],
    );
    binary(Weighted, DetCurve::default(), &[0.75, 0.25, 0.0, 0.0, 0.0909090909, 0.0909090909, 0.4, 0.5, 0.8]);
    binary(
        Weighted,
        ConfusionMatrixAtThresholds::default(),
        &[
            4.0, 4.0, 3.0, 1.0, 0.0, 0.0, 0.0, 1.0, 3.0, 4.0, 2.5, 0.5, 0.5, 0.0, 0.0, 3.0, 5.0, 5.0, 5.5,
            5.5, 0.9, 0.8, 0.5, 0.4, 0.1,
        ],
    );
    binary(
        Equal,
        CalibrationCurve::default().n_bins(2).strategy(BinStrategy::Uniform),
        &[0.25, 1.0, 0.35, 0.85],
    );
    binary(Equal, ExpectedCalibrationError::default().n_bins(2), &[(0.4 + 0.3) / 6.0]);
}

#[test]
fn ranking() {
    ranks(DcgScore::default().log_base(2.0).ignore_ties(false), &[1.1340756857]);
    ranks(NdcgScore::default(), &[0.8073390304]);
    ranks(CoverageError, &[2.3684210526]);
    ranks(LabelRankingAveragePrecisionScore, &[0.7368421053]);
    ranks(LabelRankingLoss, &[0.4210526316]);
    ranks(MeanReciprocalRank, &[0.7543859649]);
}

#[test]
fn functions_without_a_summary() {
    assert_eq!(auc(&[0.0, 0.5, 1.0], &[0, 1, 1]), Ok(0.75));
    assert!(auc(&[0, 2, 1], &[0, 1, 1]).is_err());

    let count = |predicted: &[bool]| Ok::<_, Error>(predicted.iter().filter(|&&flag| flag).count());
    let counts = metric_at_thresholds(&ClassScores::new(&[0, 1, 1], &[0.2, 0.7, 0.2]), count);
    assert_eq!(counts, Ok((vec![1, 3], vec![0.7, 0.2])));

    let eye = Array2::<u8>::eye(2);
    let biclusters = || Biclusters { rows: (&eye).into(), columns: (&eye).into() };
    assert_eq!(consensus_score(biclusters(), biclusters()), Ok(1.0));
    assert_eq!(consensus_from_similarities(&array![[0.0, 0.5], [1.0, 0.25]]), Ok(0.75));
    let information = MutualInfoScore.finish(&Contingency::from_counts(&eye).unwrap()).unwrap();
    assert!((information - std::f64::consts::LN_2).abs() < 1e-15);
}

#[test]
fn matrices_strings_and_sparse_rows() {
    let (truth, predicted) = (array![[1, 2, 3], [10, 20, 30]], array![[1, 2, 6], [10, 20, 30]]);
    let each = MeanAbsoluteError::default().multioutput(Multioutput::RawValues);
    assert_eq!(each.evaluate(&Targets::new(truth.t(), predicted.t())), Ok(Score::Each(vec![1.0, 0.0])));

    let words = LabelPairs::new(
        Labels::text(&["a", "b"]),
        Labels::categorical(&[1, 1], vec!["a".into(), "b".into()]),
    );
    assert_eq!(ConfusionMatrix::default().evaluate(&words), Ok(Counts::Whole(array![[0, 1], [0, 1]])));

    let (sparse, dense) =
        (SparseRows::new(&[0, 1, 2], &[0, 1], &[1.0; 2], 2).unwrap(), array![[1, 0], [1, 1]]);
    assert_eq!(HammingLoss.evaluate(&LabelPairs::new(sparse, &dense)), Ok(0.25));
}

#[test]
fn errors_say_what_is_wrong() {
    let (pair, none): (_, &[f64]) = (Targets::new(&[1.0, 2.0], &[1.0, 0.0]), &[]);
    assert!(matches!(MaxError.evaluate(&Targets::new(none, none)), Err(Error::Empty { argument: "y_true" })));
    assert!(matches!(R2Score::default().evaluate(&pair.weighted(&[1, -1])), Err(Error::ZeroWeight { .. })));
    assert!(matches!(
        MeanTweedieDeviance::default().power(0.5).evaluate(&pair),
        Err(Error::InvalidParameter { name: "power", .. })
    ));
    assert!(
        matches!(MeanPoissonDeviance.evaluate(&pair), Err(Error::OutOfDomain { argument: "y_pred", position, .. }) if position.row == 1)
    );
    assert!(matches!(
        BrierScoreLoss::default().evaluate(&ClassScores::new(&[0, 1], &[0.5, 1.5])),
        Err(Error::OutOfDomain { .. })
    ));
    assert!(matches!(
        F1Score::default().evaluate(&LabelPairs::new(&[0, 1, 2], &[0, 1, 2])),
        Err(Error::InvalidInput { argument: "average", .. })
    ));
}

#[test]
fn accumulators_refuse_other_metrics_and_options() {
    let mut poisson = Accumulator::new(MeanTweedieDeviance::default().power(1.0));
    poisson.update(&Targets::new(&[0], &[2])).unwrap();
    assert!(poisson.merge(Accumulator::new(MeanTweedieDeviance::default().power(2.0))).is_err());
    assert!(matches!(
        Accumulator::from_bytes(MeanGammaDeviance, &poisson.to_bytes()),
        Err(Error::BadState { .. })
    ));
    assert_eq!(poisson.compute(), Ok(4.0));
    poisson.reset();
    assert!(matches!(poisson.compute(), Err(Error::Empty { .. })));
}

#[test]
fn an_empty_batch_of_weights_leaves_counts_whole() {
    let (mut matrix, none): (_, &[f64]) = (Accumulator::new(ConfusionMatrix::default()), &[]);
    matrix.update(&LabelPairs::new(&[0, 1], &[0, 1])).unwrap();
    matrix.update(&LabelPairs::new(none, none).weighted(none)).unwrap();
    assert_eq!(matrix.compute(), Ok(Counts::Whole(Array2::eye(2))));
}

#[test]
fn a_table_of_counts_keeps_its_empty_rows_and_columns() {
    for counts in [array![[1, 0], [0, 0], [0, 1]], array![[0, 0, 0], [0, 2, 0], [3, 0, 0], [0, 0, 0]]] {
        let table = ContingencyMatrix.finish(&Contingency::from_counts(&counts).unwrap()).unwrap();
        assert_eq!(table.to_dense(), Ok(counts));
    }
}
