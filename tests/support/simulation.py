"""Counts how often `evaluate` keeps its promise, on data sets drawn from a known population.

Each data set is one slice of a single call, and has two models that are equally good.
"""

import warnings
from functools import partial
from typing import NamedTuple

import lodestar_metrics as lm
import numpy as np

ROWS, CLUSTER_ROWS = 200, 10
POPULATION_ROWS = 400_000
DESIGNS = ("sorted", "imbalanced", "clustered")
#: The share of each variance that the rows of a cluster have in common.
SHARED_VARIANCE = 0.3
#: A standard normal value exceeds this with a chance of 5%.
RARE = 1.6449


def values(normal, design):
    """Positive targets. Imbalanced ones are skewed, and their errors heavy-tailed."""
    spread, error = (0.6, 0.3) if design == "imbalanced" else (0.25, 0.12)
    truth = np.exp(spread * normal())
    return truth, lambda: {"y_pred": truth * np.exp(error * normal())}


def two_classes(normal, design):
    truth = (normal() > (RARE if design == "imbalanced" else 0)).astype(int)
    prior = np.log(0.05 / 0.95) if design == "imbalanced" else 0

    def model():
        evidence = 1.5 * (1.5 * (truth - 0.5) + normal())
        return {"y_pred": (evidence > 0).astype(int), "y_score": 1 / (1 + np.exp(-prior - evidence))}

    return truth, model


def four_classes(normal, design):
    truth = np.digitize(normal(), [0, 0.8, RARE] if design == "imbalanced" else [-0.67, 0, 0.67])

    def model():
        odds = np.exp(normal(4) + 1.8 * np.eye(4)[truth])
        return {"y_pred": odds.argmax(axis=1), "y_score": odds / odds.sum(axis=1, keepdims=True)}

    return truth, model


def rankings(normal, design):
    latent = normal(5)
    truth = (latent > (RARE if design == "imbalanced" else 0)).astype(int)
    return truth, lambda: {"y_score": truth + normal(5)}


def named(names, **options):
    suffix = "".join(f", {option}={value}" for option, value in options.items())
    return {name + suffix: partial(getattr(lm, name), **options) for name in names.split()}


METRICS = {
    values: named(
        "mean_squared_error root_mean_squared_error mean_absolute_error median_absolute_error "
        "mean_absolute_percentage_error mean_squared_log_error root_mean_squared_log_error "
        "mean_pinball_loss mean_poisson_deviance mean_gamma_deviance r2_score explained_variance_score "
        "d2_absolute_error_score"
    )
    | named("mean_tweedie_deviance d2_tweedie_score", power=1.5)
    | named("d2_pinball_score", alpha=0.9),
    two_classes: named(
        "accuracy_score zero_one_loss hamming_loss balanced_accuracy_score precision_score recall_score "
        "specificity_score f1_score jaccard_score matthews_corrcoef cohen_kappa_score "
        "class_likelihood_ratios roc_auc_score average_precision_score log_loss d2_log_loss_score "
        "brier_score_loss d2_brier_score"
    )
    | named("fbeta_score", beta=2),
    four_classes: named(
        "top_k_accuracy_score hinge_loss rand_score adjusted_rand_score fowlkes_mallows_score"
    )
    | named("f1_score", average="macro")
    | named("roc_auc_score", multi_class="ovr"),
    rankings: named(
        "dcg_score ndcg_score mean_reciprocal_rank coverage_error label_ranking_average_precision_score "
        "label_ranking_loss"
    ),
}


class Rates(NamedTuple):
    #: The share of data sets that got an interval.
    given: float
    #: The share of those intervals that hold the population's value.
    coverage: float
    #: The share of p-values below 0.05.
    false_positives: float


def draw(kind, design, random, rows):
    """The truth, and the predictions of two models as arguments of `evaluate`."""

    def normal(*width):
        own = random.standard_normal((rows, *width))
        if design != "clustered":
            return own
        shared = random.standard_normal((rows // CLUSTER_ROWS, *width)).repeat(CLUSTER_ROWS, axis=0)
        return np.sqrt(SHARED_VARIANCE) * shared + np.sqrt(1 - SHARED_VARIANCE) * own

    truth, model = kind(normal, design)
    order = np.arange(rows)
    if design == "sorted":
        order = np.lexsort((truth.reshape(rows, -1)[:, 0], order // ROWS))
    a, b = model(), model()
    return truth[order], {role: {"a": a[role][order], "b": b[role][order]} for role in a}


def simulate(kind, design, data_sets, n_resamples, population_rows=POPULATION_ROWS):
    """The rates of each metric on one kind of data."""
    random, metrics = np.random.default_rng(0), METRICS[kind]
    truth, models = draw(kind, design, random, population_rows)
    population = lm.evaluate(truth, **models, metrics=metrics)
    rows = np.arange(data_sets * ROWS)
    truth, models = draw(kind, design, random, len(rows))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lm.UndefinedMetricWarning)
        result = lm.evaluate(
            truth,
            **models,
            metrics=metrics,
            by=rows // ROWS,
            resample_by=rows // CLUSTER_ROWS if design == "clustered" else None,
            n_resamples=n_resamples,
            baseline="a",
        )

    def rates(metric):
        target = population["value"][population["metric"] == metric].mean()
        low, high = (result[end][result["metric"] == metric] for end in ("low", "high"))
        p_values = result.differences["p_value"][result.differences["metric"] == metric]
        given = ~np.isnan(low)
        return Rates(
            given.mean(),
            share((low <= target) & (target <= high), given),
            share(p_values < 0.05, ~np.isnan(p_values)),
        )

    return {metric: rates(metric) for metric in dict.fromkeys(result["metric"])}


def share(hits, among):
    return hits[among].mean() if among.any() else np.nan
