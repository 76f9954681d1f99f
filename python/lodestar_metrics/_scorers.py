"""Scorers for scikit-learn's model selection, on this package's functions."""

from collections.abc import Callable
from typing import Any

from ._classification import class_likelihood_ratios
from ._cluster_scorers import ClusterScorer
from ._errors import invalid_parameter
from ._forwarding import needs_scikit_learn
from ._types import Data

_PROBABILITY: dict[str, Any] = {"response_method": "predict_proba"}
_THRESHOLD: dict[str, Any] = {"response_method": ("decision_function", "predict_proba")}


def _likelihood_ratio(y_true: Data, y_pred: Data, *, negative: bool) -> float:
    return float(class_likelihood_ratios(y_true, y_pred, replace_undefined_by=1.0)[negative])


def _table() -> dict[str, tuple[Callable[..., Any], dict[str, Any]]]:
    """Each scorer's function and options. A name that starts with `neg_` negates a loss."""
    import lodestar_metrics as ours

    plain = """
        accuracy adjusted_mutual_info_score adjusted_rand_score balanced_accuracy completeness_score
        d2_absolute_error_score explained_variance fowlkes_mallows_score homogeneity_score matthews_corrcoef
        mutual_info_score normalized_mutual_info_score r2 rand_score v_measure_score neg_max_error
        neg_mean_absolute_error neg_mean_absolute_percentage_error neg_mean_gamma_deviance
        neg_mean_poisson_deviance neg_mean_squared_error neg_mean_squared_log_error neg_median_absolute_error
        neg_root_mean_squared_error neg_root_mean_squared_log_error
        calinski_harabasz neg_davies_bouldin silhouette
    """

    def function(name: str) -> Any:
        stem = name.removeprefix("neg_")
        return getattr(ours, stem, None) or getattr(ours, f"{stem}_score")

    table: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
        "neg_brier_score": (ours.brier_score_loss, _PROBABILITY),
        "positive_likelihood_ratio": (_likelihood_ratio, {"negative": False}),
        "neg_negative_likelihood_ratio": (_likelihood_ratio, {"negative": True}),
    }
    table |= {name: (function(name), {}) for name in plain.split()}
    table |= {
        name: (function(name), _PROBABILITY)
        for name in ("d2_brier_score", "d2_log_loss_score", "neg_log_loss")
    }
    table |= {
        name: (function(name), _THRESHOLD) for name in ("average_precision", "roc_auc", "top_k_accuracy")
    }
    for scheme in ("ovr", "ovo"):
        options = _PROBABILITY | {"multi_class": scheme}
        table[f"roc_auc_{scheme}"] = ours.roc_auc_score, options
        table[f"roc_auc_{scheme}_weighted"] = ours.roc_auc_score, options | {"average": "weighted"}
    for name in ("precision", "recall", "f1", "jaccard"):
        table[name] = function(name), {"average": "binary"}
        for average in ("macro", "micro", "samples", "weighted"):
            table[f"{name}_{average}"] = function(name), {"pos_label": None, "average": average}
    return table


def get_scorer_names() -> list[str]:
    """The names that `get_scorer` knows: scikit-learn's, and three that need no true labels."""
    return sorted(_table())


def get_scorer(scoring: str | Callable[..., float] | None) -> Any:
    """The scorer called `scoring`, for `GridSearchCV` and its kind. Higher is always better.

    "silhouette", "calinski_harabasz" and "neg_davies_bouldin" need no `y`, so that a search can
    choose the number of clusters. They use the estimator's own metric, and count rows labelled -1
    against it. A callable or None is returned as it is. Needs scikit-learn 1.4 or later.
    """
    if scoring is None or callable(scoring):
        return scoring
    if not isinstance(scoring, str) or scoring not in (table := _table()):
        raise invalid_parameter(f"scoring must be one of get_scorer_names(), not {scoring!r}")
    try:
        import sklearn.metrics
    except ModuleNotFoundError as error:
        raise ImportError(needs_scikit_learn("get_scorer")) from error
    if scoring in ("silhouette", "calinski_harabasz", "neg_davies_bouldin"):
        return ClusterScorer(scoring)
    metric, options = table[scoring]
    return sklearn.metrics.make_scorer(metric, greater_is_better=not scoring.startswith("neg_"), **options)
