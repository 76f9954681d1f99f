"""`evaluate` beside the libraries that resample or slice.

Words on the command line select rows. `loop` instead times every metric beside a Python loop over its
plain function, and `stream` measures the memory that 200 million streamed rows take.
"""

import sys
import warnings
from functools import cache, partial

import lodestar_metrics as lm
import numpy as np
import polars as pl
import sklearn.metrics
from catalogue import CATALOGUE
from harness import Contest, best_time, duration, run

MILLION = 1_000_000
ERRORS = ["root_mean_squared_error", "mean_absolute_error", "r2_score", "max_error"]


@cache
def predictions(rows, slices=16, seed=0):
    random = np.random.default_rng(seed)
    label, target = random.integers(2, size=rows), random.standard_normal(rows)
    score = 1 / (1 + np.exp(0.5 - label - random.standard_normal(rows)))
    columns = {"label": label, "score": score, "guess": (score > 0.5).astype(int), "target": target}
    columns |= {"estimate": target + random.standard_normal(rows) / 2}
    return pl.DataFrame(columns | {"slice": random.integers(slices, size=rows)})


def evaluating(frame, metrics, *names, **options):
    return lambda: lm.evaluate(*names, data=frame, metrics=metrics, **options)["value"]


def against_rapidstats(metric, method, target, truth, **prediction):
    from rapidstats import Bootstrap

    frame = predictions(100_000)
    columns = [frame[name].to_numpy() for name in (truth, *prediction.values())]
    # Its Poisson sampling crashes the interpreter in 0.4.2, so this is its default.
    theirs = partial(getattr(Bootstrap(1000, seed=0), method), *columns)
    ours = evaluating(frame, [metric], truth, n_resamples=1000, **prediction)
    return Contest(ours).beside("rapidstats", target, theirs, same_value=False)


def ten_million():
    frame = predictions(10 * MILLION)
    once = partial(sklearn.metrics.r2_score, frame["target"].to_numpy(), frame["estimate"].to_numpy())
    ours = evaluating(frame, ["r2_score"], "target", "estimate", n_resamples=1000)
    return Contest(lambda: ours()[0]).beside("scikit-learn, no interval", 0.5, once)


def against_fairlearn(resamples=5):
    """Its time is in proportion to the resamples and the one plain pass, so the target is scaled."""
    from fairlearn.metrics import MetricFrame

    frame, names = predictions(100_000), ["roc_auc_score", "average_precision_score", "log_loss"]
    theirs = partial(
        MetricFrame,
        metrics={name: getattr(sklearn.metrics, name) for name in names},
        y_true=frame["label"].to_numpy(),
        y_pred=frame["score"].to_numpy(),
        sensitive_features=frame["slice"].to_numpy(),
        n_boot=resamples,
        ci_quantiles=[0.025, 0.975],
    )
    ours = evaluating(frame, names, "label", y_score="score", by="slice", n_resamples=1000)
    peer = f"fairlearn, {resamples} resamples; 2,000x at 1,000 is"
    return Contest(ours).beside(peer, 2000 * (resamples + 1) / 1001, theirs, same_value=False)


def by_slice(work, slices):
    import polarbearings
    import polars_ds

    frame, pair = predictions(5 * MILLION, slices), ("target", "estimate")
    errors = [getattr(polarbearings, name)(*pair) for name in ("rmse", "mae", "r2_score", "max_error")]
    rmse = (pl.col("target") - pl.col("estimate")).pow(2).mean().sqrt()
    ours, peer, target, expressions = {
        "RMSE": (evaluating(frame, ERRORS[:1], *pair, by="slice"), "polars", 2, [rmse]),
        "R2": (
            evaluating(frame, ["r2_score"], *pair, by="slice"),
            "polars-ds",
            4,
            [polars_ds.query_r2(*pair)],
        ),
        "ROC AUC": (
            evaluating(frame, ["roc_auc_score"], "label", y_score="score", by="slice"),
            "polarbearings",
            3,
            [polarbearings.roc_auc("label", "score")],
        ),
        "four errors": (evaluating(frame, ERRORS, *pair, by="slice"), "polarbearings", 5, errors),
    }[work]

    def theirs():
        return frame.group_by("slice").agg(expressions)

    np.testing.assert_allclose(ours(), theirs().sort("slice").drop("slice").to_numpy().ravel(), atol=1e-9)
    return Contest(ours).beside(peer, target, theirs, same_value=False)


