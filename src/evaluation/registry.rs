//! Every metric that has a summary, by its name.

use std::sync::Arc;

use super::any_metric::AnyMetric;
use crate::metrics::metric::Options;

macro_rules! registry {
    ($($family:ident { $($metric:ident),* })*) => {
        /// The metric with its defaults.
        pub fn by_name(name: &str) -> Option<Arc<dyn AnyMetric>> {
            match name {
                $($(crate::metrics::$family::$metric::NAME => Some(Arc::new(<crate::metrics::$family::$metric as Default>::default())),)*)*
                _ => None,
            }
        }
    };
}

registry! {
    agreement {
        AdjustedMutualInfoScore, AdjustedRandScore, CompletenessScore, ContingencyMatrix,
        FowlkesMallowsScore, HomogeneityCompletenessVMeasure, HomogeneityScore, MutualInfoScore,
        NormalizedMutualInfoScore, PairConfusionMatrix, RandScore, VMeasureScore
    }
    classification {
        AccuracyScore, BalancedAccuracyScore, ClassLikelihoodRatios, ClassificationReport, CohenKappaScore,
        ConfusionMatrix, F1Score, FbetaScore, HammingLoss, JaccardScore, MatthewsCorrcoef,
        MultilabelConfusionMatrix, PrecisionRecallFscoreSupport, PrecisionScore, RecallScore,
        SpecificityScore, ZeroOneLoss
    }
    clustering {
        CalinskiHarabaszScore
    }
    curves {
        AveragePrecisionScore, CalibrationCurve, ConfusionMatrixAtThresholds, DetCurve,
        ExpectedCalibrationError, PrecisionRecallCurve, RocAucScore, RocCurve
    }
    probability {
        BrierScoreLoss, D2BrierScore, D2LogLossScore, HingeLoss, LogLoss, TopKAccuracyScore
    }
    ranking {
        CoverageError, DcgScore, LabelRankingAveragePrecisionScore, LabelRankingLoss, MeanReciprocalRank,
        NdcgScore
    }
    regression {
        D2AbsoluteErrorScore, D2PinballScore, D2TweedieScore, ExplainedVarianceScore, MaxError,
        MeanAbsoluteError, MeanAbsolutePercentageError, MeanGammaDeviance, MeanPinballLoss,
        MeanPoissonDeviance, MeanSquaredError, MeanSquaredLogError, MeanTweedieDeviance,
        MedianAbsoluteError, R2Score, RootMeanSquaredError, RootMeanSquaredLogError
    }
}
