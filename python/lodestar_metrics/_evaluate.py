"""Many metrics of several models, by slice, with intervals."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from itertools import chain
from numbers import Integral
from operator import itemgetter
from typing import Any

import numpy as np

from . import _core, _sources
from ._callables import Callables
from ._errors import invalid_parameter
from ._evaluation import Evaluation
from ._metric import by_title, named
from ._progress import progress_bar
from ._types import Data, Design, Integer, Real

_RESULT_COLUMNS = ("model", "metric", "n", "value", "low", "high", "standard_error", "p_value")


def _models(y_pred: Any, y_score: Any, data: Any) -> dict[Any, list[Any]]:
    """Each model's wanted prediction and scores."""
    given = [y_pred, y_score]
    are_named = {isinstance(each, Mapping) for each in given if each is not None}
    if len(are_named) != 1:
        raise invalid_parameter(
            "give y_pred or y_score or both: each one prediction, or each a dict of models"
        )
    if False in are_named:
        pairs = {
            y_pred if isinstance(y_pred, str) else y_score if isinstance(y_score, str) else "model": given
        }
    else:
        y_pred, y_score = y_pred or {}, y_score or {}
        pairs = {name: [y_pred.get(name), y_score.get(name)] for name in {**y_pred, **y_score}}
    if not pairs:
        raise invalid_parameter("y_pred and y_score hold no model")
    for pair in pairs.values():
        pair[:] = _sources.wanted(pair[0], "y_pred", data), _sources.wanted(pair[1], "y_score", data)
    return pairs


def _spec(metric: Any) -> Any:
    if ours := named(metric):
        return ours.split()[0]
    if not callable(metric):
        raise invalid_parameter(
            f"metrics must be this package's functions, their names or callables, not {metric!r}"
        )
    return None


def _key_names(keys: list[tuple[Any, Any]]) -> list[Any]:
    names: list[Any] = []
    unnamed = 0
    for name, _ in keys:
        if name is None:
            unnamed += 1
            name = "group" if unnamed == 1 else f"group_{unnamed}"
        if name in _RESULT_COLUMNS or name in names:
            raise invalid_parameter(
                f"by has a key named {name!r}, as another column of the result is; rename it in a dict"
            )
        names.append(name)
    return names


def _seed(random_state: Any) -> int:
    if isinstance(random_state, (int, Integral)) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if random_state is not None and not isinstance(random_state, np.random.Generator | np.random.RandomState):
        raise invalid_parameter(
            f"random_state must be a 64-bit seed, a numpy generator or None, not {random_state!r}"
        )
    return int.from_bytes((random_state or np.random.default_rng()).bytes(8))


def _table(
    results: list[Any],
    key_names: list[Any],
    models: list[Any],
    confidence: float | None,
    baseline: Any,
    is_difference: bool = False,
) -> Evaluation:
    """`results` are the core's for the slices, if there are any, and for all rows."""
    keys, sizes, *figures = results[0]
    model_numbers, titles, numbers = figures[is_difference]
    columns, entries = {}, len(titles)
    for at, name in enumerate(key_names):
        columns[name] = keys[at].repeat(entries)
    for name, names in ("model", map(models.__getitem__, model_numbers)), ("metric", titles):
        columns[name] = np.fromiter(names, object, entries)[None].repeat(len(sizes), 0).ravel()
    columns["n"] = sizes.repeat(entries)
    about = (models, confidence, baseline)
    is_compared = baseline is not None and not is_difference
    return Evaluation(
        columns | numbers,
        key_names,
        confidence=confidence,
        baseline=baseline,
        is_difference=is_difference,
        overall=partial(_table, results[1:], [], *about, is_difference) if key_names else None,
        differences=partial(_table, results, key_names, *about, True) if is_compared else None,
    )


def _check_inputs(
    titled: dict[Any, Any], inputs: list[Any], models: dict[Any, list[Any]], is_weighted: bool
) -> None:
    for title, taken in zip(titled, inputs, strict=True):
        if taken is None:
            continue
        takes_scores, takes_weights = taken
        for name, model in models.items():
            if model[takes_scores] is None:
                whose = f" for the model {name!r}" if len(models) > 1 else ""
                raise invalid_parameter(
                    f"{title} needs {'y_score' if takes_scores else 'y_pred'}, which is missing{whose}"
                )
        if is_weighted and not takes_weights:
            raise invalid_parameter(f"{title} takes no sample_weight")


