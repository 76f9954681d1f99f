//! Every metric that has a summary, by its Python name.
//!
//! Fields are evaluated as written, which must be the order of the Python signature.

use pyo3::prelude::*;

use crate::metrics::agreement::*;
use crate::metrics::classification::*;
use crate::metrics::clustering::{CalinskiHarabaszScore, Clustering};
use crate::metrics::curves::*;
use crate::metrics::probability::*;
use crate::metrics::ranking::*;
use crate::metrics::regression::*;
use crate::python::api::metric::{AnyMetric, presenting, reading};
use crate::python::input::arguments::{
    Clusterings, Margins, Predictions, Probabilities, Proportions, Ratings, Scores,
};
use crate::python::options::Options;
use crate::python::output::{Output, contingency_matrix, report_as_dict};
use crate::runtime::error::Error;

/// One arm for each name, grouped by the kind of batch that the metrics read.
macro_rules! by_name {
    ($name:expr; $($batch:ty { $($key:literal => $metric:expr,)* })* else { $($other:tt)* }) => {
        match $name {
            $($($key => reading::<$batch, _>($metric),)*)*
            $($other)*
        }
    };
}

pub fn metric(name: &str, next: &mut Options<'_, '_>) -> PyResult<Box<dyn AnyMetric>> {
    Ok(by_name! {
        name;
        Clustering {
            "calinski_harabasz_score" => CalinskiHarabaszScore,
        }
        Targets {
            "r2_score" => R2Score { multioutput: next.multioutput()?, force_finite: next.flag("force_finite")? },
            "explained_variance_score" => ExplainedVarianceScore {
                multioutput: next.multioutput()?,
                force_finite: next.flag("force_finite")?,
            },
            "mean_squared_error" => MeanSquaredError { multioutput: next.multioutput()? },
            "root_mean_squared_error" => RootMeanSquaredError { multioutput: next.multioutput()? },
            "mean_absolute_error" => MeanAbsoluteError { multioutput: next.multioutput()? },
            "median_absolute_error" => MedianAbsoluteError { multioutput: next.multioutput()? },
            "mean_absolute_percentage_error" => MeanAbsolutePercentageError { multioutput: next.multioutput()? },
            "mean_squared_log_error" => MeanSquaredLogError { multioutput: next.multioutput()? },
            "root_mean_squared_log_error" => RootMeanSquaredLogError { multioutput: next.multioutput()? },
            "max_error" => MaxError,
            "mean_pinball_loss" => MeanPinballLoss { alpha: next.real("alpha")?, multioutput: next.multioutput()? },
            "mean_tweedie_deviance" => MeanTweedieDeviance { power: next.real("power")? },
            "mean_poisson_deviance" => MeanPoissonDeviance,
            "mean_gamma_deviance" => MeanGammaDeviance,
            "d2_tweedie_score" => D2TweedieScore { power: next.real("power")? },
            "d2_pinball_score" => D2PinballScore { alpha: next.real("alpha")?, multioutput: next.multioutput()? },
            "d2_absolute_error_score" => D2AbsoluteErrorScore { multioutput: next.multioutput()? },
        }
        Clusterings {
            "rand_score" => RandScore,
            "adjusted_rand_score" => AdjustedRandScore,
            "pair_confusion_matrix" => PairConfusionMatrix,
            "fowlkes_mallows_score" => FowlkesMallowsScore,
            "mutual_info_score" => MutualInfoScore,
            "normalized_mutual_info_score" => NormalizedMutualInfoScore { average_method: next.average_method()? },
            "adjusted_mutual_info_score" => AdjustedMutualInfoScore { average_method: next.average_method()? },
            "homogeneity_score" => HomogeneityScore,
            "completeness_score" => CompletenessScore,
            "v_measure_score" => VMeasureScore { beta: next.real("beta")? },
            "homogeneity_completeness_v_measure" => HomogeneityCompletenessVMeasure { beta: next.real("beta")? },
        }
        Predictions {
            "accuracy_score" => AccuracyScore { normalize: next.flag("normalize")? },
            "balanced_accuracy_score" => BalancedAccuracyScore { adjusted: next.flag("adjusted")? },
            "zero_one_loss" => ZeroOneLoss { normalize: next.flag("normalize")? },
            "hamming_loss" => HammingLoss,
            "matthews_corrcoef" => MatthewsCorrcoef,
            "precision_score" => PrecisionScore(next.averaging()?),
            "recall_score" => RecallScore(next.averaging()?),
            "f1_score" => F1Score(next.averaging()?),
            "jaccard_score" => JaccardScore(next.averaging()?),
            "fbeta_score" => FbetaScore { beta: next.real("beta")?, averaging: next.averaging()? },
            "precision_recall_fscore_support" => next.precision_recall_fscore_support()?,
            "confusion_matrix" => ConfusionMatrix { labels: next.labels()?, normalize: next.normalize()? },
            "multilabel_confusion_matrix" => MultilabelConfusionMatrix {
                labels: next.labels()?,
                samplewise: next.flag("samplewise")?,
            },
            "class_likelihood_ratios" => ClassLikelihoodRatios {
                labels: next.labels()?,
                replace_undefined_by: next.likelihood_replacements()?,
            },
        }
        Ratings {
            "cohen_kappa_score" => CohenKappaScore {
                labels: next.labels()?,
                weights: next.kappa_weights()?,
                replace_undefined_by: next.real("replace_undefined_by")?,
            },
        }
        Probabilities {
            "log_loss" => LogLoss { normalize: next.flag("normalize")?, labels: next.labels()? },
            "d2_log_loss_score" => D2LogLossScore { labels: next.labels()? },
            "brier_score_loss" => BrierScoreLoss {
                pos_label: next.pos_label()?,
                labels: next.labels()?,
                scale_by_half: next.scale_by_half()?,
            },
            "d2_brier_score" => D2BrierScore { pos_label: next.pos_label()?, labels: next.labels()? },
        }
        Margins {
            "hinge_loss" => HingeLoss { labels: next.labels()? },
        }
        Proportions {
            "calibration_curve" => CalibrationCurve {
                pos_label: next.pos_label()?,
                n_bins: next.count("n_bins")?,
                strategy: next.strategy()?,
            },
        }
        Scores {
            "top_k_accuracy_score" => TopKAccuracyScore {
                k: next.count("k")?,
                normalize: next.flag("normalize")?,
                labels: next.labels()?,
            },
            "roc_auc_score" => RocAucScore {
                average: next.average()?,
                max_fpr: next.optional(|next| next.real("max_fpr"))?,
                multi_class: next.multi_class()?,
                labels: next.labels()?,
            },
            "average_precision_score" => AveragePrecisionScore {
                average: next.average()?,
                pos_label: next.label("pos_label")?,
            },
            "roc_curve" => RocCurve { pos_label: next.pos_label()?, drop_intermediate: next.flag("drop_intermediate")? },
            "det_curve" => DetCurve { pos_label: next.pos_label()?, drop_intermediate: next.flag("drop_intermediate")? },
            "precision_recall_curve" => PrecisionRecallCurve {
                pos_label: next.pos_label()?,
                drop_intermediate: next.flag("drop_intermediate")?,
            },
            "confusion_matrix_at_thresholds" => ConfusionMatrixAtThresholds { pos_label: next.pos_label()? },
        }
        Rankings {
            "dcg_score" => DcgScore {
                k: next.optional(|next| next.count("k"))?,
                log_base: next.real("log_base")?,
                ignore_ties: next.flag("ignore_ties")?,
            },
            "ndcg_score" => NdcgScore { k: next.optional(|next| next.count("k"))?, ignore_ties: next.flag("ignore_ties")? },
            "mean_reciprocal_rank" => MeanReciprocalRank,
            "coverage_error" => CoverageError,
            "label_ranking_average_precision_score" => LabelRankingAveragePrecisionScore,
            "label_ranking_loss" => LabelRankingLoss,
        }
        else {
            "contingency_matrix" => {
                let (eps, sparse) = (next.optional(|next| next.real("eps"))?, next.flag("sparse")?);
                if let Some(eps) = eps.filter(|eps| sparse || !(0.0..f64::INFINITY).contains(eps)) {
                    return Err(Error::parameter("eps", "finite and at least 0, or None if sparse", eps).into());
                }
                let dtype = next.take()?.unbind();
                presenting::<Clusterings, _>(ContingencyMatrix, move |counts, py| {
                    contingency_matrix(counts, eps, sparse, dtype.bind(py))
                })

            }
            "classification_report" => {
                let (labels, target_names, digits) = (next.labels()?, next.optional(Options::names)?, next.digits()?);
                let as_dict = next.flag("output_dict")?;
                let metric = ClassificationReport { labels, target_names, digits, zero_division: next.zero_division()? };
                presenting::<Predictions, _>(metric, if as_dict { report_as_dict } else { Output::into_python })
            }
            _ => return Err(Error::parameter("metric", "one that can be computed batch by batch", name).into()),
        }
    })
}
