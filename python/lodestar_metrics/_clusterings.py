"""Several candidate clusterings of the same rows, scored in one call."""

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._report import plain_text
from ._request import request, watched
from ._sampling import checked_tolerance, seed
from ._table import Table
from ._types import Array, Data, Label, Metric, RandomState

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The columns that a plot shows, and how to read each.
_PANELS = {
    "silhouette": "silhouette (higher is better)",
    "calinski_harabasz": "Calinski-Harabasz (higher is better)",
    "davies_bouldin": "Davies-Bouldin (lower is better)",
    "inertia": "inertia (look for an elbow)",
}
#: Names that fit along a panel's axis.
_NAMES = 20


class ClusteringEvaluation(Table):
    """The scores of candidate clusterings, one row each.

    Attributes:
        best: The name with the highest silhouette times coverage; None if no candidate has a score.
    """

    def __init__(self, columns: Mapping[str, Array], best: int | None) -> None:
        super().__init__(columns)
        self._best_row = best
        self.best: Any = None if best is None else self["name"].tolist()[best]

    def _footer(self) -> str:
        return "no candidate has a score" if self._best_row is None else f"best: {self.best}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each score against the candidates, and return the silhouette's axes. Needs matplotlib.

        Given `ax`, it draws only the silhouette there. Error bars are two standard errors.
        """
        from matplotlib import pyplot

        columns = [
            name for name in _PANELS if name == "silhouette" or (ax is None and np.isfinite(self[name]).any())
        ]
        if ax is None:
            grid, size = ((2, 2), (9, 6)) if len(columns) > 2 else ((len(columns), 1), None)
            axes: list[Axes] = list(
                pyplot.subplots(*grid, figsize=size, sharex=True, layout="constrained", squeeze=False)[1].flat
            )
        else:
            axes = [ax]
        names = self["name"].tolist()
        # Numbers, such as k, make a curve. Other candidates have no order, so no line joins them.
        is_curve = all(isinstance(name, Real) and not isinstance(name, bool) for name in names)
        places = np.array(names, float) if is_curve else np.arange(len(names))
        order = np.argsort(places)
        style: dict[str, Any] = {"marker": "o", "markersize": 4, "linestyle": "-" if is_curve else ""}
        for panel, column in zip(axes, columns, strict=False):
            errors = 2 * self["standard_error"][order] if column == "silhouette" else None
            panel.errorbar(places[order], self[column][order], errors, **style)
            panel.set_title(_PANELS[column], fontsize="medium")
            if not is_curve:
                shown = slice(None, None, -(-len(names) // _NAMES))
                texts = [plain_text(name) for name in names[shown]]
                panel.set_xticks(
                    places[shown], texts, rotation=35, ha="right", rotation_mode="anchor", fontsize="small"
                )
                panel.set_xlim(-0.5, len(names) - 0.5)
            elif all(places == places.round()):
                panel.locator_params(axis="x", integer=True)
            if self._best_row is not None:
                place, label = float(places[self._best_row]), f"best: {plain_text(self.best)}"
                panel.axvline(place, color="0.4", linestyle="--", linewidth=1, zorder=0, label=label)
        if (self["coverage"] < 1).any():
            weighed = (self["silhouette"] * self["coverage"])[order]
            axes[0].plot(
                places[order], weighed, **{**style, "marker": "x", "markersize": 6}, label="times coverage"
            )
        if self._best_row is not None:
            axes[0].legend(fontsize="small")
        return axes[0]


def _named(labelings: Any) -> tuple[list[Any], list[Data]]:
    if isinstance(labelings, Mapping):
        return list(labelings), list(labelings.values())
    names = getattr(labelings, "column_names", getattr(labelings, "columns", None))
    if names is None:
        kind = type(labelings).__name__
        raise invalid_parameter(f"labelings must be a dict from name to labels, or a frame, not {kind}")
    if len(set(names)) < len(names):
        raise invalid_parameter("labelings has two columns with the same name")
    return list(names), [labelings[name] for name in names]


def _name_column(names: list[Any]) -> Array:
    """Numbers of one type stay numbers, and any other names stay what they are."""
    if {type(name) for name in names} in ({int}, {float}, {np.int64}, {np.float64}):
        return np.array(names)
    return np.fromiter(names, object, len(names))


def evaluate_clusterings(
    X: Data,
    labelings: Any,
    *,
    metric: Metric = "euclidean",
    noise_label: Label = None,
    tolerance: float | None = None,
    random_state: RandomState = 0,
    progress: bool = False,
) -> ClusteringEvaluation:
    """Score several clusterings of X, which share their distances, and name the best.

    `labelings` is a dict from name to labels, or a frame with a labeling in each column. The table has
    a row for each, in that order: `name`, `n_clusters`, `coverage`, `silhouette`, `standard_error`,
    `calinski_harabasz`, `davies_bouldin` and `inertia`. The last three are Euclidean whatever `metric`
    is, and NaN for a sparse or precomputed X.

    Rows labelled `noise_label` take no part in that labeling's scores. Silhouettes are exact unless
    `tolerance` gives the standard error to reach, as in `silhouette_estimate`. A labeling with fewer
    than 2 clusters, or only clusters of one, gives NaN and a warning.
    """
    names, columns = _named(labelings)
    drawing = (None if tolerance is None else checked_tolerance(tolerance), seed(random_state))

    def score(data: list[Data], progress: bool = False) -> tuple[dict[str, Array], int | None]:
        asked = request(data[0], list(zip(map(str, names), data[1:], strict=True)), metric, {}, noise_label)
        return watched(lambda asked: _core.evaluate_clusterings(asked, *drawing), asked, progress)

    if any(map(_core.is_lazy, data := [X, *columns])):
        from ._dask.silhouette import on_one_worker

        scores, best = on_one_worker(score, data, ["X", *(f"the labeling {name!r}" for name in names)])
    else:
        scores, best = score(data, progress)
    return ClusteringEvaluation({"name": _name_column(names), **scores}, best)
