"""Many metrics of several models, by slice, with intervals."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from . import _core, _sources
from ._errors import invalid_parameter
from ._evaluation import Evaluation
from ._metric import by_title, named
from ._types import Array, Data, Integer, Real

_RESULT_COLUMNS = ("model", "metric", "n", "value", "low", "high", "standard_error", "p_value")
_SCORE_NAMES = ("y_score", "y_proba", "y_prob", "pred_decision")


class Design(NamedTuple):
    """The fields of the crate's `Design`. A callable's metric has no name and options."""

    metrics: list[tuple[str, Any]]
    models: int
    baseline: int | None
    keys: int
    omit_missing: bool
    resamples: Any
    confidence: Any
    seed: int

    def update(self, evaluator: _core.Evaluator, columns: list[Data]) -> None:
        """`columns` are the truth, the weights, each model's prediction and scores, the keys and units."""
        truth, weights, *rest = columns
        models, keys = rest[: 2 * self.models], rest[2 * self.models :]
        pairs = list(zip(models[::2], models[1::2], strict=True))
        evaluator.update(truth, pairs, weights, keys[: self.keys], keys[self.keys :])


def _models(y_pred: Any, y_score: Any, data: Any) -> dict[Any, list[Any]]:
    """Each model's wanted prediction and scores."""
    given = {"y_pred": y_pred, "y_score": y_score}
    are_named = [isinstance(each, Mapping) for each in given.values() if each is not None]
    if not are_named or any(are_named) != all(are_named):
        raise invalid_parameter(
            "give y_pred or y_score or both: each one prediction, or each a dict of models"
        )
    if not all(are_named):
        name = next((each for each in given.values() if isinstance(each, str)), "model")
        given = {argument: {name: each} for argument, each in given.items()}
    names = dict.fromkeys(name for models in given.values() for name in models or ())
    if not names:
        raise invalid_parameter("y_pred and y_score hold no model")
    return {
        name: [_sources.wanted((each or {}).get(name), key, data) for key, each in given.items()]
        for name in names
    }


def _spec(metric: Any) -> Any:
    if ours := named(metric):
        return ours.split()[0]
    if not callable(metric):
        raise invalid_parameter(
            f"metrics must be this package's functions, their names or callables, not {metric!r}"
        )
    return None


def _takes_scores(function: Callable[..., Any], model: list[Any]) -> bool:
    """Whether a callable gets a model's scores: if it has nothing else, or the callable names them."""
    import inspect

    if model[0] is None or model[1] is None:
        return model[0] is None
    try:
        return not set(_SCORE_NAMES).isdisjoint(list(inspect.signature(function).parameters)[1:2])
    except (TypeError, ValueError):
        return False


def _key_names(keys: list[tuple[Any, Any]]) -> list[Any]:
    unnamed = iter(["group", *(f"group_{number}" for number in range(2, len(keys) + 1))])
    names = [next(unnamed) if name is None else name for name, _ in keys]
    for name in names:
        if name in _RESULT_COLUMNS or names.count(name) > 1:
            raise invalid_parameter(
                f"by has a key named {name!r}, as another column of the result is; rename it in a dict"
            )
    return names


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if random_state is not None and not isinstance(random_state, np.random.Generator | np.random.RandomState):
        raise invalid_parameter(
            f"random_state must be a 64-bit seed, a numpy generator or None, not {random_state!r}"
        )
    return int.from_bytes((random_state or np.random.default_rng()).bytes(8))


@contextmanager
def _progress(wanted: bool) -> Iterator[Callable[..., None] | None]:
    """A function that shows the fraction done or, while a stream is read, its rows so far."""
    if not wanted:
        yield None
        return
    from tqdm.auto import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"
    with tqdm(total=1.0, desc="evaluate", bar_format=layout, smoothing=0, miniters=0) as bar:

        def show(fraction: float, rows: int | None = None) -> None:
            bar.n = fraction
            bar.set_description_str(bar.desc if rows is None else f"evaluate, {rows:,} rows")

        yield show
        show(1.0)