def evaluate(
    y_true: Data,
    y_pred: Data = None,
    *,
    y_score: Data = None,
    metrics: Any,
    data: Any = None,
    by: Any = None,
    sample_weight: Data = None,
    missing: str = "raise",
    n_resamples: Integer = 0,
    confidence: Real = 0.95,
    resample_by: Any = None,
    baseline: Any = None,
    random_state: Any = 0,
    progress: bool = False,
) -> Evaluation:
    """Each metric of each model on each slice of the rows, as a table to print, plot or convert.

    Args:
        y_true: The truth.
        y_pred: Predicted labels or values, or a dict of them by model.
        y_score: Scores or probabilities, or a dict of them by model.
        metrics: A list of this package's functions, their names or `functools.partial` of them, or a
            dict of those by title. Any other `f(y_true, y_pred)` is called in a Python loop.
        data: A pandas, polars, pyarrow or Dask frame, or a stream. A string in another argument then
            names a column, and a list of strings several.
        by: The key of the slices: a column, a frame or list of them, or a dict of them by name.
        sample_weight: A weight for each row.
        missing: "raise", or "omit" to leave out a row whose truth, weight or any prediction is missing.
        n_resamples: How many resamples give the intervals. 1,000 is enough; 0 gives none.
        confidence: The level of the intervals.
        resample_by: A key, such as a patient or a day, whose rows are drawn together.
        baseline: The model that the others are compared with, in `differences`.
        random_state: The seed of the resamples, which all metrics, models and slices share.
        progress: Whether to show a tqdm bar.
    """
    titled = by_title(metrics if isinstance(metrics, (list, tuple, Mapping)) else [metrics])
    models, keys = _models(y_pred, y_score, data), _sources.keys(by, "by", data)
    key_names, units = _key_names(keys), _sources.keys(resample_by, "resample_by", data)
    if missing not in ("raise", "omit"):
        raise invalid_parameter(f"missing must be 'raise' or 'omit', not {missing!r}")
    if baseline is not None and baseline not in list(models):
        raise invalid_parameter(f"baseline must be one of the models {list(models)}, not {baseline!r}")
    if baseline is not None and len(models) == 1:
        raise invalid_parameter(f"baseline needs another model to compare with {baseline!r}")
    design = Design(
        [(str(title), _spec(metric)) for title, metric in titled.items()],
        len(models),
        None if baseline is None else list(models).index(baseline),
        len(keys),
        missing == "omit",
        n_resamples,
        confidence,
        _seed(random_state),
    )
    evaluator = _core.Evaluator(design)
    inputs = evaluator.inputs()
    _check_inputs(titled, inputs, models, sample_weight is not None)
    columns = [_sources.wanted(y_true, "y_true", data), _sources.wanted(sample_weight, "sample_weight", data)]
    columns += chain(*models.values(), map(itemgetter(1), keys + units))
    callables = Callables(list(titled.values()), list(models.values()), inputs) if None in inputs else None
    with progress_bar("evaluate") if progress else nullcontext() as show:
        if _core.is_lazy(data) or any(map(_core.is_lazy, columns)):
            _sources.check_known(columns, data)
            lazy = [_sources.taken(column, data) for column in columns]
            dask = import_module("._dask.evaluate", __package__)
            batches, evaluator = (
                (dask.gathered(lazy), evaluator) if callables else ([], dask.summary(design, lazy))
            )
        else:
            batches = [columns] if data is None else _sources.batches(columns, data)
        rows = 0
        for batch in batches:
            evaluator.update(batch)
            if callables:
                callables.keep(batch)
            if show:
                show(0.0, rows := rows + _sources.length(batch[0]))
        results = evaluator.finish(callables, show)
    return _table(results, key_names, list(models), float(confidence) if n_resamples else None, baseline)