CONTESTS = {
    "ROC AUC, 1,000 resamples of 100k rows": lambda: against_rapidstats(
        "roc_auc_score", "roc_auc", 100, "label", y_score="score"
    ),
    "F1, likewise": lambda: against_rapidstats("f1_score", "confusion_matrix", 30, "label", y_pred="guess"),
    "R2, likewise": lambda: against_rapidstats("r2_score", "r2", 30, "target", y_pred="estimate"),
    "R2, 1,000 resamples of 10M rows": ten_million,
    "AUC, average precision, log loss, 16 slices of 100k rows, 1,000 resamples": against_fairlearn,
    **{
        f"{work} of 5M rows in {slices:,} slices": partial(by_slice, work, slices)
        for work in ("RMSE", "R2", "ROC AUC", "four errors")
        for slices in (20, 100_000)
    },
}

#: Rows, slices, resamples, and whether there are weights, string keys and units.
LOOPS = [
    (100, 2, 0, False),
    (100, 2, 200, True),
    (200_000, 10, 0, False),
    (200_000, 10, 0, True),
    (200_000, 2_000, 0, True),
    (20_000, 4, 200, False),
    (20_000, 4, 200, True),
]


def _looping(function, arguments, weights, keys, units, resamples):
    """What a user writes without `evaluate`: all rows and each slice, then each resample of those."""
    random = np.random.default_rng(0)

    def score(rows):
        options = {} if weights is None else {"sample_weight": weights[rows]}
        try:
            return function(*(argument[rows] for argument in arguments), **options)
        except ValueError:
            return np.nan

    def score_slices(codes, rows):
        order = rows[np.argsort(codes[rows], kind="stable")]
        return score(rows), [
            score(part) for part in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        ]

    codes, everything = np.unique(keys, return_inverse=True)[1], np.arange(len(keys))
    score_slices(codes, everything)
    for _ in range(resamples):
        counts = random.poisson(size=len(keys))[everything if units is None else units]
        score_slices(codes, np.repeat(everything, counts))


def loop():
    warnings.simplefilter("ignore")
    cells, words = [], sys.argv[2:]
    for record in (each for each in CATALOGUE if not words or any(word in each.name for word in words)):
        for make, options in dict(reversed(record.cases)).items():
            for rows, slices, resamples, is_dressed in LOOPS:
                random, function = np.random.default_rng(0), partial(record.function, **options)
                arguments, keys = make(random, rows), random.integers(slices, size=rows)
                weights = random.random(rows) if is_dressed and record.takes_weights else None
                units = random.integers(rows // 2, size=rows) if is_dressed and resamples else None
                keys = keys.astype(str) if is_dressed else keys
                settings = {
                    "by": keys,
                    "sample_weight": weights,
                    "n_resamples": resamples,
                    "resample_by": units,
                }
                ours = partial(lm.evaluate, *arguments, y_score=arguments[1], metrics=[function], **settings)
                try:
                    seconds = best_time(ours, 0.01, 0)[1]
                except ValueError:
                    continue  # A curve, a matrix or a score of clusters.
                few = min(resamples, 4)
                theirs = best_time(
                    partial(_looping, function, arguments, weights, keys, units, few), 0.01, 0
                )[1]
                shape = f"{make.__name__}, {rows:,} rows, {slices:,} slices, {resamples} resamples"
                dress = ", strings and weights" * is_dressed
                cells.append(
                    (theirs * (resamples + 1) / (few + 1) / seconds, record.name, shape + dress, seconds)
                )
    cells.sort()
    print(f"{len(cells)} cells, median {cells[len(cells) // 2][0]:.3g}x. The worst of each shape:\n")
    print("| metric | data | ours | the loop over ours |\n|---|---|--:|--:|")
    shown = []
    for ratio, name, shape, seconds in cells:
        shown.append(shape.partition(", ")[2])
        if shown.count(shown[-1]) <= 4:
            print(f"| {name} | {shape} | {duration(seconds)} | {ratio:.3g}x |")


def stream(rows=200 * MILLION):
    from scale import measured

    batch = predictions(MILLION, 1000).select("target", "estimate", "slice")
    batches = (batch for _ in range(rows // len(batch)))
    _, seconds, peak = measured(
        evaluating(batches, ERRORS[:2], "target", "estimate", by="slice", n_resamples=1000)
    )
    print(f"{rows:,} rows in 1,000 slices: {duration(seconds)}, {peak:.0f} MB beyond a batch (target: 500)")


if __name__ == "__main__":
    {"loop": loop, "stream": stream}.get("".join(sys.argv[1:2]), partial(run, CONTESTS))()