class _Callables:
    """Calls the metrics that are not ours on chosen rows."""

    def __init__(self, metrics: list[Any], models: list[list[Any]], own: list[int]) -> None:
        self.metrics, self.parts, self.seen = metrics, list[list[Any]](), set[tuple[int, int]]()
        self.sides = {
            (at, index): _takes_scores(metrics[at], model) for at in own for index, model in enumerate(models)
        }
        self.width = 2 + 2 * len(models) if own else 0

    def keep(self, batch: list[Data]) -> None:
        self.parts.append(
            [None if column is None else _sources.as_array(column) for column in batch[: self.width]]
        )

    def __call__(self, metric: int, model: int, rows: Array) -> Any:
        if len(self.parts) > 1:
            self.parts = [
                [None if each[0] is None else np.concatenate(each) for each in zip(*self.parts, strict=True)]
            ]
        truth, weights, *predictions = self.parts[0]
        arguments = [
            _sources.selected(each, rows)
            for each in (truth, predictions[2 * model + self.sides[metric, model]])
        ]
        options = {} if weights is None else {"sample_weight": _sources.selected(weights, rows)}
        # The first call is on all rows, where errors and warnings are the caller's to see.
        if (metric, model) not in self.seen:
            self.seen.add((metric, model))
            return self._numbers(self.metrics[metric](*arguments, **options))
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._numbers(self.metrics[metric](*arguments, **options))
        except (ValueError, ArithmeticError) as error:
            return str(error)

    @staticmethod
    def _numbers(value: Any) -> Any:
        try:
            if (array := np.asarray(value, float)).ndim <= 1 and value is not None:
                return array.tolist()
        except (TypeError, ValueError):
            pass
        raise invalid_parameter(f"a metric must give a number, or one for each class, not {value!r:.80}")


def _tables(results: Any, key_names: list[Any], models: list[Any], **about: Any) -> Evaluation:
    keys, sizes, scores, gaps = results

    def columns(part: tuple[list[tuple[int, str]], list[Array]], count: int) -> dict[Any, Array]:
        entries, figures = part
        by_slice = zip([*key_names, "n"], [*keys, sizes], strict=True)
        *repeated, sized = ((name, column.repeat(len(entries))) for name, column in by_slice)
        names = [(models[model] for model, _ in entries), (title for _, title in entries)]
        tiled = [np.fromiter(each, object)[None].repeat(len(sizes), 0).ravel() for each in names]
        named = zip(_RESULT_COLUMNS[3:], figures[: count if about["confidence"] else 1], strict=False)
        return dict([*repeated, *zip(_RESULT_COLUMNS, tiled, strict=False), sized, *named])

    overall, differences = about.pop("overall", None), None
    if about.pop("is_compared"):
        of_all = None if overall is None else overall.differences
        differences = Evaluation(columns(gaps, 5), key_names, is_difference=True, overall=of_all, **about)
    return Evaluation(columns(scores, 4), key_names, overall=overall, differences=differences, **about)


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
    titled = by_title(metrics if isinstance(metrics, list | tuple | Mapping) else [metrics])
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
    readings = evaluator.readings()
    for title, (takes_scores, takes_weights) in ((t, r) for t, r in zip(titled, readings, strict=True) if r):
        if lacking := [name for name, model in models.items() if model[takes_scores] is None]:
            whose = f" for the model {lacking[0]!r}" if len(models) > 1 else ""
            raise invalid_parameter(
                f"{title} needs {'y_score' if takes_scores else 'y_pred'}, which is missing{whose}"
            )
        if sample_weight is not None and not takes_weights:
            raise invalid_parameter(f"{title} takes no sample_weight")
    columns = [_sources.wanted(y_true, "y_true", data), _sources.wanted(sample_weight, "sample_weight", data)]
    columns += [
        *(each for model in models.values() for each in model),
        *(column for _, column in keys + units),
    ]
    own = [at for at, reading in enumerate(readings) if not reading]
    callables = _Callables(list(titled.values()), list(models.values()), own)
    with _progress(progress) as show:
        if any(map(_core.is_lazy, [data, *columns])):
            _sources.check_known(columns, data)
            lazy = [_sources.taken(column, data) for column in columns]
            dask = import_module("._dask.evaluate", __package__)
            batches, evaluator = (dask.gathered(lazy), evaluator) if own else ([], dask.summary(design, lazy))
        else:
            batches = _sources.batches(columns, data)
        rows = 0
        for batch in batches:
            design.update(evaluator, batch)
            if own:
                callables.keep(batch)
            if show:
                show(0.0, rows := rows + _sources.length(batch[0]))
        slices, whole = evaluator.finish(callables, show)
    about = {
        "confidence": float(confidence) if n_resamples else None,
        "baseline": baseline,
        "is_compared": baseline is not None,
    }
    overall = _tables(whole, [], list(models), **about)
    return _tables(slices, key_names, list(models), overall=overall, **about) if keys else overall
