"""Counts how often `evaluate` keeps its promise, on data sets drawn from a known population.

Each data set is one slice of a call, and has three models: a baseline, one as good and one worse.
"""

import warnings
from functools import partial
from typing import NamedTuple

import lodestar_metrics as lm
import numpy as np

ROWS, CLUSTER_ROWS = 200, 10
POPULATION_ROWS = 2_000_000
#: The data sets of one call share its draws, so several calls are made, each with its own seed.
DATA_SETS_OF_CALL = 250
DESIGNS = ("sorted", "imbalanced", "clustered")
#: The share of each variance that the rows of a cluster have in common.
SHARED_VARIANCE = 0.3
#: A standard normal value exceeds this with a chance of 5%.
RARE = 1.6449
#: The size of each model's noise.
NOISE = {"baseline": 1, "equal": 1, "worse": 1.5}


def values(normal, design):
    """Positive targets. Imbalanced ones are skewed, and their errors heavy-tailed."""
    spread, error = (0.6, 0.3) if design == "imbalanced" else (0.25, 0.12)
    truth = np.exp(spread * normal())
    return truth, lambda noise: {"y_pred": truth * np.exp(noise * error * normal())}


def two_classes(normal, design):
    truth = (normal() > (RARE if design == "imbalanced" else 0)).astype(int)
    prior = np.log(0.05 / 0.95) if design == "imbalanced" else 0

    def model(noise):
        evidence = 1.5 * (1.5 * (truth - 0.5) + noise * normal())
        return {"y_pred": (evidence > 0).astype(int), "y_score": 1 / (1 + np.exp(-prior - evidence))}

    return truth, model


def four_classes(normal, design):
    truth = np.digitize(normal(), [0, 0.8, RARE] if design == "imbalanced" else [-0.67, 0, 0.67])

    def model(noise):
        odds = np.exp(noise * normal(4) + 1.8 * np.eye(4)[truth])
        return {"y_pred": odds.argmax(axis=1), "y_score": odds / odds.sum(axis=1, keepdims=True)}

    return truth, model


def rankings(normal, design):
    latent = normal(5)
    truth = (latent > (RARE if design == "imbalanced" else 0)).astype(int)
    return truth, lambda noise: {"y_score": truth + noise * normal(5)}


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
    | named("precision_score recall_score f1_score", average="macro")
    | named("roc_auc_score", multi_class="ovr"),
    rankings: named(
        "dcg_score ndcg_score mean_reciprocal_rank coverage_error label_ranking_average_precision_score "
        "label_ranking_loss"
    ),
}


class Rate(NamedTuple):
    #: The share of data sets that got an interval.
    given: float
    #: The share of those in which the event happened.
    share: float


class Rates(NamedTuple):
    #: The interval of a score holds the population's.
    coverage: Rate
    #: The interval of the worse model's difference holds the population's, which is not zero.
    difference_coverage: Rate
    #: The equal model's difference has p < 0.05.
    false_positives: Rate


def draw(kind, design, random, rows):
    """The truth, and the predictions of each model as arguments of `evaluate`."""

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
    models = {name: model(noise) for name, noise in NOISE.items()}
    roles = {role: {name: each[role][order] for name, each in models.items()} for role in models["baseline"]}
    return truth[order], roles


def evaluate_data_sets(kind, design, random, data_sets, n_resamples):
    rows = np.arange(data_sets * ROWS)
    truth, models = draw(kind, design, random, len(rows))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lm.UndefinedMetricWarning)
        return lm.evaluate(
            truth,
            **models,
            metrics=METRICS[kind],
            by=rows // ROWS,
            resample_by=rows // CLUSTER_ROWS if design == "clustered" else None,
            n_resamples=n_resamples,
            baseline="baseline",
            random_state=int(random.integers(2**32)),
        )


def column(tables, name, metric, *models):
    return np.hstack(
        [each[name][(each["metric"] == metric) & np.isin(each["model"], models)] for each in tables]
    )


def rate(events, figures):
    given = ~np.isnan(figures)
    return Rate(given.mean(), events[given].mean() if given.any() else np.nan)


def coverage(tables, target, metric, *models):
    low, high = (column(tables, end, metric, *models) for end in ("low", "high"))
    return rate((low <= target) & (target <= high), low)


def simulate(kind, design, data_sets, n_resamples, seed=0, population_rows=POPULATION_ROWS):
    """The rates of each metric on one kind of data."""
    random = np.random.default_rng([seed, DESIGNS.index(design)])
    truth, models = draw(kind, design, random, population_rows)
    population = lm.evaluate(truth, **models, metrics=METRICS[kind])
    scores = [
        evaluate_data_sets(kind, design, random, min(DATA_SETS_OF_CALL, data_sets - done), n_resamples)
        for done in range(0, data_sets, DATA_SETS_OF_CALL)
    ]
    differences = [each.differences for each in scores]

    def rates(metric):
        target = column([population], "value", metric, "baseline", "equal").mean()
        gap = column([population], "value", metric, "worse").item() - target
        p_values = column(differences, "p_value", metric, "equal")
        return Rates(
            coverage(scores, target, metric, "baseline", "equal"),
            coverage(differences, gap, metric, "worse"),
            rate(p_values < 0.05, p_values),
        )

    return {metric: rates(metric) for metric in dict.fromkeys(population["metric"])}
